/*
 * A profile read from its leaves out to their callers. That tree can be many times the size of the
 * profile, so it is never built: a frame is the stacks that go through it, and is split on demand.
 */
#ifndef TRF_PROFILE_INVERSION_H
#define TRF_PROFILE_INVERSION_H

#include "profile/weights.h"

struct trf_inverted_frame {
	uint32_t function;
	uint32_t first, end; /* Its stacks. */
	uint64_t costs[2];   /* By side. */
};

typedef TRF_VECTOR(struct trf_inverted_frame) trf_inverted_frames;

/* A stack with a cost of its own, read from its leaf as far as the path `at`. */
struct trf_inverted_stack {
	uint32_t leaf, at;
};

struct trf_inversion {
	const struct trf_profile *profile;
	const struct trf_weights *sides;
	unsigned side_count;
	struct trf_inverted_frame root;
	struct trf_inverted_stack *stacks, *spare;
	uint32_t *place_of; /* By function: 1 + its place among the callers of one frame. */
};

/*
 * Both return false if memory ran out. Release @p inversion with trf_inversion_free() either way.
 */
bool trf_inversion_init(struct trf_inversion *inversion, const struct trf_profile *profile,
			const struct trf_weights *sides, unsigned side_count);

/* Appends the callers of a frame, or the root's leaves. A frame can be split only once. */
bool trf_inversion_split(struct trf_inversion *inversion, struct trf_inverted_frame frame,
			 trf_inverted_frames *callers);
void trf_inversion_free(struct trf_inversion *inversion);

#endif
