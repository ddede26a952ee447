/* The table of sections, and the report in one file that is made of them. */
#include "view/html/questions.h"

#include "base/options.h"
#include "view/html/timeline.h"

enum {
	EVERYWHERE = TRF_LIVE | TRF_IN_REPORT,
	OF_PROFILE = EVERYWHERE | TRF_NEEDS_PROFILE | TRF_TAKES_SELECTION,
};

static const struct trf_question questions[] = {
	{"heading", trf_report_heading, TRF_LIVE | TRF_NEEDS_PROFILE, ""},
	{"flame", trf_report_flame, OF_PROFILE, ""},
	{"inverted", trf_report_inverted, OF_PROFILE, ""},
	{"chains", trf_report_chains, OF_PROFILE, ""},
	{"functions", trf_report_functions, OF_PROFILE, ""},
	{"latencies", trf_report_latencies, EVERYWHERE | TRF_NEEDS_TRACE | TRF_TAKES_SELECTION, ""},
	{"tracks", trf_report_tracks, EVERYWHERE | TRF_NEEDS_TRACE, "axis"},
	{"timeline", trf_report_timeline, EVERYWHERE | TRF_NEEDS_TRACE,
	 "tracks rows from to width axis"},
	{"call", trf_report_call, TRF_LIVE, "tid id at depth function way axis"},
	{"instructions", trf_report_instructions, TRF_LIVE, "tid id count from to axis"},
	{"lines", trf_report_lines, TRF_LIVE, "tid id depth axis"},
	{"explain", trf_report_explain, TRF_LIVE, "tid id function axis"},
	{"source", trf_report_source, OF_PROFILE | TRF_NEEDS_TRACE, ""},
	{"health", trf_report_health, EVERYWHERE | TRF_NEEDS_PROFILE, ""},
};

const struct trf_question *trf_question_named(const char *name)
{
	for (size_t i = 0; i < TRF_COUNT(questions); i++)
		if ((questions[i].traits & TRF_LIVE) && !strcmp(questions[i].name, name))
			return &questions[i];
	return NULL;
}

enum trf_status trf_question_put(struct trf_report *report, const struct trf_question *question,
				 struct trf_error *error)
{
	struct trf_error cause;
	enum trf_status status =
		(question->traits & TRF_NEEDS_TRACE) && !report->trace
			? trf_fail(&cause, TRF_ERROR_UNAVAILABLE,
				   "this report was made from a profile, without its trace")
			: question->write(report, &cause);

	if (status == TRF_ERROR_UNAVAILABLE)
		trf_json_put_string(&report->json, "absent", cause.message);
	else if (status != TRF_OK)
		return trf_fail(error, status, "%s", cause.message);
	else if ((question->traits & OF_PROFILE) == OF_PROFILE)
		trf_report_put_totals(report);
	if (report->viewer && (question->traits & TRF_TAKES_SELECTION))
		trf_report_put_part(report);
	if (report->parameter_count && (question->traits & TRF_TAKES_SELECTION))
		trf_report_put_query_warnings(report);
	return TRF_OK;
}

static enum trf_status put_section(struct trf_report *report, const struct trf_question *question,
				   struct trf_error *error)
{
	trf_json_begin(&report->json, question->name, '{');
	TRF_TRY(trf_question_put(report, question, error));
	trf_json_end(&report->json, '}');
	return TRF_OK;
}

/* The sections that need nothing but a profile, and so no pass over the trace. */
static enum trf_status put_profile_sections(struct trf_report *report, struct trf_error *error)
{
	for (size_t i = 0; i < TRF_COUNT(questions); i++)
		if (questions[i].traits == OF_PROFILE)
			TRF_TRY(put_section(report, &questions[i], error));
	return TRF_OK;
}

static enum trf_status put_all(struct trf_report *report, struct trf_error *error)
{
	TRF_TRY(trf_report_begin(report, error));
	TRF_TRY(trf_report_heading(report, error));
	for (size_t i = 0; i < TRF_COUNT(questions); i++)
		if (questions[i].traits & TRF_IN_REPORT)
			TRF_TRY(put_section(report, &questions[i], error));
	TRF_TRY(trf_report_put_by_thread(report, put_profile_sections, error));
	return trf_report_end(report, error);
}

static enum trf_status write_report(struct trf_report *report, struct trf_out *out,
				    struct trf_error *error)
{
	enum trf_status status = put_all(report, error);

	if (status == TRF_OK)
		trf_report_write_page(out, report->text.begin, trf_out_size(&report->text));
	trf_report_free(report);
	return status;
}

enum trf_status trf_export_html(struct trf_export *export, struct trf_error *error)
{
	struct trf_report report = {
		.profile = export->profile,
		.sides = &export->weights,
		.side_count = 1,
		.scale = 1,
		.trace = export->trace,
		.part = &export->part,
		.addresses = export->extras.has_addresses ? &export->extras.addresses : NULL,
		.input_words = export->options.input_words,
		.monitor = export->part.monitor};

	return write_report(&report, &export->out, error);
}

enum trf_status trf_write_diff_html(const struct trf_diff *diff, FILE *stream,
				    struct trf_error *error)
{
	TRF_REQUIRE(diff && stream, error);

	struct trf_weights sides[2] = {0};
	struct trf_out out = {.stream = stream};
	struct trf_report report = {.profile = diff->profile,
				    .sides = sides,
				    .side_count = 2,
				    .scale = diff->scale,
				    .diff = diff};
	enum trf_status status =
		trf_weights_init(&sides[TRF_BEFORE], diff->profile, "before", NULL, error);

	if (status == TRF_OK)
		status = trf_weights_init(&sides[TRF_AFTER], diff->profile, "after", NULL, error);
	if (status == TRF_OK)
		status = write_report(&report, &out, error);
	trf_weights_free(&sides[TRF_BEFORE]);
	trf_weights_free(&sides[TRF_AFTER]);
	TRF_TRY(trf_out_finish(&out, status == TRF_OK ? error : NULL));
	return status;
}
