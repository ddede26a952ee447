/*
 * Choosing the two calls to compare. One pass counts the calls of each duration and keeps one of
 * them, so that the median is a real call.
 */
#include "binary/space/wanted.h"
#include "query/explain/explanation.h"
#include "recording/report.h"

#include <tracefold/navigate.h>

#include <inttypes.h>

enum verdict { UNTRIED, OTHER, WANTED };

struct duration {
	struct trf_found_call call; /* The latest, which is the least likely to be a cold one. */
	uint64_t count;
};

struct durations {
	TRF_VECTOR(struct duration) all;
	struct trf_map index;
};

struct choice {
	struct trf_explanation *own;
	struct trf_wanted wanted;
	struct durations durations;
	struct trf_found_call at_id; /* The thread and the start of a call chosen by id. */
	bool has_found_id;
};

struct open_call {
	const struct trf_thread *thread;
	uint64_t id, ticks, suspensions;
	bool is_unseen;
};

struct state {
	struct durations durations;
	TRF_VECTOR(uint8_t) verdicts;	   /* By function. */
	TRF_VECTOR(struct open_call) open; /* Only of the wanted functions. */
	uint64_t suspensions;
	struct trf_found_call at_id;
	bool failed;
};

static bool is_later(const struct trf_found_call *a, const struct trf_found_call *b)
{
	if (a->start_ticks != b->start_ticks)
		return a->start_ticks > b->start_ticks;
	return a->thread != b->thread ? a->thread->number > b->thread->number : a->id > b->id;
}

static bool add(struct durations *durations, struct duration more)
{
	uint64_t key = trf_hash(more.call.ticks) + more.call.function;
	uint32_t found =
		TRF_MAP_FIND(&durations->index, key, at,
			     durations->all.items[at].call.ticks == more.call.ticks &&
				     durations->all.items[at].call.function == more.call.function);

	if (!found)
		return TRF_MAP_PUSH(&durations->index, key, &durations->all, more);

	struct duration *known = &durations->all.items[found - 1];
	known->count += more.count;
	if (is_later(&more.call, &known->call))
		known->call = more.call;
	return true;
}

static bool judge(const struct choice *choice, struct state *state, struct trf_calls *calls,
		  uint32_t function)
{
	struct trf_function_info info;

	while (state->verdicts.count <= function && !state->failed)
		state->failed = !TRF_PUSH(&state->verdicts, UNTRIED);
	state->failed |= trf_calls_function(calls, function, &info) != TRF_OK;
	if (state->failed)
		return false;

	bool is_match = trf_wanted_matches(&choice->wanted, info.name, info.image);
	state->verdicts.items[function] = is_match ? WANTED : OTHER;
	return is_match;
}

static inline bool is_wanted(const struct choice *choice, struct state *state,
			     struct trf_calls *calls, uint32_t function)
{
	enum verdict verdict =
		function < state->verdicts.count ? state->verdicts.items[function] : UNTRIED;

	return verdict == UNTRIED ? judge(choice, state, calls, function) : verdict == WANTED;
}

static void count_call(const struct choice *choice, struct state *state, struct trf_found_call call)
{
	if (call.thread == choice->at_id.thread && call.id == choice->at_id.id)
		state->at_id = call;
	state->failed |= !add(&state->durations, (struct duration){call, 1});
}

static bool take(void *context, void *own, struct trf_calls *calls,
		 const struct trf_call_event *events, size_t count)
{
	struct state *state = own;

	for (const struct trf_call_event *event = events; event < events + count && !state->failed;
	     event++) {
		state->suspensions +=
			event->kind == TRF_CALL_ENTER && event->code == TRF_CALL_SUSPENSION;
		if (event->kind > TRF_CALL_EXIT ||
		    !is_wanted(context, state, calls, event->function))
			continue;
		if (event->kind == TRF_CALL_ENTER) {
			state->failed =
				!TRF_PUSH(&state->open,
					  (struct open_call){calls->thread, event->id, event->ticks,
							     state->suspensions, event->is_unseen});
			continue;
		}

		struct open_call call = state->open.items[--state->open.count];
		bool was_suspended = call.suspensions != state->suspensions;
		if (!call.is_unseen && !event->is_unseen)
			count_call(context, state,
				   (struct trf_found_call){call.thread, call.id, event->id,
							   call.ticks, event->ticks - call.ticks,
							   event->function, calls->track,
							   was_suspended ? calls->thread : NULL});
	}
	return !state->failed;
}

static bool sift(void *context, void *own, struct trf_calls *calls,
		 const struct trf_whole_call *whole, size_t count)
{
	struct state *state = own;

	for (const struct trf_whole_call *call = whole; call < whole + count; call++)
		if (is_wanted(context, state, calls, call->function))
			count_call(context, state,
				   (struct trf_found_call){calls->thread, call->id, call->end_id,
							   call->start_ticks, call->ticks,
							   .function = call->function});
	return !state->failed;
}

static enum trf_status join(void *context, void *own, struct trf_calls *calls,
			    struct trf_error *error)
{
	struct choice *choice = context;
	struct state *state = own;

	(void)calls;
	if (state->at_id.thread) {
		choice->own->calls[TRF_CHOSEN_CALL] = state->at_id;
		choice->has_found_id = true;
	}
	TRF_EACH(duration, &state->durations.all)
		if (!add(&choice->durations, *duration))
			return trf_no_memory(error);
	return TRF_OK;
}

static void free_durations(struct durations *durations)
{
	free(durations->all.items);
	trf_map_free(&durations->index);
}

