/* The profile of any recording: which source has the metric, and how its stream is folded. */
#include "base/options.h"
#include "profile/conditions.h"
#include "profile/merge.h"
#include "query/profile/builders.h"
#include "query/profile/runtimes.h"

static enum trf_status fold_items(struct trf_trace *trace, struct trf_profile_options options,
				  struct trf_profile_extras *extras, struct trf_profile **out,
				  struct trf_error *error)
{
	if (!options.metric)
		options.metric = "instructions";

	bool is_time = trf_names_metric(&options, "time");
	bool is_calls = trf_names_metric(&options, "calls");
	if (!is_time && !is_calls && !trf_names_metric(&options, "instructions"))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"a PT trace has no metric '%s'; it has: instructions, time, calls",
				options.metric);
	if (is_calls)
		return trf_profile_from_calls(trace, &options, out, error);
	TRF_TRY(trf_filter_has_range(&options.filter)
			? trf_profile_from_ranges(trace, &options, out, error)
			: trf_profile_from_transfers(trace, &options, extras, out, error));
	if (!is_time || trace->first_tsc)
		return TRF_OK;
	trf_profile_free(*out);
	return trf_fail(error, TRF_ERROR_UNAVAILABLE,
			"%s has no clock packets, so no time; use %s, or record with tsc=1",
			trace->path,
			TRF_WORDS(trace->modules.wording, TRF_REMEDY_COUNT_INSTRUCTIONS));
}

static enum trf_status fold(struct trf_trace *trace, const struct trf_profile_options *options,
			    struct trf_profile_extras *extras, struct trf_profile **out,
			    struct trf_error *error)
{
	const struct trf_source *source = trf_source_of_metric(trace, options);
	bool has_paths = source->finest == TRF_STREAM_PATHS;

	if (options->event && (!has_paths || (trf_names_metric(options, "calls") &&
					      trf_trace_has_stream(trace, TRF_STREAM_CALLS))))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE, "%s has no %s, so no event '%s'",
				trace->path, has_paths ? "sampled calls" : "samples",
				options->event);
	if (has_paths)
		return source->kind->profile(source->state, options, out, error);
	if (source->finest == TRF_STREAM_CALLS)
		return trf_profile_from_calls(trace, options, out, error);
	return fold_items(trace, *options, extras, out, error);
}

/* What a comparison must know of where a profile came from. */
static bool add_origin(struct trf_trace *trace, const struct trf_profile_options *options,
		       struct trf_profile *profile)
{
	const char *loss;
	bool has_memory = !options->inlines || !trace->modules.modules.count ||
			  trf_profile_add_comment(profile, "", TRF_INLINES_COMMENT);

	if (trace->is_emulated)
		has_memory &= trf_profile_add_comment(profile, "", TRF_EMULATED_COMMENT);
	TRF_EACH(condition, &trace->conditions)
		has_memory &= trf_profile_add_comment(profile, TRF_CONDITION_MARK, *condition);
	TRF_EACH(module, &trace->modules.modules) {
		const char *path = (*module)->state == TRF_MODULE_READY
					   ? (*module)->binary.file.path
					   : (*module)->path;

		if ((*module)->symbols || (*module)->is_sampled)
			has_memory =
				has_memory && trf_profile_add_file(profile, (*module)->name, path);
	}
	for (size_t i = 0; (loss = trf_monitor_loss(&trace->monitor, i)); i++)
		has_memory = has_memory && trf_profile_add_comment(profile, TRF_LOSS_MARK, loss);
	return has_memory && trf_advise_on_generated_code(trace, options->monitor, profile);
}

static bool lacks_time(const struct trf_trace *trace, const struct trf_profile *profile)
{
	uint32_t metric;

	return trf_trace_has_stream(trace, TRF_STREAM_ITEMS) && trace->first_tsc &&
	       trf_profile_find_metric(profile, "time", &metric, NULL) != TRF_OK;
}

/* The profile of a range has one metric, as each takes a pass of its own. */
static enum trf_status add_time(struct trf_trace *trace, struct trf_profile_options options,
				struct trf_profile *profile, struct trf_error *error)
{
	struct trf_profile *timed;

	options.metric = "time";
	TRF_TRY(fold(trace, &options, &(struct trf_profile_extras){0}, &timed, error));

	enum trf_status status =
		trf_profile_absorb(profile, timed, &(struct trf_merge_rule){0}, error);
	trf_profile_free(timed);
	return status;
}

static bool add_comments(struct trf_trace *trace, struct trf_monitor *monitor,
			 struct trf_profile *profile)
{
	const char *warning;

	for (size_t i = 0; (warning = trf_query_warning(trace, monitor, i)); i++)
		if (!trf_profile_add_comment(profile, TRF_WARNING_MARK, warning))
			return false;
	return trf_profile_add_comment(profile, "source: ", trace->path);
}

enum trf_status trf_profile_with_extras(struct trf_trace *trace,
					const struct trf_profile_options *options,
					struct trf_profile_extras *extras, struct trf_profile **out,
					struct trf_error *error)
{
	bool is_for_saving = extras->metric == TRF_ALL_METRICS;
	struct trf_profile_options own;
	struct trf_profile *profile;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(trace, error);
	TRF_TAKE_OPTIONS(&own, options, error);
	own.size = sizeof(own);

	struct trf_monitor *given_monitor = own.monitor;
	own.monitor = trf_monitor_of(trace, own.monitor);
	if (is_for_saving && (own.metric || own.event))
		extras->metric = TRF_NO_EXTRA_METRIC;
	TRF_TRY(fold(trace, &own, extras, &profile, error));
	profile->wording = trace->modules.wording;

	enum trf_status status = add_origin(trace, &own, profile) ? TRF_OK : trf_no_memory(error);
	if (status == TRF_OK && extras->metric == TRF_ALL_METRICS && lacks_time(trace, profile))
		status = add_time(trace, own, profile, error);
	if (status == TRF_OK && is_for_saving && !add_comments(trace, given_monitor, profile))
		status = trf_no_memory(error);
	return trf_profile_hand_over(profile, status, out);
}

enum trf_status trf_profile_from_trace(struct trf_trace *trace,
				       const struct trf_profile_options *options,
				       struct trf_profile **out, struct trf_error *error)
{
	return trf_profile_with_extras(trace, options, &(struct trf_profile_extras){0}, out, error);
}

enum trf_status trf_profile_all_from_trace(struct trf_trace *trace,
					   const struct trf_profile_options *options,
					   struct trf_profile **out, struct trf_error *error)
{
	return trf_profile_with_extras(trace, options,
				       &(struct trf_profile_extras){.metric = TRF_ALL_METRICS}, out,
				       error);
}
