/*
 * Functions as call stacks know them: numbered across modules, each with the part that it plays in
 * unusual control flow.
 */
#ifndef TRF_CODE_FUNCTION_H
#define TRF_CODE_FUNCTION_H

#include "code/module.h"

/* After these come each module's symbols, and one number for its code that has none. */
enum {
	TRF_FUNCTION_UNKNOWN,
	TRF_FUNCTION_GAP,
	TRF_FUNCTION_UNTRACED,
	TRF_FIRST_FUNCTION,
};

/* PT has no stack pointer, so the functions that load one are known by name. */
enum trf_role {
	TRF_ROLE_NONE,
	TRF_ROLE_UNWINDS,   /* Leaves by a jump into one of its callers. */
	TRF_ROLE_PARKS,	    /* Leaves its caller's stack for a scheduler's. */
	TRF_ROLE_SETS_JUMP, /* May return again, later. */
	TRF_ROLE_SWITCHES,  /* Goes on in another stack. */
};

struct trf_owner {
	uint32_t scope; /* What a frame shows: the function, or a copy inlined into it. */
	uint32_t function;
	bool is_entry;
	uint8_t role; /* enum trf_role */
};

/* Lowers @p *limit to the bytes for which the answer holds. False if memory ran out. Thread-safe.
 */
bool trf_function_at(struct trf_module *module, uint64_t file_offset, struct trf_owner *owner,
		     uint64_t *limit);

struct trf_numbered_module {
	uint32_t first;
	struct trf_module *module;
};

/* Turns numbers back into names, once all decoding is done. */
struct trf_function_names {
	TRF_VECTOR(struct trf_numbered_module) modules;
	char *made_up; /* The last name that no symbol holds. */
};

bool trf_function_names_init(struct trf_function_names *names, const struct trf_modules *all);
void trf_function_names_free(struct trf_function_names *names);

/* Valid until the next call; NULL if memory ran out. @p *image is "" for [gap] and its like. */
const char *trf_function_name(struct trf_function_names *names, uint32_t function,
			      const char **image);

#endif
