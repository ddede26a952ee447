/* An account as a table, as llvm-xray's CSV or as JSON. */
#include "base/file.h"
#include "base/options.h"
#include "base/output/json.h"
#include "base/vector.h"
#include "view/duration_text.h"
#include "view/values_text.h"

#include <math.h>
#include <tracefold/account.h>

enum { DURATIONS = TRF_BY_SELF - TRF_BY_MIN + 1, BAR_WIDTH = 40 };

struct report {
	const struct trf_account *account;
	const struct trf_account_result *result;
	struct trf_account_view view;
	double ticks_per_second; /* 0 if unknown. */
	size_t *order, count;
	struct trf_out out;
};

static const char *const UNITS[] = {"", "s", "ms", "us", "ns"};

static uint64_t value_of(const struct trf_account_row *row, enum trf_account_key key)
{
	const uint64_t values[] = {row->function.xray_id,
				   row->count,
				   row->min,
				   row->median,
				   row->p90,
				   row->p99,
				   row->max,
				   row->sum,
				   row->self,
				   0};

	return values[key];
}

static int by_key(const void *left, const void *right, void *context)
{
	const struct report *report = context;
	size_t a = *(const size_t *)left, b = *(const size_t *)right;
	const struct trf_account_row *rows = report->result->rows;
	enum trf_account_key key = report->view.key;
	int order = key == TRF_BY_NAME
			    ? strcmp(rows[a].function.name, rows[b].function.name)
			    : TRF_ORDER(value_of(&rows[a], key), value_of(&rows[b], key));

	return !order ? TRF_ORDER(a, b) : report->view.descending ? -order : order;
}

static bool has_time(const struct report *report)
{
	return report->ticks_per_second > 0 && report->view.unit != TRF_UNIT_TICKS;
}

static double in_unit(const struct report *report, double ticks, enum trf_time_unit unit)
{
	static const double per_second[] = {1, 1, 1e3, 1e6, 1e9};

	return has_time(report) ? ticks * per_second[unit] / report->ticks_per_second : ticks;
}

static void write_duration(struct report *report, double ticks)
{
	enum trf_time_unit unit = report->view.unit;

	if (unit == TRF_UNIT_S || (has_time(report) && unit != TRF_UNIT_FITTING)) {
		trf_out_format(&report->out, unit == TRF_UNIT_S ? "%9.6f" : "%9.3f",
			       in_unit(report, ticks, unit));
		return;
	}
	if (!has_time(report)) {
		trf_out_format(&report->out, "%9.0f", ticks);
		return;
	}
	trf_out_duration(&report->out, in_unit(report, ticks, TRF_UNIT_NS));
}

/* Only XRay's unnamed functions start with #. The texts are llvm-xray's. */
static void write_location(struct trf_out *out, const struct trf_function_info *function,
			   const char *reserved)
{
	if (*function->name == '#') {
		trf_out_string(out, "(unknown)");
		return;
	}
	trf_out_name(out, function->source ? trf_path_name(function->source) : "<invalid>",
		     reserved);
	trf_out_format(out, ":%u:%u", function->line, function->column);
}

/* Ends the line. @p values may be NULL. */
static void write_name(struct trf_out *out, const struct trf_function_info *function,
		       const struct trf_values *values)
{
	bool has_location = function->xray_id || function->source;

	trf_out_string(out, "  ");
	if (has_location)
		write_location(out, function, "");
	else
		trf_out_name(out, function->image, "");
	trf_out_string(out, has_location || *function->image ? ": " : "");
	trf_out_name(out, function->name, "");
	if (values) {
		trf_out_arguments(out, values);
		trf_out_result(out, values);
	}
	trf_out_char(out, '\n');
}

static void write_table(struct report *report)
{
	static const char *const after[DURATIONS] = {", ", ", ", ", ", ", ", "] ", " ", ""};
	struct trf_out *out = &report->out;

	trf_out_format(out, "Functions with latencies: %zu", report->result->row_count);
	if (!has_time(report))
		trf_out_string(out, report->result->clock.is_time ? " (in ticks)" : " (in items)");
	else if (report->view.unit > TRF_UNIT_S)
		trf_out_format(out, " (in %s)", UNITS[report->view.unit]);
	trf_out_string(
		out,
		"\n   funcid      count [      min,       med,       90p,       99p,       max]       sum      self  function\n");
	for (size_t i = 0; i < report->count; i++) {
		const struct trf_account_row *row = &report->result->rows[report->order[i]];

		if (row->function.xray_id)
			trf_out_format(out, "%9" PRId64, row->function.xray_id);
		else
			trf_out_format(out, "%9s", "-");
		trf_out_format(out, " %10" PRIu64 " [", row->count);
		for (int column = 0; column < DURATIONS; column++) {
			write_duration(report, (double)value_of(row, TRF_BY_MIN + column));
			trf_out_string(out, after[column]);
		}
		write_name(out, &row->function, NULL);
	}
}

