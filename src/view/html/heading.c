/* What the page must know before it shows any view: the metric, the input and its threads. */
#include "view/html/report.h"

void trf_report_put_totals(struct trf_report *report)
{
	trf_json_begin(&report->json, "totals", '[');
	for (unsigned side = 0; side < report->side_count; side++)
		TRF_REPORT_PUT(report, report->sides[side].inclusive[TRF_ROOT_PATH]);
	trf_json_end(&report->json, ']');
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
	return TRF_OK;
}
