#include "faults.h"
#include "input.h"
#include "output.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The one format that is a folder, and so has a call of its own. */
static const struct trf_export_format bundle = {"bundle", "An LLDB trace bundle, in a new folder",
						.endings = ""};

static struct trf_export_options settings = {.size = sizeof(settings)};
static const struct trf_export_format *format;
static const char *bundle_folder;
static bool compact;

static const struct trf_export_format *format_at(size_t index)
{
	return index ? trf_export_format(index - 1) : &bundle;
}

static const char *take_format(void *target, const char *value)
{
	(void)target;
	for (size_t i = 0; (format = format_at(i)); i++)
		if (!strcasecmp(value, format->name))
			return NULL;
	return "one of the formats in `tracefold export --help`";
}

static void list_formats(void)
{
	printf("\nFormats, and the endings of -o that choose them:\n");
	for (size_t i = 0; format_at(i); i++)
		printf("  %-15s%-52s%s\n", format_at(i)->name, format_at(i)->summary,
		       format_at(i)->endings);
}

/* A bare number is more likely to mean megabytes than bytes. */
static const char *take_size(void *target, const char *value)
{
	uint64_t *bytes = target;

	if (!parse_size(value, bytes) ||
	    (*bytes && isdigit((unsigned char)value[strlen(value) - 1])))
		return "a size with its unit, such as 500kB or 1GB, or 0 for no limit";
	*bytes = *bytes ? *bytes : UINT64_MAX;
	return NULL;
}

static const struct option_spec options[] = {
	{"format", 0, "FORMAT", "What to write (default: by the ending of -o)", take_format, NULL,
	 NULL},
	{"image", 0, "NAME", "gprof, lcov: the binary to write for", take_text, &settings.image,
	 NULL},
	{"max-size", 0, "SIZE", "Fit a timeline into this (default: 200MB); 0 keeps every call",
	 take_size, &settings.max_bytes, NULL},
	{"lines", 0, NULL, "pprof: costs by source line, in place of stacks", take_flag,
	 &settings.lines, NULL},
	{"edge-label", 0, "STAT", "dot: cost (default), none, count, min, med, 90p, 99p, max, sum",
	 take_text, &settings.edge_label, NULL},
	{"vertex-label", 0, "STAT", "dot: the same for functions", take_text,
	 &settings.vertex_label, NULL},
	{"color-edges", 0, "STAT", "dot: what the edges' colours show", take_text,
	 &settings.edge_colour, NULL},
	{"color-vertices", 0, "STAT", "dot: what the functions' colours show", take_text,
	 &settings.vertex_colour, NULL},
	{"max-nodes", 0, "N", "dot: draw the N costliest functions (default: 200)", take_positive,
	 &settings.max_nodes, NULL},
	{"compact", 'c', NULL, "In a bundle, leave out other processes' CPUs and switches",
	 take_flag, &compact, NULL},
	{0},
};

static enum trf_status view(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	struct trf_profile_options part = chosen_profile_options();

	if (format == &bundle) {
		defer_death();

		enum trf_status status = trf_save_bundle(trace, bundle_folder, compact, error);
		die_if_signalled();
		return status;
	}
	settings.format = format->name;
	return trf_export_trace(trace, &part, &settings, stream, error);
}

static bool is_for(const char *name)
{
	return !strcmp(format->name, name);
}

static const char *misuse(void)
{
	if (!format)
		return "export needs --format; `tracefold export --help` lists them";
	if (format == &bundle && is_standard_output())
		return "a bundle is a folder; name it with -o";
	if (format == &bundle && (is_filtered() || chosen_metric || chosen_event || chosen_inlines))
		return "a bundle holds the whole trace, so it takes no thread, CPU, range or metric";
	if (compact && format != &bundle)
		return "--compact is for the format bundle";
	if (settings.image && !is_for("gprof") && !is_for("lcov"))
		return "--image is for the formats gprof and lcov";
	if (settings.max_bytes && !is_for("perfetto") && !is_for("chrome"))
		return "--max-size is for the formats perfetto and chrome";
	if (settings.lines && !is_for("pprof"))
		return "--lines is for the format pprof";
	if ((settings.edge_label || settings.vertex_label || settings.edge_colour ||
	     settings.vertex_colour || settings.max_nodes) &&
	    !is_for("dot"))
		return "labels, colours and --max-nodes are for the format dot";
	return NULL;
}

static int run(char **operands)
{
	if (!format)
		format = format_of_output();
	if (misuse()) {
		say("error: %s", misuse());
		return EXIT_USAGE;
	}
	if (format->is_binary && refuses_terminal())
		return EXIT_USAGE;
	if (format == &bundle) {
		bundle_folder = output_path;
		output_path = NULL;
	}
	shows_time = format->shows_time;
	return show(*operands, view);
}

const struct command export_command = {
	.name = "export",
	.operands = "[FILE]",
	.summary = "A profile, a timeline or a report, in a format that other tools read",
	.examples = "  tracefold export --format folded perf.data | flamegraph.pl >flame.svg\n"
		    "  tracefold export -o profile.pprof\n",
	.more_help = list_formats,
	.groups = {options, profile_options, cpu_options, range_options, thread_options,
		   output_options, input_options},
	.max_operands = 1,
	.run = run,
};
