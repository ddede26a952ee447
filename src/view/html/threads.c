/* The threads that have costs, and for a report in one file, the views of each by itself. */
#include "view/html/report.h"

enum { MOST_THREADS_IN_FILE = 64 };

struct total {
	int64_t tid;
	uint64_t cost;
	const char *name;
};

typedef TRF_VECTOR(struct total) thread_totals;

static int by_falling_cost(const void *left, const void *right)
{
	const struct total *a = left, *b = right;

	return a->cost != b->cost ? TRF_ORDER(b->cost, a->cost) : TRF_ORDER(a->tid, b->tid);
}

static bool is_weighed(const struct trf_report *report, const struct trf_block *block)
{
	return &report->profile->metrics.items[block->metric] == report->sides->metric;
}

static bool add_up(const struct trf_report *report, struct trf_map *places, thread_totals *totals)
{
	TRF_EACH(block, &report->profile->blocks) {
		uint64_t sum = 0;

		if (block->tid < 0 || !is_weighed(report, block))
			continue;
		TRF_EACH_COST(cost, block)
		sum += cost->value;
		if (!sum)
			continue;

		uint32_t place = TRF_MAP_INTERN(places, block->tid, totals,
						(struct total){.tid = block->tid});
		if (!place)
			return false;
		totals->items[place - 1].cost += sum;
	}
	return true;
}

/* The costliest first. A diff has none. The caller frees the items, even on failure. */
static bool list_threads(const struct trf_report *report, thread_totals *totals)
{
	struct trf_map places = {0};
	bool has_memory = report->diff || add_up(report, &places, totals);

	for (size_t i = 0; totals->count && report->trace && i < report->trace->threads.count;
	     i++) {
		const struct trf_thread *thread = report->trace->threads.items[i];
		uint32_t place = trf_map_get(&places, thread->tid);

		if (place)
			totals->items[place - 1].name = thread->name;
	}
	trf_map_free(&places);
	TRF_SORT(totals, by_falling_cost);
	return has_memory;
}

void trf_report_put_threads(struct trf_report *report)
{
	struct trf_json_out *json = &report->json;
	thread_totals totals = {0};

	report->lacks_memory |= !list_threads(report, &totals);
	trf_json_begin(json, "profileThreads", '[');
	TRF_EACH(total, &totals) {
		trf_json_begin(json, NULL, '{');
		trf_json_put_signed(json, "tid", total->tid);
		trf_json_put_string(json, "name", total->name ? total->name : "");
		trf_json_put_number(json, "total", total->cost);
		trf_json_end(json, '}');
	}
	trf_json_end(json, ']');
	free(totals.items);
}

/*
 * One thread's paths, copied out so that its views cost no pass over those of all threads. The
 * profile borrows the whole one's functions and metrics.
 */
struct excerpt {
	struct trf_profile profile;
	struct trf_block block;
	uint32_t *copies; /* By the whole profile's path; 0 if it has none. */
	TRF_VECTOR(uint32_t) copied;
};

static bool copy_path(struct excerpt *excerpt, const struct trf_node *nodes, uint32_t path)
{
	size_t before = excerpt->copied.count;

	for (; path && !excerpt->copies[path]; path = nodes[path].parent)
		if (!TRF_PUSH(&excerpt->copied, path))
			return false;
	for (size_t i = excerpt->copied.count; i-- > before;) {
		struct trf_node node = nodes[excerpt->copied.items[i]];

		node.parent = excerpt->copies[node.parent];
		excerpt->copies[excerpt->copied.items[i]] = excerpt->profile.paths.nodes.count;
		if (!TRF_PUSH(&excerpt->profile.paths.nodes, node))
			return false;
	}
	return true;
}

static bool copy_thread(struct excerpt *excerpt, const struct trf_report *report, int64_t tid)
{
	TRF_EACH(path, &excerpt->copied)
		excerpt->copies[*path] = 0;
	excerpt->copied.count = excerpt->block.costs.count = excerpt->profile.paths.nodes.count = 0;
	if (!TRF_PUSH(&excerpt->profile.paths.nodes, *report->profile->paths.nodes.items))
		return false;
	TRF_EACH(block, &report->profile->blocks) {
		if (block->tid != tid || !is_weighed(report, block))
			continue;
		TRF_EACH_COST(cost, block)
		if (!copy_path(excerpt, report->profile->paths.nodes.items, cost->path) ||
		    !TRF_PUSH(&excerpt->block.costs,
			      (struct trf_cost){excerpt->copies[cost->path], cost->value}))
			return false;
	}
	return true;
}

static enum trf_status put_thread(struct trf_report *report, struct excerpt *excerpt, int64_t tid,
				  trf_report_section *put_views, struct trf_error *error)
{
	const struct trf_profile *whole = report->profile;
	const struct trf_weights *sides = report->sides;
	struct trf_weights weights;

	if (!copy_thread(excerpt, report, tid))
		return trf_no_memory(error);

	enum trf_status status = trf_weights_init(&weights, &excerpt->profile, NULL, NULL, error);
	report->profile = &excerpt->profile;
	report->sides = &weights;
	trf_json_begin(&report->json, NULL, '{');
	trf_json_put_signed(&report->json, "tid", tid);
	if (status == TRF_OK)
		status = put_views(report, error);
	trf_json_end(&report->json, '}');
	report->profile = whole;
	report->sides = sides;
	trf_weights_free(&weights);
	return status;
}

static enum trf_status put_threads(struct trf_report *report, const thread_totals *totals,
				   trf_report_section *put_views, struct trf_error *error)
{
	size_t count = TRF_MIN(totals->count, MOST_THREADS_IN_FILE);
	struct trf_metric metric = *report->sides->metric;
	struct excerpt excerpt = {
		.profile = {.functions = report->profile->functions,
			    .metrics = {.items = &metric, .count = 1},
			    .blocks = {.items = &excerpt.block, .count = 1}},
		.copies = calloc(report->profile->paths.nodes.count, sizeof(*excerpt.copies))};
	enum trf_status status = excerpt.copies ? TRF_OK : trf_no_memory(error);

	/* All of the threads together get half of the room that the whole has. */
	report->room_divisor = 2 * count;
	trf_json_begin(&report->json, "byThread", '[');
	for (size_t i = 0; status == TRF_OK && i < count; i++)
		status = put_thread(report, &excerpt, totals->items[i].tid, put_views, error);
	trf_json_end(&report->json, ']');
	report->room_divisor = 0;
	free(excerpt.profile.paths.nodes.items);
	free(excerpt.block.costs.items);
	free(excerpt.copies);
	free(excerpt.copied.items);
	return status;
}

enum trf_status trf_report_put_by_thread(struct trf_report *report, trf_report_section *put_views,
					 struct trf_error *error)
{
	thread_totals totals = {0};
	enum trf_status status = list_threads(report, &totals) ? TRF_OK : trf_no_memory(error);

	if (status == TRF_OK && totals.count > 1)
		status = put_threads(report, &totals, put_views, error);
	free(totals.items);
	return status;
}
