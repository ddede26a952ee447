/*
 * A first pass that adds up the bytes by duration, to find the shortest call that there is room
 * for.
 */
#include "query/calls/sample.h"
#include "view/timeline/timeline.h"

/* Durations are binned by their highest five bits, so a threshold is within 7% of the best. */
enum { FINE_BITS = 4, BINS = (65 - FINE_BITS) << FINE_BITS };

/* No format takes more bytes for these parts of a file, besides their texts. */
enum { FILE_SIZE = 1024, THREAD_SIZE = 800, STRAND_SIZE = 200, NAME_SIZE = 32 };
enum { MARK_SIZE = 160, ARGUMENT_SIZE = 48 };

/* No format takes fewer bytes for a call. */
enum { LEAST_CALL_SIZE = 24 };

/* Marks are thinned only where they would take more than this part of the file. */
enum { MARK_SHARE = 4 };

enum { CHECK_EVERY = 1 << 14 };

struct bin {
	uint64_t bytes, count;
};

struct open_call {
	uint64_t time, argument_bytes;
};

/* The range and count of one thread's calls. call_size is the bytes that its first call takes. */
struct part {
	int64_t tid;
	uint64_t from_id, to_id, calls, call_size;
};

struct fit {
	uint64_t max_bytes, fixed_bytes;
	uint64_t guess;	  /* Shorter calls may have been sifted from the start. */
	size_t unchecked; /* Events since the sieve was last raised. */
	struct bin calls[BINS], marks[BINS];
	TRF_VECTOR(struct open_call) stack;
	TRF_VECTOR(uint32_t) called; /* The functions of this thread's calls. */
	struct part part, busiest;
	size_t heaviest_mark; /* 1 + its bin, in this thread. */
};

static size_t bin_of(uint64_t duration)
{
	unsigned shift = 63 - FINE_BITS - __builtin_clzll(duration | 1 << FINE_BITS);

	return ((size_t)shift << FINE_BITS) + (duration >> shift);
}

static uint64_t start_of(size_t bin)
{
	size_t shift = bin >> FINE_BITS ? (bin >> FINE_BITS) - 1 : 0;

	return bin < BINS ? (uint64_t)(bin - (shift << FINE_BITS)) << shift : UINT64_MAX;
}

struct cut {
	uint64_t threshold, bytes, kept, dropped;
};

static struct cut cut_to(const struct bin *bins, uint64_t room)
{
	struct cut cut = {0};
	size_t first = BINS;

	for (; first && bins[first - 1].bytes <= room - cut.bytes; first--) {
		cut.bytes += bins[first - 1].bytes;
		cut.kept += bins[first - 1].count;
	}
	cut.threshold = start_of(first);
	while (first)
		cut.dropped += bins[--first].count;
	return cut;
}

static void add(struct bin *bin, uint64_t bytes)
{
	bin->bytes += bytes;
	bin->count++;
}

static bool measure_entry(struct trf_timeline *timeline, struct fit *fit,
			  const struct trf_call_event *entry)
{
	if (!fit->part.call_size) {
		if (!trf_timeline_learn(timeline, entry->function))
			return false;
		fit->part.call_size = timeline->format->call_size(
			timeline, &timeline->names.items[entry->function], entry->ticks);
	}
	return TRF_PUSH(&fit->stack, (struct open_call){entry->ticks, 0});
}

/* Calls that the sieve held back are too short to be shown, so only their number matters. */
static void count_sifted(struct fit *fit, uint64_t count)
{
	fit->calls->count += count;
	fit->part.calls += count;
}

static bool measure_call(struct trf_timeline *timeline, struct fit *fit,
			 const struct trf_call_event *end)
{
	const struct open_call *call = &fit->stack.items[--fit->stack.count];
	uint64_t duration = end->ticks - call->time;

	if (end->depth >= TRF_TIMELINE_LEVELS) {
		fit->part.calls++;
		add(&fit->calls[bin_of(duration)], 0);
		return true;
	}
	if (!trf_timeline_learn(timeline, end->function))
		return false;

	struct trf_timeline_name *name = &timeline->names.items[end->function];
	if (!name->longest && !TRF_PUSH(&fit->called, end->function))
		return false;
	fit->part.calls++;
	name->longest = TRF_MAX(name->longest, duration + 1);
	add(&fit->calls[bin_of(duration)],
	    timeline->format->call_size(timeline, name, end->ticks) + call->argument_bytes +
		    (end->code == TRF_TIMELINE_RESULT ? ARGUMENT_SIZE : 0));
	return true;
}

