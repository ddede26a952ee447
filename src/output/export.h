/* The writers of profiles. A new format is one file here and one row in output/export.c. */
#ifndef TRF_OUTPUT_EXPORT_H
#define TRF_OUTPUT_EXPORT_H

#include "output/out.h"
#include "profile/weights.h"

#include <tracefold/write.h>

struct trf_export {
	const struct trf_profile *profile;
	struct trf_weights weights; /* In the metric that was asked for. */
	struct trf_out out;
	const char *image; /* As in the options. */
};

enum trf_status trf_export_folded(struct trf_export *export, struct trf_error *error);
enum trf_status trf_export_pprof(struct trf_export *export, struct trf_error *error);
enum trf_status trf_export_xray_profile(struct trf_export *export, struct trf_error *error);
enum trf_status trf_export_xray_map(struct trf_export *export, struct trf_error *error);
enum trf_status trf_export_pmcstat_graph(struct trf_export *export, struct trf_error *error);
enum trf_status trf_export_gprof(struct trf_export *export, struct trf_error *error);

#endif
