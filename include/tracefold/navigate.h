/*
 * Moving among a thread's calls: from an item to the call around it, and from there to its caller,
 * its callees and its neighbours. They are the calls of trf_calls_read() that hold any item.
 *
 * A step costs about as much whether a call is short or long. It is slower only through a long
 * stretch that calls and returns just above the wanted depth, or in the frame of an inlined call.
 * Use a navigator from one thread at a time; separate ones may run in parallel.
 */
#ifndef TRACEFOLD_NAVIGATE_H
#define TRACEFOLD_NAVIGATE_H

#include <tracefold/trace.h>

struct trf_navigator;

struct trf_navigator_options {
	size_t size;		     /* sizeof this struct, so that fields can be added */
	bool inlines;		     /* Inlined functions are calls too. */
	struct trf_monitor *monitor; /* In use until the navigator is closed. */
};

/** How a call's start or end is known. */
enum trf_edge_kind {
	TRF_EDGE_SEEN,
	TRF_EDGE_UNSEEN, /* The true one lies outside the trace or in a gap. */
	TRF_EDGE_SWITCH, /* The thread takes up or leaves the call's stack here, in mid-call. */
};

/** To step out, go to item start_id - 1 or end_id. The strings live as long as the trace. */
struct trf_call {
	uint64_t start_id, end_id; /* The first item inside it, and the first after it. */
	const char *function, *image;
	uint32_t depth; /* 0 for the outermost. */
	enum trf_edge_kind start, end;
	bool is_inlined;
	uint64_t reserved[4];
};

/**
 * Follows the trace's stacks if need be. TRF_ERROR_UNAVAILABLE if it has no items. @p options may
 * be NULL. On success, release @p *out with trf_navigator_close(). On failure, @p *out is NULL.
 */
TRF_API enum trf_status trf_navigator_open(struct trf_thread *thread,
					   const struct trf_navigator_options *options,
					   struct trf_navigator **out, struct trf_error *error);

/** Accepts NULL. It must come before the trace is closed. */
TRF_API void trf_navigator_close(struct trf_navigator *navigator);

/*
 * The rest give TRF_ERROR_NO_ITEM if there is no such call, and write @p found only on success.
 * @p call is one that a navigator with the same thread and options gave, and may be @p found.
 */

/** The innermost call that holds item @p id. */
TRF_API enum trf_status trf_navigator_call_at(struct trf_navigator *navigator, uint64_t id,
					      struct trf_call *found, struct trf_error *error);

TRF_API enum trf_status trf_navigator_caller(struct trf_navigator *navigator,
					     const struct trf_call *call, struct trf_call *found,
					     struct trf_error *error);

/**
 * The first callee of @p call with start_id >= @p id or, backwards, the last with end_id <= @p id.
 * To list them, go on from the end_id, or the start_id, of each.
 */
TRF_API enum trf_status trf_navigator_callee(struct trf_navigator *navigator,
					     const struct trf_call *call, uint64_t id,
					     bool forwards, struct trf_call *found,
					     struct trf_error *error);

/** The next or the previous call at the same depth, whichever its caller is. */
TRF_API enum trf_status trf_navigator_neighbour(struct trf_navigator *navigator,
						const struct trf_call *call, bool forwards,
						struct trf_call *found, struct trf_error *error);

/**
 * Follows a coroutine or goroutine over a TRF_EDGE_SWITCH of @p call, to any thread: forwards, to
 * the first item that runs on its stack again; backwards, to the last that ran on it before. The
 * call goes on there at the same depth, unless the switch ended it, as recovering from a panic
 * does.
 */
TRF_API enum trf_status trf_navigator_follow_switch(struct trf_navigator *navigator,
						    const struct trf_call *call, bool forwards,
						    struct trf_thread **thread, uint64_t *id,
						    struct trf_error *error);

#endif
