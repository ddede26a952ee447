/* The table of export formats, and making the profile that each writer needs. */
#include "view/export/export.h"

#include "base/options.h"
#include "profile/extent.h"
#include "query/range.h"
#include "view/source_text.h"

enum source { NO_PROFILE, ONE_METRIC, ALL_METRICS, EACH_COUNTER };

static const struct row {
	struct trf_export_format format;
	enum source source;
	trf_export_writer *write;
	bool has_lines; /* It names lines of source. */
} rows[] = {
	{{"folded", "Folded stacks, for flame graphs", .endings = ".folded .txt "},
	 ONE_METRIC,
	 .write = trf_export_folded},
	{{"pprof", "Every metric and thread; tracefold reads it back", ".pprof .pb.gz .prof ",
	  .is_binary = true},
	 ALL_METRICS,
	 .write = trf_export_pprof,
	 .has_lines = true},
	{{"html", "A report in one file, for any browser", .endings = ".html .htm "},
	 ONE_METRIC,
	 .write = trf_export_html,
	 .has_lines = true},
	{{"perfetto", "A timeline for ui.perfetto.dev", ".pftrace .perfetto-trace .perfetto ",
	  .is_binary = true, .shows_time = true, .needs_trace = true},
	 NO_PROFILE,
	 .write = trf_export_perfetto},
	{{"chrome", "A timeline in Chrome's JSON", ".json ", .shows_time = true,
	  .needs_trace = true},
	 NO_PROFILE,
	 .write = trf_export_chrome},
	{{"speedscope", "Each thread's stacks, for speedscope", .endings = ".speedscope.json "},
	 ONE_METRIC,
	 .write = trf_export_speedscope},
	{{"callgrind", "Costs by line and instruction, for KCachegrind",
	  .endings = ".callgrind callgrind.out "},
	 ONE_METRIC,
	 .write = trf_export_callgrind,
	 .has_lines = true},
	{{"dot", "The call graph, for Graphviz", .endings = ".dot .gv "},
	 ONE_METRIC,
	 .write = trf_export_dot},
	{{"lcov", "Line, function and branch coverage", ".info .lcov ", .needs_trace = true},
	 NO_PROFILE,
	 .write = trf_export_lcov,
	 .has_lines = true},
	{{"bolt", "One binary's branches, for perf2bolt --pa", ".preagg ", .needs_trace = true},
	 NO_PROFILE,
	 .write = trf_export_bolt},
	{{"llvm-profgen", "The same, for llvm-profgen and then clang", ".profgen ",
	  .needs_trace = true},
	 NO_PROFILE,
	 .write = trf_export_llvm_profgen},
	{{"pmcstat-graph", "pmcstat -G's text", .endings = ".graph "},
	 EACH_COUNTER,
	 .write = trf_export_pmcstat_graph},
	{{"gprof", "gmon.out, for one binary", ".gmon gmon.out ", .is_binary = true},
	 ONE_METRIC,
	 .write = trf_export_gprof},
	{{"xray-yaml", "llvm-xray's YAML trace", ".yaml ", .shows_time = true, .needs_trace = true},
	 NO_PROFILE,
	 .write = trf_export_xray_yaml},
	{{"xray-profile", "What LLVM's loadProfile reads", "", .is_binary = true},
	 ONE_METRIC,
	 .write = trf_export_xray_profile},
	{{"xray-map", "The function ids of xray-profile", .endings = ""},
	 ONE_METRIC,
	 .write = trf_export_xray_map},
};

const struct trf_export_format *trf_export_format(size_t index)
{
	return index < TRF_COUNT(rows) ? &rows[index].format : NULL;
}

bool trf_export_check_source(struct trf_export *export, const struct trf_description *place)
{
	enum { MOST_NAMED = 10 };
	const char *path = place->source.path;
	struct trf_source_text source;

	if (!path || path == export->last_source || export->changed_sources > MOST_NAMED)
		return true;
	export->last_source = path;

	uint64_t key = trf_hash_bytes(path, strlen(path), 0);
	if (trf_map_get(&export->checked_sources, key))
		return true;

	bool has_memory = trf_source_text_open(&source, place);
	trf_source_text_close(&source);
	if (!has_memory || !trf_map_set(&export->checked_sources, key, 1))
		return false;
	if (!source.change)
		return true;
	return export->changed_sources++ == MOST_NAMED
		       ? trf_export_warn(export, "the same holds for more source files")
		       : trf_export_warn(
				 export,
				 "%s: %s; the export has the lines that were compiled, so view it with that text",
				 path, source.change);
}

enum trf_status trf_export_check_depth(const struct trf_export *export, bool is_by_thread,
				       struct trf_error *error)
{
	if (export->options.max_bytes == UINT64_MAX || !export->weights.metric)
		return TRF_OK;

	struct trf_extent extent;
	if (!trf_extent_measure(export->profile, &export->weights, is_by_thread, &extent))
		return trf_no_memory(error);
	if (!trf_extent_is_too_deep(&extent))
		return TRF_OK;
	return trf_fail(
		error, TRF_ERROR_UNSUPPORTED,
		"the format %s spells out every stack, and these are up to %" PRIu32
		" deep, with %" PRIu64
		" frames in all; choose a shorter range, or callgrind, dot or html, or write it all the same with %s",
		export->options.format, extent.deepest, extent.frames,
		TRF_WORDS(export->profile->wording, TRF_REMEDY_NO_SIZE_LIMIT));
}