static void write_slowest(struct report *report)
{
	const struct trf_account_result *result = report->result;

	trf_out_format(&report->out, "\nSlowest calls:\n%9s %9s %9s %9s %12s  function\n",
		       "duration", "start", "pid", "tid", "id");
	for (size_t i = 0; i < result->slowest_count; i++) {
		const struct trf_timed_call *call = &result->slowest[i];

		write_duration(report, (double)call->ticks);
		trf_out_char(&report->out, ' ');
		write_duration(report, (double)(call->start_ticks - result->clock.origin_ticks));
		trf_out_format(&report->out, " %9" PRId64 " %9" PRId64 " %12" PRIu64, call->pid,
			       call->tid, call->id);
		write_name(&report->out, &result->rows[call->row].function, call->values);
	}
}

/*
 * Bins end at 1, 2, 5, 10 and so on, in nanoseconds if there is a time. 2^64 seconds need 85 bins.
 */
struct histogram {
	struct {
		double from_ticks, to_ticks;
		uint64_t count;
	} bins[96];
	size_t count;
	uint64_t highest;
};

static void fill_histogram(const struct report *report, size_t row, struct histogram *histogram)
{
	static const double steps[] = {1, 2, 5};
	uint64_t total = report->result->rows[row].count, below = 0;
	double from = 0;

	histogram->count = histogram->highest = 0;
	for (unsigned step = 0; below < total && step < TRF_COUNT(histogram->bins); step++) {
		unsigned decade = step / 3;
		double to = steps[step % 3] * pow(10, decade);

		if (has_time(report))
			to = to * report->ticks_per_second / 1e9;

		uint64_t count = (to < 0x1p64 ? trf_account_count_below(report->account, row,
									(uint64_t)ceil(to))
					      : total) -
				 below;
		if ((below += count))
			histogram->bins[histogram->count++] =
				(__typeof__(*histogram->bins)){from, to, count};
		histogram->highest = TRF_MAX(histogram->highest, count);
		from = to;
	}
}

static void write_histogram(struct report *report, size_t row)
{
	struct trf_out *out = &report->out;
	struct histogram histogram;

	fill_histogram(report, row, &histogram);
	trf_out_format(out, "\n%9s %9s %10s", "from", "below", "calls");
	write_name(out, &report->result->rows[row].function, NULL);
	for (size_t i = 0; i < histogram.count; i++) {
		uint64_t count = histogram.bins[i].count;

		write_duration(report, histogram.bins[i].from_ticks);
		trf_out_char(out, ' ');
		write_duration(report, histogram.bins[i].to_ticks);
		trf_out_format(out, " %10" PRIu64 "%s", count, count ? "  " : "");
		for (uint64_t drawn = 0; drawn < count * BAR_WIDTH; drawn += histogram.highest)
			trf_out_char(out, '#');
		trf_out_char(out, '\n');
	}
}

static void write_text(struct report *report)
{
	const struct trf_account_result *result = report->result;

	write_table(report);
	for (size_t i = 0; report->view.histograms && i < report->count; i++)
		write_histogram(report, report->order[i]);
	if (result->slowest_count)
		write_slowest(report);
}

/*
 * A spreadsheet would run a cell that starts as a formula does. "@(" is llvm-xray's, and is none.
 */
static void write_csv_name(struct trf_out *out, const char *name)
{
	bool is_address = !strncmp(name, "@(", 2) &&
			  !strcmp(name + 2 + strspn(name + 2, "0123456789abcdef"), ")");

	if (*name && strchr("=+-@", *name) && !is_address)
		trf_out_format(out, "\\x%02x", *name++);
	trf_out_name(out, name, "\"");
}

static void write_csv(struct report *report)
{
	struct trf_out *out = &report->out;

	trf_out_string(out, "funcid,count,min,median,90%ile,99%ile,max,sum,debug,function");
	trf_out_string(out, report->view.csv_self ? ",self\n" : "\n");
	for (size_t i = 0; i < report->count; i++) {
		const struct trf_account_row *row = &report->result->rows[report->order[i]];
		const char *source =
			row->function.source ? trf_path_name(row->function.source) : "";

		trf_out_format(out, "%" PRId64 ",%" PRIu64, row->function.xray_id, row->count);
		for (enum trf_account_key key = TRF_BY_MIN; key <= TRF_BY_SUM; key++)
			trf_out_format(
				out, ",%e",
				in_unit(report, (double)value_of(row, key), report->view.unit));
		trf_out_string(out, *source && strchr("=+-@", *source) ? ",\"./" : ",\"");
		write_location(out, &row->function, "\"");
		trf_out_string(out, "\",\"");
		write_csv_name(out, row->function.name);
		trf_out_char(out, '"');
		if (report->view.csv_self)
			trf_out_format(out, ",%e",
				       in_unit(report, (double)row->self, report->view.unit));
		trf_out_char(out, '\n');
	}
}

