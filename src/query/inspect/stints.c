#include "query/inspect/stints.h"

#include "index/index.h"

enum { READ_AT_ONCE = 256 };

/* What a stream of calls over a range shows of its switches. */
struct survey {
	uint32_t wanted;	   /* A stint. */
	uint64_t start_id, end_id; /* Its items in the range; equal if there are none. */
	uint32_t last;		   /* The stint of the range's last item. */
};

static void take_switch(struct survey *survey, const struct trf_call_event *event, uint64_t to_id)
{
	if (survey->last == survey->wanted)
		survey->end_id = event->id;
	survey->last = event->function;
	if (survey->last == survey->wanted) {
		survey->start_id = event->id;
		survey->end_id = to_id;
	}
}

/* A stream starts with a switch unless it is in its thread's first stint. */
static enum trf_status survey_range(const struct trf_edges *edges, struct trf_range range,
				    struct survey *survey, struct trf_error *error)
{
	struct trf_calls_options options = edges->options;
	struct trf_call_event events[READ_AT_ONCE];
	struct trf_calls *calls;
	enum trf_status status;
	size_t count;

	options.from_id = range.from_id;
	options.to_id = range.to_id;
	TRF_TRY(trf_calls_open(range.thread, &options, &calls, error));
	survey->last = trf_first_stint(range.thread);
	survey->start_id = range.from_id;
	survey->end_id = survey->last == survey->wanted ? range.to_id : range.from_id;
	while ((status = trf_calls_read(calls, events, READ_AT_ONCE, &count, error)) == TRF_OK &&
	       count)
		for (size_t i = 0; i < count; i++)
			if (events[i].kind == TRF_CALL_SWITCH)
				take_switch(survey, &events[i], range.to_id);
	trf_calls_close(calls);
	return status;
}

static bool has_stint(const struct trf_thread_history *own, size_t chunk, uint32_t stint)
{
	const struct trf_chunk_start *start = &own->chunks.items[chunk];

	for (size_t i = start->first_outcome; i < start->first_outcome + start->outcome_count; i++)
		if (own->outcomes.items[i].stint == stint)
			return true;
	return start->stint == stint;
}

/* The ids around the first or the last chunk of a stint, which may switch at either of its ends. */
static struct trf_range range_around(const struct trf_history *history, struct trf_thread *thread,
				     uint32_t stint, bool is_first)
{
	const struct trf_index *index = &thread->index;
	struct trf_range range = {.thread = thread};

	for (size_t i = 0; i < index->chunks.count && !range.to_id; i++) {
		size_t at = is_first ? i : index->chunks.count - 1 - i;
		const struct trf_chunk *chunk = &index->chunks.items[at];

		if (!has_stint(&history->threads[thread->number], at, stint))
			continue;
		range.from_id = chunk->first_id - (chunk->first_id > 0);
		range.to_id = TRF_MIN(trf_chunk_end(index, chunk) + 1, index->items);
	}
	return range;
}

enum trf_status trf_stint_beside(const struct trf_edges *edges, uint64_t id, bool forwards,
				 struct trf_thread_item *found, struct trf_error *error)
{
	const struct trf_stint *stints = edges->history->stacks.stints.items;
	struct trf_range range = {.thread = edges->thread, .from_id = id, .to_id = id + 1};
	struct survey survey = {0};

	TRF_TRY(survey_range(edges, range, &survey, error));

	/* A stint that holds no item is passed over. */
	for (uint32_t stint = survey.last;
	     (stint = forwards ? stints[stint].next : stints[stint].previous);) {
		struct trf_thread *thread =
			edges->thread->trace->threads.items[stints[stint].thread];

		range = range_around(edges->history, thread, stint, forwards);
		if (!range.to_id)
			continue;
		survey.wanted = stint;
		TRF_TRY(survey_range(edges, range, &survey, error));
		if (survey.start_id < survey.end_id) {
			*found = (struct trf_thread_item){thread, forwards ? survey.start_id
									   : survey.end_id - 1};
			return TRF_OK;
		}
	}
	return TRF_ERROR_NO_ITEM;
}
