/* What a string starts with. */
#ifndef TRF_BASE_TEXT_H
#define TRF_BASE_TEXT_H

#include <stdbool.h>
#include <string.h>

/* What follows @p start in @p text, or NULL if it starts otherwise. */
static inline const char *trf_text_after(const char *text, const char *start)
{
	size_t length = strlen(start);

	return strncmp(text, start, length) ? NULL : text + length;
}

/* @p starts ends with a NULL. */
static inline bool trf_starts_with_one_of(const char *text, const char *const *starts)
{
	while (*starts && !trf_text_after(text, *starts))
		starts++;
	return *starts;
}

#define TRF_STARTS_WITH(text, ...)                                                                 \
	trf_starts_with_one_of(text, (const char *const[]){__VA_ARGS__, NULL})

#endif