enum trf_status trf_export_calls_options(const struct trf_export *export,
					 struct trf_calls_options *options, struct trf_error *error)
{
	const struct trf_profile_options *part = &export->part;
	bool untimed = trf_names_metric(part, "instructions") &&
		       trf_trace_has_stream(export->trace, TRF_STREAM_ITEMS);

	*options = (struct trf_calls_options){
		.inlines = part->inlines, .untimed = untimed, .monitor = part->monitor};
	if (part->filter.has_cpu)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"a call can move between CPUs, so a timeline cannot be of one");
	if (!trf_trace_has_stream(export->trace, TRF_STREAM_CALLS))
		return trf_fail(
			error, TRF_ERROR_UNAVAILABLE,
			"%s holds no calls in order; a timeline takes Intel PT or an XRay log",
			export->trace->path);
	if (part->event || (part->metric && strcmp(part->metric, "time") != 0 && !untimed))
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"a timeline's axis is time or, for Intel PT, instructions");
	return TRF_OK;
}

static enum trf_status begin(struct trf_export *export, const struct trf_export_options *options,
			     const struct row **row, struct trf_error *error)
{
	TRF_TAKE_OPTIONS(&export->options, options, error);
	TRF_REQUIRE(export->out.stream && export->options.format, error);
	for (*row = rows; *row < rows + TRF_COUNT(rows); ++*row)
		if (!strcmp((*row)->format.name, export->options.format))
			return TRF_OK;
	return trf_fail(error, TRF_ERROR_ARGUMENT, "there is no export format '%s'",
			export->options.format);
}

static enum trf_status write_row(struct trf_export *export, const struct row *row,
				 struct trf_error *error)
{
	/* The empty profile has no metric, and can be saved all the same. */
	bool is_weighed = export->profile &&
			  (export->profile->metrics.count || row->write != trf_export_pprof);
	enum trf_status status = is_weighed ? trf_weights_init(&export->weights, export->profile,
							       export->options.metric, NULL, error)
					    : TRF_OK;

	if (status == TRF_OK)
		status = row->write(export, error);
	trf_map_free(&export->checked_sources);
	trf_weights_free(&export->weights);
	TRF_TRY(trf_out_finish(&export->out, status == TRF_OK ? error : NULL));
	return status;
}

enum trf_status trf_write_export(const struct trf_profile *profile,
				 const struct trf_export_options *options, FILE *stream,
				 struct trf_error *error)
{
	struct trf_export export = {.profile = profile, .out.stream = stream};
	const struct row *row;

	TRF_REQUIRE(profile, error);
	TRF_TRY(begin(&export, options, &row, error));
	if (row->format.needs_trace)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"a profile is not enough for the format '%s'", row->format.name);
	return write_row(&export, row, error);
}

/* What the writer would otherwise make further passes for. */
static struct trf_profile_extras wishes_of(const struct row *row, const struct trf_export *export)
{
	const struct trf_profile_options *part = &export->part;
	bool has_spots =
		row->write == trf_export_callgrind ||
		(row->write == trf_export_pprof && (export->options.lines || part->inlines));

	return (struct trf_profile_extras){
		.metric = row->source == ALL_METRICS	       ? TRF_ALL_METRICS
			  : row->write == trf_export_callgrind ? TRF_EXTRA_CALLS
							       : TRF_NO_EXTRA_METRIC,
		.wants_history = row->write == trf_export_html && !part->filter.has_cpu,
		.sums_addresses = row->write == trf_export_html,
		.wants_addresses = row->write == trf_export_html ||
				   (has_spots && !trf_names_metric(part, "time")),
	};
}

enum trf_status trf_export_trace(struct trf_trace *trace, const struct trf_profile_options *part,
				 const struct trf_export_options *options, FILE *stream,
				 struct trf_error *error)
{
	struct trf_export export = {.trace = trace, .out.stream = stream};
	struct trf_profile *profile = NULL;
	const struct row *row;
	enum trf_status status = TRF_OK;

	TRF_REQUIRE(trace, error);
	TRF_TAKE_OPTIONS(&export.part, part, error);
	TRF_TRY(begin(&export, options, &row, error));
	export.part.size = sizeof(export.part);
	if (row->has_lines)
		trf_modules_expect_lines(&trace->modules);
	export.part.counters_apart |= row->source == EACH_COUNTER && !export.part.metric;
	export.extras = wishes_of(row, &export);
	if (row->source != NO_PROFILE)
		status = trf_profile_with_extras(trace, &export.part, &export.extras, &profile,
						 error);
	export.profile = profile;
	if (profile && trf_profile_path_count(profile) == 1 &&
	    (row->source != ALL_METRICS || trf_filter_is_set(&export.part.filter)))
		status = trf_fail(
			error, TRF_ERROR_NO_ITEM,
			"nothing was decoded that fits the options, so there is no profile; %s shows what %s holds",
			TRF_WORDS(trace->modules.wording, TRF_REMEDY_SEE_SUMMARY), trace->path);
	else if (status == TRF_OK)
		status = write_row(&export, row, error);
	free(export.extras.addresses.items);
	trf_profile_free(profile);
	return status;
}
