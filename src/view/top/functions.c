/* The views with a function to a row: flat, pmcstat's callgraph, and callers with callees. */
#include "view/cost_text.h"
#include "view/top/rows.h"

enum { IMAGE_WIDTH = 10, FUNCTION_WIDTH = 30, WIDE_IMAGE_WIDTH = 20 };

static int by_falling_cost(const void *left, const void *right, void *profile)
{
	const struct trf_top_entry *a = left, *b = right;

	if (a->first != b->first)
		return TRF_ORDER(a->first, b->first);
	if (a->cost != b->cost)
		return TRF_ORDER(b->cost, a->cost);
	return a->total != b->total ? TRF_ORDER(b->total, a->total)
				    : trf_function_order(profile, a->function, b->function);
}

static int by_falling_total(const void *left, const void *right, void *profile)
{
	const struct trf_top_entry *a = left, *b = right;

	return a->total != b->total ? TRF_ORDER(b->total, a->total)
				    : by_falling_cost(a, b, profile);
}

/* Entries of one `first` stay together. */
static void sort(const struct trf_top *top, trf_top_entries *entries)
{
	bool by_total = top->options.view == TRF_TOP_FLAT && top->options.sorts_by_inclusive;

	if (entries->count > 1)
		qsort_r(entries->items, entries->count, sizeof(*entries->items),
			by_total ? by_falling_total : by_falling_cost, (void *)top->profile);
}

/* Unlike a chain, and as in pmcstat, a function at the threshold is shown. */
static bool is_shown(const struct trf_top *top, uint64_t cost)
{
	return cost &&
	       100 * (long double)cost >= top->options.threshold_percent * (long double)top->total;
}

static bool list_functions(struct trf_top *top, bool by_total)
{
	const struct trf_profile *profile = top->profile;
	struct trf_function_cost *costs =
		trf_function_costs(profile, &top->weights, top->outermost);
	bool has_memory = costs;

	for (uint32_t i = 0; has_memory && i < profile->functions.count; i++)
		if (is_shown(top, by_total ? costs[i].inclusive : costs[i].self))
			has_memory = TRF_PUSH(&top->entries,
					      (struct trf_top_entry){i, costs[i].self,
								     .total = costs[i].inclusive});
	free(costs);
	sort(top, &top->entries);
	return has_memory;
}

static const struct trf_function *function_of(const struct trf_top *top,
					      const struct trf_top_entry *entry)
{
	return &top->profile->functions.items[entry->function];
}

static bool put_function(struct trf_top *top, const struct trf_top_entry *entry,
			 unsigned image_width, unsigned width)
{
	const struct trf_function *function = function_of(top, entry);

	return trf_top_put_name(top, *function->image ? function->image : "-", image_width,
				TRF_NO_FUNCTION) &&
	       trf_top_put_name(top, NULL, width, entry->function);
}

static bool put_count(struct trf_top *top, uint64_t count)
{
	trf_out_format(&top->spelling, "%12s",
		       trf_cost_text(top->weights.metric->unit, count, false).text);
	return trf_top_end_word(top, 0, TRF_NO_FUNCTION);
}

static enum trf_status arrange_flat(struct trf_top *top, struct trf_error *error)
{
	return list_functions(top, true) ? TRF_OK : trf_no_memory(error);
}

static bool spell_flat(struct trf_top *top, size_t row)
{
	const struct trf_top_entry *entry = &top->entries.items[row];

	return trf_top_put_percent(top, trf_top_percent(top, entry->cost)) &&
	       trf_top_put_percent(top, trf_top_percent(top, entry->total)) &&
	       put_count(top, entry->cost) && put_count(top, entry->total) &&
	       put_function(top, entry, WIDE_IMAGE_WIDTH, 0);
}

const struct trf_top_view_kind trf_top_flat = {
	"%SELF %INCL         SELF    INCLUSIVE IMAGE                FUNCTION", 5, arrange_flat,
	spell_flat};

/* Adds up each row's self cost by caller. A caller's `first` is the index of its row. */
static bool add_up_callers(struct trf_top *top, const uint32_t *rows, struct trf_map *index)
{
	const struct trf_node *nodes = top->profile->paths.nodes.items;

	for (uint32_t path = 1; path < top->profile->paths.nodes.count; path++) {
		uint32_t row = rows[nodes[path].function];

		if (!row || !top->weights.self[path] || !nodes[path].parent)
			continue;

		struct trf_top_entry caller = {nodes[nodes[path].parent].function,
					       .first = row - 1};
		uint32_t found = TRF_MAP_INTERN(index, trf_pair(row, caller.function),
						&top->callers, caller);
		if (!found)
			return false;
		top->callers.items[found - 1].cost += top->weights.self[path];
	}
	return true;
}

