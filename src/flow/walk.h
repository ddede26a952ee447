/*
 * What following one segment of a trace through the code yields: its events, its transfers between
 * functions, and the readings of its clock, from which everything else gets its time.
 */
#ifndef TRF_FLOW_WALK_H
#define TRF_FLOW_WALK_H

#include "flow/hint.h"
#include "flow/transfer.h"

#include <tracefold/item.h>

/* The kind of the mark that opens a chunk: the thread or the mappings change. It is no item. */
enum { TRF_MARK_CONTEXT = TRF_ITEM_INSTRUCTION + 1 };

/* Something other than an instruction: an event, an error or a change of context. */
struct trf_mark {
	uint64_t item;	/* Its index in the segment. A context has that of the item after it. */
	uint64_t value; /* For a context, the index of the execution. */

	/* A context's time, an address to blame for an error, or where an event's values start. */
	uint64_t detail;

	uint64_t instructions, transfers; /* How many came before it. */
	uint8_t kind, code;
	uint8_t value_bytes; /* 0 unless it has values. */
};

struct trf_reading {
	uint64_t instructions, items, transfers; /* How many came before it. */
	uint64_t tsc;
	unsigned bus_ratio; /* The core's frequency in bus clocks, or 0. */
};

/* Only a graph by function gives transfers and hints, and only a timed walk gives readings. */
struct trf_walk {
	bool ran_watched, is_cut, is_from_recorder;
	uint64_t items;
	uint64_t unowned_branches; /* Those that ran when no record says which thread did. */
	TRF_VECTOR(struct trf_mark) marks;
	TRF_VECTOR(struct trf_transfer) transfers;
	TRF_VECTOR(struct trf_reading) readings;
	struct trf_hints hints;
	trf_bytes values; /* As in flow/hint_format.h. */
};

/* Makes the walk's last hint that of a transfer. */
void trf_walk_bind_hint(struct trf_walk *walk, size_t transfer);
void trf_walk_free(struct trf_walk *walk);

/*
 * A walker leaves a reading of 0 where tracing stopped at an unknown time. If the clock was read
 * before tracing went on, each instruction up to the stop gets one tick, as in LLDB, and the rest
 * is a pause. Otherwise the stop is just a point between two readings, and is dropped.
 */
void trf_walk_settle_readings(struct trf_walk *walk);

/*
 * Turns the transfers' costs from instruction counts into TSC values, which never fall; 0 if there
 * is no reading. The counts are kept in @p instructions, unless that is NULL.
 */
void trf_walk_time_transfers(struct trf_walk *walk, uint64_t *instructions);

/*
 * The TSC when an item was complete, or 0 if no reading comes before it. Events take no time, and a
 * branch has the time of its transfer.
 */
uint64_t trf_walk_item_time(const struct trf_walk *walk, uint64_t index);

#endif
