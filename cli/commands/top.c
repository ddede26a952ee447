/* `tracefold top`: where the cost of a file or of live samples lies. */
#include "commands/commands.h"
#include "screen/screen.h"
#include "support/input.h"
#include "support/output.h"
#include "support/signals.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A pipe that ends this soon is shown as a file is. */
static const double PATIENCE_SECONDS = 0.3;

enum { PERF_HEADER_SIZE = 16 };

struct top_request {
	struct request request;
	struct trf_top_options settings;
	const char *function, *call_graph;
	struct patterns hidden;
	double interval_seconds;
	bool is_once, follows, accumulates, has_interval, has_view, has_order;
};
#define OWN(field) offsetof(struct top_request, field)

static const struct top_request defaults = {
	.settings.size = sizeof(defaults.settings),
	.call_graph = "fp",
	.interval_seconds = 2,
};

static const char *take_view(void *view, const char *value)
{
	for (enum trf_top_view i = 0; i <= TRF_TOP_TREE; i++) {
		if (!strcasecmp(value, screen_view_names[i])) {
			*(enum trf_top_view *)view = i;
			return NULL;
		}
	}
	return "tree, calltree, callgraph, flat, threads, callers, source or assembly";
}

static const char *take_order(void *by_inclusive, const char *value)
{
	*(bool *)by_inclusive = !strcasecmp(value, "inclusive");
	return *(bool *)by_inclusive || !strcasecmp(value, "self") ? NULL : "self or inclusive";
}

static const char *take_pattern(void *target, const char *value)
{
	struct patterns *patterns = target;

	if (patterns->count == MOST_PATTERNS)
		return "fewer patterns; wildcards match many names with one";
	patterns->items[patterns->count++] = value;
	return *value ? NULL : "a library, a namespace or a function";
}

static const char *take_seconds(void *seconds, const char *value)
{
	char *end;
	double number = strtod(value, &end);

	*(double *)seconds = number;
	return end > value && !end[*end == 's'] && number >= 0.01 && number <= 1e6
		       ? NULL
		       : "seconds, from 0.01 up";
}

static const struct option_spec options[] = {
	{"view", 0, "VIEW",
	 "tree (default on a terminal), calltree (default for text), callgraph, flat, threads, callers, source or assembly",
	 take_view, OWN(settings.view), OWN(has_view)},
	{"function", 0, "NAME", "Zoom into it, or show its callers, source or assembly", take_text,
	 OWN(function), 0},
	{"threshold", 0, "PERCENT", "Leave out what costs less than this (default: 0.5)",
	 take_percent, OWN(settings.threshold_percent), OWN(settings.has_threshold)},
	{"hide", 0, "PATTERN",
	 "Charge a library's or namespace's frames to their callers; repeatable", take_pattern,
	 OWN(hidden), 0},
	{"full-names", 0, NULL, "Show template arguments, parameters and start-up frames",
	 take_flag, OWN(settings.full_names), 0},
	{"invert", 0, NULL, "Tree: functions by their own cost, with their callers under them",
	 take_flag, OWN(settings.inverts), 0},
	{"open-all", 0, NULL, "Tree: open every row, not only the critical chain", take_flag,
	 OWN(settings.opens_all), 0},
	{"sort", 0, "COST", "Flat: by self (default) or inclusive cost", take_order,
	 OWN(settings.sorts_by_inclusive), OWN(has_order)},
	{"skiplink", 0, NULL, "Show a dot for frames whose own cost is below it", take_flag,
	 OWN(settings.skiplink), 0},
	{"once", 0, NULL, "Print text, even on a terminal", take_flag, OWN(is_once), 0},
	{"follow", 0, NULL, "Live: go on reading FILE as it grows", take_flag, OWN(follows), 0},
	{"interval", 'w', "SECONDS", "Live: the time between frames (default: 2)", take_seconds,
	 OWN(interval_seconds), OWN(has_interval)},
	{"accumulate", 0, NULL, "Live: frames show all samples, not their own interval's",
	 take_flag, OWN(accumulates), 0},
	{"call-graph", 0, "MODE", "Live: how perf records chains: fp (default), dwarf or lbr",
	 take_text, OWN(call_graph), 0},
	{0},
};

static bool is_interactive(const struct top_request *own)
{
	return !own->is_once && !own->request.output_path && screen_is_possible();
}

