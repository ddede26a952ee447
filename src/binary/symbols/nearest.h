/* The names that are most like one that matched nothing. */
#ifndef TRF_BINARY_SYMBOLS_NEAREST_H
#define TRF_BINARY_SYMBOLS_NEAREST_H

#include "base/remedy.h"

enum { TRF_NEAREST_NAMES = 3 };

/* Set the wanted name and the wording in a zeroed one. It keeps the pointers that it is offered. */
struct trf_nearest {
	const char *wanted;
	trf_wording *wording;
	struct {
		const char *name;
		unsigned distance;
	} best[TRF_NEAREST_NAMES];
	char advice[768];
};

void trf_nearest_offer(struct trf_nearest *nearest, const char *name);

/* "did you mean ...?", or where the names are listed if none is near. */
const char *trf_nearest_advice(struct trf_nearest *nearest);

#endif