static bool measure_mark(struct trf_timeline *timeline, struct fit *fit,
			 const struct trf_call_event *mark)
{
	const char *detail = trf_timeline_detail(timeline, mark);
	size_t bin = bin_of(trf_timeline_mark_weight(timeline, mark));

	fit->heaviest_mark = TRF_MAX(fit->heaviest_mark, bin + 1);
	/* Escaping at most doubles the text. */
	if (detail)
		add(&fit->marks[bin], MARK_SIZE + 2 * strlen(detail));
	return detail;
}

/* Each thread may have to be told each name. A strand's track comes with the first thing on it. */
static void end_thread(struct trf_timeline *timeline, struct fit *fit)
{
	uint64_t longest = 0;

	TRF_EACH(function, &fit->called) {
		struct trf_timeline_name *name = &timeline->names.items[*function];

		fit->calls[bin_of(name->longest - 1)].bytes += NAME_SIZE + name->size;
		longest = TRF_MAX(longest, name->longest);
		name->longest = 0;
	}
	if (!timeline->strand)
		fit->fixed_bytes += THREAD_SIZE + 8 * strlen(timeline->thread->name);
	if (timeline->strand && longest)
		fit->calls[bin_of(longest - 1)].bytes += STRAND_SIZE;
	if (timeline->strand && fit->heaviest_mark)
		fit->marks[fit->heaviest_mark - 1].bytes += STRAND_SIZE;
	fit->called.count = fit->heaviest_mark = 0;
	if (fit->part.calls >= fit->busiest.calls)
		fit->busiest = fit->part;
}

/* What stands for sifted calls has their count for an id. */
static void note_ids(const struct trf_timeline *timeline, struct part *part,
		     const struct trf_call_event *events, size_t count)
{
	if (timeline->calls->thread != timeline->thread)
		return;
	for (size_t i = 0; i < count && part->from_id == UINT64_MAX; i++)
		if (events[i].kind != TRF_CALL_SIFTED)
			part->from_id = events[i].id;
	while (count && events[count - 1].kind == TRF_CALL_SIFTED)
		count--;
	if (count)
		part->to_id = events[count - 1].id;
}

static bool measure(struct trf_timeline *timeline, void *context,
		    const struct trf_call_event *events, size_t count, bool is_first)
{
	struct fit *fit = context;
	bool has_memory = true;

	if (!count) {
		end_thread(timeline, fit);
		return true;
	}
	trf_transcript_add(&timeline->transcript, timeline->calls, events, count, is_first);
	if (is_first)
		fit->part = (struct part){timeline->thread->tid, .from_id = UINT64_MAX};
	note_ids(timeline, &fit->part, events, count);
	for (const struct trf_call_event *event = events; has_memory && event < events + count;
	     event++) {
		if (event->kind == TRF_CALL_ENTER)
			has_memory = measure_entry(timeline, fit, event);
		else if (event->kind == TRF_CALL_SIFTED)
			count_sifted(fit, event->id);
		else if (event->kind == TRF_CALL_EXIT && fit->stack.count)
			has_memory = measure_call(timeline, fit, event);
		else if (event->kind == TRF_CALL_ARGUMENT && fit->stack.count)
			TRF_LAST(&fit->stack)->argument_bytes += ARGUMENT_SIZE;
		else if (trf_timeline_shows(event))
			has_memory = measure_mark(timeline, fit, event);
	}
	/* Calls that are too short to fit already will not fit later, so stop reading those. */
	if ((fit->unchecked += count) >= CHECK_EVERY) {
		uint64_t threshold = cut_to(fit->calls, fit->max_bytes).threshold;

		fit->unchecked = 0;
		if (threshold > fit->guess)
			trf_timeline_sift_below(timeline, start_of(bin_of(threshold - 1)));
	}
	return has_memory;
}

/* Suggests a range to export in full: the busiest thread's start, up to half of the size. */
static void write_remedy(struct trf_out *out, const struct trf_timeline *timeline,
			 const struct fit *fit)
{
	const struct trf_export *export = timeline->export;
	const struct part *part = &fit->busiest;
	double share =
		(double)fit->max_bytes / 2 / ((double)part->calls * (double)part->call_size + 1);
	uint64_t ids = (uint64_t)(TRF_MIN(share, 1) * (double)(part->to_id - part->from_id));
	const struct trf_profile_options range = {
		.size = sizeof(range),
		.metric = timeline->clock.is_time ? NULL : "instructions",
		.inlines = export->part.inlines,
		.filter = {.has_tid = part->tid >= 0,
			   .tid = part->tid,
			   .from = {.kind = TRF_POINT_ID, .id = part->from_id},
			   .to = {.kind = TRF_POINT_ID, .id = part->from_id + ids}}};

	trf_out_string(out, TRF_WORDS(export->trace->modules.wording, TRF_REMEDY_EXPORT_RANGE,
				      .path = export->trace->path, .format = export->options.format,
				      .ending = timeline->format->ending, .part = &range));
}

