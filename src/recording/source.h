/*
 * A source is all that queries know of a format: Intel PT, an XRay log, samples or a stored
 * profile. It says which streams it has, and gives the finest of them; queries fold that into the
 * others. A recording has one source, or PT and samples beside it.
 */
#ifndef TRF_RECORDING_SOURCE_H
#define TRF_RECORDING_SOURCE_H

#include "base/monitor.h"

#include <tracefold/calls.h>
#include <tracefold/profile.h>

/* A stream of calls, as the first member of its maker's own struct. Arguments have been checked. */
struct trf_calls {
	const struct trf_thread *thread;
	const struct trf_monitor *monitor;
	uint32_t strand;       /* In a pass; 0 is the thread's own. */
	uint32_t strand_count; /* In the trace, besides those. */
	bool has_strands;      /* Some thread switches stacks. */

	/* In a pass: the thread's number, or for a strand one above those of all threads. */
	uint32_t track;
	const struct trf_residue *residue; /* NULL unless calls were sifted early. */
	uint64_t end_ticks;		   /* About when a log ends; 0 for a source of items. */
	struct trf_calls_clock clock;
	enum trf_status (*read)(struct trf_calls *calls, struct trf_call_event *events,
				size_t capacity, size_t *count, struct trf_error *error);
	enum trf_status (*function)(struct trf_calls *calls, uint32_t function,
				    struct trf_function_info *info);
	enum trf_status (*custom)(struct trf_calls *calls, uint64_t value, int32_t *type,
				  const void **bytes, size_t *size); /* May be NULL. */
	void (*close)(struct trf_calls *calls);
};

struct trf_address_cost {
	struct trf_module *module; /* It has its file. */
	uint64_t vaddr, cost;
};

typedef TRF_VECTOR(struct trf_address_cost) trf_address_costs;

/* A stretch of a source that decodes on its own. For PT, it runs from one PSB to the next. */
struct trf_pt_segment {
	const struct trf_pt_buffer *buffer; /* Only its source looks inside. */
	uint64_t offset, size;
};

static inline bool trf_is_same_segment(struct trf_pt_segment a, struct trf_pt_segment b)
{
	return a.buffer == b.buffer && a.offset == b.offset;
}

struct trf_walk;

/* Gives one cursor the items of any segment. It is the first member of its source's own struct. */
struct trf_item_reader {
	/* Lists the segment's items [from, to), without ids. They last until the next call. */
	enum trf_status (*list)(struct trf_item_reader *reader,
				const struct trf_pt_segment *segment, uint64_t from, uint64_t to,
				const struct trf_item **items);

	/*
	 * The events and clock readings of at least the chunk that holds the segment's @p item.
	 * They last until the next call. NULL if memory ran out.
	 */
	const struct trf_walk *(*survey)(struct trf_item_reader *reader,
					 const struct trf_pt_segment *segment, uint64_t item);
	void (*close)(struct trf_item_reader *reader);
};

/* Calls may be NULL, and all but free() may run side by side. Options have their monitor set. */
struct trf_source_kind {
	/* Items. A pass (index/pass.h) has been made before either call. */
	struct trf_item_reader *(*open_items)(void *state); /* NULL if memory ran out. */
	size_t (*code_bytes)(const void *state);	    /* Memory that decoded code takes. */

	enum trf_status (*open_calls)(void *state, struct trf_thread *thread,
				      const struct trf_calls_options *options,
				      struct trf_calls **out, struct trf_error *error);

	/* Paths. */
	enum trf_status (*profile)(void *state, const struct trf_profile_options *options,
				   struct trf_profile **out, struct trf_error *error);
	enum trf_status (*addresses)(void *state, const struct trf_profile_options *options,
				     trf_address_costs *costs, struct trf_error *error);
	enum trf_status (*call_sites)(void *state, const struct trf_profile_options *options,
				      struct trf_frame_name caller, trf_address_costs *costs,
				      struct trf_error *error);

	/* Reads it all, only to warn of what a profile would lack. */
	enum trf_status (*check)(void *state, struct trf_monitor *monitor, struct trf_error *error);
	void (*free)(void *state);
};

struct trf_source {
	const struct trf_source_kind *kind;
	void *state;
	enum trf_stream finest; /* The stream that it gives itself; 0 if it is empty. */
};

#endif
