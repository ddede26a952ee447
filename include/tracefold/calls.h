/*
 * A thread's calls in order, as a stream of entries and exits that always nest. It comes from any
 * input that records calls: Intel PT and XRay logs.
 */
#ifndef TRACEFOLD_CALLS_H
#define TRACEFOLD_CALLS_H

#include <tracefold/profile.h>

struct trf_calls;

enum trf_call_kind {
	TRF_CALL_ENTER,
	TRF_CALL_EXIT,
	TRF_CALL_GAP,	    /* code is an enum trf_gap. */
	TRF_CALL_EVENT,	    /* code is an enum trf_event. See also trf_calls_values(). */
	TRF_CALL_FREQUENCY, /* value is the core's, in Hz, from here on. */
	TRF_CALL_ARGUMENT,  /* Of the call just entered; value holds it. */
	TRF_CALL_CUSTOM,    /* The program's own event; see trf_calls_custom(). */

	/*
	 * The thread goes over to the stack of a coroutine or goroutine. value is the number of
	 * that strand, the same on every thread; 0 stands for the thread's own.
	 */
	TRF_CALL_SWITCH,
};

/** An exit's code, where the input tells these apart. */
enum trf_exit {
	TRF_EXIT_RETURN,
	TRF_EXIT_TAIL,	  /* By a jump to the next call. */
	TRF_EXIT_UNWOUND, /* It has no exit of its own, and ended no later than this: unseen. */

	/* Also an entry's: unseen, as a TRF_CALL_SWITCH leaves the call open or goes on with it. */
	TRF_BY_SWITCH,
};

struct trf_call_event {
	/* The first item inside the call for an entry; the first after it for an exit. */
	uint64_t id;

	uint64_t ticks; /* Never decreasing; see struct trf_calls_clock. */
	uint64_t value; /* As in struct trf_item. */
	uint32_t function;
	uint32_t depth; /* Of the call: 0 for the outermost. For the other kinds, the open calls. */
	uint8_t kind;	/* enum trf_call_kind */
	uint8_t code;

	/* The entry or exit lies outside the trace, in a gap, or beyond a switch of stacks. */
	bool is_unseen;
	uint8_t reserved[5];
};

struct trf_calls_options {
	size_t size;  /* sizeof this struct, so that fields can be added */
	bool inlines; /* Inlined functions are calls too. */
	bool sources; /* trf_calls_function() also looks for source lines, which takes longer. */
	bool untimed; /* Ticks are ids, which is quicker. */

	/* The calls that are open at from_id are entered there, unseen; likewise those at to_id. */
	uint64_t from_id, to_id; /* to_id is exclusive; 0 is the end. */
	struct trf_monitor *monitor;
	struct trf_filter filter; /* If it has a range, that stands for the two ids. */

	/* A system call is then no event, but a call of a function such as "sys_read". */
	bool system_calls;
};

/**
 * @p options may be NULL. Use a stream from one thread at a time; separate ones may run in
 * parallel. TRF_ERROR_UNAVAILABLE if the input has no calls, as with samples.
 * On success, release @p *out with trf_calls_close(). On failure, @p *out is NULL.
 */
TRF_API enum trf_status trf_calls_open(struct trf_thread *thread,
				       const struct trf_calls_options *options,
				       struct trf_calls **out, struct trf_error *error);

/** Accepts NULL. */
TRF_API void trf_calls_close(struct trf_calls *calls);

/** Read up to @p capacity events. @p *count is 0 only at the end. */
TRF_API enum trf_status trf_calls_read(struct trf_calls *calls, struct trf_call_event *events,
				       size_t capacity, size_t *count, struct trf_error *error);

/** What ticks are. It is the same for all of a trace's streams that have the same options. */
struct trf_calls_clock {
	bool is_time;	       /* If not, ticks are ids. */
	double ns_per_tick;    /* 0 if unknown. */
	uint64_t origin_ticks; /* When the trace began. */
	uint64_t reserved[2];
};

TRF_API struct trf_calls_clock trf_calls_clock(const struct trf_calls *calls);

/** What is unknown is NULL or 0. The strings live as long as the stream. */
struct trf_function_info {
	const char *name, *image;
	const char *source;
	uint32_t line, column;
	int64_t xray_id;
	uint64_t reserved[4];
};

/**
 * Function numbers are small, and the same in all of a trace's streams that have the same options.
 * TRF_ERROR_ARGUMENT for one that the stream has not given.
 */
TRF_API enum trf_status trf_calls_function(struct trf_calls *calls, uint32_t function,
					   struct trf_function_info *info);

/**
 * The bytes of a TRF_CALL_CUSTOM event, which live as long as the trace. @p type is -1 for none.
 */
TRF_API enum trf_status trf_calls_custom(struct trf_calls *calls,
					 const struct trf_call_event *event, int32_t *type,
					 const void **bytes, size_t *size);

#endif
