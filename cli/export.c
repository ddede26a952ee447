#include "input.h"
#include "output.h"

#include <string.h>

static struct trf_export_options settings = {.size = sizeof(settings)};
static const char *bundle_folder;
static bool compact;

static const char *format_names(void)
{
	static char names[256];
	size_t length = snprintf(names, sizeof(names), "one of: bundle xray-yaml");

	for (size_t i = 0; trf_export_format(i) && length < sizeof(names); i++)
		length += snprintf(names + length, sizeof(names) - length, " %s",
				   trf_export_format(i));
	return names;
}

static const char *take_format(void *format, const char *value)
{
	if (!strcasecmp(value, "bundle"))
		return take_text(format, "bundle");
	if (!strcasecmp(value, "xray-yaml"))
		return take_text(format, "xray-yaml");
	for (size_t i = 0; trf_export_format(i); i++)
		if (!strcasecmp(value, trf_export_format(i)))
			return take_text(format, trf_export_format(i));
	return format_names();
}

static const struct option_spec options[] = {
	{"format", 0, "FORMAT",
	 "What to write: folded, pprof, pmcstat-graph, gprof, bundle, xray-yaml, xray-profile or xray-map",
	 take_format, &settings.format, NULL},
	{"image", 0, "NAME", "gprof: the binary to write for (default: the costliest)", take_text,
	 &settings.image, NULL},
	{"compact", 'c', NULL, "In a bundle, leave out other processes' CPUs and switches",
	 take_flag, &compact, NULL},
	{0},
};

static enum trf_status view(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	struct trf_profile *profile;
	struct trf_profile_options wanted = chosen_profile_options();

	if (!strcmp(settings.format, "xray-yaml"))
		return trf_write_xray_yaml(trace, &chosen_filter, stream, error);

	enum trf_status status =
		!strcmp(settings.format, "pprof")
			? trf_profile_all_from_trace(trace, &wanted, &profile, error)
			: make_profile(trace, &profile, error);

	if (status == TRF_OK)
		status = trf_write_export(profile, &settings, stream, error);
	trf_profile_free(profile);
	return status;
}

static enum trf_status save_bundle(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	(void)stream;
	if (!bundle_folder)
		return refuse(error, TRF_ERROR_ARGUMENT, "a bundle is a folder; name it with -o");
	return trf_save_bundle(trace, bundle_folder, compact, error);
}

static bool is_binary_format(const char *format)
{
	return !strcmp(format, "pprof") || !strcmp(format, "xray-profile");
}

static int run(char **operands)
{
	if (settings.format && !strcmp(settings.format, "bundle")) {
		bundle_folder = output_path;
		output_path = NULL;
		return show(*operands, save_bundle);
	}
	if (settings.format && is_binary_format(settings.format) && refuses_terminal())
		return EXIT_USAGE;
	/* pmcstat -G has a section for each counter. */
	if (settings.format && !strcmp(settings.format, "pmcstat-graph") && !chosen_metric)
		chosen_counters_apart = true;
	if (settings.format)
		return show(*operands, view);
	say("error: export needs --format, which takes %s", format_names());
	return EXIT_USAGE;
}

const struct command export_command = {
	.name = "export",
	.operands = "[FILE]",
	.summary = "The profile, in a format that other tools read",
	.examples = "  tracefold export --format folded perf.data | flamegraph.pl >flame.svg\n",
	.groups = {options, profile_options, thread_options, output_options, input_options},
	.max_operands = 1,
	.run = run,
};
