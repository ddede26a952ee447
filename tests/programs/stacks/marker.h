/* Each program here reaches marker() once a round, always by the same stack. */
#ifndef MARKER_H
#define MARKER_H

#define KEPT __attribute__((noinline, noclone, used))
#ifdef __clang__
#undef KEPT
#define KEPT __attribute__((noinline, used))
#endif

enum { ROUNDS = 1000 };

/* Storing to it after a call keeps that from becoming a tail call. */
static volatile int sink;

KEPT static void marker(void)
{
	sink = 1;
}

#endif
