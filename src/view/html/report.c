/* Assembling the HTML report: the sections' JSON inside the fixed page. */
#include "view/html/report.h"

#include "base/options.h"
#include "binary/symbols/short_name.h"

#include <tracefold/combine.h>

enum { LONGEST_NAME = 500 };

static const struct section {
	const char *key;
	trf_report_section *write;
	bool needs_trace;
} sections[] = {
	{"flame", trf_report_flame, false},	   {"inverted", trf_report_inverted, false},
	{"chains", trf_report_chains, false},	   {"functions", trf_report_functions, false},
	{"latencies", trf_report_latencies, true}, {"timeline", trf_report_timeline, true},
	{"source", trf_report_source, true},	   {"health", trf_report_health, false},
};

uint32_t trf_report_name(struct trf_report *report, const char *name, const char *image)
{
	uint32_t place = 0;

	report->lacks_memory |=
		!trf_profile_function(report->names, name, image ? image : "", &place);
	return place;
}

void trf_report_put_function(struct trf_report *report, uint32_t function)
{
	const struct trf_function *named = &report->profile->functions.items[function];

	trf_json_put_number(&report->json, NULL,
			    trf_report_name(report, named->name, named->image));
}

void trf_report_put_numbers(struct trf_report *report, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		trf_json_put_number(&report->json, NULL, numbers[i]);
}

void trf_report_put_real(struct trf_report *report, const char *key, double number)
{
	trf_json_key(&report->json, key);
	trf_out_format(&report->text, "%.17g", number);
}

void trf_report_put_clock(struct trf_report *report, struct trf_calls_clock clock)
{
	if (clock.is_time)
		trf_json_put_true(&report->json, "isTime");
	trf_report_put_real(report, "nsPerTick", clock.ns_per_tick);
}

uint64_t trf_report_size(const struct trf_report *report, const uint64_t costs[2])
{
	long double after = report->scale * (long double)costs[1];

	return TRF_MAX(costs[0], (uint64_t)TRF_MIN(after, INT64_MAX) + (after > 0 && after < 1));
}

uint64_t trf_report_raise(uint64_t threshold)
{
	uint64_t step = 1;

	while (threshold / step >= 10)
		step *= 10;
	return threshold > UINT64_MAX - step ? UINT64_MAX : threshold + step;
}

uint64_t trf_report_fit(const uint64_t *sizes, size_t count, size_t room)
{
	for (uint64_t threshold = 1;; threshold = trf_report_raise(threshold)) {
		size_t kept = 0;

		for (size_t i = 0; i < count && kept <= room; i++)
			kept += sizes[i] >= threshold;
		if (kept <= room)
			return threshold;
	}
}

static void put_names(struct trf_report *report)
{
	char cut[LONGEST_NAME + sizeof("...")];

	trf_json_begin(&report->json, "names", '[');
	TRF_EACH(function, &report->names->functions) {
		bool is_long = strlen(function->name) > LONGEST_NAME;

		snprintf(cut, sizeof(cut), "%.*s%s", LONGEST_NAME, function->name,
			 is_long ? "..." : "");
		trf_json_put_string(&report->json, NULL, cut);
		trf_json_put_string(&report->json, NULL, function->image);
	}
	trf_json_end(&report->json, ']');
}

/* For each name, what the page shows in its place; or "" if that is the same. */
static void put_short_names(struct trf_report *report)
{
	size_t count = report->names->functions.count;
	const char **names = calloc(count + 1, sizeof(*names));

	for (size_t i = 0; names && i < count; i++)
		names[i] = report->names->functions.items[i].name;

	char **shown = names ? trf_short_names(names, count) : NULL;
	report->lacks_memory |= !shown;
	trf_json_begin(&report->json, "shortNames", '[');
	for (size_t i = 0; shown && i < count; i++) {
		trf_name_cut(shown[i], LONGEST_NAME);
		trf_json_put_string(&report->json, NULL,
				    strcmp(shown[i], names[i]) ? shown[i] : "");
	}
	trf_json_end(&report->json, ']');
	free(shown);
	free(names);
}

