/*
 * An XRay log of any kind, as each thread's chunks of records in order. Records stay in the file
 * and are decoded whenever they are wanted, so memory does not grow with the log.
 */
#ifndef TRF_SOURCE_XRAY_LOG_H
#define TRF_SOURCE_XRAY_LOG_H

#include "base/reader.h"
#include "source/xray/names.h"

enum { TRF_XRAY_HEADER_SIZE = 32, TRF_XRAY_BATCH = 256 };

/* The first four have the values that the files use. */
enum trf_xray_kind {
	TRF_XRAY_ENTER,
	TRF_XRAY_EXIT,
	TRF_XRAY_TAIL_EXIT,
	TRF_XRAY_ENTER_WITH_ARGUMENTS,
	TRF_XRAY_ARGUMENT,
	TRF_XRAY_EVENT,
};

struct trf_xray_record {
	uint64_t ticks; /* 0 for an argument. */
	uint64_t value; /* An argument, or what finds an event's payload. */
	uint32_t id;
	uint16_t cpu;
	uint8_t kind; /* enum trf_xray_kind */
};

struct trf_xray_payload {
	const uint8_t *bytes;
	size_t size;
	int32_t type; /* -1 for a custom event. */
};

/* Bytes of the file or, for YAML, indexes of parsed records. */
struct trf_xray_chunk {
	size_t begin, end;
	uint64_t first_ticks;
};

/* Where a thread's stack has to be rebuilt: at its start, and after each loss of records. */
struct trf_xray_seam {
	size_t chunk; /* The first chunk after the seam. */
	uint64_t ticks;
	uint32_t kept;	/* Frames that stay open across it. */
	uint32_t floor; /* No exit before the next seam reaches the frames below this. */
	size_t first_caller, caller_count; /* Frames entered unseen, in the thread's callers. */
};

typedef TRF_VECTOR(uint32_t) trf_xray_ids;

/* An entry or an exit that later records show to be out of the ordinary. */
struct trf_xray_oddity {
	uint64_t record; /* Its index in the thread. */
	enum {
		TRF_XRAY_ENTRY_UNWOUND,	  /* An outer call's exit comes before its own. */
		TRF_XRAY_ENTRY_LEFT_OPEN, /* The thread's records end first. */
		TRF_XRAY_EXIT_NOT_TAKEN,  /* Of a conditional tail call; the function went on. */
	} kind;
};

struct trf_xray_call_record {
	uint64_t record;
	uint32_t id;
	uint32_t depth; /* Only for a tail exit. */
};

/* What the first reading of a thread has to remember. */
struct trf_xray_survey {
	trf_xray_ids before; /* The stack at the last seam. */
	TRF_VECTOR(struct trf_xray_call_record) open;
	trf_xray_ids unentered;
	TRF_VECTOR(struct trf_xray_call_record) tail_exits; /* The latest of each function. */
	struct trf_map tail_exit_of_id;
	uint64_t records, first_record; /* So far, and before this stretch. */
	uint32_t first_entered;
	bool is_in_stretch;
	uint64_t ticks;
};

struct trf_xray_thread {
	struct trf_thread *thread;
	TRF_VECTOR(struct trf_xray_chunk) chunks;
	TRF_VECTOR(struct trf_xray_seam) seams;
	trf_xray_ids callers;
	TRF_VECTOR(struct trf_xray_oddity) oddities; /* In order, once the survey has ended. */
	struct trf_xray_survey survey;
	struct trf_xray_bookmarks *bookmarks; /* NULL until a stream leaves one. */
};

enum trf_xray_count {
	TRF_XRAY_RECORDS,
	TRF_XRAY_CALLS,
	TRF_XRAY_EVENTS,
	TRF_XRAY_UNENTERED,
	TRF_XRAY_LEFT_OPEN,
	TRF_XRAY_UNWOUND,
	TRF_XRAY_STRAY_EXITS,
	TRF_XRAY_EXITS_NOT_TAKEN,
	TRF_XRAY_BACKWARD_STEPS,
	TRF_XRAY_DUPLICATE_BUFFERS,
	TRF_XRAY_DUPLICATE_RECORDS,
	TRF_XRAY_SHORT_BUFFERS,
	TRF_XRAY_BAD_BYTES,
	TRF_XRAY_COUNTS
};

