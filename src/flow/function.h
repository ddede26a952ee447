/*
 * Functions as call stacks know them: numbered across modules, each with the part that it plays in
 * unusual control flow.
 */
#ifndef TRF_FLOW_FUNCTION_H
#define TRF_FLOW_FUNCTION_H

#include "arch/system_calls.h"
#include "binary/space/module.h"

/* After these come each module's symbols, and one number for its code that has none. */
enum {
	TRF_FUNCTION_UNKNOWN,
	TRF_FUNCTION_GAP,
	TRF_FUNCTION_UNTRACED,
	TRF_FUNCTION_SUSPENDED,
	TRF_FUNCTION_SYSTEM_CALLS, /* One for each number, and a last one for all higher numbers. */
	TRF_FIRST_FUNCTION = TRF_FUNCTION_SYSTEM_CALLS + TRF_SYSTEM_CALL_LIMIT + 1,
};

static inline bool trf_is_system_call(uint32_t function)
{
	return function >= TRF_FUNCTION_SYSTEM_CALLS && function < TRF_FIRST_FUNCTION;
}

/* PT has no stack pointer, so the functions that load one are known by name. */
enum trf_role {
	TRF_ROLE_NONE,
	TRF_ROLE_UNWINDS, /* Leaves by a jump into one of its callers. */
	TRF_ROLE_RESUMES, /* On a scheduler's stack, switches back to the stack that entered it. */
	TRF_ROLE_CATCHES_ALL, /* No exception of V8's passes it. */
	TRF_ROLE_DEOPTIMIZED, /* V8 returns into it, from where it has rebuilt some frames. */
	TRF_ROLE_INTERPRETS,  /* V8 then returns into this, once for each of those frames. */

	/* A transfer that leaves a function with any of the roles below is never plain. */
	TRF_ROLE_SETS_JUMP, /* May return again, later. */
	TRF_ROLE_SWITCHES,  /* Goes on in another stack. */
	TRF_ROLE_THROWS,    /* Its caller's next jump is to the handler of an exception of V8's. */
	TRF_ROLE_PARKS,	    /* Makes its calls on a scheduler's stack. */
};

struct trf_owner {
	uint32_t scope; /* What a frame shows: the function, or a copy inlined into it. */
	uint32_t function;
	bool is_entry;
	bool is_nameless; /* The function stands for all of a binary's code that has no symbol. */
	uint8_t role;	  /* enum trf_role */
};

/* A copy of a function inlined into another. It has a number among the functions'. */
struct trf_inlined {
	uint32_t scope, parent;
	const char *name;
	struct trf_module *module;
};

struct trf_numbered_module {
	uint32_t first;
	struct trf_module *module;
};

/* Set the modules and the lock in a zeroed one. All calls are thread-safe. */
struct trf_functions {
	struct trf_modules *modules;
	pthread_mutex_t lock;
	TRF_VECTOR(struct trf_inlined) inlined; /* By scope. */
	struct trf_map inlined_index;

	TRF_VECTOR(struct trf_numbered_module) numbered; /* By first number. */
	TRF_VECTOR(char *) made_up;			 /* Names that no symbol holds. */
	struct trf_map made_up_index;
};

void trf_functions_free(struct trf_functions *functions);

/* One more than the highest number so far. */
static inline size_t trf_functions_count(const struct trf_functions *functions)
{
	return TRF_FIRST_FUNCTION + (size_t)functions->modules->function_count;
}

/* The function of one of a module's symbols. */
static inline uint32_t trf_function_of_symbol(const struct trf_module *module, uint32_t index)
{
	return TRF_FIRST_FUNCTION + module->first_function + index;
}

/* Lowers @p *limit to the bytes for which the answer holds. False if memory ran out. */
bool trf_function_at(struct trf_functions *functions, struct trf_module *module,
		     uint64_t file_offset, bool inlines, struct trf_owner *owner, uint64_t *limit);

/* The strings live as long as @p functions. */
struct trf_scope {
	const char *name;
	const char *image; /* "" for [gap] and its like. */
	uint32_t parent;   /* What it was inlined into, or 0. */
	struct trf_module *module;
	const struct trf_symbol *symbol; /* NULL if it is inlined, or has none. */
};

/* False if memory ran out. */
bool trf_scope_describe(struct trf_functions *functions, uint32_t number, struct trf_scope *scope);

/* A scope and those that it was inlined into. Starts zeroed, and is for one thread. */
struct trf_inline_chain {
	TRF_VECTOR(uint32_t) scopes; /* Innermost first, so the last is a function. */
	uint32_t *parents; /* By scope: 1 + what it was inlined into, or 0 until it is looked up. */
	size_t parent_count;
};

/* Lists the chain of @p scope, which must be older than @p chain. False if memory ran out. */
bool trf_inline_chain_list(struct trf_inline_chain *chain, struct trf_functions *functions,
			   uint32_t scope);
void trf_inline_chain_free(struct trf_inline_chain *chain);

#endif
