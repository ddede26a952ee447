#include "source/pt/walk/tally_window.h"

#include "source/pt/walk/lanes.h"

struct counter {
	struct trf_walker walker;
	struct trf_walk walk;
	struct trf_target_cache cache;
};

static void add_part(struct trf_walker *walker, uint32_t run, uint64_t instructions,
		     bool is_taken_back)
{
	if (instructions && !TRF_PUSH(&walker->tally->parts,
				      (struct trf_run_part){run, instructions, is_taken_back}))
		walker->failed = true;
}

/*
 * The walker counts a run, with the branch that ends it, if that branch is in the window. Of a run
 * that the window ends in, a part is added; of one that it begins in, a part is taken back.
 */
static void advance(struct trf_walker *walker, const struct trf_tally_window *window)
{
	uint32_t run = walker->lane.run;
	uint64_t first = trf_walker_items(walker), before = walker->lane.instructions;
	uint64_t end = first + walker->table->graph.runs[run].count;

	walker->lane.weight = end > window->from && end <= window->to;
	if (!trf_walker_reserve(walker, 1))
		return;
	trf_walker_advance(walker);

	uint64_t ran = walker->lane.instructions - before;
	if (end > window->to)
		add_part(walker, run, TRF_MIN(ran, window->to - first), false);
	if (end > window->from && first < window->from)
		add_part(walker, run, TRF_MIN(ran, window->from - first), true);
}

static void advance_to(struct trf_walker *walker, const struct trf_tally_window *window,
		       uint64_t item)
{
	while (walker->state != TRF_WALK_DONE && trf_walker_items(walker) < item)
		advance(walker, window);
}

static bool count_window(struct counter *counter, struct trf_tally *tally, unsigned scan_flags,
			 const struct trf_tally_window *window)
{
	struct trf_walker *walker = &counter->walker;

	walker->tally = NULL;
	if (!trf_walker_start(walker, window->segment, scan_flags, &counter->walk))
		return false;
	trf_lanes_skip(walker, window->from);
	walker->tally = tally;

	/* Past the first item the chunk has begun, so nothing else will change the weight. */
	advance_to(walker, window, window->from + 1);
	walker->lane.weight = 1;
	trf_lanes_skip(walker, window->to);
	advance_to(walker, window, window->to);
	return !walker->failed;
}

bool trf_tally_windows(struct trf_tally *tally, struct trf_step_table *table, unsigned scan_flags,
		       const struct trf_tally_window *windows, size_t count)
{
	if (!count)
		return true;

	struct counter *counter = calloc(1, sizeof(*counter));
	bool has_memory = true;

	if (!counter)
		return false;
	counter->walker.table = table;
	counter->walker.cache = &counter->cache;
	for (size_t i = 0; has_memory && i < count; i++)
		has_memory = count_window(counter, tally, scan_flags, &windows[i]);
	trf_walker_free(&counter->walker);
	trf_walk_free(&counter->walk);
	free(counter);
	return has_memory;
}
