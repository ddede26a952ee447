/* Built several times, with ENTRY and ROUNDS, into one program or into libraries of one name. */
#include "work.h"

#ifndef ROUNDS
#define ROUNDS 1000
#endif

static APART void step(void)
{
	WORK(ROUNDS);
}

void ENTRY(void);

APART void ENTRY(void)
{
	step();
	WORK(1);
}
