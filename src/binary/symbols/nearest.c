#include "binary/symbols/nearest.h"

#include "base/vector.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST = 128 };

/* What an edit adds to a name's distance, where each letter too many or too few adds 1. */
enum { WHOLE_EDIT = 2, PART_EDIT = 8 };

/* In lower case, without template arguments, parameters and notes. Returns the length. */
static size_t simplify(const char *name, char plain[LONGEST])
{
	size_t length = 0;
	int depth = 0;

	for (; *name && length < LONGEST; name++) {
		depth += strchr("<([", *name) != NULL;
		if (depth <= 0)
			plain[length++] = (char)tolower((unsigned char)*name);
		depth -= strchr(">)]", *name) != NULL;
	}
	while (length && plain[length - 1] == ' ')
		length--;
	return length;
}

/* The fewest edits that make @p wanted a part of @p name. A swap of neighbours is one. */
static unsigned edits(const char *wanted, size_t wanted_length, const char *name, size_t length)
{
	unsigned rows[3][LONGEST + 1] = {0}, least = wanted_length;

	for (size_t i = 1; i <= wanted_length; i++) {
		unsigned *row = rows[i % 3];
		const unsigned *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		least = row[0] = i;
		for (size_t j = 1; j <= length; j++) {
			row[j] = TRF_MIN(above[j - 1] + (wanted[i - 1] != name[j - 1]),
					 TRF_MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && wanted[i - 1] == name[j - 2] &&
			    wanted[i - 2] == name[j - 1])
				row[j] = TRF_MIN(row[j], two_above[j - 2] + 1);
			least = TRF_MIN(least, row[j]);
		}
	}
	return least;
}

void trf_nearest_offer(struct trf_nearest *nearest, const char *name)
{
	char wanted[LONGEST], plain[LONGEST];
	size_t wanted_length = simplify(nearest->wanted, wanted), length = simplify(name, plain);
	unsigned count = edits(wanted, wanted_length, plain, length);

	if (!wanted_length || count > wanted_length / 3)
		return;

	/* Scopes count only if they were asked for. */
	const char *colon = memrchr(plain, ':', length);
	if (colon && !memchr(wanted, ':', wanted_length))
		length -= colon + 1 - plain;

	/* A slip in a whole name is likelier than a part of a much longer one. */
	unsigned surplus = abs((int)(length - wanted_length));
	__typeof__(*nearest->best) offer = {
		name, count * (surplus <= count ? WHOLE_EDIT : PART_EDIT) + surplus};
	for (size_t i = 0; i < TRF_NEAREST_NAMES && offer.name; i++) {
		__typeof__(offer) held = nearest->best[i];
		int order = held.name ? strcmp(offer.name, held.name) : -1;

		if (!order)
			return;
		if (!held.name || offer.distance < held.distance ||
		    (offer.distance == held.distance && order < 0)) {
			nearest->best[i] = offer;
			offer = held;
		}
	}
}

const char *trf_nearest_advice(struct trf_nearest *nearest)
{
	char *end = nearest->advice;

	for (size_t i = 0; i < TRF_NEAREST_NAMES && nearest->best[i].name; i++)
		end += snprintf(end, sizeof(nearest->advice) / TRF_NEAREST_NAMES, "%s'%.200s'",
				i ? " or " : "did you mean ", nearest->best[i].name);
	if (end == nearest->advice)
		snprintf(end, sizeof(nearest->advice), "%.700s lists the names",
			 TRF_WORDS(nearest->wording, TRF_REMEDY_SEE_FUNCTIONS));
	else
		memcpy(end, "?", 2);
	return nearest->advice;
}