static void release(void *own)
{
	struct state *state = own;

	free_durations(&state->durations);
	free(state->verdicts.items);
	free(state->open.items);
}

/* The start of the innermost wanted call around the item. In a log, the id is that start. */
static enum trf_status find_start(struct choice *choice, struct trf_thread *thread, uint64_t *id,
				  struct trf_error *error)
{
	const struct trf_navigator_options options = {.size = sizeof(options),
						      .monitor = choice->own->options.monitor};
	struct trf_navigator *navigator;
	struct trf_call call;

	*id = choice->own->options.id;
	if (!trf_explanation_has_items(choice->own))
		return TRF_OK;
	TRF_TRY(trf_navigator_open(thread, &options, &navigator, error));

	enum trf_status status = trf_navigator_call_at(navigator, *id, &call, error);
	while (status == TRF_OK && choice->wanted.name &&
	       !trf_wanted_matches(&choice->wanted, call.function, call.image))
		status = trf_navigator_caller(navigator, &call, &call, error);
	trf_navigator_close(navigator);
	TRF_TRY(status);
	*id = call.start_id;
	if (!choice->wanted.name)
		choice->own->options.function = call.function;
	return TRF_OK;
}

static enum trf_status place_id(struct choice *choice, struct trf_error *error)
{
	struct trf_trace *trace = choice->own->trace;

	TRF_EACH(thread, &trace->threads) {
		uint64_t start;
		enum trf_status status = trf_filter_has_thread(&choice->own->options.filter,
							       (*thread)->pid, (*thread)->tid)
						 ? find_start(choice, *thread, &start, error)
						 : TRF_ERROR_NO_ITEM;

		if (status == TRF_ERROR_NO_ITEM)
			continue;
		TRF_TRY(status);
		if (choice->at_id.thread)
			return trf_fail(
				error, TRF_ERROR_ARGUMENT,
				"each thread has its own ids; choose one with %s",
				TRF_WORDS(trace->modules.wording, TRF_REMEDY_CHOOSE_THREAD));
		choice->at_id = (struct trf_found_call){*thread, .id = start};
	}
	return TRF_OK;
}

static int by_ticks(const void *left, const void *right)
{
	const struct trf_found_call *a = left, *b = right;

	return a->ticks != b->ticks ? TRF_ORDER(a->ticks, b->ticks)
				    : is_later(a, b) - is_later(b, a);
}

/* Where a name fits several functions, the median is among the calls of the chosen call's. */
static void choose_median(struct trf_explanation *own, const struct durations *durations)
{
	uint32_t function = own->calls[TRF_CHOSEN_CALL].function;
	uint64_t shorter = 0;

	TRF_EACH(duration, &durations->all)
		own->result.call_count += duration->call.function == function ? duration->count : 0;
	TRF_EACH(duration, &durations->all) {
		if (duration->call.function != function || shorter > own->result.call_count / 2)
			continue;
		own->calls[TRF_MEDIAN_CALL] = duration->call;
		shorter += duration->count;
	}
	/* Of two calls, the median is the slower, and that would explain nothing. */
	TRF_EACH(duration, &durations->all)
		if (own->result.call_count == 2 && duration->call.function == function &&
		    duration->call.ticks != own->calls[TRF_CHOSEN_CALL].ticks)
			own->calls[TRF_MEDIAN_CALL] = duration->call;
}

static enum trf_status choose(struct choice *choice, struct trf_error *error)
{
	struct trf_explanation *own = choice->own;
	const struct trf_explain_options *options = &own->options;
	struct trf_filter filter = options->filter;
	struct trf_calls_pass pass = {
		.trace = own->trace,
		.filter = &filter,
		.options = trf_explanation_stream(own),
		.sieve = &(struct trf_sieve){.below_ticks = UINT64_MAX},
		.context = choice,
		.state_size = sizeof(struct state),
		.take = take,
		.sift = sift,
		.join = join,
		.release = release,
	};
	bool is_named = options->function;

	/* An id alone names the function. With a name, it stands for that function's call. */
	if (options->has_id && !is_named)
		TRF_TRY(place_id(choice, error));
	TRF_TRY(trf_wanted_init(&choice->wanted, options->function, &own->trace->modules, error));
	if (options->has_id && is_named)
		TRF_TRY(place_id(choice, error));
	if (options->has_id)
		filter.has_tid = false;
	if (!options->function && !trf_explanation_has_items(own))
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"in a log, an id needs its function's name too");
	if (!options->function)
		return trf_fail(error, TRF_ERROR_NO_ITEM, "there is no call at id %" PRIu64,
				options->id);
	TRF_TRY(trf_calls_pass_run(&pass, error));
	TRF_TRY(trf_calls_pass_clock(&pass, &own->result.clock, error));
	if (!choice->durations.all.count &&
	    !trf_report_no_function(own->trace, options->monitor, options->function))
		return trf_no_memory(error);
	if (!choice->durations.all.count || (options->has_id && !choice->has_found_id))
		return trf_fail(error, TRF_ERROR_NO_ITEM, "there is no whole call of '%s'%s",
				options->function,
				choice->durations.all.count ? " at that id" : "");
	TRF_SORT(&choice->durations.all, by_ticks);
	if (!options->has_id)
		own->calls[TRF_CHOSEN_CALL] = TRF_LAST(&choice->durations.all)->call;
	choose_median(own, &choice->durations);
	return TRF_OK;
}

enum trf_status trf_choose_calls(struct trf_explanation *own, struct trf_error *error)
{
	struct choice choice = {.own = own};
	enum trf_status status = choose(&choice, error);

	trf_wanted_free(&choice.wanted);
	free_durations(&choice.durations);
	return status;
}