/* A place in a chunk. */
struct trf_xray_cursor {
	struct trf_reader reader;
	uint64_t clock;
	uint16_t cpu;
	bool has_typed_event, is_cut;
	const char *problem; /* Why decoding stopped at the reader's offset, short of the end. */
	size_t window;	     /* For trf_xray_move_window(). */
};

struct trf_xray_log {
	struct trf_trace *trace;
	struct trf_file file;	   /* The trace's. */
	struct trf_lister *lister; /* Set if the log is only being listed. */
	unsigned version;
	bool is_big_endian;
	uint64_t ticks_per_second, buffer_size, origin_ticks, end_ticks;

	/* Returns up to TRF_XRAY_BATCH records, and 0 at the chunk's end. */
	size_t (*decode)(const struct trf_xray_log *log, struct trf_xray_cursor *cursor,
			 struct trf_xray_record *records);
	struct trf_xray_payload (*payload)(const struct trf_xray_log *log, uint64_t value);
	TRF_VECTOR(struct trf_xray_record) parsed;
	TRF_VECTOR(struct trf_xray_payload) payloads;

	TRF_VECTOR(struct trf_xray_thread) threads; /* By the trace's numbers. */
	struct trf_map thread_index;
	struct trf_xray_names names;
	pthread_mutex_t bookmarks_lock;

	size_t window; /* Of the first reading. */
	uint64_t counts[TRF_XRAY_COUNTS];
	const char *first_problem;
	size_t first_problem_offset;
};

static inline uint64_t trf_xray_load(const uint8_t *bytes, size_t size, bool is_big_endian)
{
	uint64_t value = trf_load_le(bytes, size);

	return is_big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

/* Of the log's bytes, from @p offset on. */
static inline struct trf_reader trf_xray_reader(const struct trf_xray_log *log, size_t offset)
{
	return (struct trf_reader){.data = log->file.data,
				   .size = log->file.size,
				   .offset = offset,
				   .is_big_endian = log->is_big_endian};
}

static inline void trf_xray_seek(const struct trf_xray_log *log, struct trf_xray_cursor *cursor,
				 const struct trf_xray_chunk *chunk)
{
	*cursor = (struct trf_xray_cursor){.reader = trf_xray_reader(log, chunk->begin),
					   .window = cursor->window};
	cursor->reader.size = chunk->end;
}

/* Notes that reading has moved to @p offset, and frees the pages that it left. SIZE_MAX ends it. */
void trf_xray_move_window(const struct trf_xray_log *log, size_t *window, size_t offset);

/* Added if new, and valid until the next is. -1 is no pid. NULL if memory ran out. */
struct trf_xray_thread *trf_xray_thread(struct trf_xray_log *log, int64_t pid, uint32_t tid);

/* Counts bytes that are left out. @p problem is static. */
void trf_xray_note_damage(struct trf_xray_log *log, size_t offset, size_t size,
			  const char *problem);

/* Each finds the log's chunks, and passes a thread's to trf_xray_survey_chunk() in order. */
enum trf_status trf_xray_read_basic(struct trf_xray_log *log, struct trf_error *error);
enum trf_status trf_xray_read_fdr(struct trf_xray_log *log, struct trf_error *error);
enum trf_status trf_xray_read_yaml(struct trf_xray_log *log, struct trf_error *error);

/* All return false if memory ran out. A stretch ends at a loss of records. */
bool trf_xray_survey_chunk(struct trf_xray_log *log, struct trf_xray_thread *thread, size_t chunk);
bool trf_xray_end_stretch(struct trf_xray_log *log, struct trf_xray_thread *thread);
bool trf_xray_end_survey(struct trf_xray_log *log, struct trf_xray_thread *thread);

enum trf_status trf_xray_open_calls(void *state, struct trf_thread *thread,
				    const struct trf_calls_options *options, struct trf_calls **out,
				    struct trf_error *error);

#endif
