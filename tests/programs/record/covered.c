/* Known counts of calls, lines and branches, and some code that does not run. */
static volatile int sink;

static inline __attribute__((always_inline)) void bump(int by)
{
	sink += by; /* inlined */
}

static void leaf(int number)
{
	if (number % 3 == 0) /* one in three */
		bump(number);
	else
		sink--;
}

static int descend(int depth) /* NOLINT(misc-no-recursion) */
{
	if (!depth)
		return 0;
	return 1 + descend(depth - 1);
}

static void unused(int number)
{
	if (number) /* never */
		sink = 0;
}

int main(int count, char **words)
{
	(void)words;
	for (int i = 0; i < 30; i++)
		leaf(i); /* call site */
	if (count > 5)
		unused(count);
	return descend(4) - 4;
}
