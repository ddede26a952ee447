/* From any input to a profile that holds all that is worth saving. */
#include "base/options.h"
#include "format/reading/format.h"
#include "profile/merge.h"

/* A PT profile has one metric, as each takes a pass of its own. */
static enum trf_status add_time(struct trf_trace *trace, struct trf_profile_options options,
				struct trf_profile *profile, struct trf_error *error)
{
	struct trf_profile *timed;

	options.metric = "time";
	TRF_TRY(trf_profile_from_trace(trace, &options, &timed, error));

	enum trf_status status =
		trf_profile_absorb(profile, timed, &(struct trf_merge_rule){0}, error);
	trf_profile_free(timed);
	return status;
}

static bool add_comments(struct trf_trace *trace, struct trf_profile *profile)
{
	const char *warning;

	for (size_t i = 0; (warning = trf_trace_warning(trace, i)); i++)
		if (!trf_profile_add_comment(profile, TRF_WARNING_MARK, warning))
			return false;
	return trf_profile_add_comment(profile, "source: ", trace->path);
}

enum trf_status trf_profile_all_from_trace(struct trf_trace *trace,
					   const struct trf_profile_options *options,
					   struct trf_profile **out, struct trf_error *error)
{
	struct trf_profile_options own;
	struct trf_profile *profile;
	enum trf_status status = TRF_OK;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_TAKE_OPTIONS(&own, options, error);
	own.size = sizeof(own);
	TRF_TRY(trf_profile_from_trace(trace, &own, &profile, error));
	if (trace->buffers.count && trace->first_tsc && !own.metric && !own.event)
		status = add_time(trace, own, profile, error);
	if (status == TRF_OK && !add_comments(trace, profile))
		status = trf_no_memory(error);
	return trf_profile_hand_over(profile, status, out);
}

static enum trf_status load_and_close(struct trf_trace *trace, struct trf_profile **out,
				      struct trf_error *error)
{
	enum trf_status status = trf_profile_all_from_trace(trace, NULL, out, error);

	trf_trace_close(trace);
	return status;
}

enum trf_status trf_profile_load(const char *path, const struct trf_open_options *options,
				 struct trf_profile **out, struct trf_error *error)
{
	struct trf_trace *trace;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_TRY(trf_trace_open(path, options, &trace, error));
	return load_and_close(trace, out, error);
}

static enum trf_status load_file(struct trf_file file, const struct trf_open_options *options,
				 struct trf_profile **out, struct trf_error *error)
{
	struct trf_trace *trace;

	TRF_TRY(trf_trace_adopt(file, options, &trace, error));
	return load_and_close(trace, out, error);
}

enum trf_status trf_profile_load_descriptor(int descriptor, const struct trf_open_options *options,
					    struct trf_profile **out, struct trf_error *error)
{
	struct trf_open_options own;
	struct trf_file file;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_TAKE_OPTIONS(&own, options, error);
	TRF_TRY(trf_file_open_descriptor(descriptor, "the descriptor", &file, error));
	return load_file(file, &own, out, error);
}

enum trf_status trf_profile_load_memory(const void *bytes, size_t size,
					const struct trf_open_options *options,
					struct trf_profile **out, struct trf_error *error)
{
	struct trf_open_options own;
	struct trf_file file;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_TAKE_OPTIONS(&own, options, error);
	if (!size)
		return trf_fail(error, TRF_ERROR_INPUT, "the input is empty");
	TRF_REQUIRE(bytes, error);
	TRF_TRY(trf_file_copy("the input", bytes, size, &file, error));
	return load_file(file, &own, out, error);
}
