/* Its cost lies in a function that only DWARF knows, inlined in one that only .symtab does. */
#include "work.h"

static inline __attribute__((always_inline)) void kernel_of_the_work(long rounds)
{
	WORK(rounds);
}

static APART void shell(long rounds)
{
	kernel_of_the_work(rounds);
}

int main(int count, char **arguments)
{
	(void)arguments;
	shell(500000L * count);
	return 0;
}