/* A row's total becomes the number of its callers, shown or not. */
static void attach_callers(struct trf_top *top)
{
	size_t kept = 0;

	TRF_EACH(entry, &top->entries)
		entry->total = 0;
	TRF_EACH(caller, &top->callers) {
		top->entries.items[caller->first].total++;
		if (is_shown(top, caller->cost))
			top->callers.items[kept++] = *caller;
	}
	top->callers.count = kept;
	sort(top, &top->callers);
	while (kept--) {
		struct trf_top_entry *entry = &top->entries.items[top->callers.items[kept].first];

		entry->first = kept;
		entry->count++;
	}
}

static enum trf_status arrange_callgraph(struct trf_top *top, struct trf_error *error)
{
	uint32_t *rows = calloc(top->profile->functions.count + 1, sizeof(*rows));
	struct trf_map index = {0};
	bool has_memory = rows && list_functions(top, false);

	for (size_t i = 0; has_memory && i < top->entries.count; i++)
		rows[top->entries.items[i].function] = i + 1;
	has_memory = has_memory && add_up_callers(top, rows, &index);
	free(rows);
	trf_map_free(&index);
	attach_callers(top);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

static bool spell_callgraph(struct trf_top *top, size_t row)
{
	const struct trf_top_entry *entry = &top->entries.items[row];
	bool has_memory = trf_top_put_percent(top, trf_top_percent(top, entry->cost)) &&
			  put_function(top, entry, IMAGE_WIDTH, entry->count ? FUNCTION_WIDTH : 0);

	for (size_t i = 0; has_memory && i < entry->count; i++) {
		const struct trf_top_entry *caller = &top->callers.items[entry->first + i];
		double percent = entry->total > 1 ? trf_top_percent(top, caller->cost) : 0;
		char figure[16] = "";
		struct trf_top_label label = {&caller->function, 1, .figure = figure,
					      .room = trf_top_line_room(top)};

		if (entry->total > 1)
			trf_print(figure, sizeof(figure), ":%.1f", percent);
		has_memory = trf_top_write_label(top, &label) &&
			     trf_top_end_word(top, percent, caller->function);
	}
	return has_memory;
}

const struct trf_top_view_kind trf_top_callgraph = {
	"%SAMP IMAGE      FUNCTION                       CALLERS", 3, arrange_callgraph,
	spell_callgraph};

enum relation { CALLER, WHOLE, OWN, CALLEE };

static bool add_relative(struct trf_top *top, enum relation relation, uint32_t function,
			 uint64_t cost)
{
	static const char *const labels[] = {"caller", "total", "self", "callee"};

	return (!cost && relation != WHOLE) ||
	       TRF_PUSH(&top->entries, (struct trf_top_entry){function, cost, .first = relation,
							      .label = labels[relation]});
}

/*
 * A stack counts for the caller of the subject's outermost frame, and for the callee of its
 * innermost one, so that each side adds up to the total in spite of recursion.
 */
static bool find_relatives(struct trf_top *top, uint32_t *callee_of_path, uint64_t *callers,
			   uint64_t *callees)
{
	const struct trf_node *nodes = top->profile->paths.nodes.items;
	uint32_t subject = top->subject;
	uint64_t total = 0;

	/*
	 * callee_of_path is 1 + the function that the subject called, or the subject itself; or 0.
	 */
	for (uint32_t path = 1; path < top->profile->paths.nodes.count; path++) {
		struct trf_node node = nodes[path];
		uint32_t callee = callee_of_path[node.parent];

		if (node.function == subject && !callee) {
			total += top->weights.inclusive[path];
			if (node.parent)
				callers[nodes[node.parent].function] +=
					top->weights.inclusive[path];
		}
		if (node.function == subject || callee == subject + 1)
			callee = node.function + 1;
		callee_of_path[path] = callee;
		callees[callee] += top->weights.self[path];
	}
	for (uint32_t i = 0; i < top->profile->functions.count; i++)
		if (!add_relative(top, CALLER, i, callers[i]) ||
		    !add_relative(top, i == subject ? OWN : CALLEE, i, callees[i + 1]))
			return false;
	return add_relative(top, WHOLE, subject, total);
}

static enum trf_status arrange_callers(struct trf_top *top, struct trf_error *error)
{
	size_t functions = top->profile->functions.count;
	uint32_t *callee_of_path = calloc(top->profile->paths.nodes.count, sizeof(uint32_t));
	uint64_t *costs = calloc(2 * functions + 1, sizeof(*costs));
	bool has_memory = callee_of_path && costs &&
			  find_relatives(top, callee_of_path, costs, costs + functions);

	free(callee_of_path);
	free(costs);
	sort(top, &top->entries);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

static bool spell_callers(struct trf_top *top, size_t row)
{
	const struct trf_top_entry *entry = &top->entries.items[row];

	return trf_top_put_percent(top, trf_top_percent(top, entry->cost)) &&
	       put_count(top, entry->cost) &&
	       trf_top_put_name(top, entry->label, strlen("caller"), TRF_NO_FUNCTION) &&
	       put_function(top, entry, WIDE_IMAGE_WIDTH, 0);
}

const struct trf_top_view_kind trf_top_callers = {
	"%SAMP         COST ROLE   IMAGE                FUNCTION", 4, arrange_callers,
	spell_callers};
