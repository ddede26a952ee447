/*
 * What version 0.1.0 ran for the profile and the bundle in tests/released. It called the functions
 * mix.constprop.0 and step. To make them with that version:
 *
 *	gcc -O2 -nostdlib -c -DOTHER released.c -o other.o
 *	gcc -O2 -nostdlib -static -Wl,-n released.c other.o -o program
 *	tracefold record --emulate -- ./program
 *	tracefold export -o profile.pb.gz
 *	tracefold export --format bundle -o bundle
 */
#include "work.h"

void other(void);

#ifdef OTHER
static APART void step(void)
{
	WORK(300);
}

void other(void)
{
	step();
	WORK(1);
}
#else
static APART void step(void)
{
	WORK(100);
}

static APART void mix(long rounds)
{
	WORK(rounds);
}

void _start(void); /* NOLINT(bugprone-reserved-identifier) */

void _start(void)
{
	mix(500);
	mix(500);
	step();
	other();
	__asm__ volatile("syscall" : : "a"(60), "D"(0));
}
#endif
