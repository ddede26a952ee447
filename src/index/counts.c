#include "index/counts.h"

#include "index/index.h"
#include "source/pt/walk/tally_window.h"

#include <string.h>

static struct trf_code_place start_of(const struct trf_graph *graph, uint32_t id)
{
	if (id < TRF_FIRST_RUN)
		return (struct trf_code_place){0};

	const struct trf_run *run = &graph->runs[id];
	const struct trf_image *image = &graph->modules->images.items[run->image];
	/* Code outside all of the file's segments has only its place in the file. */
	struct trf_code_place place = {image->module, image->file_offset + run->offset};

	trf_binary_vaddr(&image->module->binary, place.vaddr, &place.vaddr);
	return place;
}

static bool can_fall_through(const struct trf_run *run)
{
	return run->flow == TRF_X86_CONDITIONAL ||
	       (trf_run_is_direct(run) && trf_run_edge(run, false) == TRF_EDGE_NEXT);
}

static bool add_run(trf_address_counts *counts, const struct trf_graph *graph, uint32_t id,
		    unsigned instructions, struct trf_run_count ran)
{
	const struct trf_run *run = &graph->runs[id];
	struct trf_code_place start = start_of(graph, id);
	struct trf_address_count entry = {start.module, start.vaddr, ran.runs, .falls = ran.runs};

	for (unsigned i = 0; i < instructions; i++, entry.vaddr += entry.size) {
		entry.size = trf_run_instruction_size(run, i);
		if (i + 1 == run->count) {
			entry.taken = run->flow == TRF_X86_CONDITIONAL ? ran.taken : 0;
			entry.falls =
				can_fall_through(run) ? ran.runs - ran.taken - ran.dead_ends : 0;
		}
		if (!TRF_PUSH(counts, entry))
			return false;
	}
	return true;
}

static int by_place(const void *left, const void *right)
{
	const struct trf_address_count *a = left, *b = right;

	if (a->module == b->module)
		return TRF_ORDER(a->vaddr, b->vaddr);

	int order = strcmp(a->module->path, b->module->path);
	order = order ? order
		      : memcmp(&a->module->build_id, &b->module->build_id,
			       sizeof(struct trf_build_id));
	return order ? order : TRF_ORDER(a->module, b->module);
}

/* Runs overlap where code is entered in the middle. */
void trf_address_counts_sum_up(trf_address_counts *counts)
{
	size_t kept = 0;

	TRF_SORT(counts, by_place);
	TRF_EACH(entry, counts) {
		if (kept && !by_place(&counts->items[kept - 1], entry)) {
			counts->items[kept - 1].count += entry->count;
			counts->items[kept - 1].taken += entry->taken;
			counts->items[kept - 1].falls += entry->falls;
		} else {
			counts->items[kept++] = *entry;
		}
	}
	counts->count = kept;
}

static bool expand(const struct trf_tally *tally, const struct trf_graph *graph,
		   trf_address_counts *counts)
{
	for (uint32_t run = TRF_FIRST_RUN; run < graph->allocated; run++)
		if (tally->runs[run].runs &&
		    !add_run(counts, graph, run, graph->runs[run].count, tally->runs[run]))
			return false;
	/* A part that is taken back counts minus one, which wraps until the sum is made. */
	TRF_EACH(part, &tally->parts)
		if (!add_run(counts, graph, part->run, part->instructions,
			     (struct trf_run_count){.runs = part->is_taken_back ? UINT64_MAX : 1}))
			return false;
	return true;
}

static void keep_sums(trf_address_counts *counts)
{
	size_t kept = 0;

	trf_address_counts_sum_up(counts);
	TRF_EACH(entry, counts)
		if (entry->count)
			counts->items[kept++] = *entry;
	counts->count = kept;
}

static bool add_branch(trf_branch_counts *branches, const struct trf_graph *graph,
		       struct trf_target_count taken)
{
	const struct trf_run *run = &graph->runs[taken.from];
	struct trf_branch_count branch = {start_of(graph, taken.from), start_of(graph, taken.to),
					  taken.count, run->flow == TRF_X86_RETURN};

	if (run->flow == TRF_X86_FAR_CALL || run->flow == TRF_X86_FAR_RETURN)
		return true;
	branch.from.vaddr += run->size - trf_run_instruction_size(run, run->count - 1);
	return TRF_PUSH(branches, branch);
}

static bool list_branches(const struct trf_tally *tally, struct trf_graph *graph,
			  trf_branch_counts *branches)
{
	if (!branches || !tally->targets)
		return true;
	for (uint32_t run = TRF_FIRST_RUN, end = graph->allocated; run < end; run++) {
		struct trf_target_count direct = {.from = run, .count = tally->runs[run].taken};

		/* An edge that depends on the layout leads to no run, and is among the targets. */
		if (direct.count)
			direct.to = trf_graph_follow(graph, &graph->runs[run], TRF_EDGE_TARGET);
		if (direct.to && !add_branch(branches, graph, direct))
			return false;
	}
	TRF_EACH(taken, &tally->targets->all)
		if (!add_branch(branches, graph, *taken))
			return false;
	return true;
}

