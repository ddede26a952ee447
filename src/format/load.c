/* From any input to a profile that holds all that is worth saving. */
#include "base/options.h"
#include "format/reading/format.h"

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
