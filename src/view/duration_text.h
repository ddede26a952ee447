/* A duration in the unit that fits it, with four digits. */
#ifndef TRF_VIEW_DURATION_TEXT_H
#define TRF_VIEW_DURATION_TEXT_H

#include "base/output/out.h"

/* Takes nine columns. */
static inline void trf_out_duration(struct trf_out *out, double ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;

	for (; unit < 3 && ns >= 999.95; unit++)
		ns /= 1000;
	trf_out_format(out, "%6.*f %-2s", ns < 9.9995 ? 3 : ns < 99.995 ? 2 : 1, ns, units[unit]);
}

#endif
