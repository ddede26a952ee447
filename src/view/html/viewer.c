/* Answering a live page's questions, one section of the report at a time. */
#include "view/html/viewer.h"

#include "base/options.h"
#include "base/pages.h"
#include "view/html/questions.h"
#include "view/html/selection.h"
#include "view/html/timeline.h"

enum trf_status trf_viewer_open(struct trf_trace *trace, const struct trf_viewer_options *options,
				struct trf_viewer **out, struct trf_error *error)
{
	struct trf_viewer_options own;
	struct trf_profile_options part;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(trace, error);
	TRF_TAKE_OPTIONS(&own, options, error);
	TRF_TAKE_OPTIONS(&part, own.part, error);
	part.size = sizeof(part);
	part.monitor = NULL;

	struct trf_viewer *viewer = malloc(sizeof(*viewer));
	if (!viewer)
		return trf_no_memory(error);
	*viewer = (struct trf_viewer){trace, part, own.input_words,
				      .profiles = {.trace = trace, .part = &viewer->part}};
	*out = viewer;
	return TRF_OK;
}

void trf_viewer_close(struct trf_viewer *viewer)
{
	if (!viewer)
		return;
	trf_profiles_free(&viewer->profiles);
	for (size_t i = 0; i < TRF_COUNT(viewer->overviews); i++)
		trf_once_free(&viewer->overviews[i]);
	trf_once_free(&viewer->whole_latencies);
	trf_once_free(&viewer->whole_source);
	free(viewer);
}

enum trf_status trf_viewer_prepare(struct trf_viewer *viewer, struct trf_monitor *monitor,
				   struct trf_error *error)
{
	const struct trf_overview *overview;
	struct trf_kept_profile *whole;

	TRF_REQUIRE(viewer, error);
	TRF_TRY(trf_profiles_get(&viewer->profiles, &viewer->part.filter, monitor, &whole, error));
	trf_profiles_release(&viewer->profiles, whole);
	if (trf_calls_check(viewer->trace, &viewer->part.filter, NULL) != TRF_OK)
		return TRF_OK;
	TRF_TRY(trf_viewer_overview(viewer, false, monitor, &overview, error));
	trf_pages_give_back();
	return TRF_OK;
}

enum trf_status trf_write_viewer_page(FILE *stream, struct trf_error *error)
{
	struct trf_out out = {.stream = stream};

	TRF_REQUIRE(stream, error);
	trf_report_write_page(&out, "null", strlen("null"));
	return trf_out_finish(&out, error);
}

static bool has_word(const char *words, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = words; at && *at; at += *at == ' ') {
		size_t span = strcspn(at, " ");

		if (span == length && !memcmp(at, word, length))
			return true;
		at += span;
	}
	return false;
}

static enum trf_status check_parameters(const struct trf_report *report,
					const struct trf_question *question,
					struct trf_error *error)
{
	for (size_t i = 0; i < report->parameter_count; i++) {
		const char *name = report->parameters[i].name;

		if (!name || !report->parameters[i].value)
			return trf_fail(error, TRF_ERROR_ARGUMENT,
					"a parameter needs a name and a value");
		if (!has_word(question->parameters, name) &&
		    !((question->traits & TRF_TAKES_SELECTION) &&
		      has_word(TRF_SELECTION_PARAMETERS, name)))
			return trf_fail(error, TRF_ERROR_ARGUMENT, "'%s' has no parameter '%s'",
					question->name, name);
		for (size_t earlier = 0; earlier < i; earlier++)
			if (!strcmp(report->parameters[earlier].name, name))
				return trf_fail(error, TRF_ERROR_ARGUMENT,
						"the parameter '%s' is given twice", name);
	}
	return TRF_OK;
}

/* A selection that the input has no profile of, such as a range of a stored one, is absent. */
static enum trf_status put_with_profile(struct trf_report *report,
					const struct trf_question *question,
					struct trf_error *error)
{
	struct trf_profiles *profiles = &report->viewer->profiles;
	struct trf_kept_profile *kept;
	struct trf_error cause;
	enum trf_status status =
		trf_profiles_get(profiles, &report->part->filter, report->monitor, &kept, &cause);

