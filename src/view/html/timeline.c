/* Each thread's longest calls, and its gaps. Memory does not grow with the trace. */
#include "query/calls/calls_pass.h"
#include "view/html/report.h"
#include "view/values_text.h"

enum { SLICES = 80000, GAPS = 5000 };
enum { UNSEEN_ENTRY = 1, UNSEEN_EXIT = 2, OTHER_TID = 4 };

struct slice {
	uint64_t start_ticks, ticks, id, ids;
	uint32_t function, depth;
	uint32_t track;
	int64_t tid; /* Whose ids it has. There are no ids for a call that ends on another thread.
		      */
	uint8_t unseen;
	struct trf_values_place entry, exit;
};

/* The calls that last at least the threshold, in the order of their ends. */
struct slices {
	TRF_VECTOR(struct slice) all;
	uint64_t threshold_ticks;
};

struct gap {
	uint64_t ticks, id;
	uint8_t code;
};

struct track {
	const struct trf_thread *thread;
	uint32_t strand;
	bool is_shown;
	uint64_t calls, gap_count;
	TRF_VECTOR(struct gap) gaps; /* The first ones. */
};

struct open_call {
	struct trf_call_event entry;
	const struct trf_thread *thread;
};

struct thread_state {
	struct slices slices;
	struct track track;
	TRF_VECTOR(struct open_call) open;
};

struct timeline {
	struct trf_report *report;
	struct trf_calls_clock clock;
	struct slices slices;
	TRF_VECTOR(struct track) tracks;
	size_t gaps;
	struct trf_sieve sieve;
	struct trf_profile *names; /* Also of the calls that are dropped later. */
};

enum trf_status trf_report_check_calls(const struct trf_report *report, struct trf_error *error)
{
	if (report->part->filter.has_cpu)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"a call can move between CPUs, and this report is of one CPU");
	if (!report->trace->threads.count)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE, "%s holds no calls in order",
				report->trace->path);
	return TRF_OK;
}

static void drop_short(struct slices *slices)
{
	size_t kept = 0;

	TRF_EACH(slice, &slices->all)
		if (slice->ticks >= slices->threshold_ticks)
			slices->all.items[kept++] = *slice;
	slices->all.count = kept;
}

static bool add_slice(struct slices *slices, struct slice slice)
{
	if (slice.ticks < slices->threshold_ticks)
		return true;
	if (!TRF_PUSH(&slices->all, slice))
		return false;
	while (slices->all.count > SLICES && slices->threshold_ticks < UINT64_MAX) {
		slices->threshold_ticks = trf_report_raise(slices->threshold_ticks);
		drop_short(slices);
	}
	return true;
}

static bool leave(struct thread_state *state, const struct trf_thread *thread,
		  const struct trf_call_event *exit)
{
	const struct open_call *call = &state->open.items[--state->open.count];
	const struct trf_call_event *entry = &call->entry;

	state->track.calls++;
	if (exit->ticks - entry->ticks < state->slices.threshold_ticks)
		return true;
	return add_slice(&state->slices,
			 (struct slice){entry->ticks, exit->ticks - entry->ticks, entry->id,
					call->thread == thread ? exit->id - entry->id : 0,
					entry->function, state->open.count,
					.tid = call->thread->tid,
					.unseen = entry->is_unseen * UNSEEN_ENTRY |
						  exit->is_unseen * UNSEEN_EXIT,
					.entry = trf_values_of_event(call->thread, entry),
					.exit = trf_values_of_event(thread, exit)});
}

