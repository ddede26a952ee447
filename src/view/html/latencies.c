/* How long each function's calls took: percentiles, and a histogram whose bars lead to calls. */
#include "query/calls/account.h"
#include "query/calls/calls_pass.h"
#include "view/html/timeline.h"

enum { HISTOGRAMS_IN_FILE = 1000, NO_NAME = UINT32_MAX };

struct table {
	struct trf_report *report;
	const struct trf_account *account;
	const struct trf_account_result *result;
	uint32_t *names; /* By row; NO_NAME for one that is left out. */
	uint64_t *sizes; /* By row, to choose those that get a histogram. */
};

/* A report in one file has latencies only for the functions that its other sections show. */
static bool name_rows(struct table *table)
{
	struct trf_report *report = table->report;
	struct trf_profile *known = trf_profile_create();
	size_t shown = report->names->functions.count;
	bool has_memory = known;
	uint32_t name;

	TRF_EACH(function, &report->names->functions)
		has_memory = has_memory &&
			     trf_profile_function(known, function->name, function->image, &name);
	for (size_t i = 0; has_memory && i < table->result->row_count; i++) {
		const struct trf_account_row *row = &table->result->rows[i];

		has_memory = trf_profile_function(report->viewer ? report->names : known,
						  row->function.name, row->function.image, &name);
		table->names[i] = report->viewer || name < shown ? name : NO_NAME;
		table->sizes[i] = table->names[i] == NO_NAME ? 0 : TRF_MAX(row->sum, 1);
	}
	trf_profile_free(known);
	return has_memory;
}

/* A call is: its tid, its first id, its count of ids, and its start since the trace began. */
static void put_call(const struct table *table, const struct trf_example_call *call)
{
	uint64_t origin = table->result->clock.origin_ticks;

	trf_json_put_signed(&table->report->json, NULL, call->tid);
	TRF_REPORT_PUT(table->report, call->id, call->ids,
		       call->start_ticks - TRF_MIN(origin, call->start_ticks));
}

/* A row is: a name, calls, the minimum, three percentiles, the maximum, and the slowest call. */
static void put_rows(const struct table *table)
{
	trf_json_begin(&table->report->json, "rows", '[');
	for (size_t i = 0; i < table->result->row_count; i++) {
		const struct trf_account_row *row = &table->result->rows[i];
		const struct trf_bars *bars = trf_account_bars(table->account, i);

		if (table->names[i] == NO_NAME)
			continue;
		TRF_REPORT_PUT(table->report, table->names[i], row->count, row->min, row->median,
			       row->p90, row->p99, row->max);
		put_call(table, &bars->items[bars->count - 1].slowest);
	}
	trf_json_end(&table->report->json, ']');
}

/*
 * A histogram is: a name, its count of bars, and those that have calls. A bar is: its least and
 * most ticks, its calls, the slowest of them, and that call's ticks.
 */
static void put_histogram(const struct table *table, size_t row)
{
	const struct trf_bars *bars = trf_account_bars(table->account, row);
	unsigned filled = 0;

	for (unsigned i = 0; i < bars->count; i++)
		filled += bars->items[i].calls > 0;
	TRF_REPORT_PUT(table->report, table->names[row], filled);
	for (unsigned i = 0; i < bars->count; i++) {
		const struct trf_bar *bar = &bars->items[i];

		if (!bar->calls)
			continue;
		TRF_REPORT_PUT(table->report, trf_bar_least(bars->first + i),
			       trf_bar_least(bars->first + i + 1) - 1, bar->calls);
		put_call(table, &bar->slowest);
		TRF_REPORT_PUT(table->report, bar->slowest.ticks);
	}
}

static void put_table(const struct table *table)
{
	struct trf_report *report = table->report;
	const struct trf_account_result *result = table->result;
	uint64_t threshold = trf_report_fit(table->sizes, result->row_count,
					    report->viewer ? SIZE_MAX : HISTOGRAMS_IN_FILE);

	trf_report_put_clock(report, result->clock);
	trf_json_put_number(&report->json, "incomplete", result->incomplete_calls);
	trf_json_put_number(&report->json, "overGaps", result->calls_over_gaps);
	put_rows(table);
	trf_json_begin(&report->json, "histograms", '[');
	for (size_t i = 0; i < result->row_count; i++)
		if (table->sizes[i] >= threshold)
			put_histogram(table, i);
	trf_json_end(&report->json, ']');
}

enum trf_status trf_report_latencies(struct trf_report *report, struct trf_error *error)
{
	struct trf_account_options options = {.size = sizeof(options),
					      .inlines = report->part->inlines,
					      .filter = report->part->filter,
					      .monitor = report->monitor};
	const struct trf_carrier timeline = {trf_report_make_overview, report};
	struct trf_account *account;

	TRF_TRY(trf_calls_check(report->trace, &report->part->filter, error));
	TRF_TRY(trf_account_with_bars(report->trace, &options,
				      report->viewer || report->overview ? NULL : &timeline,
				      &account, error));

	const struct trf_account_result *result = trf_account_result(account);
	struct table table = {report, account, result,
			      calloc(result->row_count + 1, sizeof(*table.names)),
			      calloc(result->row_count + 1, sizeof(*table.sizes))};
	bool has_memory = table.names && table.sizes && name_rows(&table);

	if (has_memory)
		put_table(&table);
	free(table.names);
	free(table.sizes);
	trf_account_free(account);
	return has_memory ? TRF_OK : trf_no_memory(error);
}
