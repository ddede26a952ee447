#include "input.h"

#include "output.h"
#include "watch.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_RANGES = 16 };

struct trf_filter chosen_filter;
const char *chosen_metric;
bool shows_time;
const char *chosen_event;
bool chosen_inlines, chosen_counters_apart;

static uint64_t ranges[MAX_RANGES][2];
static struct trf_pt_settings settings = {.ranges = ranges};
struct trf_open_options open_options = {
	.size = sizeof(open_options), .pt = &settings, .progress.report = watch_report};

static const char *take_binary(void *target, const char *value)
{
	const char *sign = strrchr(value, '@');
	struct trf_code code = {.path = value};

	(void)target;
	/* A file's own name may hold an @. */
	if (sign && access(value, F_OK) != 0) {
		if (take_u64(&code.address, sign + 1))
			return "FILE or FILE@ADDRESS, with the address in decimal or after 0x";
		code.has_address = true;
		code.path = strndup(value, sign - value);
	}

	struct trf_code *all =
		reallocarray((void *)open_options.code, open_options.code_count + 1, sizeof(code));
	if (!all || !code.path) {
		say("error: out of memory");
		exit(EXIT_FAILURE);
	}
	all[open_options.code_count++] = code;
	open_options.code = all;
	return NULL;
}

static bool parse_pair(const char *text, char separator, uint64_t pair[2])
{
	text = parse_number(text, &pair[0]);
	return text && *text == separator && !take_u64(&pair[1], text + 1);
}

static const char *take_cpu_model(void *target, const char *value)
{
	uint64_t pair[2];

	(void)target;
	if (!parse_pair(value, '/', pair) || (pair[0] | pair[1]) > UINT16_MAX)
		return "FAMILY/MODEL, such as 6/85";
	settings.cpu_family = pair[0];
	settings.cpu_model = pair[1];
	return NULL;
}

static const char *take_clock_ratio(void *target, const char *value)
{
	uint64_t pair[2];

	(void)target;
	if (!parse_pair(value, '/', pair) || !pair[0] || !pair[1] ||
	    (pair[0] | pair[1]) > UINT32_MAX)
		return "a fraction, such as 308/2";
	settings.tsc_ticks = pair[0];
	settings.ctc_ticks = pair[1];
	return NULL;
}

static const char *take_range(void *target, const char *value)
{
	(void)target;
	if (settings.range_count == MAX_RANGES)
		return "at most 16 ranges";

	uint64_t *range = ranges[settings.range_count++];
	return parse_pair(value, '-', range) && range[0] < range[1]
		       ? NULL
		       : "START-END, such as 0x1000-0x2000";
}

static const char *take_event_names(void *names, const char *value)
{
	return strchr(value, '=') ? take_text(names, value)
				  : "pairs such as 0x6a=cycles,0x6b=misses";
}

static bool has_mtc_period;

const struct option_spec input_options[] = {
	{"binary", 0, "FILE[@ADDRESS]", "Read code from FILE, loaded at ADDRESS; repeatable",
	 take_binary, NULL, NULL},
	{"instr_map", 'm', "FILE[@OBJECT]", "XRay: name functions by this binary or YAML map",
	 take_binary, NULL, NULL},
	{"sysroot", 0, "DIR", "Look for the traced machine's files under DIR", take_text,
	 &open_options.sysroot, NULL},
	{"kernel-dir", 0, "DIR", "hwpmc: where the kernel and its modules are", take_text,
	 &open_options.kernel_dir, NULL},
	{"event-names", 0, "OLD=NEW,...", "hwpmc: names for its numbered events", take_event_names,
	 &open_options.event_names, NULL},
	{"jobs", 0, "N", "Use N cores (default: all)", take_positive, &open_options.jobs, NULL},
	{"pt-cpu", 0, "FAMILY/MODEL", "Raw PT: the CPU, for its errata", take_cpu_model, NULL,
	 NULL},
	{"pt-tsc-hz", 0, "N", "Raw PT: the TSC's frequency, for times", take_u64, &settings.tsc_hz,
	 NULL},
	{"pt-clock-ratio", 0, "N/D", "Raw PT: TSC ticks per crystal tick, for MTC",
	 take_clock_ratio, NULL, NULL},
	{"pt-mtc-period", 0, "N", "Raw PT: the mtc_period, for MTC", take_u32, &settings.mtc_period,
	 &has_mtc_period},
	{"pt-nominal-ratio", 0, "N", "Raw PT: the TSC's frequency over 100 MHz, for CYC", take_u32,
	 &settings.nominal_ratio, NULL},
	{"pt-filter", 0, "START-END", "Raw PT: a range that was traced; repeatable", take_range,
	 NULL, NULL},
	{"pt-no-branches", 0, NULL, "Raw PT: it was recorded with branch=0", take_flag,
	 &settings.no_branches, NULL},
	{0},
};

const struct option_spec thread_options[] = {
	{"tid", 0, "TID", "Only this thread", take_i64, &chosen_filter.tid, &chosen_filter.has_tid},
	{"pid", 0, "PID", "Only this process", take_i64, &chosen_filter.pid,
	 &chosen_filter.has_pid},
	{0},
};

const struct option_spec cpu_options[] = {
	{"cpu", 0, "CPU", "Only what ran on this CPU", take_u32, &chosen_filter.cpu,
	 &chosen_filter.has_cpu},
	{0},
};

