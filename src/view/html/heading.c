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

struct end_text {
	char text[32];
};

/* As the commands take it. The digits are enough to give the same number again. */
static struct end_text text_of(const struct trf_point *point)
{
	struct end_text end;

	if (point->kind == TRF_POINT_ID) {
		snprintf(end.text, sizeof(end.text), "%" PRIu64, point->id);
		return end;
	}
	snprintf(end.text, sizeof(end.text), "%.15gns", point->time_ns);
	if (strtod(end.text, NULL) != point->time_ns)
		snprintf(end.text, sizeof(end.text), "%.17gns", point->time_ns);
	return end;
}

/* Writes one of a filter's settings, as a member or as two words. */
static void put_setting(struct trf_json_out *json, bool as_words, const char *name,
			const char *text)
{
	char word[16];

	snprintf(word, sizeof(word), "--%s", name);
	if (as_words)
		trf_json_put_string(json, NULL, word);
	trf_json_put_string(json, as_words ? NULL : name, text);
}

static void put_number_setting(struct trf_json_out *json, bool as_words, const char *name,
			       int64_t number)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRId64, number);
	put_setting(json, as_words, name, text);
}

static void put_filter(struct trf_json_out *json, const struct trf_filter *filter, bool as_words)
{
	if (filter->has_pid)
		put_number_setting(json, as_words, "pid", filter->pid);
	if (filter->has_tid)
		put_number_setting(json, as_words, "tid", filter->tid);
	if (filter->has_cpu)
		put_number_setting(json, as_words, "cpu", filter->cpu);
	if (filter->from.kind != TRF_POINT_NONE)
		put_setting(json, as_words, "from", text_of(&filter->from).text);
	if (filter->to.kind != TRF_POINT_NONE)
		put_setting(json, as_words, "to", text_of(&filter->to).text);
}

void trf_report_put_selection_words(struct trf_report *report)
{
	trf_json_begin(&report->json, "selectionWords", '[');
	if (report->part)
		put_filter(&report->json, &report->part->filter, true);
	trf_json_end(&report->json, ']');
}

static void put_input(struct trf_report *report)
{
	struct trf_json_out *json = &report->json;

	if (report->diff && report->diff->names[TRF_BEFORE] && report->diff->names[TRF_AFTER]) {
		trf_json_begin(json, "sides", '[');
		trf_json_put_string(json, NULL, report->diff->names[TRF_BEFORE]);
		trf_json_put_string(json, NULL, report->diff->names[TRF_AFTER]);
		trf_json_end(json, ']');
	}
	if (report->part && trf_filter_is_set(&report->part->filter)) {
		trf_json_begin(json, "part", '{');
		put_filter(json, &report->part->filter, false);
		trf_json_end(json, '}');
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
	trf_report_put_real(report, "scale", report->scale);
	trf_report_put_totals(report);
	trf_json_begin(json, "inputWords", '[');
	for (const char *const *word = report->input_words; word && *word; word++)
		trf_json_put_string(json, NULL, *word);
	trf_json_end(json, ']');
	put_input(report);
	trf_report_put_selection_words(report);
	trf_report_put_threads(report);
	return TRF_OK;
}