/* Whole chunks are counted by a pass. A range has at most two others, at its ends. */
struct plan {
	bool *threads;
	trf_tally_chunks chunks;
	TRF_VECTOR(struct trf_tally_window) windows;
};

static bool plan_range(struct plan *plan, const struct trf_range *range,
		       const struct trf_filter *filter)
{
	const struct trf_index *index = &range->thread->index;

	TRF_EACH(chunk, &index->chunks) {
		uint64_t end = trf_chunk_end(index, chunk),
			 shift = chunk->first_item - chunk->first_id;
		uint64_t from = TRF_MAX(chunk->first_id, range->from_id),
			 to = TRF_MIN(end, range->to_id);
		bool is_whole = from == chunk->first_id && to == end;

		if (!chunk->segment.buffer ||
		    (filter->has_cpu && filter->cpu != chunk->segment.buffer->schedule->cpu))
			continue;
		if (!TRF_PUSH(&plan->chunks, (struct trf_tally_chunk){chunk->segment,
								      chunk->first_item, is_whole}))
			return false;
		if (!is_whole && from < to &&
		    !TRF_PUSH(&plan->windows,
			      (struct trf_tally_window){chunk->segment, from + shift, to + shift}))
			return false;
	}
	return true;
}

static bool make_plan(struct plan *plan, const struct trf_trace *trace,
		      const struct trf_filter *filter, const trf_ranges *ranges)
{
	plan->threads = calloc(trace->threads.count + 1, sizeof(*plan->threads));
	if (!plan->threads)
		return false;
	if (!ranges) {
		TRF_EACH(thread, &trace->threads)
			plan->threads[(*thread)->number] =
				trf_filter_has_thread(filter, (*thread)->pid, (*thread)->tid);
		return true;
	}
	TRF_EACH(range, ranges) {
		plan->threads[range->thread->number] = range->from_id < range->to_id;
		if (range->from_id < range->to_id && !plan_range(plan, range, filter))
			return false;
	}
	trf_tally_chunks_sort(&plan->chunks);
	return true;
}

/*
 * A trace that has a history of its stacks is kept for many queries. Counting by that history's
 * steps is a little slower, but saves a second table of them.
 */
static enum trf_grain choose_grain(const struct trf_trace *trace, bool wants_branches)
{
	if (wants_branches)
		return TRF_BY_BRANCH;
	if (trace->histories[TRF_BY_FUNCTION].value)
		return TRF_BY_FUNCTION;
	return trace->histories[TRF_BY_INLINE].value ? TRF_BY_INLINE : TRF_BY_BRANCH;
}

static enum trf_status count(struct trf_trace *trace, struct trf_sink sink,
			     const struct trf_filter *filter, trf_address_counts *counts,
			     trf_branch_counts *branches, struct trf_error *error)
{
	const trf_ranges *ranges = sink.ranges;
	struct plan plan = {0};
	bool has_plan = make_plan(&plan, trace, filter, ranges);
	struct trf_tally tally = {.choice = {plan.threads, filter->has_cpu, filter->cpu,
					     branches != NULL, ranges ? &plan.chunks : NULL}};
	struct trf_step_table *table = trf_pass_table(trace, sink.grain);

	sink.tally = &tally;

	enum trf_status status =
		has_plan ? trf_pass_run(trace, &sink, error) : trf_no_memory(error);
	if (status == TRF_OK &&
	    !(trf_tally_windows(&tally, table, trace->pt->scan_flags, plan.windows.items,
				plan.windows.count) &&
	      trf_tally_end(&tally, table) && expand(&tally, &table->graph, counts) &&
	      list_branches(&tally, &table->graph, branches)))
		status = trf_no_memory(error);
	trf_tally_free(&tally);
	free(plan.threads);
	free(plan.chunks.items);
	free(plan.windows.items);
	return status;
}

enum trf_status trf_count_instructions(struct trf_trace *trace,
				       const struct trf_profile_options *options,
				       const trf_ranges *ranges, trf_address_counts *counts,
				       trf_branch_counts *branches, struct trf_error *error)
{
	struct trf_sink sink = {.monitor = trf_monitor_of(trace, options->monitor),
				.grain = choose_grain(trace, branches),
				.ranges = ranges};

	TRF_TRY(count(trace, sink, &options->filter, counts, branches, error));
	keep_sums(counts);
	return TRF_OK;
}

enum trf_status trf_count_during_pass(struct trf_trace *trace, struct trf_sink sink,
				      const struct trf_filter *filter, trf_address_counts *counts,
				      struct trf_error *error)
{
	return count(trace, sink, filter, counts, NULL, error);
}

bool trf_list_run_starts(struct trf_trace *trace, trf_address_costs *costs)
{
	struct trf_graph *graph = &trf_pass_table(trace, TRF_BY_FUNCTION)->graph;

	for (uint32_t run = TRF_FIRST_RUN, end = graph->allocated; run < end; run++) {
		struct trf_code_place start = start_of(graph, run);

		if (graph->runs[run].count && !graph->owners[run].is_nameless &&
		    !TRF_PUSH(costs, (struct trf_address_cost){start.module, start.vaddr, 1}))
			return false;
	}
	return true;
}
