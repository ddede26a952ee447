/* `tracefold export`: a profile, a timeline or a report in another tool's format. */
#include "commands/commands.h"
#include "support/input.h"
#include "support/output.h"
#include "support/signals.h"

#include <ctype.h>
#include <string.h>

/* The one format that is a folder, and so has a call of its own. */
static const struct trf_export_format bundle = {"bundle", "An LLDB trace bundle, in a new folder",
						.endings = ""};

struct export_request {
	struct request request;
	struct trf_export_options settings;
	const struct trf_export_format *format;
	const char *bundle_folder;
	bool compact;
};
#define OWN(field) offsetof(struct export_request, field)

static const struct export_request defaults = {.settings.size = sizeof(defaults.settings)};

static const struct trf_export_format *format_at(size_t index)
{
	return index ? trf_export_format(index - 1) : &bundle;
}

static const char *take_format(void *target, const char *value)
{
	const struct trf_export_format **chosen = target;

	for (size_t i = 0; (*chosen = format_at(i)); i++)
		if (!strcasecmp(value, (*chosen)->name))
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
	{"format", 0, "FORMAT", "What to write (default: by the ending of -o)", take_format,
	 OWN(format), 0},
	HEADING("For some formats only"),
	{"image", 0, "NAME", "gprof, lcov, bolt, llvm-profgen: the binary to write for", take_text,
	 OWN(settings.image), 0},
	{"max-size", 0, "SIZE", "Fit a timeline into this (default: 200MB); 0 lifts any limit",
	 take_size, OWN(settings.max_bytes), 0},
	{"lines", 0, NULL, "pprof: costs by source line, in place of stacks", take_flag,
	 OWN(settings.lines), 0},
	{"edge-label", 0, "STAT", "dot: cost (default), none, count, min, med, 90p, 99p, max, sum",
	 take_text, OWN(settings.edge_label), 0},
	{"vertex-label", 0, "STAT", "dot: the same for functions", take_text,
	 OWN(settings.vertex_label), 0},
	{"color-edges", 0, "STAT", "dot: what the edges' colours show", take_text,
	 OWN(settings.edge_colour), 0},
	{"color-vertices", 0, "STAT", "dot: what the functions' colours show", take_text,
	 OWN(settings.vertex_colour), 0},
	{"max-nodes", 0, "N", "dot: draw the N costliest functions (default: 200)", take_positive,
	 OWN(settings.max_nodes), 0},
	{"compact", 'c', NULL, "In a bundle, leave out other processes' CPUs and switches",
	 take_flag, OWN(compact), 0},
	{0},
};

static enum trf_status view(struct request *request, struct trf_trace *trace, FILE *stream,
			    struct trf_error *error)
{
	struct export_request *own = (struct export_request *)request;
	struct trf_profile_options part = chosen_profile_options(request);

	if (own->format == &bundle) {
		defer_death();

		enum trf_status status =
			trf_save_bundle(trace, own->bundle_folder, own->compact, error);
		die_if_signalled();
		return status;
	}
	own->settings.format = own->format->name;
	own->settings.input_words = request->input_words;
	return trf_export_trace(trace, &part, &own->settings, stream, error);
}

static bool is_for(const struct export_request *own, const char *name)
{
	return !strcmp(own->format->name, name);
}

static const char *misuse(const struct export_request *own)
{
	if (!own->format)
		return "export needs --format; `tracefold export --help` lists them";
	if (own->format == &bundle && is_standard_output(&own->request))
		return "a bundle is a folder; name it with -o";
	if (own->format == &bundle && (is_filtered(&own->request) || own->request.metric ||
				       own->request.event || own->request.inlines))
		return "a bundle holds the whole trace, so it takes no thread, CPU, range or metric";
	if (own->compact && own->format != &bundle)
		return "--compact is for the format bundle";
	if (own->settings.image && !is_for(own, "gprof") && !is_for(own, "lcov") &&
	    !is_for(own, "bolt") && !is_for(own, "llvm-profgen"))
		return "--image is for the formats gprof, lcov, bolt and llvm-profgen";
	if (own->settings.max_bytes && own->settings.max_bytes != UINT64_MAX &&
	    !is_for(own, "perfetto") && !is_for(own, "chrome"))
		return "--max-size, unless it is 0, is for the formats perfetto and chrome";
	if (own->settings.lines && !is_for(own, "pprof"))
		return "--lines is for the format pprof";
	if ((own->settings.edge_label || own->settings.vertex_label || own->settings.edge_colour ||
	     own->settings.vertex_colour || own->settings.max_nodes) &&
	    !is_for(own, "dot"))
		return "labels, colours and --max-nodes are for the format dot";
	return NULL;
}

static int run(struct request *request)
{
	struct export_request *own = (struct export_request *)request;

	if (!own->format)
		own->format = format_of_output(request);
	if (misuse(own))
		return fail_usage("%s", misuse(own));
	if (own->format->is_binary && refuses_terminal(request))
		return EXIT_USAGE;
	if (own->format == &bundle) {
		own->bundle_folder = request->output_path;
		request->output_path = NULL;
	}
	request->shows_time = own->format->shows_time;
	return show(request, *request->operands, view);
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
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};
