#include "query/calls/sample.h"

#include "index/index.h"
#include "profile/durations.h"
#include "query/range.h"
#include "stack/replay/history.h"

/* Of every so many transfers, a stretch of a few chunks is taken. */
enum { STRETCHES = 64, STRETCH_CHUNKS = 4 };

struct sample {
	trf_ranges ranges;
	uint64_t transfers, taken;
	struct trf_durations durations;
};

static uint64_t transfers_in(const struct trf_history *history, const struct trf_range *range,
			     const struct trf_chunk *chunk)
{
	const struct trf_chunk_start *start =
		&history->threads[range->thread->number]
			 .chunks.items[chunk - range->thread->index.chunks.items];

	return chunk->first_id >= range->from_id &&
			       trf_chunk_end(&range->thread->index, chunk) <= range->to_id
		       ? start->end_transfer - start->first_transfer
		       : 0;
}

static bool choose(struct sample *sample, const struct trf_history *history,
		   const trf_ranges *whole)
{
	uint64_t spacing = sample->transfers / STRETCHES + 1, passed = spacing / 2;

	TRF_EACH(range, whole) {
		const struct trf_index *index = &range->thread->index;
		unsigned left = 0;

		TRF_EACH(chunk, &index->chunks) {
			uint64_t transfers = transfers_in(history, range, chunk);

			if (transfers && !left && passed >= spacing) {
				if (!TRF_PUSH(&sample->ranges,
					      (struct trf_range){range->thread,
								 .from_id = chunk->first_id}))
					return false;
				passed -= spacing;
				left = STRETCH_CHUNKS;
			}
			passed += transfers;
			if (!left || !transfers)
				continue;
			TRF_LAST(&sample->ranges)->to_id = trf_chunk_end(index, chunk);
			sample->taken += transfers;
			left--;
		}
	}
	return true;
}

/* The calls that are not sifted are too few to matter. */
static bool take(void *context, void *state, struct trf_calls *calls,
		 const struct trf_call_event *events, size_t count)
{
	(void)context, (void)state, (void)calls, (void)events, (void)count;
	return true;
}

static bool sift(void *context, void *state, struct trf_calls *calls,
		 const struct trf_whole_call *whole, size_t count)
{
	(void)context, (void)calls;
	for (size_t i = 0; i < count; i++)
		if (!trf_durations_add(state, whole[i].ticks))
			return false;
	return true;
}

static enum trf_status join(void *context, void *state, struct trf_calls *calls,
			    struct trf_error *error)
{
	struct sample *sample = context;

	(void)calls;
	return trf_durations_take(&sample->durations, state) ? TRF_OK : trf_no_memory(error);
}

static void release(void *state)
{
	trf_durations_free(state);
}

static enum trf_status guess(struct sample *sample, const struct trf_calls_pass *pass,
			     trf_ranges *whole, uint64_t count, uint64_t *ticks,
			     struct trf_error *error)
{
	const struct trf_history *history;
	const struct trf_calls_pass own = {
		.trace = pass->trace,
		.filter = pass->filter,
		.ranges = &sample->ranges,
		.options = pass->options,
		.ignores_strands = true,
		.sieve = &(struct trf_sieve){.below_ticks = UINT64_MAX},
		.context = sample,
		.state_size = sizeof(struct trf_durations),
		.take = take,
		.sift = sift,
		.join = join,
		.release = release,
	};

	TRF_TRY(trf_history_get(pass->trace, pass->options.inlines, pass->options.monitor, &history,
				error));
	TRF_TRY(trf_ranges_of(pass->trace, pass->filter, pass->options.monitor, whole, error));
	TRF_EACH(range, whole)
		TRF_EACH(chunk, &range->thread->index.chunks)
			sample->transfers += transfers_in(history, range, chunk);
	/* A call takes two transfers. */
	if (sample->transfers / 3 < count)
		return TRF_OK;
	if (!choose(sample, history, whole))
		return trf_no_memory(error);
	TRF_TRY(trf_calls_pass_run(&own, error));

	uint64_t seen = trf_durations_count(&sample->durations);
	double longer = (double)count * (double)sample->taken / (double)sample->transfers;
	if (longer + 1 < (double)seen)
		*ticks = trf_durations_at(&sample->durations, seen - 1 - (uint64_t)longer);
	return TRF_OK;
}

enum trf_status trf_guess_threshold(const struct trf_calls_pass *pass, uint64_t count,
				    uint64_t *ticks, struct trf_error *error)
{
	struct sample sample = {0};
	trf_ranges whole = {0};

	*ticks = 0;
	if (!trf_trace_has_stream(pass->trace, TRF_STREAM_ITEMS))
		return TRF_OK;

	enum trf_status status = guess(&sample, pass, &whole, count, ticks, error);
	free(whole.items);
	free(sample.ranges.items);
	trf_durations_free(&sample.durations);
	return status;
}
