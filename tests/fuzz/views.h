/* Everything that a user can ask of an input, by number. */
#ifndef TRF_FUZZ_VIEWS_H
#define TRF_FUZZ_VIEWS_H

#include "fuzz/target.h"

enum { VIEW_TEXT_SIZE = 1 << 20, VIEW_FOLDED = 0 };

struct outcome {
	struct trf_error error; /* Its status is TRF_OK on success. */
	size_t size;
	char text[VIEW_TEXT_SIZE]; /* More is a failed write. */
	size_t warning_count;
	char warnings[1 << 14];
};

size_t view_count(void);

/* Whether it states the memory that was used, which may differ after a failed allocation. */
bool view_varies(size_t view);

/* Opens the target's input, and writes one view of it. */
void view_run(const struct target *target, size_t number, struct outcome *outcome);

#endif
