#include "encoder.h"

enum { TNT_BITS = 6 };

uint16_t tnt_packets[2 << TNT_PAIR_BITS];

void encoder_prepare(void)
{
	/* A packet has a leading 1, then the branches from the oldest down, then a 0. */
	for (unsigned index = 2; index < 2 << TNT_BITS; index++) {
		unsigned packet = 1;

		for (unsigned bits = index; bits > 1; bits >>= 1)
			packet = packet << 1 | (bits & 1);
		tnt_packets[index] = packet << 1;
	}
	for (unsigned index = 2 << TNT_BITS; index < 2 << TNT_PAIR_BITS; index++)
		tnt_packets[index] = tnt_packets[1 << TNT_BITS | index % (1 << TNT_BITS)] |
				     tnt_packets[index >> TNT_BITS] << 8;
}
