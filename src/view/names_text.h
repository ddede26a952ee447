/* The names of a profile's functions, escaped once, for writers that repeat them many times. */
#ifndef TRF_VIEW_NAMES_TEXT_H
#define TRF_VIEW_NAMES_TEXT_H

#include "base/output/out.h"
#include "profile/profile.h"

struct trf_names_text {
	struct trf_out text;
	size_t *offsets; /* By function, and one more for the end. */
};

/* As trf_out_name(). False if memory ran out. Release it with trf_names_text_free() either way. */
bool trf_names_text_init(struct trf_names_text *names, const struct trf_profile *profile,
			 const char *reserved);
void trf_names_text_free(struct trf_names_text *names);

static inline void trf_out_function(struct trf_out *out, const struct trf_names_text *names,
				    uint32_t function)
{
	const size_t *offset = &names->offsets[function];

	trf_out_bytes(out, names->text.begin + *offset, offset[1] - *offset);
}

#endif
