/* What the page must know before it shows any view: the metric, the input and its threads. */
#include "base/filter.h"
#include "view/html/report.h"

#include <inttypes.h>

void trf_report_put_totals(struct trf_report *report)
{
	trf_json_begin(&report->json, "totals", '[');
	for (unsigned side = 0; side < report->side_count; side++)
		TRF_REPORT_PUT(report, report->sides[side].inclusive[TRF_ROOT_PATH]);
	trf_json_end(&report->json, ']');
}

/* As the commands take it. The digits are enough to give the same number again. */
static void put_point(struct trf_json_out *json, const char *key, const struct trf_point *point)
{
	char text[32];

	snprintf(text, sizeof(text), "%.15g", point->time_ns);
	if (point->kind == TRF_POINT_ID)
		trf_json_put_format(json, key, "\"%" PRIu64 "\"", point->id);
	else if (point->kind == TRF_POINT_TIME)
		trf_json_put_format(json, key, "\"%.*gns\"",
				    strtod(text, NULL) == point->time_ns ? 15 : 17, point->time_ns);
}

void trf_report_put_part(struct trf_report *report)
{
	const struct trf_filter *filter = report->part ? &report->part->filter : NULL;
	struct trf_json_out *json = &report->json;

	if (!filter || !trf_filter_is_set(filter))
		return;
	trf_json_begin(json, "part", '{');
	if (filter->has_pid)
		trf_json_put_format(json, "pid", "\"%" PRId64 "\"", filter->pid);
	if (filter->has_tid)
		trf_json_put_format(json, "tid", "\"%" PRId64 "\"", filter->tid);
	if (filter->has_cpu)
		trf_json_put_format(json, "cpu", "\"%" PRIu32 "\"", filter->cpu);
	put_point(json, "from", &filter->from);
	put_point(json, "to", &filter->to);
	trf_json_end(json, '}');
}

/* What was asked to be counted, so that the page's commands can ask for the same. */
static void put_counting(struct trf_json_out *json, const struct trf_profile_options *part)
{
	trf_json_begin(json, "counting", '{');
	if (part && part->metric)
		trf_json_put_string(json, "metric", part->metric);
	if (part && part->event)
		trf_json_put_string(json, "event", part->event);
	if (part && part->counters_apart)
		trf_json_put_true(json, "countersApart");
	trf_json_end(json, '}');
}

static void put_sides(struct trf_report *report)
{
	struct trf_json_out *json = &report->json;

	if (report->diff && report->diff->names[TRF_BEFORE] && report->diff->names[TRF_AFTER]) {
		trf_json_begin(json, "sides", '[');
		trf_json_put_string(json, NULL, report->diff->names[TRF_BEFORE]);
		trf_json_put_string(json, NULL, report->diff->names[TRF_AFTER]);
		trf_json_end(json, ']');
	}
}

enum trf_status trf_report_heading(struct trf_report *report, struct trf_error *error)
{
	const struct trf_metric *metric = report->sides->metric;
	struct trf_json_out *json = &report->json;

	(void)error;
	trf_json_put_string(json, "version", trf_version());
	trf_json_put_string(json, "metric",
			    report->diff ? report->diff->metric.name : metric->name);
	trf_json_put_string(json, "unit", report->diff ? report->diff->metric.unit : metric->unit);
	trf_json_put_format(json, "scale", "%.17g", report->scale);
	trf_report_put_totals(report);
	trf_json_begin(json, "inputWords", '[');
	for (const char *const *word = report->input_words; word && *word; word++)
		trf_json_put_string(json, NULL, *word);
	trf_json_end(json, ']');
	put_sides(report);
	put_counting(json, report->part);
	trf_report_put_part(report);
	trf_report_put_threads(report);
	return TRF_OK;
}
