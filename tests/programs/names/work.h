/* A loop whose cost the tests can state: 2 * rounds instructions. */
#define WORK(rounds)                                                                               \
	do {                                                                                       \
		long left = (rounds);                                                              \
		__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left));                                \
	} while (0)

#define APART __attribute__((noinline))
