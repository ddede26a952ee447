/* fibonacci N: very many calls from very little code. */
#include <stdlib.h>

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) static long fibonacci(long n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(int argc, char **argv)
{
	return argc != 2 || fibonacci(strtol(argv[1], NULL, 10)) < 0;
}
