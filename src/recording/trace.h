/*
 * A recording: its threads, their address spaces over time, and its sources. Readers fill it in,
 * and it does not change once it is open. What queries work out and share, such as the index, is
 * built once and then only read.
 */
#ifndef TRF_RECORDING_TRACE_H
#define TRF_RECORDING_TRACE_H

#include "base/error.h"
#include "base/filter.h"
#include "base/once.h"
#include "base/parallel.h"
#include "flow/graph.h"
#include "recording/schedule.h"
#include "recording/source.h"
#include "recording/timebase.h"

/* Items with consecutive ids from one segment, or one item that no segment holds. */
struct trf_chunk {
	uint64_t first_id;
	uint64_t start_tsc;	       /* Never decreasing in a thread. */
	struct trf_pt_segment segment; /* The buffer is NULL for a lone item. */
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

/* One item's values. See index/values.h. */
struct trf_kept_value {
	uint64_t id, offset; /* The offset is among the bytes. */
	int32_t partner;     /* How many places away the other end of its call is, or 0. */
	uint8_t kind;	     /* enum trf_values_kind */
	uint8_t reach; /* So many ids, up to its own, have no instruction between them and it. */
};

typedef TRF_VECTOR(struct trf_kept_value) trf_kept_list;

struct trf_kept_values {
	trf_kept_list system_calls, calls;
	trf_bytes bytes;

	/* While it is built: the arguments since the last gap, and the last row of events. */
	TRF_VECTOR(size_t) entries;
	struct trf_event_row {
		uint64_t start, end;
		uint64_t addressed_end, address; /* Of the last of them that has an address. */
		bool follows_code;
	} row;
};

/* What decoding leaves behind for a thread. */
struct trf_index {
	uint64_t items, instructions;
	uint64_t events[TRF_EVENT_COUNT], gaps[TRF_GAP_COUNT];
	TRF_VECTOR(struct trf_chunk) chunks;
	trf_stamps ticks, cpus;
	struct trf_kept_values values;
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

/* A thread's ids [from_id, to_id). A long range is cut into several where chunks start. */
struct trf_range {
	struct trf_thread *thread;
	uint64_t from_id, to_id;
	bool resumes, goes_on; /* Its start and its end are such cuts. */
};

typedef TRF_VECTOR(struct trf_range) trf_ranges;

/* A count that `info` shows, under a label in text and under a key in JSON. Both are static. */
struct trf_fact {
	const char *label, *key;
	uint64_t value;
};

enum { TRF_MOST_SOURCES = 2 };

struct trf_trace {
	const char *format;
	char *path;
	char *kernel_dir, *event_names;	   /* As in struct trf_open_options. */
	TRF_VECTOR(struct trf_file) files; /* The first is the one that was opened. */

	struct trf_modules modules;
	struct trf_functions functions;
	struct trf_space shared_space; /* Seen from every process. */
	TRF_VECTOR(struct trf_space *) spaces;
	TRF_VECTOR(struct trf_thread *) threads;
	TRF_VECTOR(struct trf_schedule *) schedules;
	struct trf_timebase timebase;
	bool is_emulated;
	TRF_VECTOR(char *) conditions; /* That a gate compares, such as "repeatable: x86-64-v3". */
	struct trf_map died_tids;      /* Of the threads that took a fatal signal. */
	TRF_VECTOR(struct trf_fact) facts;
	uint64_t raw_bytes; /* Of the source of items. */

	/* The finest comes first. Readers and passes reach PT's state by its own name. */
	struct trf_source sources[TRF_MOST_SOURCES];
	size_t source_count;
	struct trf_pt *pt;

	/* It keeps the recording's own warnings, and serves the queries that bring no monitor. */
	struct trf_monitor monitor;
	size_t recorded_losses; /* How many of its losses were known before decoding. */
	struct trf_pool pool;

	/* The files that listings of records have read, which no output may replace either. */
	pthread_mutex_t listed_lock;
	TRF_VECTOR(struct trf_file) listed; /* They have only their devices and inodes. */

	/* The first two are set with the threads' indexes. */
	uint64_t first_tsc, unowned_branches;
	struct trf_once indexed, checked, histories[TRF_GRAINS];
};

/* For readers. What these return belongs to the trace; NULL and false mean that memory ran out. */
enum trf_status trf_trace_add_file(struct trf_trace *trace, const char *path, struct trf_file *file,
				   struct trf_error *error);
bool trf_trace_add_condition(struct trf_trace *trace, const char *text, size_t max_length);
struct trf_space *trf_trace_add_space(struct trf_trace *trace);
struct trf_thread *trf_trace_add_thread(struct trf_trace *trace, int64_t pid, int64_t tid,
					struct trf_space *space);
struct trf_schedule *trf_trace_add_schedule(struct trf_trace *trace, uint32_t cpu);

/* The schedule of a buffer that holds one thread alone. */
struct trf_schedule *trf_trace_add_thread_schedule(struct trf_trace *trace,
						   const struct trf_thread *thread);

/* The trace frees @p state, even if that is NULL. */
void trf_trace_add_source(struct trf_trace *trace, const struct trf_source_kind *kind, void *state,
			  enum trf_stream finest);

/* What is true of the recording, whichever query finds it out. These three are thread-safe. */
__attribute__((format(printf, 2, 3))) bool trf_trace_warn(struct trf_trace *trace,
							  const char *format, ...);

/* The same for a part of the run that is missing, so that totals are too low. */
__attribute__((format(printf, 2, 3))) bool trf_trace_warn_of_loss(struct trf_trace *trace,
								  const char *format, ...);

/* What is true only of one query's result. @p monitor may be NULL. */
__attribute__((format(printf, 3, 4))) bool
trf_query_warn(struct trf_trace *trace, struct trf_monitor *monitor, const char *format, ...);

/* The recording's warnings, and then those of a query's own @p monitor. NULL past the last. */
const char *trf_query_warning(struct trf_trace *trace, struct trf_monitor *monitor, size_t index);

/* Adds the files of a listing's own recording to the listed ones. False if memory ran out. */
bool trf_trace_note_listed(struct trf_trace *trace, const struct trf_trace *listing);

/* NULL if memory ran out. */
struct trf_trace *trf_trace_create(const char *path);

/* Ends the building. */
bool trf_trace_seal(struct trf_trace *trace);

static inline struct trf_monitor *trf_monitor_of(struct trf_trace *trace,
						 struct trf_monitor *monitor)
{
	return monitor ? monitor : &trace->monitor;
}

/* The first source that has @p stream, or a finer one to make it from. NULL if none has. */
const struct trf_source *trf_source_with(const struct trf_trace *trace, enum trf_stream stream);

/* Refuses a recording that has no items. */
enum trf_status trf_trace_need_items(const struct trf_trace *trace, struct trf_error *error);

/* The source of the metric or event that @p options name. */
const struct trf_source *trf_source_of_metric(const struct trf_trace *trace,
					      const struct trf_profile_options *options);

static inline bool trf_trace_is_per_cpu(const struct trf_trace *trace)
{
	return trace->schedules.count && trace->schedules.items[0]->cpu != TRF_NO_CPU;
}

#endif
