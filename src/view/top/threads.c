/* The view with a thread to a row. */
#include "view/top/rows.h"

static int by_thread(const void *left, const void *right)
{
	const struct trf_top_entry *a = left, *b = right;

	return a->pid != b->pid ? TRF_ORDER(a->pid, b->pid) : TRF_ORDER(a->tid, b->tid);
}

static int by_falling_cost(const void *left, const void *right)
{
	const struct trf_top_entry *a = left, *b = right;

	return a->cost != b->cost ? TRF_ORDER(b->cost, a->cost) : by_thread(a, b);
}

static void merge_equal(trf_top_entries *entries)
{
	size_t kept = 0;

	TRF_SORT(entries, by_thread);
	TRF_EACH(entry, entries) {
		if (kept && !by_thread(entry, &entries->items[kept - 1]))
			entries->items[kept - 1].cost += entry->cost;
		else
			entries->items[kept++] = *entry;
	}
	entries->count = kept;
}

static void copy_names(struct trf_top *top, const struct trf_trace *trace)
{
	TRF_EACH(thread, &trace->threads) {
		struct trf_top_entry key = {.pid = (*thread)->pid, .tid = (*thread)->tid};
		struct trf_top_entry *entry = bsearch(&key, top->entries.items, top->entries.count,
						      sizeof(key), by_thread);

		if (entry) {
			entry->first = trf_out_size(&top->texts);
			trf_out_bytes(&top->texts, (*thread)->name, strlen((*thread)->name) + 1);
		}
	}
}

static enum trf_status arrange(struct trf_top *top, struct trf_error *error)
{
	TRF_EACH(block, &top->profile->blocks) {
		struct trf_top_entry entry = {.pid = block->pid, .tid = block->tid};

		if (&top->profile->metrics.items[block->metric] != top->weights.metric ||
		    !trf_filter_has_thread(&top->filter, block->pid, block->tid))
			continue;
		/* Paths outside the zoom have had their weights set to 0. */
		TRF_EACH_COST(cost, block)
		entry.cost += top->weights.self[cost->path] ? cost->value : 0;
		if (entry.cost && !TRF_PUSH(&top->entries, entry))
			return trf_no_memory(error);
	}
	merge_equal(&top->entries);
	trf_out_char(&top->texts, 0);
	if (top->options.trace && top->entries.count)
		copy_names(top, top->options.trace);
	TRF_SORT(&top->entries, by_falling_cost);
	return TRF_OK;
}

static bool spell(struct trf_top *top, size_t row)
{
	const struct trf_top_entry *entry = &top->entries.items[row];

	top->row.thread = (struct trf_filter){
		.has_pid = true, .has_tid = true, .pid = entry->pid, .tid = entry->tid};
	if (!trf_top_put_percent(top, trf_top_percent(top, entry->cost)))
		return false;
	trf_out_format(&top->spelling, "%12" PRIu64 " %8" PRId64 " %8" PRId64, entry->cost,
		       entry->pid, entry->tid);
	return trf_top_end_word(top, 0, TRF_NO_FUNCTION) &&
	       trf_top_put_name(top, top->texts.begin + entry->first, 0, TRF_NO_FUNCTION);
}

const struct trf_top_view_kind trf_top_threads = {"%SAMP         COST      PID      TID NAME", 3,
						  arrange, spell};
