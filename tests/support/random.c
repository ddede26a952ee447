#include "support/random.h"

uint64_t random_below(uint64_t *state, uint64_t limit)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (unsigned __int128)*state * limit >> 64;
}
