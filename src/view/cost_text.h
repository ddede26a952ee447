/* A cost as people read it: millionths are a count with decimals. */
#ifndef TRF_VIEW_COST_TEXT_H
#define TRF_VIEW_COST_TEXT_H

#include "base/output/out.h"
#include "profile/profile.h"

#include <stdio.h>

struct trf_cost_text {
	char text[48];
};

/* @p cost is a whole number of @p unit. With @p has_sign, a plus sign is written too. */
static inline struct trf_cost_text trf_cost_text(const char *unit, long double cost, bool has_sign)
{
	struct trf_cost_text written;
	bool has_decimals = trf_has_decimals(unit);

	snprintf(written.text, sizeof(written.text), has_sign ? "%+0*.0Lf" : "%0*.0Lf",
		 has_decimals ? 7 + has_sign : 0, cost);
	if (has_decimals) {
		char *point = strchr(written.text, 0) - 6, *end = point + 7;

		memmove(point + 1, point, 6);
		for (*point = '.'; end[-1] == '0';)
			end--;
		end[end - 1 == point ? -1 : 0] = 0;
	}
	return written;
}

/* The same for a whole number of a unit that @p has_decimals or not, and far quicker if not. */
static inline void trf_out_cost(struct trf_out *out, uint64_t cost, bool has_decimals)
{
	if (has_decimals)
		trf_out_string(out, trf_cost_text(TRF_UNIT_MILLIONTHS, cost, false).text);
	else
		trf_out_number(out, cost);
}

#endif