static bool take(void *context, void *own, struct trf_calls *calls,
		 const struct trf_call_event *events, size_t count)
{
	struct timeline *timeline = context;
	struct thread_state *state = own;
	bool has_memory = true;

	if (!state->track.thread) {
		state->track.thread = calls->thread;
		state->track.strand = calls->strand;
	}
	for (const struct trf_call_event *event = events; has_memory && event < events + count;
	     event++) {
		if (event->kind == TRF_CALL_ENTER)
			has_memory =
				TRF_PUSH(&state->open, (struct open_call){*event, calls->thread});
		else if (event->kind == TRF_CALL_EXIT)
			has_memory = leave(state, calls->thread, event);
		else if (event->kind == TRF_CALL_SIFTED)
			state->track.calls += event->id;
		else if (event->kind == TRF_CALL_GAP && state->track.gap_count++ < GAPS)
			has_memory = TRF_PUSH(&state->track.gaps,
					      (struct gap){event->ticks, event->id, event->code});
	}
	/* The final threshold is at least this thread's, so shorter calls need not be read. */
	if (state->slices.threshold_ticks > timeline->sieve.below_ticks)
		timeline->sieve.below_ticks = state->slices.threshold_ticks;
	return has_memory;
}

static enum trf_status join(void *context, void *own, struct trf_calls *calls,
			    struct trf_error *error)
{
	struct timeline *timeline = context;
	struct thread_state *state = own;
	struct trf_function_info info;

	if (!state->track.calls && !state->track.gap_count)
		return TRF_OK;
	if (state->slices.threshold_ticks > timeline->slices.threshold_ticks) {
		timeline->slices.threshold_ticks = state->slices.threshold_ticks;
		drop_short(&timeline->slices);
	}
	TRF_EACH(slice, &state->slices.all) {
		slice->track = timeline->tracks.count;
		if (trf_calls_function(calls, slice->function, &info) != TRF_OK ||
		    !trf_profile_function(timeline->names, info.name, info.image ? info.image : "",
					  &slice->function) ||
		    !add_slice(&timeline->slices, *slice))
			return trf_no_memory(error);
	}
	state->track.gaps.count = TRF_MIN(state->track.gaps.count, GAPS - timeline->gaps);
	timeline->gaps += state->track.gaps.count;
	if (!TRF_PUSH(&timeline->tracks, state->track))
		return trf_no_memory(error);
	state->track.gaps.items = NULL;
	return TRF_OK;
}

static void release(void *own)
{
	struct thread_state *state = own;

	free(state->slices.all.items);
	free(state->track.gaps.items);
	free(state->open.items);
}

static uint64_t since_origin(const struct timeline *timeline, uint64_t ticks)
{
	return ticks - TRF_MIN(ticks, timeline->clock.origin_ticks);
}

/*
 * A slice is: depth, name, unseen ends plus its tid if that is not the track's, then its end and
 * length in ticks, and the same in ids. Each end is the distance from the slice's before. Returns
 * the first slice of a later track.
 */
static size_t put_slices(struct timeline *timeline, uint32_t track, size_t at)
{
	struct trf_report *report = timeline->report;
	uint64_t last_ticks = 0, last_id = 0;

	trf_json_begin(&report->json, "slices", '[');
	for (; at < timeline->slices.all.count && timeline->slices.all.items[at].track == track;
	     at++) {
		const struct slice *slice = &timeline->slices.all.items[at];
		const struct trf_function *named =
			&timeline->names->functions.items[slice->function];
		uint64_t end_ticks = since_origin(timeline, slice->start_ticks + slice->ticks);
		uint32_t name = trf_report_name(report, named->name, named->image);
		uint64_t other_tid =
			slice->tid == timeline->tracks.items[track].thread->tid ? 0 : slice->tid;

		TRF_REPORT_PUT(report, slice->depth, name, slice->unseen + other_tid * OTHER_TID,
			       end_ticks - last_ticks, slice->ticks);
		trf_json_put_signed(&report->json, NULL,
				    (int64_t)(slice->id + slice->ids - last_id));
		TRF_REPORT_PUT(report, slice->ids);
		last_ticks = end_ticks;
		last_id = slice->id + slice->ids;
	}
	trf_json_end(&report->json, ']');
	return at;
}

