/* The lines of a source file that DWARF names. */
#ifndef TRF_VIEW_SOURCE_TEXT_H
#define TRF_VIEW_SOURCE_TEXT_H

#include "binary/space/describe.h"

enum { TRF_SOURCE_LINE_SIZE = 409 };

struct trf_source_text {
	const char *path;
	struct trf_file file; /* Zeroed if it is not there, not a regular file, or changed. */
	const char *change;   /* Why it is not taken for the text that was compiled, or NULL. */
	TRF_VECTOR(size_t) starts;
};

/* The file of @p place, under the sysroot if it is there. False if memory ran out. */
bool trf_source_text_open(struct trf_source_text *source, const struct trf_description *place);
void trf_source_text_close(struct trf_source_text *source);

/* Finds where the lines start. False if memory ran out. */
bool trf_source_text_index(struct trf_source_text *source);

/* Line @p line, from 1, with tabs as spaces and cut if it is long; "" past the last. */
void trf_source_text_line(const struct trf_source_text *source, uint32_t line,
			  char text[TRF_SOURCE_LINE_SIZE]);

#endif
