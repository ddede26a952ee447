/* A million frames, and back. */
#include "marker.h"

#include <pthread.h>

/* NOLINTNEXTLINE(misc-no-recursion) */
KEPT static void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		marker();
	sink = depth;
}

KEPT static void after(void)
{
	sink = 2;
}

KEPT static void *dive(void *argument)
{
	descend(1000000);
	after();
	return argument;
}

int main(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 64 << 20);
	pthread_create(&thread, &attributes, dive, 0);
	return pthread_join(thread, 0);
}
