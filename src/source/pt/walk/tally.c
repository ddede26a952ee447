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
	};
	return tally->steps && tally->runs;
}

void trf_tally_free(struct trf_tally *tally)
{
	trf_pages_release(tally->steps, tally->capacity * tally->row_size * sizeof(*tally->steps));
	trf_pages_release(tally->runs, tally->capacity * sizeof(*tally->runs));
	free(tally->parts.items);
}

struct addition {
	struct trf_tally *tally;
	uint64_t count;
};

static void add(void *context, uint32_t run, enum trf_edge edge)
{
	const struct addition *addition = context;

	addition->tally->runs[run].runs += addition->count;
	if (edge == TRF_EDGE_TARGET)
		addition->tally->runs[run].taken += addition->count;
}

bool trf_tally_run(struct trf_tally *tally, const struct trf_graph *graph, uint32_t run,
		   unsigned instructions, enum trf_edge edge)
{
	if (instructions < graph->runs[run].count)
		return TRF_PUSH(&tally->parts, (struct trf_run_part){run, instructions});
	add(&(struct addition){tally, 1}, run, edge);
	return true;
}

void trf_tally_spread(struct trf_tally *tally, struct trf_step_table *table, size_t slot,
		      uint64_t count)
{
	trf_step_expand(table, slot, add, &(struct addition){tally, count});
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
	}
	TRF_EACH(cut, &part->parts)
		if (!TRF_PUSH(&whole->parts, *cut))
			return false;
	return true;
}

void trf_tally_end(struct trf_tally *tally, struct trf_step_table *table)
{
	for (size_t slot = 0, end = table->graph.allocated * tally->row_size; slot < end; slot++)
		if (tally->steps[slot])
			trf_tally_spread(tally, table, slot, tally->steps[slot]);
}
