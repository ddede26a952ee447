/* The writers of `export`. A new format is one file here and one row in view/export/export.c. */
#ifndef TRF_VIEW_EXPORT_EXPORT_H
#define TRF_VIEW_EXPORT_EXPORT_H

#include "base/output/out.h"
#include "binary/space/describe.h"
#include "profile/weights.h"
#include "query/profile/extras.h"

#include <tracefold/calls.h>
#include <tracefold/write.h>

struct trf_export {
	struct trf_export_options options;
	struct trf_out out;

	/* NULL, and zeroed, where only a profile was given. */
	struct trf_trace *trace;
	struct trf_profile_options part;

	/* NULL, and zeroed, for a writer whose row asks for no profile. */
	const struct trf_profile *profile;
	struct trf_weights weights; /* In the metric that was asked for. */
	struct trf_profile_extras extras;

	struct trf_map checked_sources; /* By the hash of the path. */
	const char *last_source;
	unsigned changed_sources;
};

typedef enum trf_status trf_export_writer(struct trf_export *export, struct trf_error *error);

trf_export_writer trf_export_folded, trf_export_pprof, trf_export_pmcstat_graph, trf_export_gprof;
trf_export_writer trf_export_xray_yaml, trf_export_xray_profile, trf_export_xray_map;
trf_export_writer trf_export_html;
trf_export_writer trf_export_perfetto, trf_export_chrome, trf_export_speedscope;
trf_export_writer trf_export_callgrind, trf_export_dot, trf_export_lcov;
trf_export_writer trf_export_bolt, trf_export_llvm_profgen;

/* For writers of calls in order. Fails if the trace or the options do not suit them. */
enum trf_status trf_export_calls_options(const struct trf_export *export,
					 struct trf_calls_options *options,
					 struct trf_error *error);

/* For writers that spell out each stack, of each thread or of all. Fails if that is too much. */
enum trf_status trf_export_check_depth(const struct trf_export *export, bool is_by_thread,
				       struct trf_error *error);

/* Adds to the trace's warnings, if there is a trace. False if memory ran out. */
#define trf_export_warn(export, ...)                                                               \
	(!(export)->trace || trf_query_warn((export)->trace, (export)->part.monitor, __VA_ARGS__))

/* Warns if the reader of the export would show another text than the one that was compiled. */
bool trf_export_check_source(struct trf_export *export, const struct trf_description *place);

#endif
