/* Asking a PT trace who called, and when something last or next happened. */
#ifndef TRACEFOLD_EXPLORE_H
#define TRACEFOLD_EXPLORE_H

#include <tracefold/cursor.h>
#include <tracefold/profile.h>

/** What is unknown is NULL or 0. The strings live as long as the trace. */
struct trf_stack_frame {
	const char *function; /* "[gap]" or "[unknown]" stands for any number of lost frames. */
	const char *image;
	uint64_t address; /* The item's in the first frame; in the others, where they will go on. */
	const char *source;
	uint32_t line, column;
	bool is_inlined;
	bool is_handler; /* A signal or an interrupt entered it, not a call. */
	uint64_t reserved[4];
};

/**
 * The backtrace at the cursor's item, innermost first. Up to @p capacity frames are stored, and
 * @p *count is how many there are. The first call on a trace makes a pass over it; make it before
 * opening a cursor, with trf_trace_follow_stacks(), and that pass is the only one.
 */
TRF_API enum trf_status trf_cursor_stack(struct trf_cursor *cursor, bool inlines,
					 struct trf_stack_frame *frames, size_t capacity,
					 size_t *count, struct trf_error *error);

/** Prepare for trf_cursor_stack(), or for trf_calls_open() with these @p inlines. Also decodes. */
TRF_API enum trf_status trf_trace_follow_stacks(struct trf_trace *trace, bool inlines,
						struct trf_error *error);

enum trf_query_kind {
	TRF_QUERY_FUNCTION, /* Its first instruction, when it is entered. */
	TRF_QUERY_ADDRESS,
	TRF_QUERY_LINE, /* The first instruction of each visit to it. */
	TRF_QUERY_EVENT,
	TRF_QUERY_ERROR,
	TRF_QUERY_VALUE, /* Any call or system call that has the value. */
};

struct trf_query {
	size_t size; /* sizeof this struct, so that fields can be added */
	enum trf_query_kind kind;

	/*
	 * A function's name, with or without its parameters; the end of a source file's path; or
	 * part of an event's or error's text, in either case, where NULL matches all. For an event,
	 * also a system call's whole name.
	 */
	const char *text;
	uint64_t number; /* The address or the line. */

	/*
	 * With a function or an event, only those that have this argument or result. A call then
	 * matches at its TRF_EVENT_ARGUMENTS. A negative value also matches itself as a 32-bit int.
	 */
	uint64_t value;
	bool has_value; /* TRF_QUERY_VALUE implies it. */
};

struct trf_search;

/**
 * Make one pass over the trace, which notes the segments that can hold a match. If the trace is
 * not decoded yet, this pass does that too. The trace must outlive the search.
 * On success, release @p *out with trf_search_close(). On failure, @p *out is NULL.
 */
TRF_API enum trf_status trf_search_open(struct trf_trace *trace, const struct trf_query *query,
					struct trf_search **out, struct trf_error *error);

struct trf_search_options {
	size_t size;		  /* sizeof this struct, so that fields can be added */
	struct trf_filter filter; /* Only its threads, CPU and range are walked, and can match. */
	struct trf_monitor *monitor;
};

/** The same for what matches any of @p count queries, still in one pass. @p options may be NULL. */
TRF_API enum trf_status trf_search_open_any(struct trf_trace *trace,
					    const struct trf_query *const *queries, size_t count,
					    const struct trf_search_options *options,
					    struct trf_search **out, struct trf_error *error);

/** Whether the match that trf_search_next() last found is one of the query at @p index. */
TRF_API bool trf_search_matched(const struct trf_search *search, size_t index);

/** Accepts NULL. */
TRF_API void trf_search_close(struct trf_search *search);

/**
 * Move the cursor in its direction until it is on a match, which it may be already. With none
 * left, that is TRF_ERROR_NO_ITEM, and the cursor is outside the trace.
 * Use a search from one thread at a time.
 */
TRF_API enum trf_status trf_search_next(struct trf_search *search, struct trf_cursor *cursor);

#endif
