/* The words for a remedy in a message: the caller's if it has any, or else the library's. */
#ifndef TRF_BASE_REMEDY_H
#define TRF_BASE_REMEDY_H

#include <tracefold/remedy.h>

#include <limits.h>

struct trf_words {
	char text[PATH_MAX + 512];
};

/* @p wording may be NULL. */
struct trf_words trf_remedy_words(trf_wording *wording, struct trf_remedy remedy);

/* Takes a kind and any other fields. The string lasts to the end of the full expression. */
#define TRF_WORDS(wording, ...)                                                                    \
	(trf_remedy_words(wording, (struct trf_remedy){.kind = __VA_ARGS__}).text)

#endif
