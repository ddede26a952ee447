/* The code that a thread had mapped at one of its items, and where each binary was loaded. */
#ifndef TRF_QUERY_INSPECT_LOADED_H
#define TRF_QUERY_INSPECT_LOADED_H

#include "recording/trace.h"

struct trf_loaded {
	uint64_t start, end, file_offset;
	struct trf_module *module;
	const struct trf_binary *binary; /* NULL if it was not found; the bias is then 0. */
	uint64_t bias;			 /* An address less its vaddr. */
};

typedef TRF_VECTOR(struct trf_loaded) trf_loaded_list;

/* Decodes the trace if need be. Fails as tracefold/program.h says. */
enum trf_status trf_layout_at_item(struct trf_thread *thread, uint64_t id,
				   struct trf_layout *layout, struct trf_error *error);

struct trf_loaded trf_loaded_from(struct trf_layout layout, const struct trf_mapping *mapping);

/* Fills an empty list, by address. The caller frees it, also if memory ran out, which is false. */
bool trf_loaded_list_all(struct trf_layout layout, trf_loaded_list *list);

/* The segment of read-only data that holds @p address in the same binary, or NULL. */
const struct trf_load_segment *trf_loaded_constants(const struct trf_loaded *loaded,
						    uint64_t address);

#endif
