/* What a search looks for: any number of functions, addresses, lines, events and errors. */
#ifndef TRF_QUERY_ITEMS_TARGETS_H
#define TRF_QUERY_ITEMS_TARGETS_H

#include "binary/space/wanted.h"
#include "query/values.h"

#include <tracefold/explore.h>

struct trf_target {
	enum trf_query_kind kind;
	char *text;
	uint64_t number;
	struct trf_wanted function;
	bool codes[32];		/* The events or errors that match. */
	bool names_system_call; /* The number is then that call's. */
	bool has_value;
	uint64_t value;
	atomic_bool is_seen; /* Its code was decoded; or, with a value, a call of it met. */
	bool is_matched;     /* By the search's latest match. */
};

/* Set the trace in a zeroed one. */
struct trf_targets {
	struct trf_watch watch; /* First, so that its callback can cast it to the targets. */
	struct trf_trace *trace;
	TRF_VECTOR(struct trf_target) all;
	bool has_code;	       /* Some target is an instruction, not an event or an error. */
	struct trf_map places; /* Of the addresses, in each image that has ever been there. */
	atomic_bool failed;    /* Memory ran out. */
};

enum trf_status trf_targets_init(struct trf_targets *targets,
				 const struct trf_query *const *queries, size_t count,
				 struct trf_error *error);
void trf_targets_free(struct trf_targets *targets);

/* Whether the instruction at @p address is one of a target's, however it was reached. */
bool trf_target_has_address(struct trf_targets *targets, struct trf_target *target,
			    struct trf_layout layout, uint64_t address);

/* The same for an item that has values. */
bool trf_target_has_values(struct trf_targets *targets, struct trf_target *target,
			   struct trf_values_place place);

static inline bool trf_target_needs_values(const struct trf_target *target)
{
	return target->has_value || target->names_system_call;
}

/* Whether any event or error of this kind matches, whatever its values. */
static inline bool trf_target_has_mark(const struct trf_target *target, unsigned kind,
				       unsigned code)
{
	return kind == (target->kind == TRF_QUERY_ERROR ? TRF_ITEM_ERROR : TRF_ITEM_EVENT) &&
	       target->codes[code] && !target->has_value;
}

#endif
