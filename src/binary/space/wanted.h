/* The function that a user asks for. */
#ifndef TRF_BINARY_SPACE_WANTED_H
#define TRF_BINARY_SPACE_WANTED_H

#include "binary/space/module.h"

#include <regex.h>

struct trf_wanted {
	char *name;	   /* NULL if no function was asked for. */
	const char *image; /* What follows its last @, or NULL. */
	bool is_pattern;
	regex_t pattern;
	struct trf_modules *modules;
};

/*
 * @p text is a name, a symbol, NAME@BINARY or /PATTERN/; NULL matches nothing. @p modules, which
 * may be NULL, know the names that shared code has no room to list. Release @p wanted with
 * trf_wanted_free(), whether this fails or not. That also accepts a zeroed one.
 */
enum trf_status trf_wanted_init(struct trf_wanted *wanted, const char *text,
				struct trf_modules *modules, struct trf_error *error);
void trf_wanted_free(struct trf_wanted *wanted);

/* Either text may be NULL. Thread-safe. */
bool trf_wanted_matches(const struct trf_wanted *wanted, const char *name, const char *image);

#endif
