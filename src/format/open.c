/* Opening an input: which format it is in, and the checks that all formats share. */
#include "base/options.h"
#include "format/foreign.h"
#include "format/reading/format.h"
#include "format/supplied.h"
#include "source/pt/packets/calibrate.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Those from raw PT on have no mark at their start, so they come last. */
static const struct trf_format *const formats[] = {
	&trf_perf_format,	 &trf_bundle_format,	&trf_xray_basic_format,
	&trf_xray_fdr_format,	 &trf_xray_yaml_format, &trf_xray_profile_format,
	&trf_xray_map_format,	 &trf_hwpmc_format,	&trf_pmcstat_graph_format,
	&trf_raw_format,	 &trf_folded_format,	&trf_pprof_format,
	&trf_xray_blocks_format,
};

static enum trf_status open_file(const char *path, struct trf_file *file, struct trf_error *error)
{
	char inside[PATH_MAX + 32];
	struct stat facts;

	if (!strcmp(path, "-") || stat(path, &facts) != 0 || !S_ISDIR(facts.st_mode)) {
		struct trf_error cause;
		enum trf_status status = trf_file_open_any(path, file, &cause);

		if (status == TRF_ERROR_MEMORY)
			return trf_fail(error, status, "%s", cause.message);
		return status == TRF_OK ? TRF_OK
					: trf_fail(error, status, "%s; give the path of %s",
						   cause.message, TRF_KNOWN_INPUTS);
	}
	for (size_t i = 0; i < TRF_COUNT(formats); i++) {
		if (!formats[i]->name_in_folder)
			continue;
		snprintf(inside, sizeof(inside), "%s/%s", path, formats[i]->name_in_folder);
		if (access(inside, F_OK) == 0)
			return trf_file_open(inside, file, error);
	}
	return trf_fail(error, TRF_ERROR_INPUT,
			"%s is a folder with no trace in it; give the path of %s", path,
			TRF_KNOWN_INPUTS);
}

const struct trf_format *trf_format_of(const struct trf_file *file)
{
	for (size_t i = 0; file->size && i < TRF_COUNT(formats); i++)
		if (formats[i]->recognises(file))
			return formats[i];
	return NULL;
}

void trf_format_calibrate(struct trf_trace *trace, const struct trf_format *format)
{
	if (format->lacks_clock_settings)
		trf_pt_calibrate(
			&trace->pt->config, trace->pt->buffers.items, trace->pt->buffers.count,
			trace->timebase.multiplier ? 1e9 / trf_ns_per_tick(&trace->timebase) : 0);
}

static enum trf_status read_input(struct trf_trace *trace, const struct trf_file *file,
				  const struct trf_open_options *options, struct trf_error *error)
{
	const struct trf_format *format = trf_format_of(file);

	if (!format)
		return trf_refuse_foreign(file, options->wording, error);
	trace->format = format->name;
	if (format->read_alone)
		return format->read_alone(trace, file, options, error);
	TRF_TRY(trf_supply_code(trace, options, error));
	TRF_TRY(format->read(trace, file, NULL, error));
	TRF_TRY(trf_supply_settings(trace, options, error));
	TRF_TRY(trf_pt_seal(trace, error));
	trf_format_calibrate(trace, format);
	return trf_trace_seal(trace) ? TRF_OK : trf_no_memory(error);
}

static enum trf_status prepare_listing(struct trf_trace *trace, const struct trf_file *file,
				       const struct trf_open_options *options,
				       struct trf_error *error)
{
	const struct trf_open_options without_code = {.pt = options->pt};
	const struct trf_format *format = trf_format_of(file);

	trace->format = (format ? format : &trf_raw_format)->name;
	return trf_supply_settings(trace, &without_code, error);
}

typedef enum trf_status opening_step(struct trf_trace *trace, const struct trf_file *file,
				     const struct trf_open_options *options,
				     struct trf_error *error);

struct trf_trace *trf_trace_new(const char *path)
{
	struct trf_trace *trace = trf_trace_create(path);

	if (trace && trf_pt_add_source(trace))
		return trace;
	trf_trace_close(trace);
	return NULL;
}

static enum trf_status adopt(opening_step *step, struct trf_file file,
			     const struct trf_open_options *options, struct trf_trace **out,
			     struct trf_error *error)
{
	struct trf_trace *trace = trf_trace_new(file.path);

	if (!trace || !TRF_PUSH(&trace->files, file)) {
		trf_file_close(&file);
		trf_trace_close(trace);
		return trf_no_memory(error);
	}

	trace->modules.wording = options->wording;
	trace->pool.jobs = options->jobs;
	trace->monitor.progress = options->progress;

	enum trf_status status = step(trace, &file, options, error);
	if (status == TRF_OK)
		*out = trace;
	else
		trf_trace_close(trace);
	return status;
}

enum trf_status trf_trace_adopt(struct trf_file file, const struct trf_open_options *options,
				struct trf_trace **out, struct trf_error *error)
{
	return adopt(read_input, file, options, out, error);
}

static enum trf_status open_with(opening_step *step, const char *path,
				 const struct trf_open_options *options, struct trf_trace **out,
				 struct trf_error *error)
{
	struct trf_open_options own;
	struct trf_file file;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(path, error);
	TRF_TAKE_OPTIONS(&own, options, error); /* Misuse is reported before a pipe is drained. */
	TRF_TRY(open_file(path, &file, error));
	return adopt(step, file, &own, out, error);
}

enum trf_status trf_trace_open(const char *path, const struct trf_open_options *options,
			       struct trf_trace **out, struct trf_error *error)
{
	return open_with(read_input, path, options, out, error);
}

enum trf_status trf_records_open(const char *path, const struct trf_open_options *options,
				 struct trf_trace **out, struct trf_error *error)
{
	return open_with(prepare_listing, path, options, out, error);
}
