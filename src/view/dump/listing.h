/* The text of an instruction in LLDB's listing, made once for each distinct address. */
#ifndef TRF_VIEW_DUMP_LISTING_H
#define TRF_VIEW_DUMP_LISTING_H

#include "base/output/out.h"
#include "binary/space/describe.h"
#include "binary/space/wanted.h"

#include <tracefold/write.h>

/* The context line and then the rest stand at @p offset in the listing's text. */
struct trf_listed {
	struct trf_layout layout;
	uint64_t context; /* Equal for instructions that share a context line. */
	uint64_t offset;
	uint32_t context_size, size;
	bool is_in_function; /* The one that the options name. */
};

/* Set the options and the function in a zeroed one. */
struct trf_listing {
	const struct trf_dump_options *options;
	struct trf_wanted function;
	struct trf_layout layout;
	struct trf_map index;
	TRF_VECTOR(struct trf_listed) entries;
	struct trf_out text;
};

/* Valid until the next call. NULL if memory ran out. */
const struct trf_listed *trf_listing_get(struct trf_listing *listing, struct trf_layout layout,
					 const struct trf_item *instruction);
void trf_listing_free(struct trf_listing *listing);

#endif