const struct option_spec range_options[] = {
	{"from", 0, "POINT", "From this id, or this time with its unit", take_point,
	 &chosen_filter.from, NULL},
	{"to", 0, "POINT", "Up to this id or time", take_point, &chosen_filter.to, NULL},
	{0},
};

const struct option_spec profile_options[] = {
	{"inline", 0, NULL, "Show inlined functions as frames", take_flag, &chosen_inlines, NULL},
	{"metric", 0, "NAME", "What to count: instructions, time, calls, samples or period",
	 take_text, &chosen_metric, NULL},
	{"event", 0, "NAME", "Samples: only those of this event (default: the first)", take_text,
	 &chosen_event, NULL},
	{"no-merge", 0, NULL, "Keep the counters of one event apart", take_flag,
	 &chosen_counters_apart, NULL},
	{0},
};

enum trf_status refuse(struct trf_error *error, enum trf_status status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->message, sizeof(error->message), format, arguments);
	va_end(arguments);
	return error->status = status;
}

bool is_chosen(const struct trf_thread *thread)
{
	return (!chosen_filter.has_pid || chosen_filter.pid == trf_thread_pid(thread)) &&
	       (!chosen_filter.has_tid || chosen_filter.tid == trf_thread_tid(thread));
}

bool is_filtered(void)
{
	return chosen_filter.has_tid || chosen_filter.has_pid || chosen_filter.has_cpu ||
	       chosen_filter.from.kind != TRF_POINT_NONE || chosen_filter.to.kind != TRF_POINT_NONE;
}

static enum trf_status check_choice(struct trf_trace *trace, struct trf_error *error)
{
	for (size_t i = 0; i < trf_trace_thread_count(trace); i++)
		if (is_chosen(trf_trace_thread(trace, i)))
			return TRF_OK;
	if (!chosen_filter.has_tid && !chosen_filter.has_pid)
		return TRF_OK;
	return refuse(error, TRF_ERROR_NO_ITEM,
		      "the trace has no thread with %s %" PRId64
		      "%s; `tracefold info` lists its threads",
		      chosen_filter.has_tid ? "tid" : "pid",
		      chosen_filter.has_tid ? chosen_filter.tid : chosen_filter.pid,
		      chosen_filter.has_tid && chosen_filter.has_pid ? " in that process" : "");
}

struct trf_profile_options chosen_profile_options(void)
{
	return (struct trf_profile_options){.size = sizeof(struct trf_profile_options),
					    .metric = chosen_metric,
					    .event = chosen_event,
					    .inlines = chosen_inlines,
					    .filter = chosen_filter,
					    .counters_apart = chosen_counters_apart};
}

void say_warnings(struct trf_trace *trace)
{
	const char *warning;

	for (size_t i = 0; (warning = trf_trace_warning(trace, i)); i++)
		say("warning: %s", warning);
}

void note_emulation(const struct trf_trace *trace)
{
	static atomic_flag is_said = ATOMIC_FLAG_INIT;

	if (trf_trace_is_emulated(trace) &&
	    (shows_time || (chosen_metric && !strcmp(chosen_metric, "time"))) &&
	    !atomic_flag_test_and_set(&is_said))
		say("note: this is time under emulation, not a CPU's; instruction counts are exact");
}

enum trf_status refuse_empty(struct trf_error *error)
{
	return refuse(
		error, TRF_ERROR_NO_ITEM,
		"nothing was decoded%s, so there is no profile; `tracefold info` shows what the trace holds",
		is_filtered() ? " that fits the options" : "");
}

enum trf_status make_profile(struct trf_trace *trace, struct trf_profile **profile,
			     struct trf_error *error)
{
	struct trf_profile_options options = chosen_profile_options();
	enum trf_status status = trf_profile_from_trace(trace, &options, profile, error);

	if (status != TRF_OK || trf_profile_path_count(*profile) > 1)
		return status;
	trf_profile_free(*profile);
	*profile = NULL;
	return refuse_empty(error);
}

static enum trf_status write_view(struct trf_trace *trace, view_function *view,
				  struct trf_error *error)
{
	FILE *stream;
	enum trf_status status = trf_trace_format(trace) ? check_choice(trace, error) : TRF_OK;

	if (status == TRF_OK)
		status = open_output(trace, &stream, error);
	return status == TRF_OK ? close_output(trace, stream, view(trace, stream, error), error)
				: status;
}

static int open_and_show(__typeof__(trf_trace_open) *open_trace, const char *path,
			 view_function *view)
{
	struct trf_trace *trace;
	struct trf_error error;

	if (has_mtc_period != (settings.tsc_ticks != 0)) {
		say("error: --pt-mtc-period and --pt-clock-ratio go together");
		return EXIT_USAGE;
	}
	watch_start();
	if (open_trace(path ? path : "perf.data", &open_options, &trace, &error) != TRF_OK)
		return fail(&error);

	enum trf_status status = write_view(trace, view, &error);
	if (status == TRF_OK)
		note_emulation(trace);
	say_warnings(trace);
	trf_trace_close(trace);
	return status == TRF_OK ? EXIT_SUCCESS : fail(&error);
}

int show(const char *path, view_function *view)
{
	return open_and_show(trf_trace_open, path, view);
}

int show_raw(const char *path, view_function *view)
{
	return open_and_show(trf_records_open, path, view);
}
