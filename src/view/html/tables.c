/* The critical chains, and the functions with their costs. */
#include "profile/chains.h"
#include "profile/start_up.h"
#include "view/html/report.h"

#include <tracefold/top.h>

enum { FUNCTION_ROWS = 10000 };

/* A link is: its caller (links count from 1), its name, its self cost. A chain: last link, cost. */
static void put_chains(struct trf_report *report, const struct trf_chains *chains)
{
	trf_json_put_format(&report->json, "percent", "%g", TRF_TOP_THRESHOLD_PERCENT);
	trf_json_begin(&report->json, "links", '[');
	for (size_t i = 1; i < chains->links.count; i++) {
		TRF_REPORT_PUT(report, chains->links.items[i].caller);
		trf_report_put_function(report, chains->links.items[i].function);
		TRF_REPORT_PUT(report, chains->links.items[i].self);
	}
	trf_json_end(&report->json, ']');
	trf_json_begin(&report->json, "ends", '[');
	TRF_EACH(chain, &chains->all)
		TRF_REPORT_PUT(report, chain->link, chain->cost);
	trf_json_end(&report->json, ']');
}

/* The links that are start-up frames. They are looked at as the paths of a profile. */
static bool put_start_up(struct trf_report *report, const struct trf_chains *chains)
{
	struct trf_profile links = {.functions = report->profile->functions};
	bool has_memory = TRF_PUSH(&links.paths.nodes, (struct trf_node){0});

	for (size_t i = 1; has_memory && i < chains->links.count; i++)
		has_memory = TRF_PUSH(&links.paths.nodes,
				      (struct trf_node){chains->links.items[i].caller,
							chains->links.items[i].function});

	bool *starts_up = has_memory ? trf_paths_start_up(&links) : NULL;
	has_memory = starts_up;
	trf_json_begin(&report->json, "startUp", '[');
	for (size_t i = 1; starts_up && i < chains->links.count; i++)
		if (starts_up[i])
			TRF_REPORT_PUT(report, i);
	trf_json_end(&report->json, ']');
	free(starts_up);
	free(links.paths.nodes.items);
	return has_memory;
}

enum trf_status trf_report_chains(struct trf_report *report, struct trf_error *error)
{
	struct trf_chains chains = {0};

	if (report->side_count > 1)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE, "chains belong to one profile");

	bool has_memory = trf_chains_find(report->profile, report->sides, TRF_TOP_THRESHOLD_PERCENT,
					  TRF_NO_FUNCTION, NULL, &chains) &&
			  put_start_up(report, &chains);
	if (has_memory)
		put_chains(report, &chains);
	trf_chains_free(&chains);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

/* A row is: a name, the total on each side, and the self cost on each side. */
static void put_functions(struct trf_report *report, struct trf_function_cost *const costs[2],
			  uint64_t *sizes)
{
	size_t count = report->profile->functions.count, with_cost = 0;

	for (size_t i = 0; i < count; i++) {
		sizes[i] = trf_report_size(
			report, (uint64_t[]){costs[0][i].inclusive, costs[1][i].inclusive});
		with_cost += sizes[i] > 0;
	}

	uint64_t threshold = trf_report_fit(sizes, count, trf_report_room(report, FUNCTION_ROWS));
	trf_json_put_number(&report->json, "threshold", threshold);
	trf_json_put_number(&report->json, "count", with_cost);
	trf_json_begin(&report->json, "rows", '[');
	for (uint32_t i = 0; i < count; i++) {
		if (sizes[i] < threshold)
			continue;
		trf_report_put_function(report, i);
		trf_report_put_numbers(report,
				       (uint64_t[]){costs[0][i].inclusive, costs[1][i].inclusive},
				       report->side_count);
		trf_report_put_numbers(report, (uint64_t[]){costs[0][i].self, costs[1][i].self},
				       report->side_count);
	}
	trf_json_end(&report->json, ']');
}

enum trf_status trf_report_functions(struct trf_report *report, struct trf_error *error)
{
	size_t count = report->profile->functions.count + 1;
	bool *outermost = trf_paths_outermost(report->profile);
	struct trf_function_cost *first =
		trf_function_costs(report->profile, report->sides, outermost);
	struct trf_function_cost *last =
		report->side_count > 1
			? trf_function_costs(report->profile, &report->sides[1], outermost)
			: first;
	uint64_t *sizes = calloc(count, sizeof(*sizes));
	bool has_memory = first && last && sizes;

	if (has_memory)
		put_functions(report, (struct trf_function_cost *[]){first, last}, sizes);
	free(outermost);
	if (last != first)
		free(last);
	free(first);
	free(sizes);
	return has_memory ? TRF_OK : trf_no_memory(error);
}
