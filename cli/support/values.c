#include "support/values.h"

#include <tracefold/tracefold.h>

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *parse_number(const char *text, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*text) && !errno ? end : NULL;
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const struct {
		const char *name;
		double bytes;
	} units[] = {{"", 1},	      {"B", 1},	     {"bytes", 1},    {"K", 0x1p10},
		     {"KiB", 0x1p10}, {"kB", 1e3},   {"M", 0x1p20},   {"MiB", 0x1p20},
		     {"MB", 1e6},     {"G", 0x1p30}, {"GiB", 0x1p30}, {"GB", 1e9}};
	char *unit;
	double number = strtod(text, &unit);

	for (size_t i = 0; isdigit((unsigned char)*text) && i < sizeof(units) / sizeof(*units);
	     i++) {
		if (!strcasecmp(unit + strspn(unit, " "), units[i].name) &&
		    number * units[i].bytes < 0x1p63) {
			*bytes = (uint64_t)(number * units[i].bytes);
			return *bytes || number == 0;
		}
	}
	return false;
}

const char *take_flag(void *flag, const char *value)
{
	(void)value;
	*(bool *)flag = true;
	return NULL;
}

const char *take_text(void *text, const char *value)
{
	*(const char **)text = value;
	return NULL;
}

const char *take_u64(void *number, const char *value)
{
	const char *end = parse_number(value, number);

	return end && !*end ? NULL : "a whole number, in decimal or after 0x";
}

const char *take_i64(void *number, const char *value)
{
	uint64_t size;

	if (take_u64(&size, value + (*value == '-')) || size > INT64_MAX)
		return "a whole number";
	*(int64_t *)number = *value == '-' ? -(int64_t)size : (int64_t)size;
	return NULL;
}

const char *take_u32(void *number, const char *value)
{
	uint64_t wide;

	if (take_u64(&wide, value) || wide > UINT32_MAX)
		return "a whole number below 2^32";
	*(uint32_t *)number = wide;
	return NULL;
}

const char *take_positive(void *number, const char *value)
{
	return take_u32(number, value) || !*(uint32_t *)number ? "a number from 1 up" : NULL;
}

const char *take_point(void *target, const char *value)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {{"ns", 1}, {"us", 1e3}, {"\xc2\xb5s", 1e3}, {"ms", 1e6}, {"s", 1e9}};
	struct trf_point *point = target;
	char *unit;
	double size = strtod(value, &unit);

	point->kind = TRF_POINT_ID;
	if (!take_u64(&point->id, value))
		return NULL;
	point->kind = TRF_POINT_TIME;
	for (size_t i = 0; unit > value && size >= 0 && i < sizeof(units) / sizeof(*units); i++) {
		point->time_ns = size * units[i].ns;
		if (!strcasecmp(unit + strspn(unit, " "), units[i].name))
			return NULL;
	}
	return "a whole number of items, or a time in ns, us, ms or s";
}

const char *take_json(void *style, const char *value)
{
	(void)value;
	*(enum trf_dump_style *)style = TRF_DUMP_JSON;
	return NULL;
}

const char *take_pretty_json(void *style, const char *value)
{
	(void)value;
	*(enum trf_dump_style *)style = TRF_DUMP_PRETTY_JSON;
	return NULL;
}

const char *take_percent(void *number, const char *value)
{
	char *end;
	double percent = strtod(value, &end);

	*(double *)number = percent;
	return end > value && !end[*end == '%'] && percent >= 0 && percent <= 100
		       ? NULL
		       : "a percentage from 0 to 100";
}

const char *take_choice(void *choice, const char *value)
{
	struct choice *own = choice;
	const char *word = own->words;

	for (own->index = 0;; own->index++) {
		size_t length = strcspn(word, "|");

		if (length == strlen(value) && !strncasecmp(word, value, length))
			return NULL;
		if (!word[length])
			return own->words;
		word += length + 1;
	}
}
