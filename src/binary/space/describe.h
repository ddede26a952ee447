/* All that is known of an address: its module, symbol and source position. */
#ifndef TRF_BINARY_SPACE_DESCRIBE_H
#define TRF_BINARY_SPACE_DESCRIBE_H

#include "binary/space/space.h"

#include <tracefold/cursor.h>

/* What is unknown is NULL or 0. */
struct trf_description {
	struct trf_module *module;
	uint64_t vaddr;
	const struct trf_symbol *symbol;
	const char *name; /* The symbol's. */
	struct trf_source_position source;
};

/* All return false if memory ran out, and are thread-safe. */
bool trf_describe(struct trf_layout layout, uint64_t address, struct trf_description *description);

/* For a module that has its file. */
bool trf_describe_vaddr(struct trf_module *module, uint64_t vaddr,
			struct trf_description *description);

/* As the public API gives it. */
struct trf_location trf_description_location(const struct trf_description *found);

/* The name of the function that the symbol belongs to, or NULL. */
bool trf_describe_function(const struct trf_description *description, const char **name);

/* From inlined code to the call that was inlined; and on out to the function that holds it all. */
bool trf_describe_caller(struct trf_description *description);
bool trf_describe_outermost(struct trf_description *description);

/* As trf_lines_inlined() and trf_lines_statement(). */
bool trf_describe_inlined(const struct trf_description *description, const char **symbol,
			  struct trf_source_position *start);
bool trf_describe_statement(const struct trf_description *description, size_t *next,
			    struct trf_source_position *start);

#endif
