/*
 * The inside of a stream that is replayed: the calls that it has shown as open, and how they are
 * brought into line with the replay's stack. It is private to events.c and rows.c.
 */
#ifndef TRF_QUERY_CALLS_SHOWN_H
#define TRF_QUERY_CALLS_SHOWN_H

#include "query/calls/events.h"

#include <string.h>

enum { WHOLE_BATCH = 256 };

/* An open call: a frame, or an inlined copy within one. */
struct shown {
	uint64_t id, ticks;
	uint64_t sifted_ticks; /* Of its callees, since the reader was last told. */
	uint32_t scope, frame;
	bool is_unseen;
};

struct replayed_calls {
	struct trf_calls public;
	struct trf_trace *trace;
	const struct trf_history *history;
	bool inlines, sources, system_calls, has_started, has_begun, has_ended, failed;
	struct trf_range range;
	uint64_t end_id; /* A call that is entered here belongs to the next range. */
	uint64_t ticks;
	unsigned bus_ratio;
	bool shows_pauses;
	uint32_t pause; /* As the function of a TRF_CALL_PAUSE. */

	/* The first stands for the thread. The reader has been told of those that are announced. */
	TRF_VECTOR(struct shown) shown;
	size_t announced;
	struct trf_inline_chain chain;
	size_t scope_count;
	trf_call_events ready;
	size_t taken;

	const struct trf_calls_pass *sifter; /* NULL if no call is sifted. */
	void *sifter_state;
	uint64_t sift_below, sift_depth, sifted_count;
	size_t whole_count;
	struct trf_whole_call whole[WHOLE_BATCH];
	struct trf_sifter *quick; /* For rows of plain transfers; NULL until it is needed. */
	struct trf_replay replay;
};

static inline uint64_t ticks_at(const struct replayed_calls *calls, uint64_t id)
{
	return calls->public.clock.is_time ? calls->ticks : id;
}

static inline void pass_time(struct replayed_calls *calls, uint64_t tsc)
{
	calls->ticks = TRF_MAX(calls->ticks, tsc);
}

/*
 * The caller fills in the rest, in place: a copy of an event that was built in parts would stall.
 */
static inline struct trf_call_event *add(struct replayed_calls *calls, unsigned kind, uint64_t id,
					 uint64_t ticks, size_t depth)
{
	if (__builtin_expect(!TRF_RESERVE(&calls->ready, calls->ready.count + 1), 0)) {
		calls->failed = true;
		calls->ready.count = 0;
	}

	struct trf_call_event *event = &calls->ready.items[calls->ready.count++];
	memset(event, 0, sizeof(*event));
	event->id = id;
	event->ticks = ticks;
	event->depth = depth;
	event->kind = kind;
	return event;
}

static inline void announce_sifted(struct replayed_calls *calls, size_t caller, uint64_t ticks)
{
	struct shown *call = &calls->shown.items[caller];

	if (!calls->sifted_count && !call->sifted_ticks)
		return;
	add(calls, TRF_CALL_SIFTED, calls->sifted_count, ticks, caller)->value = call->sifted_ticks;
	calls->sifted_count = call->sifted_ticks = 0;
}

static inline struct trf_call_event *add_call(struct replayed_calls *calls, unsigned kind,
					      uint64_t id, uint64_t ticks, size_t place)
{
	struct trf_call_event *event = add(calls, kind, id, ticks, place - 1);

	event->function = calls->shown.items[place].scope;
	return event;
}

/* An entry is held back for as long as its call may be sifted. */
static inline void announce(struct replayed_calls *calls, uint64_t id)
{
	for (; calls->announced < calls->shown.count; calls->announced++) {
		const struct shown *call = &calls->shown.items[calls->announced];

		announce_sifted(calls, calls->announced - 1, call->ticks);
		add_call(calls, TRF_CALL_ENTER, call->id, call->ticks, calls->announced);
	}
	announce_sifted(calls, calls->announced - 1, ticks_at(calls, id));
}

