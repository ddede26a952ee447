/* From sampled addresses to a profile's functions, behind a cache. */
#ifndef TRF_SOURCE_SAMPLES_FRAMES_H
#define TRF_SOURCE_SAMPLES_FRAMES_H

#include "profile/profile.h"
#include "recording/trace.h"

#include <string.h>

struct trf_sampled_frame {
	uint32_t function : 31, is_mapped : 1;
	uint32_t outer; /* 1 + the index of the frame that it was inlined into, or 0. */
};

/* What the addresses of one layout have come to: 1 + the index of a frame. */
struct trf_known_layout {
	struct trf_layout layout;
	uint64_t serial;	  /* Not 0, and not reused when the resolver forgets. */
	struct trf_map frames[2]; /* The second is for return addresses. */
};

/* Set the first members of a zeroed one. */
struct trf_resolver {
	struct trf_trace *trace;
	struct trf_profile *profile; /* It is given the functions. */
	bool inlines;
	bool hides_stray_callers; /* A return address in no module is [unknown]. */

	TRF_VECTOR(struct trf_known_layout *) layouts;
	struct trf_map layout_index;
	struct trf_known_layout *last_layout; /* Or NULL. */
	size_t known_addresses;
	uint64_t serials;
	uint64_t edition; /* For a reader whose spaces change, to tell when to forget. */
	TRF_VECTOR(struct trf_sampled_frame) frames;
	struct trf_map frame_of_scope, frame_of_function;
};

void trf_resolver_free(struct trf_resolver *resolver);

/* To be called when a space has been changed or freed. */
void trf_resolver_forget(struct trf_resolver *resolver);

/* Valid until the resolver forgets. Here and below, NULL and 0 mean that memory ran out. */
struct trf_known_layout *trf_resolver_find_layout(struct trf_resolver *resolver,
						  struct trf_layout layout);

static inline struct trf_known_layout *trf_resolver_layout(struct trf_resolver *resolver,
							   struct trf_layout layout)
{
	if (!resolver->last_layout || !trf_layout_equal(resolver->last_layout->layout, layout))
		resolver->last_layout = trf_resolver_find_layout(resolver, layout);
	return resolver->last_layout;
}

uint32_t trf_resolver_learn(struct trf_resolver *resolver, struct trf_known_layout *known,
			    uint64_t address, bool is_return);

/*
 * Valid until the next call. A call may be its function's last instruction, so a return address is
 * looked up less one. Code without a symbol is named after its module, and what is in no module
 * after its address.
 */
static inline const struct trf_sampled_frame *trf_resolve(struct trf_resolver *resolver,
							  struct trf_known_layout *known,
							  uint64_t address, bool is_return)
{
	uint32_t found = trf_map_get(&known->frames[is_return], address);

	if (__builtin_expect(!found, 0))
		found = trf_resolver_learn(resolver, known, address, is_return);
	return found ? &resolver->frames.items[found - 1] : NULL;
}

#endif