static enum trf_status print_frame(const struct top_request *own, const struct trf_profile *profile,
				   FILE *stream, struct trf_error *error)
{
	struct trf_profile_options made_with = chosen_profile_options(&own->request);
	struct trf_top_options shown = own->settings;
	struct winsize window;

	shown.made_with = &made_with;
	shown.hidden = own->hidden.items;
	shown.folds_recursion = true;
	if (ioctl(is_standard_output(&own->request) ? STDOUT_FILENO : fileno(stream), TIOCGWINSZ,
		  &window) == 0)
		shown.width = window.ws_col;
	return trf_write_top(profile, &shown, stream, error);
}

static enum trf_status run_screen(struct top_request *own, struct trf_profile *profile,
				  struct feed *feed, struct trf_error *error)
{
	watch_end(&own->request.watch);

	struct screen screen = {.options = own->settings,
				.made_with = chosen_profile_options(&own->request),
				.hidden = own->hidden,
				.profile = profile,
				.feed = feed,
				.interval_seconds = own->interval_seconds,
				.accumulates = own->accumulates};
	enum trf_status status = screen_run(&screen, error);

	trf_profile_free(screen.profile);
	return status;
}

static enum trf_status view(struct request *request, struct trf_trace *trace, FILE *stream,
			    struct trf_error *error)
{
	struct top_request *own = (struct top_request *)request;
	struct trf_profile *profile;
	enum trf_status status = make_profile(request, trace, &profile, error);

	own->settings.trace = trace;
	if (status == TRF_OK && is_interactive(own))
		return run_screen(own, profile, NULL, error);
	if (status == TRF_OK)
		status = print_frame(own, profile, stream, error);
	trf_profile_free(profile);
	return status;
}

/* Without --interval or --follow, there is one frame, at the end. */
static enum trf_status print_live(const struct top_request *own, struct feed *feed, FILE *stream,
				  struct trf_error *error)
{
	struct trf_profile_options made_with = chosen_profile_options(&own->request);
	bool repeats = own->has_interval || own->follows;
	enum trf_status status = TRF_OK;

	for (bool is_last = false; status == TRF_OK && !is_last;) {
		struct trf_profile *profile = NULL;

		status = feed_wait(feed, -1, repeats ? own->interval_seconds : INFINITY, error);
		is_last = is_interrupted || trf_live_has_ended(feed->live);
		if (status == TRF_OK && (repeats || is_last))
			status = trf_live_profile(feed->live, &made_with,
						  own->accumulates ? TRF_LIVE_ALL : TRF_LIVE_DELTA,
						  &profile, error);
		if (profile && !repeats && trf_profile_path_count(profile) <= 1)
			status = refuse(error, TRF_ERROR_NO_ITEM, "%s has no samples", feed->name);
		if (profile && status == TRF_OK)
			status = print_frame(own, profile, stream, error);
		/* The function or the event that was asked for may still come. */
		if (!is_last && (status == TRF_ERROR_NO_ITEM || status == TRF_ERROR_UNAVAILABLE))
			status = TRF_OK;
		if (profile && status == TRF_OK && repeats) {
			fputs("---\n", stream);
			fflush(stream);
			status = trf_live_mark(feed->live, error);
		}
		trf_profile_free(profile);
	}
	return status;
}

static enum trf_status show_live(struct top_request *own, struct feed *feed,
				 struct trf_error *error)
{
	struct trf_trace *trace = own->settings.trace = trf_live_trace(feed->live);
	FILE *stream;

	if (is_interactive(own))
		return run_screen(own, NULL, feed, error);

	enum trf_status status = open_output(&own->request, trace, &stream, error);
	catch_interrupts();
	return status == TRF_OK ? close_output(&own->request, trace, stream,
					       print_live(own, feed, stream, error), error)
				: status;
}

/* Some kernels refuse an ordinary user the kernel's part of call chains, and perf then gives up. */
static bool kernel_chains_are_refused(void)
{
	struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
					.size = sizeof(event),
					.sample_type = PERF_SAMPLE_CALLCHAIN,
					.disabled = true,
					.exclude_kernel = true,
					.exclude_hv = true};
	long descriptor = syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);

	if (descriptor < 0)
		return errno == EACCES;
	close(descriptor);
	return false;
}

/* With perf started here, --pid and --event tell it what to record. */
static enum trf_status start_perf(struct top_request *own, struct feed *feed, char **command,
				  struct trf_error *error)
{
	char pid[32], *arguments[8] = {"--call-graph", (char *)own->call_graph},
		      **next = arguments + 2;

