#include "source/pt/walk/tally.h"

#include "base/pages.h"

bool trf_tally_init(struct trf_tally *tally, const struct trf_step_table *table,
		    struct trf_tally_choice choice)
{
	size_t capacity = table->graph.capacity, row_size = trf_row_size(table->key_bits);

	*tally = (struct trf_tally){
		.choice = choice,
		.capacity = capacity,
		.row_size = row_size,
		.steps = trf_pages_reserve(capacity * row_size * sizeof(*tally->steps)),
		.runs = trf_pages_reserve(capacity * sizeof(*tally->runs)),
		.targets = choice.wants_targets ? calloc(1, sizeof(*tally->targets)) : NULL,
	};
	return tally->steps && tally->runs && (tally->targets || !choice.wants_targets);
}

void trf_tally_free(struct trf_tally *tally)
{
	trf_pages_release(tally->steps, tally->capacity * tally->row_size * sizeof(*tally->steps));
	trf_pages_release(tally->runs, tally->capacity * sizeof(*tally->runs));
	free(tally->parts.items);
	trf_target_tally_free(tally->targets);
}

static int by_place(const void *left, const void *right)
{
	const struct trf_tally_chunk *a = left, *b = right;

	if (a->segment.buffer != b->segment.buffer)
		return TRF_ORDER(a->segment.buffer, b->segment.buffer);
	return a->segment.offset != b->segment.offset
		       ? TRF_ORDER(a->segment.offset, b->segment.offset)
		       : TRF_ORDER(a->first_item, b->first_item);
}

void trf_tally_chunks_sort(trf_tally_chunks *chunks)
{
	TRF_SORT(chunks, by_place);
}

bool trf_tally_counts(const struct trf_tally *tally, struct trf_pt_segment segment, uint64_t item,
		      const struct trf_execution *execution)
{
	const struct trf_tally_choice *choice = &tally->choice;
	const struct trf_tally_chunk start = {.segment = segment, .first_item = item};

	if (execution->thread >= TRF_THREAD_FOREIGN || !choice->threads[execution->thread] ||
	    (choice->has_cpu && choice->cpu != segment.buffer->schedule->cpu))
		return false;
	if (!choice->chunks)
		return true;

	/* The index starts a chunk one item later if the first only repeats a tick of the clock. */
	size_t place = TRF_PARTITION(choice->chunks->count, at,
				     by_place(&choice->chunks->items[at], &start) < 0);
	return place < choice->chunks->count && choice->chunks->items[place].is_chosen;
}

struct addition {
	struct trf_tally *tally;
	uint64_t count;
	const struct trf_graph *graph;
	uint32_t last_run;
};

static void add(struct trf_tally *tally, uint32_t run, enum trf_edge edge, uint64_t count)
{
	tally->runs[run].runs += count;
	if (edge == TRF_EDGE_TARGET)
		tally->runs[run].taken += count;
}

/* A step can pass through a leaf function, and then the target of its return is fixed. */
static void add_inner_return(const struct addition *addition, uint32_t next)
{
	struct trf_target_tally *targets = addition->tally->targets;

	if (targets && next && addition->graph->runs[addition->last_run].flow == TRF_X86_RETURN)
		trf_target_tally_add(targets, (struct trf_target_count){addition->last_run, next,
									addition->count});
}

static void add_from_step(void *context, uint32_t run, enum trf_edge edge)
{
	struct addition *addition = context;

	add(addition->tally, run, edge, addition->count);
	add_inner_return(addition, run);
	addition->last_run = run;
}

bool trf_tally_run(struct trf_tally *tally, const struct trf_graph *graph, uint32_t run,
		   unsigned instructions, enum trf_edge edge)
{
	if (instructions < graph->runs[run].count)
		return TRF_PUSH(&tally->parts, (struct trf_run_part){run, instructions, false});
	add(tally, run, edge, 1);
	return true;
}

void trf_tally_spread(struct trf_tally *tally, struct trf_step_table *table, size_t slot,
		      uint64_t count)
{
	struct addition addition = {tally, count, &table->graph, TRF_NO_RUN};
	trf_step step = trf_step_expand(table, slot, add_from_step, &addition);

	add_inner_return(&addition, trf_step_next(step));
}

bool trf_tally_merge(struct trf_tally *whole, struct trf_tally *part, struct trf_step_table *table)
{
	size_t runs = table->graph.allocated;

	if (!whole->capacity) {
		*whole = *part;
		*part = (struct trf_tally){0};
		return true;
	}
	for (size_t slot = 0; slot < runs * part->row_size; slot++)
		trf_tally_step(whole, table, slot, part->steps[slot]);
	for (size_t run = 0; run < runs; run++) {
		whole->runs[run].runs += part->runs[run].runs;
		whole->runs[run].taken += part->runs[run].taken;
		whole->runs[run].dead_ends += part->runs[run].dead_ends;
	}
	if (whole->targets)
		trf_target_tally_merge(whole->targets, part->targets, table);
	TRF_EACH(cut, &part->parts)
		if (!TRF_PUSH(&whole->parts, *cut))
			return false;
	return true;
}

bool trf_tally_end(struct trf_tally *tally, struct trf_step_table *table)
{
	for (size_t slot = 0, end = table->graph.allocated * tally->row_size; slot < end; slot++)
		if (tally->steps[slot])
			trf_tally_spread(tally, table, slot, tally->steps[slot]);
	if (tally->targets)
		trf_target_tally_end(tally->targets, table);
	return !tally->targets || !tally->targets->failed;
}
