#include "clock.h"

#include "shared/kernel.h"

enum { READINGS = 8, MIN_CALIBRATION_NS = 500000 };

/* The reading that took the least time was not interrupted. */
void clock_start(struct clock *clock)
{
	uint64_t shortest = UINT64_MAX;

	for (int i = 0; i < READINGS; i++) {
		struct timespec now;
		uint64_t before = read_tsc();

		clock_gettime(CLOCK_MONOTONIC, &now);

		uint64_t taken = read_tsc() - before;
		if (taken <= shortest) {
			shortest = taken;
			clock->ticks = before + taken / 2;
			clock->ns = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
		}
	}
}

void clock_calibrate(struct clock *clock)
{
	struct clock now = *clock;

	while (now.ns - clock->ns < MIN_CALIBRATION_NS)
		clock_start(&now);
	clock->scale = ((unsigned __int128)(now.ns - clock->ns) << 32) / (now.ticks - clock->ticks);
}