static inline void enter(struct replayed_calls *calls, uint32_t scope, size_t frame, uint64_t id,
			 bool is_unseen)
{
	uint64_t ticks = ticks_at(calls, id);

	if (id == calls->end_id)
		return;
	if (is_unseen)
		announce(calls, id);
	if (!TRF_PUSH(&calls->shown, (struct shown){id, ticks, 0, scope, frame, is_unseen}))
		calls->failed = true;
	else if (is_unseen || !calls->sifter)
		add_call(calls, TRF_CALL_ENTER, id, ticks, calls->announced++)->is_unseen =
			is_unseen;
}

static inline void hand_over_whole(struct replayed_calls *calls)
{
	const struct trf_calls_pass *pass = calls->sifter;

	if (calls->whole_count && pass->sift)
		calls->failed |= !pass->sift(pass->context, calls->sifter_state, &calls->public,
					     calls->whole, calls->whole_count);
	calls->whole_count = 0;
}

static inline void leave(struct replayed_calls *calls, uint64_t id, bool is_unseen)
{
	size_t place = calls->shown.count - 1;
	struct shown *call = &calls->shown.items[place];
	uint64_t now = ticks_at(calls, id), ticks = now - call->ticks;

	if (place >= calls->announced && !is_unseen &&
	    (ticks < calls->sift_below || place > calls->sift_depth)) {
		calls->whole[calls->whole_count++] = (struct trf_whole_call){
			call->id,    call->ticks,    ticks, call->sifted_ticks,
			call->scope, call[-1].scope, id,    place - 1};
		call[-1].sifted_ticks += ticks;
		calls->sifted_count++;
		if (calls->whole_count == WHOLE_BATCH)
			hand_over_whole(calls);
	} else {
		if (calls->sifter)
			announce(calls, id);
		add_call(calls, TRF_CALL_EXIT, id, now, --calls->announced)->is_unseen = is_unseen;
	}
	calls->shown.count = place;
}

static inline void close_down_to(struct replayed_calls *calls, size_t count, uint64_t id,
				 bool is_unseen)
{
	while (calls->shown.count > count)
		leave(calls, id, is_unseen);
}

/* How many of the shown calls are in the stack's first @p frames, with the one for the thread. */
static inline size_t count_shown(const struct replayed_calls *calls, size_t frames)
{
	size_t count = calls->shown.count;

	while (count > 1 && calls->shown.items[count - 1].frame >= frames)
		count--;
	return count;
}

void trf_show_with_inlines(struct replayed_calls *calls, size_t kept, uint64_t id, bool is_unseen);

/* Brings what was shown into line with the stack, of which the first @p kept frames go on. */
static inline __attribute__((always_inline)) void show(struct replayed_calls *calls, size_t kept,
						       uint64_t id, bool is_unseen)
{
	const trf_open_calls *stack = &calls->replay.stack;

	if (calls->inlines) {
		trf_show_with_inlines(calls, kept, id, is_unseen);
		return;
	}
	close_down_to(calls, 1 + kept, id, is_unseen);
	for (; kept < stack->count; kept++)
		enter(calls, stack->items[kept].scope, kept, id, is_unseen);
}

static inline void add_pause(struct replayed_calls *calls, uint64_t id)
{
	if (calls->shows_pauses && calls->has_begun)
		add(calls, TRF_CALL_PAUSE, id, calls->ticks, calls->shown.count - 1)->function =
			calls->pause;
}

static inline void note_pause(struct replayed_calls *calls, enum trf_move move, uint64_t id)
{
	if (__builtin_expect(move < TRF_MOVE_STOP || move > TRF_MOVE_GAP, 1))
		return;
	if (move != TRF_MOVE_STOP || calls->pause != TRF_FUNCTION_GAP)
		calls->pause = move == TRF_MOVE_STOP  ? TRF_FUNCTION_UNTRACED
			       : move == TRF_MOVE_GAP ? TRF_FUNCTION_GAP
						      : 0;
	add_pause(calls, id);
}

/* Follows a row of plain transfers. */
void trf_show_row(struct replayed_calls *calls, struct trf_transfer_row row);

#endif
