#include "output/export.h"

#include "base/options.h"

static const struct {
	const char *name;
	enum trf_status (*write)(struct trf_export *export, struct trf_error *error);
} writers[] = {
	{"folded", trf_export_folded},
	{"pprof", trf_export_pprof},
	{"xray-profile", trf_export_xray_profile},
	{"xray-map", trf_export_xray_map},
	{"pmcstat-graph", trf_export_pmcstat_graph},
	{"gprof", trf_export_gprof},
};

const char *trf_export_format(size_t index)
{
	return index < TRF_COUNT(writers) ? writers[index].name : NULL;
}

enum trf_status trf_write_export(const struct trf_profile *profile,
				 const struct trf_export_options *options, FILE *stream,
				 struct trf_error *error)
{
	struct trf_export export = {.profile = profile, .out.stream = stream};
	struct trf_export_options own;
	size_t row = 0;

	TRF_TAKE_OPTIONS(&own, options, error);
	TRF_REQUIRE(profile && stream && own.format, error);
	export.image = own.image;
	while (row < TRF_COUNT(writers) && strcmp(writers[row].name, own.format) != 0)
		row++;
	if (row == TRF_COUNT(writers))
		return trf_fail(error, TRF_ERROR_ARGUMENT, "there is no export format '%s'",
				own.format);

	enum trf_status status =
		trf_weights_init(&export.weights, profile, own.metric, NULL, error);
	if (status == TRF_OK)
		status = writers[row].write(&export, error);
	trf_weights_free(&export.weights);
	TRF_TRY(trf_out_finish(&export.out, status == TRF_OK ? error : NULL));
	return status;
}
