/* The trace as readers fill it in and as views read it. */
#ifndef TRF_RECORDING_TRACE_H
#define TRF_RECORDING_TRACE_H

#include "base/error.h"
#include "recording/source.h"
#include "recording/timebase.h"
#include "source/pt/walk/step.h"

#include <tracefold/profile.h>

/* Items with consecutive ids from one segment, or one item that no segment holds. */
struct trf_chunk {
	uint64_t first_id;
	uint64_t start_tsc;	       /* Never decreasing in a thread. */
	struct trf_pt_segment segment; /* The stream is NULL for a lone item. */
	union {
		struct {
			uint64_t first_item; /* In the segment. */
			struct trf_layout layout;
		};
		struct trf_item item;
	};
};

struct trf_stamp {
	uint64_t id, value;
};

typedef TRF_VECTOR(struct trf_stamp) trf_stamps;

/* What decoding leaves behind for a thread. */
struct trf_index {
	uint64_t items, instructions;
	uint64_t events[TRF_EVENT_COUNT], gaps[TRF_GAP_COUNT];
	TRF_VECTOR(struct trf_chunk) chunks;
	trf_stamps ticks, cpus;
	const struct trf_execution *last_execution;
};

struct trf_thread {
	struct trf_trace *trace;
	uint32_t number; /* Among the trace's threads. */
	int64_t pid, tid;
	char name[64];
	struct trf_space *space;
	uint64_t samples, raw_bytes, executions;
	uint64_t calls; /* In an XRay log. */
	struct trf_index index;
};

/* A count that `info` shows, under a label in text and under a key in JSON. Both are static. */
struct trf_fact {
	const char *label, *key;
	uint64_t value;
};

struct trf_trace {
	const char *format;
	char *path;
	unsigned jobs;
	struct trf_progress progress;
	char *kernel_dir, *event_names;	   /* As in struct trf_open_options. */
	TRF_VECTOR(struct trf_file) files; /* The first is the one that was opened. */
	TRF_VECTOR(void *) blocks;	   /* Memory that streams point into. */

	struct trf_modules modules;
	struct trf_functions functions;
	struct trf_space shared_space; /* Seen from every process. */
	TRF_VECTOR(struct trf_space *) spaces;
	TRF_VECTOR(struct trf_thread *) threads;

	struct trf_pt_config config;
	struct trf_timebase timebase;
	TRF_VECTOR(struct trf_schedule *) schedules;
	TRF_VECTOR(struct trf_pt_buffer) buffers; /* Each buffer's together, in order. */
	unsigned scan_flags;
	bool is_emulated;
	struct trf_map died_tids; /* Of the threads that took a fatal signal. */

	/* What the input has other than PT, or beside it: calls, samples or a stored profile. */
	const struct trf_streams *other;
	void *other_state;
	bool other_is_decoded;
	TRF_VECTOR(struct trf_fact) facts;

	/* The lock is held to decode and to read the warnings. What decoding sets never changes. */
	pthread_mutex_t lock;
	TRF_VECTOR(char *) warnings;

	/* The warnings that say that a part of the run is missing. */
	TRF_VECTOR(const char *) losses;
	size_t recorded_losses; /* How many of them came before decoding. */

	struct trf_step_table tables[TRF_GRAINS];
	struct trf_history *histories[TRF_GRAINS];
	struct trf_step_table *indexed_with;
	uint64_t first_tsc, unowned_branches;
};

/* For readers. What these return belongs to the trace; NULL and false mean that memory ran out. */
enum trf_status trf_trace_add_file(struct trf_trace *trace, const char *path, struct trf_file *file,
				   struct trf_error *error);
struct trf_space *trf_trace_add_space(struct trf_trace *trace);
struct trf_thread *trf_trace_add_thread(struct trf_trace *trace, int64_t pid, int64_t tid,
					struct trf_space *space);
struct trf_schedule *trf_trace_add_schedule(struct trf_trace *trace, uint32_t cpu);

/* The schedule of a buffer that holds one thread alone. */
struct trf_schedule *trf_trace_add_thread_schedule(struct trf_trace *trace,
						   const struct trf_thread *thread);

/*
 * Appends to the buffer of @p schedule; a buffer's parts must be added together. A part that
 * does not start where the last one ended, or that @p follows_loss, comes after a gap.
 */
bool trf_trace_add_part(struct trf_trace *trace, const struct trf_schedule *schedule,
			struct trf_pt_part part, bool follows_loss);

__attribute__((format(printf, 2, 3))) bool trf_trace_warn(struct trf_trace *trace,
							  const char *format, ...);

/* The same for a part of the run that is missing, so that totals are too low. */
__attribute__((format(printf, 2, 3))) bool trf_trace_warn_of_loss(struct trf_trace *trace,
								  const char *format, ...);

/* trf_trace_warn() for a view, which does not hold the trace's lock. */
__attribute__((format(printf, 2, 3))) bool trf_trace_lock_and_warn(struct trf_trace *trace,
								   const char *format, ...);

/* NULL if memory ran out. */
struct trf_trace *trf_trace_create(const char *path);

/* Ends the building. */
bool trf_trace_seal(struct trf_trace *trace);

static inline bool trf_filter_has_thread(const struct trf_filter *filter, int64_t pid, int64_t tid)
{
	return !filter || ((!filter->has_pid || filter->pid == pid) &&
			   (!filter->has_tid || filter->tid == tid));
}

static inline bool trf_trace_has_calls(const struct trf_trace *trace)
{
	return trace->buffers.count || (trace->other && trace->other->open_calls);
}

static inline bool trf_trace_is_per_cpu(const struct trf_trace *trace)
{
	return trace->schedules.count && trace->schedules.items[0]->cpu != TRF_NO_CPU;
}

#endif
