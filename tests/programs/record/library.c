/* Built once for each WORK, so that different code takes turns at one address. */
int WORK(int rounds);

int WORK(int rounds)
{
	volatile int sum = 0;

	for (int i = 0; i < rounds; i++) {
		sum += i;
#ifdef LONGER
		if (i % 3)
			sum ^= 5;
#endif
	}
	return sum;
}