/* For the slices in [first, end) that have values: the place among those, and then the text. */
static void put_values(struct timeline *timeline, size_t first, size_t end)
{
	struct trf_json_out *json = &timeline->report->json;
	bool has_any = false;

	for (size_t at = first; at < end; at++) {
		const struct slice *slice = &timeline->slices.all.items[at];

		if (!slice->entry.kept && !slice->exit.kept)
			continue;
		if (!has_any)
			trf_json_begin(json, "values", '[');
		has_any = true;

		/* The text has only digits, letters and signs that need no escape. */
		struct trf_values values = trf_values_between(slice->entry, slice->exit);
		trf_json_put_number(json, NULL, at - first);
		trf_json_key(json, NULL);
		trf_out_char(json->out, '"');
		trf_out_arguments(json->out, &values);
		trf_out_result(json->out, &values);
		trf_out_char(json->out, '"');
	}
	if (has_any)
		trf_json_end(json, ']');
}

/* There may be millions of strands. One with nothing to show only adds to the count of calls. */
static void hide_empty_strands(struct timeline *timeline)
{
	struct track *tracks = timeline->tracks.items, *shown = tracks;

	TRF_EACH(slice, &timeline->slices.all)
		tracks[slice->track].is_shown = true;
	TRF_EACH(track, &timeline->tracks) {
		track->is_shown |= track == tracks || !track->strand || track->gap_count;
		if (track->is_shown)
			shown = track;
		else
			shown->calls += track->calls;
	}
}

static void put_timeline(struct timeline *timeline)
{
	struct trf_report *report = timeline->report;
	struct trf_json_out *json = &report->json;
	size_t slice = 0;

	trf_report_put_clock(report, timeline->clock);
	trf_json_put_number(json, "threshold", timeline->slices.threshold_ticks);
	trf_json_put_string(json, "command",
			    trf_trace_has_stream(report->trace, TRF_STREAM_ITEMS) ? "dump"
										  : "calls");
	trf_json_begin(json, "tracks", '[');
	hide_empty_strands(timeline);
	TRF_EACH(track, &timeline->tracks) {
		if (!track->is_shown)
			continue;
		trf_json_begin(json, NULL, '{');
		trf_json_put_signed(json, "tid", track->thread->tid);
		trf_json_put_string(json, "name", track->thread->name);
		trf_json_put_number(json, "strand", track->strand);
		trf_json_put_number(json, "calls", track->calls);
		trf_json_put_number(json, "gapCount", track->gap_count);

		size_t first = slice;
		slice = put_slices(timeline, track - timeline->tracks.items, first);
		put_values(timeline, first, slice);
		trf_json_begin(json, "gaps", '[');
		TRF_EACH(gap, &track->gaps)
			TRF_REPORT_PUT(report, since_origin(timeline, gap->ticks), gap->id,
				       gap->code);
		trf_json_end(json, ']');
		trf_json_end(json, '}');
	}
	trf_json_end(json, ']');
}

enum trf_status trf_report_timeline(struct trf_report *report, struct trf_error *error)
{
	struct timeline timeline = {.report = report, .sieve.most_calls = SLICES};
	struct trf_calls_pass pass = {
		.trace = report->trace,
		.filter = &report->part->filter,
		.options = {.inlines = report->part->inlines,
			    .monitor = report->part->monitor,
			    .system_calls = true},
		.sieve = &timeline.sieve,
		.context = &timeline,
		.state_size = sizeof(struct thread_state),
		.take = take,
		.join = join,
		.release = release,
	};

	TRF_TRY(trf_report_check_calls(report, error));
	TRF_TRY(trf_calls_pass_clock(&pass, &timeline.clock, error));
	TRF_TRY(trf_profile_new(&timeline.names, error));

	enum trf_status status = trf_calls_pass_run(&pass, error);
	if (status == TRF_OK)
		put_timeline(&timeline);
	TRF_EACH(track, &timeline.tracks)
		free(track->gaps.items);
	free(timeline.tracks.items);
	free(timeline.slices.all.items);
	trf_profile_free(timeline.names);
	return status;
}
