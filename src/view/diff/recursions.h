/*
 * The paths of a diff with their recursions folded, so that all depths of one make a single row.
 * Frames that come twice in a row count once: main;f;f;g is main;f;g, and a;b;a;b;c is a;b;c.
 */
#ifndef TRF_VIEW_DIFF_RECURSIONS_H
#define TRF_VIEW_DIFF_RECURSIONS_H

#include "profile/profile.h"

#include <tracefold/combine.h>

struct trf_folded_path {
	struct trf_change costs;
	uint32_t deepest, depth; /* The longest of the diff's paths that fold to it. */
};

struct trf_diff_frame {
	uint32_t function, count;
};
typedef TRF_VECTOR(struct trf_diff_frame) trf_diff_frames;

/* Each after its parent. The caller frees it. NULL if memory ran out. */
struct trf_folded_path *trf_fold_recursions(const struct trf_diff *diff, size_t *count);

/* Folds one path's frames, outermost first, in place. */
void trf_fold_frames(trf_diff_frames *frames);

#endif