static enum trf_status put_section(struct trf_report *report, const struct section *section,
				   struct trf_error *error)
{
	struct trf_error cause;

	trf_json_begin(&report->json, section->key, '{');

	enum trf_status status =
		section->needs_trace && !report->trace
			? trf_fail(&cause, TRF_ERROR_UNAVAILABLE,
				   "this report was made from a profile, without its trace")
			: section->write(report, &cause);
	if (status == TRF_ERROR_UNAVAILABLE)
		trf_json_put_string(&report->json, "absent", cause.message);
	else if (status != TRF_OK)
		return trf_fail(error, status, "%s", cause.message);
	trf_json_end(&report->json, '}');
	return TRF_OK;
}

static enum trf_status put_all(struct trf_report *report, struct trf_metric_name metric,
			       struct trf_error *error)
{
	struct trf_json_out *json = &report->json;

	trf_json_begin(json, NULL, '{');
	trf_json_put_string(json, "version", trf_version());
	trf_json_put_string(json, "metric", metric.name);
	trf_json_put_string(json, "unit", metric.unit);
	trf_report_put_real(report, "scale", report->scale);
	trf_json_begin(json, "totals", '[');
	for (unsigned side = 0; side < report->side_count; side++)
		TRF_REPORT_PUT(report, report->sides[side].inclusive[TRF_ROOT_PATH]);
	trf_json_end(json, ']');
	for (size_t i = 0; i < TRF_COUNT(sections); i++)
		TRF_TRY(put_section(report, &sections[i], error));
	put_names(report);
	put_short_names(report);
	trf_json_end(json, '}');
	return report->lacks_memory || report->text.failure ? trf_no_memory(error) : TRF_OK;
}

/* With no "<" in it, no name can end the script element or open a comment. */
static void write_page(struct trf_out *out, const struct trf_out *json)
{
	trf_out_string(out, (const char *)trf_report_page_head);
	for (const char *at = json->begin; at < json->at; at++) {
		if (*at == '<')
			trf_out_string(out, "\\u003c");
		else
			trf_out_char(out, *at);
	}
	trf_out_string(out, (const char *)trf_report_page_tail);
}

static enum trf_status write_report(struct trf_report *report, struct trf_metric_name metric,
				    struct trf_out *out, struct trf_error *error)
{
	report->json.out = &report->text;
	report->names = trf_profile_create();

	enum trf_status status =
		report->names ? put_all(report, metric, error) : trf_no_memory(error);
	if (status == TRF_OK)
		write_page(out, &report->text);
	trf_profile_free(report->names);
	trf_out_finish(&report->text, NULL);
	return status;
}

enum trf_status trf_export_html(struct trf_export *export, struct trf_error *error)
{
	const struct trf_metric *metric = export->weights.metric;
	struct trf_report report = {.profile = export->profile,
				    .sides = &export->weights,
				    .side_count = 1,
				    .scale = 1,
				    .trace = export->trace,
				    .part = &export->part};

	return write_report(&report, (struct trf_metric_name){metric->name, metric->unit},
			    &export->out, error);
}

enum trf_status trf_write_diff_html(const struct trf_diff *diff, FILE *stream,
				    struct trf_error *error)
{
	TRF_REQUIRE(diff && stream, error);

	struct trf_weights sides[2] = {0};
	struct trf_out out = {.stream = stream};
	struct trf_report report = {
		.profile = diff->profile, .sides = sides, .side_count = 2, .scale = diff->scale};
	enum trf_status status =
		trf_weights_init(&sides[TRF_BEFORE], diff->profile, "before", NULL, error);

	if (status == TRF_OK)
		status = trf_weights_init(&sides[TRF_AFTER], diff->profile, "after", NULL, error);
	if (status == TRF_OK)
		status = write_report(&report, diff->metric, &out, error);
	trf_weights_free(&sides[TRF_BEFORE]);
	trf_weights_free(&sides[TRF_AFTER]);
	TRF_TRY(trf_out_finish(&out, status == TRF_OK ? error : NULL));
	return status;
}
