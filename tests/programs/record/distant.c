/* Linked low, and so far from the C library that it calls. Most of its packets are branch bits. */
#include <unistd.h>

int main(void)
{
	for (int round = 0; round < 10; round++)
		for (volatile int left = getpagesize(); left; left--)
			continue;
	return 0;
}
