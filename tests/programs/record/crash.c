/* crash HOW: dies in that way. The labels are at the instructions that fault. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *store(void *unused)
{
	__asm__ volatile("nop\nbefore_store: nop\nat_store: movl $1, 0\nnop");
	return unused;
}

int main(int argc, char **argv)
{
	const char *how = argv[argc - 1];
	pthread_t thread;

	if (!strcmp(how, "store"))
		store(NULL);
	if (!strcmp(how, "thread") && !pthread_create(&thread, NULL, store, NULL))
		pause();
	if (!strcmp(how, "divide"))
		__asm__ volatile("before_divide: xor %ecx, %ecx\nat_divide: div %ecx\nnop");
	if (!strcmp(how, "illegal"))
		__asm__ volatile("before_illegal: nop\nat_illegal: ud2\nnop");
	if (!strcmp(how, "call"))
		__asm__ volatile("xor %eax, %eax\nbefore_call: call *%rax");
	if (!strcmp(how, "abort"))
		abort();
	if (write(STDOUT_FILENO, "spinning\n", 9) < 0)
		return 1;
	for (volatile unsigned round = 0;; round++)
		if (round % 3)
			round += 2;
}