static bool give_notice(struct trf_timeline *timeline, const struct fit *fit, struct cut calls,
			struct cut marks)
{
	struct trf_out out = {0};

	trf_out_format(&out, "to fit the timeline into %g MB, ", (double)fit->max_bytes / 1e6);
	if (calls.dropped)
		trf_out_format(&out,
			       "calls shorter than %" PRIu64 " %s are left out (%" PRIu64
			       " of %" PRIu64 ")%s",
			       calls.threshold, timeline->unit, calls.dropped,
			       calls.dropped + calls.kept, marks.dropped ? ", and " : "");
	if (marks.dropped)
		trf_out_format(&out,
			       "events that follow their like within %" PRIu64
			       " %s are thinned (%" PRIu64 " of %" PRIu64 " left out)",
			       marks.threshold, timeline->unit, marks.dropped,
			       marks.dropped + marks.kept);
	trf_out_string(&out, "; for one range in full: ");
	write_remedy(&out, timeline, fit);
	trf_out_char(&out, 0);
	timeline->notice = out.failure ? NULL : strdup(out.begin);
	trf_out_finish(&out, NULL);
	return timeline->notice && trf_export_warn(timeline->export, "%s", timeline->notice);
}

static uint64_t room_of(const struct fit *fit)
{
	return fit->max_bytes - TRF_MIN(fit->max_bytes, fit->fixed_bytes);
}

static enum trf_status choose(struct trf_timeline *timeline, const struct fit *fit,
			      struct trf_error *error)
{
	uint64_t room = room_of(fit);
	uint64_t spare = room - cut_to(fit->calls, room).bytes;
	struct cut marks = cut_to(fit->marks, TRF_MAX(room / MARK_SHARE, spare));
	struct cut calls = cut_to(fit->calls, room - marks.bytes);

	if (!room || (calls.dropped && !calls.kept))
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"not even the longest calls fit into %" PRIu64
				" bytes; allow more, or choose a thread or a range",
				fit->max_bytes);
	timeline->min_duration = calls.threshold;
	trf_timeline_sift_below(timeline, calls.threshold);
	timeline->mark_spacing = marks.threshold;
	return (!calls.dropped && !marks.dropped) || give_notice(timeline, fit, calls, marks)
		       ? TRF_OK
		       : trf_no_memory(error);
}

/* With a good guess, few calls are measured only to be left out. */
static enum trf_status guess_threshold(struct trf_timeline *timeline, uint64_t max_bytes,
				       uint64_t *guess, struct trf_error *error)
{
	const struct trf_calls_pass pass = {timeline->export->trace, &timeline->export->part.filter,
					    .options = timeline->calls_options};
	double scale = timeline->units_per_tick > 0 ? timeline->units_per_tick : 1;

	TRF_TRY(trf_guess_threshold(&pass, max_bytes / timeline->format->small_call_size + 1, guess,
				    error));
	*guess = start_of(bin_of((uint64_t)TRF_MIN((double)*guess * scale, 0x1p62)));
	return TRF_OK;
}

static enum trf_status measure_all(struct trf_timeline *timeline, struct fit *fit,
				   uint64_t max_bytes, uint64_t guess, struct trf_error *error)
{
	*fit = (struct fit){.max_bytes = max_bytes,
			    .fixed_bytes = FILE_SIZE + 8 * strlen(timeline->export->trace->path),
			    .guess = guess};
	trf_transcript_free(&timeline->transcript);
	trf_timeline_sift_below(timeline, guess);
	timeline->sieve.most_calls = max_bytes / LEAST_CALL_SIZE + 1;

	enum trf_status status = trf_timeline_read(timeline, measure, fit, error);
	timeline->sieve.most_calls = 0;
	free(fit->stack.items);
	free(fit->called.items);
	return status;
}

/* No result depends on the guess: if shorter calls might fit too, all are measured anew. */
enum trf_status trf_timeline_fit(struct trf_timeline *timeline, uint64_t max_bytes,
				 struct trf_error *error)
{
	struct fit fit;
	uint64_t guess;

	TRF_TRY(guess_threshold(timeline, max_bytes, &guess, error));
	TRF_TRY(measure_all(timeline, &fit, max_bytes, guess, error));
	if (cut_to(fit.calls, room_of(&fit)).threshold < guess)
		TRF_TRY(measure_all(timeline, &fit, max_bytes, 0, error));
	return choose(timeline, &fit, error);
}