static void put_histogram(struct report *report, struct trf_json_out *json, size_t row)
{
	struct histogram histogram;

	fill_histogram(report, row, &histogram);
	trf_json_begin(json, "histogram", '[');
	for (size_t i = 0; i < histogram.count; i++) {
		trf_json_begin(json, NULL, '{');
		trf_json_put_format(json, "from", "%.0f", ceil(histogram.bins[i].from_ticks));
		trf_json_put_format(json, "below", "%.0f", ceil(histogram.bins[i].to_ticks));
		trf_json_put_number(json, "count", histogram.bins[i].count);
		trf_json_end(json, '}');
	}
	trf_json_end(json, ']');
}

static void put_row(struct report *report, struct trf_json_out *json, size_t index)
{
	static const char *const keys[] = {"id",  "count", "min", "median", "p90",
					   "p99", "max",   "sum", "self"};
	const struct trf_account_row *row = &report->result->rows[index];

	trf_json_begin(json, NULL, '{');
	trf_json_put_string(json, "name", row->function.name);
	trf_json_put_string(json, "module", row->function.image);
	trf_json_put_string(json, "source", row->function.source);
	trf_json_put_number(json, "line", row->function.line);
	for (size_t key = !row->function.xray_id; key < TRF_COUNT(keys); key++)
		trf_json_put_number(json, keys[key], value_of(row, key));
	if (report->view.histograms)
		put_histogram(report, json, index);
	trf_json_end(json, '}');
}

static void write_json(struct report *report)
{
	const struct trf_account_result *result = report->result;
	struct trf_json_out json = {.out = &report->out, .pretty = true};

	trf_json_begin(&json, NULL, '{');
	trf_json_put_string(&json, "unit", result->clock.is_time ? "ticks" : "items");
	trf_json_put_format(&json, "ticksPerSecond", report->ticks_per_second > 0 ? "%.0f" : "null",
			    report->ticks_per_second);
	trf_json_put_number(&json, "incompleteCalls", result->incomplete_calls);
	trf_json_put_number(&json, "callsOverGaps", result->calls_over_gaps);
	trf_json_begin(&json, "functions", '[');
	for (size_t i = 0; i < report->count; i++)
		put_row(report, &json, report->order[i]);
	trf_json_end(&json, ']');
	trf_json_begin(&json, "slowest", '[');
	for (size_t i = 0; i < result->slowest_count; i++) {
		const struct trf_timed_call *call = &result->slowest[i];

		trf_json_begin(&json, NULL, '{');
		trf_json_put_string(&json, "name", result->rows[call->row].function.name);
		trf_json_put_signed(&json, "pid", call->pid);
		trf_json_put_signed(&json, "tid", call->tid);
		trf_json_put_number(&json, "id", call->id);
		trf_json_put_number(&json, "start", call->start_ticks - result->clock.origin_ticks);
		trf_json_put_number(&json, "duration", call->ticks);
		if (call->values)
			trf_json_put_values(&json, call->values);
		trf_json_end(&json, '}');
	}
	trf_json_end(&json, ']');
	trf_json_end(&json, '}');
}

enum trf_status trf_write_account(const struct trf_account *account,
				  const struct trf_account_view *view, FILE *stream,
				  struct trf_error *error)
{
	static void (*const writers[])(struct report *) = {write_text, write_csv, write_json};
	struct report report = {account, trf_account_result(account), .out.stream = stream};

	TRF_REQUIRE(account && stream, error);
	TRF_TAKE_OPTIONS(&report.view, view, error);
	if ((unsigned)report.view.style >= TRF_COUNT(writers) ||
	    (unsigned)report.view.key > TRF_BY_NAME || (unsigned)report.view.unit > TRF_UNIT_TICKS)
		return trf_fail(error, TRF_ERROR_ARGUMENT, "no such style, key or unit");

	size_t rows = report.result->row_count;
	if (!(report.order = calloc(rows + 1, sizeof(*report.order))))
		return trf_no_memory(error);
	for (size_t i = 0; i < rows; i++)
		report.order[i] = i;
	qsort_r(report.order, rows, sizeof(*report.order), by_key, &report);
	report.count = report.view.top ? TRF_MIN(rows, report.view.top) : rows;
	if (report.result->clock.ns_per_tick > 0)
		report.ticks_per_second = round(1e9 / report.result->clock.ns_per_tick);
	writers[report.view.style](&report);
	free(report.order);
	return trf_out_finish(&report.out, error);
}
