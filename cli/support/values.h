/* Reading the values of options. */
#ifndef TRF_CLI_SUPPORT_VALUES_H
#define TRF_CLI_SUPPORT_VALUES_H

#include <stdbool.h>
#include <stdint.h>

/* The target of an option that takes one of a few words. */
struct choice {
	const char *words; /* "one|two|three", which is also what an error shows. */
	int index;
};

/* Common ways to fill option_spec.take, by the type of their target. */
const char *take_flag(void *flag, const char *value);
const char *take_choice(void *choice, const char *value);
const char *take_text(void *text, const char *value);
const char *take_u64(void *number, const char *value);
const char *take_i64(void *number, const char *value);
const char *take_u32(void *number, const char *value);
const char *take_positive(void *number, const char *value); /* A uint32_t. */
const char *take_point(void *target, const char *value);
const char *take_json(void *style, const char *value);
const char *take_pretty_json(void *style, const char *value);
const char *take_percent(void *number, const char *value);

/* Decimal, or hexadecimal after 0x. Returns the text after it, or NULL. */
const char *parse_number(const char *text, uint64_t *number);

/* With no unit, bytes. K and KiB are 1024, and kB is 1000; likewise M and G. */
bool parse_size(const char *text, uint64_t *bytes);

#endif