	if (status == TRF_ERROR_UNAVAILABLE && report->parameter_count) {
		trf_json_put_string(&report->json, "absent", cause.message);
		return TRF_OK;
	}
	if (status != TRF_OK)
		return trf_fail(error, status, "%s", cause.message);
	report->profile = kept->profile;
	report->sides = &kept->weights;
	report->side_count = 1;
	report->profile_warnings = &kept->warnings;
	status = trf_question_put(report, question, error);
	trf_profiles_release(profiles, kept);
	return status;
}

/* Leaves the answer in the report's text. */
static enum trf_status put_answer(struct trf_report *report, const struct trf_question *question,
				  struct trf_error *error)
{
	TRF_TRY(trf_report_begin(report, error));
	TRF_TRY((question->traits & TRF_NEEDS_PROFILE ? put_with_profile
						      : trf_question_put)(report, question, error));
	return trf_report_end(report, error);
}

static enum trf_status write_text(const char *text, size_t size, FILE *stream,
				  struct trf_error *error)
{
	struct trf_out out = {.stream = stream};

	trf_out_bytes(&out, text, size);
	return trf_out_finish(&out, error);
}

static enum trf_status write_fresh(struct trf_report *report, const struct trf_question *question,
				   FILE *stream, struct trf_error *error)
{
	TRF_TRY(put_answer(report, question, error));
	return write_text(report->text.begin, trf_out_size(&report->text), stream, error);
}

/* Where the answer's text is kept, or NULL if it is made each time. */
static struct trf_once *place_of(const struct trf_report *report,
				 const struct trf_question *question)
{
	if (report->parameter_count)
		return NULL;
	if (question->write == trf_report_latencies)
		return &report->viewer->whole_latencies;
	return question->write == trf_report_source ? &report->viewer->whole_source : NULL;
}

static enum trf_status write_kept(struct trf_report *report, const struct trf_question *question,
				  struct trf_once *once, FILE *stream, struct trf_error *error)
{
	TRF_TRY(trf_once_begin(once, report->monitor, error));
	if (!once->value) {
		enum trf_status status = put_answer(report, question, error);
		char *text = status == TRF_OK
				     ? strndup(report->text.begin, trf_out_size(&report->text))
				     : NULL;

		trf_once_end(once, text, free);
		if (!text)
			return status == TRF_OK ? trf_no_memory(error) : status;
	}
	return write_text(once->value, strlen(once->value), stream, error);
}

enum trf_status trf_viewer_answer(struct trf_viewer *viewer, const char *question,
				  const struct trf_parameter *parameters, size_t count,
				  struct trf_monitor *monitor, FILE *stream,
				  struct trf_error *error)
{
	TRF_REQUIRE(viewer && question && (parameters || !count) && stream, error);

	const struct trf_question *asked = trf_question_named(question);
	if (!asked)
		return trf_fail(error, TRF_ERROR_NO_ITEM, "there is no question '%s'", question);

	struct trf_profile_options part = viewer->part;
	struct trf_report report = {.scale = 1,
				    .trace = viewer->trace,
				    .part = &part,
				    .input_words = viewer->input_words,
				    .viewer = viewer,
				    .monitor = monitor,
				    .parameters = parameters,
				    .parameter_count = count};

	part.monitor = monitor;
	TRF_TRY(check_parameters(&report, asked, error));
	if (asked->traits & TRF_TAKES_SELECTION)
		TRF_TRY(trf_selection_narrow(&report, &part.filter, error));

	struct trf_once *once = place_of(&report, asked);
	enum trf_status status = once ? write_kept(&report, asked, once, stream, error)
				      : write_fresh(&report, asked, stream, error);
	trf_report_free(&report);
	/* These are the questions that may have made a pass over much of the trace. */
	if (asked->traits & TRF_TAKES_SELECTION)
		trf_pages_give_back();
	return status;
}
