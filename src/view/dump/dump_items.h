/* One item of a listing, in LLDB's text or JSON. view/dump/dump.c chooses the items. */
#ifndef TRF_VIEW_DUMP_DUMP_ITEMS_H
#define TRF_VIEW_DUMP_DUMP_ITEMS_H

#include "base/output/json.h"
#include "query/items/cursor.h"
#include "view/dump/listing.h"

#define TRF_DUMP_MISSING_LINE "    ...missing instructions\n"

/* The context line that was written when there was none before, and its place in the text. */
struct trf_first_context {
	uint64_t context;
	size_t offset, size;
};

struct trf_dump {
	struct trf_dump_options options;
	struct trf_cursor *cursor;
	struct trf_out out;
	struct trf_json_out json;
	struct trf_listing listing;
	uint64_t context;
	struct trf_first_context first_context;
	bool follows_error, is_merged;

	/* Ids in one hundred share the start of their lines, so that is kept in `lead`. */
	uint64_t hundreds;
	char lead[32];
	size_t lead_size;
};

/* Writes @p count items of the cursor's window, from @p id on in the cursor's direction. */
enum trf_status trf_dump_items(struct trf_dump *dump, uint64_t id, size_t count);

#endif
