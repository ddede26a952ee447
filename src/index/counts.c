#include "index/counts.h"

#include "index/pass.h"

#include <string.h>

static bool add_run(trf_address_counts *counts, const struct trf_graph *graph, uint32_t id,
		    unsigned instructions, struct trf_run_count ran)
{
	const struct trf_run *run = &graph->runs[id];
	const struct trf_image *image = &graph->modules->images.items[run->image];
	struct trf_address_count entry = {.module = image->module, .count = ran.runs};

	/* Code outside all of the file's segments has only its place in the file. */
	entry.vaddr = image->file_offset + run->offset;
	trf_binary_vaddr(&image->module->binary, entry.vaddr, &entry.vaddr);
	for (unsigned i = 0; i < instructions; entry.vaddr += trf_run_instruction_size(run, i++)) {
		entry.taken =
			i + 1 == run->count && run->flow == TRF_X86_CONDITIONAL ? ran.taken : 0;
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
static void sum_up(trf_address_counts *counts)
{
	size_t kept = 0;

	TRF_SORT(counts, by_place);
	TRF_EACH(entry, counts) {
		if (kept && !by_place(&counts->items[kept - 1], entry)) {
			counts->items[kept - 1].count += entry->count;
			counts->items[kept - 1].taken += entry->taken;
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
	TRF_EACH(part, &tally->parts)
		if (!add_run(counts, graph, part->run, part->instructions,
			     (struct trf_run_count){1, 0}))
			return false;
	sum_up(counts);
	return true;
}

enum trf_status trf_trace_address_counts(struct trf_trace *trace,
					 const struct trf_profile_options *options,
					 trf_address_counts *counts, struct trf_error *error)
{
	const struct trf_filter *filter = &options->filter;
	bool *threads = calloc(trace->threads.count + 1, sizeof(*threads));
	struct trf_tally tally = {.choice = {threads, filter->has_cpu, filter->cpu}};

	if (!threads)
		return trf_no_memory(error);
	TRF_EACH(thread, &trace->threads)
		threads[(*thread)->number] =
			trf_filter_has_thread(filter, (*thread)->pid, (*thread)->tid);

	struct trf_sink sink = {.monitor = trf_monitor_of(trace, options->monitor),
				.tally = &tally};
	struct trf_step_table *table = trf_pass_table(trace, sink.grain);
	enum trf_status status = trf_pass_run(trace, &sink, error);
	if (status == TRF_OK)
		trf_tally_end(&tally, table);
	if (status == TRF_OK && !expand(&tally, &table->graph, counts))
		status = trf_no_memory(error);
	trf_tally_free(&tally);
	free(threads);
	return status;
}