	if (kernel_chains_are_refused())
		*next++ = "--user-callchains";
	if (own->request.event) {
		*next++ = "--event";
		*next++ = (char *)own->request.event;
		own->request.event = NULL;
	}
	if (own->request.filter.has_pid) {
		snprintf(pid, sizeof(pid), "--pid=%" PRId64, own->request.filter.pid);
		*next++ = pid;
		own->request.filter.has_pid = false;
	}
	*next = "--";
	/* Ctrl-C reaches perf too, and ends the recording; what it has is still shown. */
	catch_interrupts();
	return feed_record(feed, arguments, command, is_interactive(own), error);
}

static int run_live(struct top_request *own, bool starts_perf)
{
	struct feed feed = {.descriptor = -1, .follows = own->follows && !starts_perf};
	char **operands = own->request.operands;
	struct trf_error error;
	enum trf_status status =
		starts_perf ? start_perf(own, &feed, operands, &error)
			    : feed_open(&feed, *operands ? *operands : "perf.data", &error);

	if (status == TRF_OK)
		status = feed_start(&own->request, &feed,
				    is_interactive(own) || own->has_interval ? PATIENCE_SECONDS
									     : INFINITY,
				    &error);

	bool is_live = feed.live;
	if (status == TRF_OK && is_live) {
		status = show_live(own, &feed, &error);
		say_warnings(trf_live_trace(feed.live));
	}

	bool has_recorded = feed_close(&feed);
	if (status != TRF_OK)
		return fail(&error);
	if (is_live)
		return EXIT_SUCCESS;

	struct stat facts;
	if (!has_recorded && fstat(STDIN_FILENO, &facts) == 0 &&
	    facts.st_size <= PERF_HEADER_SIZE) {
		say("error: perf recorded nothing; its message above says why");
		return EXIT_FAILURE;
	}
	is_interrupted = 0;
	return show(&own->request, "-", view);
}

static bool is_pipe(const char *path)
{
	struct stat facts;

	return path &&
	       (strcmp(path, "-") ? stat(path, &facts) : fstat(STDIN_FILENO, &facts)) == 0 &&
	       (S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode));
}

/* An option of one view chooses that view. On the screen, the others are a key away. */
static bool choose_view(struct top_request *own)
{
	struct trf_top_options *settings = &own->settings;
	bool wants_tree = settings->inverts || settings->opens_all;

	if (!own->has_view && (wants_tree || own->has_order))
		settings->view = wants_tree ? TRF_TOP_TREE : TRF_TOP_FLAT;
	else if (!own->has_view && !settings->skiplink && is_interactive(own))
		settings->view = TRF_TOP_TREE;
	if (is_interactive(own))
		return true;
	if (wants_tree && settings->view != TRF_TOP_TREE)
		say("error: --invert and --open-all are for --view tree");
	else if (own->has_order && settings->view != TRF_TOP_FLAT)
		say("error: --sort is for --view flat");
	else
		return true;
	return false;
}

static int run(struct request *request)
{
	struct top_request *own = (struct top_request *)request;
	bool starts_perf =
		*request->operands ? !strcmp(request->operands[-1], "--") : request->filter.has_pid;

	if (!starts_perf && *request->operands && request->operands[1])
		return fail_usage(
			"'%s' is one argument too many; to record a command, put -- before it",
			request->operands[1]);
	if (!choose_view(own))
		return EXIT_USAGE;
	if (view_has_subject(own->settings.view) && !own->function)
		return fail_usage("--view %s needs --function",
				  screen_view_names[own->settings.view]);
	if (view_has_subject(own->settings.view))
		own->settings.subject.name = own->function;
	else
		own->settings.zoom.name = own->function;
	if (starts_perf || own->follows || is_pipe(*request->operands))
		return run_live(own, starts_perf);
	return show(request, *request->operands, view);
}

const struct command top_command = {
	.name = "top",
	.operands = "[FILE | -- COMMAND...]",
	.summary = "Where the cost lies, as a call tree or chains; interactive on a terminal",
	.examples =
		"  tracefold top perf.data\n"
		"  tracefold top --view tree --hide std --hide libc\n"
		"  tracefold top --metric time --threshold 2 --skiplink\n"
		"  tracefold top --view source --function parse --sysroot /mnt/bsd log.pmc\n"
		"  perf record -g -o - make | tracefold top -\n"
		"  tracefold top -- make\n"
		"  tracefold top --pid 1234                 # with no FILE, starts perf on it\n",
	.groups = {options, profile_options, cpu_options, thread_options, range_options,
		   output_options, input_options},
	.max_operands = INT_MAX,
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};
