/* A program without a C library, so that all of its trace is its own.
 * Tests know its line numbers. */
volatile int sink;

static inline __attribute__((always_inline)) int twice(int value)
{
	sink = value;
	return value + value;
}

__attribute__((noinline)) static int leaf(int value)
{
	return twice(value) + 1000;
}

__attribute__((noinline)) static int factorial(int n) /* NOLINT(misc-no-recursion) */
{
	if (n < 2)
		return 1;
	sink = factorial(n - 1);
	return n * sink;
}

__attribute__((noinline, used)) static void begin(void)
{
	for (int i = 0; i < 3; i++)
		sink = leaf(i);
	sink = factorial(3);
	__asm__ volatile("syscall" ::"a"(60), "D"(0));
}

void _start(void) /* NOLINT: the linker's own name, with no prototype */
{
	begin();
	sink = 0;
}
