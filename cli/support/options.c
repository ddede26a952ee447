#include "support/options.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Groups that follow one another under the same heading are listed as one. */
#define PART_HEADING "Choosing a part of the input"

static const char *take_binary(void *target, const char *value)
{
	struct request *request = target;
	const char *sign = strrchr(value, '@');
	struct trf_code code = {0};

	/* A file's own name may hold an @. */
	if (sign && access(value, F_OK) != 0) {
		if (take_u64(&code.address, sign + 1))
			return "FILE or FILE@ADDRESS, with the address in decimal or after 0x";
		code.has_address = true;
	}
	code.path = code.has_address ? strndup(value, sign - value) : strdup(value);

	struct trf_code *all = reallocarray((void *)request->open.code,
					    request->open.code_count + 1, sizeof(code));
	if (!all || !code.path) {
		say("error: out of memory");
		exit(EXIT_FAILURE);
	}
	all[request->open.code_count++] = code;
	request->open.code = all;
	return NULL;
}

static bool parse_pair(const char *text, char separator, uint64_t pair[2])
{
	text = parse_number(text, &pair[0]);
	return text && *text == separator && !take_u64(&pair[1], text + 1);
}

static const char *take_cpu_model(void *target, const char *value)
{
	struct request *request = target;
	uint64_t pair[2];

	if (!parse_pair(value, '/', pair) || (pair[0] | pair[1]) > UINT16_MAX)
		return "FAMILY/MODEL, such as 6/85";
	request->pt.cpu_family = pair[0];
	request->pt.cpu_model = pair[1];
	return NULL;
}

static const char *take_clock_ratio(void *target, const char *value)
{
	struct request *request = target;
	uint64_t pair[2];

	if (!parse_pair(value, '/', pair) || !pair[0] || !pair[1] ||
	    (pair[0] | pair[1]) > UINT32_MAX)
		return "a fraction, such as 308/2";
	request->pt.tsc_ticks = pair[0];
	request->pt.ctc_ticks = pair[1];
	return NULL;
}

static const char *take_range(void *target, const char *value)
{
	struct request *request = target;

	if (request->pt.range_count == MAX_PT_RANGES)
		return "at most 16 ranges";

	uint64_t *range = request->pt_ranges[request->pt.range_count++];
	return parse_pair(value, '-', range) && range[0] < range[1]
		       ? NULL
		       : "START-END, such as 0x1000-0x2000";
}

static const char *take_event_names(void *names, const char *value)
{
	return strchr(value, '=') ? take_text(names, value)
				  : "pairs such as 0x6a=cycles,0x6b=misses";
}

const struct option_spec input_options[] = {
	HEADING("Reading any input"),
	{"binary", 0, "FILE[@ADDRESS]", "Read code from FILE, loaded at ADDRESS; repeatable",
	 take_binary, 0, 0},
	{"sysroot", 0, "DIR", "Look for the traced machine's files under DIR", take_text,
	 SHARED(open.sysroot), 0},
	{"jobs", 0, "N", "Use N cores (default: all)", take_positive, SHARED(open.jobs), 0},
	HEADING("XRay and hwpmc logs"),
	{"instr_map", 'm', "FILE[@OBJECT]", "XRay: name functions by this binary or YAML map",
	 take_binary, 0, 0},
	{"kernel-dir", 0, "DIR", "hwpmc: where the kernel and its modules are", take_text,
	 SHARED(open.kernel_dir), 0},
	{"event-names", 0, "OLD=NEW,...", "hwpmc: names for its numbered events", take_event_names,
	 SHARED(open.event_names), 0},
	HEADING("Raw Intel PT, with no perf.data around it"),
	{"pt-cpu", 0, "FAMILY/MODEL", "The CPU, for its errata", take_cpu_model, 0, 0},
	{"pt-tsc-hz", 0, "N", "The TSC's frequency, for times", take_u64, SHARED(pt.tsc_hz), 0},
	{"pt-clock-ratio", 0, "N/D", "TSC ticks per crystal tick, for MTC", take_clock_ratio, 0, 0},
	{"pt-mtc-period", 0, "N", "The mtc_period, for MTC", take_u32, SHARED(pt.mtc_period),
	 SHARED(has_mtc_period)},
	{"pt-nominal-ratio", 0, "N", "The TSC's frequency over 100 MHz, for CYC", take_u32,
	 SHARED(pt.nominal_ratio), 0},
	{"pt-filter", 0, "START-END", "A range that was traced; repeatable", take_range, 0, 0},
	{"pt-no-branches", 0, NULL, "It was recorded with branch=0", take_flag,
	 SHARED(pt.no_branches), 0},
	{0},
};

const struct option_spec thread_options[] = {
	HEADING(PART_HEADING),
	{"tid", 0, "TID", "Only this thread", take_i64, SHARED(filter.tid), SHARED(filter.has_tid)},
	{"pid", 0, "PID", "Only this process", take_i64, SHARED(filter.pid),
	 SHARED(filter.has_pid)},
	{0},
};

const struct option_spec cpu_options[] = {
	HEADING(PART_HEADING),
	{"cpu", 0, "CPU", "Only what ran on this CPU", take_u32, SHARED(filter.cpu),
	 SHARED(filter.has_cpu)},
	{0},
};

const struct option_spec range_options[] = {
	HEADING(PART_HEADING),
	{"from", 0, "POINT", "From this id, or this time with its unit", take_point,
	 SHARED(filter.from), 0},
	{"to", 0, "POINT", "Up to this id or time", take_point, SHARED(filter.to), 0},
	{0},
};

const struct option_spec profile_options[] = {
	HEADING("What to count"),
	{"inline", 0, NULL, "Show inlined functions as frames", take_flag, SHARED(inlines), 0},
	{"metric", 0, "NAME", "One of instructions, time, calls, samples or period", take_text,
	 SHARED(metric), 0},
	{"event", 0, "NAME", "Samples: only those of this event (default: the first)", take_text,
	 SHARED(event), 0},
	{"no-merge", 0, NULL, "Keep the counters of one event apart", take_flag,
	 SHARED(counters_apart), 0},
	{0},
};

const struct option_spec output_options[] = {
	{"output", 'o', "FILE", "Write to FILE", take_text, SHARED(output_path), 0},
	{0},
};

const struct option_spec matching_options[] = {
	{"ignore-modules", 0, NULL,
	 "Match functions by name alone, whatever their binary is called", take_flag,
	 SHARED(ignores_modules), 0},
	{0},
};

static const char *take_all(void *count, const char *value)
{
	(void)value;
	*(uint64_t *)count = 0;
	return NULL;
}

static const char *take_count(void *count, const char *value)
{
	return take_u64(count, value) || !*(uint64_t *)count ? "a number from 1 up" : NULL;
}

const struct option_spec listing_options[] = {
	HEADING("Listing"),
	{"count", 'c', "N", "Stop after N (default: 20)", take_count, SHARED(listing.count), 0},
	{"all", 'a', NULL, "Do not stop", take_all, SHARED(listing.count), 0},
	{"raw", 'r', NULL, "Addresses only", take_flag, SHARED(listing.raw), 0},
	{"time", 't', NULL, "Show each item's time", take_flag, SHARED(listing.time),
	 SHARED(shows_time)},
	{"kind", 'k', NULL, "Show each instruction's control-flow kind", take_flag,
	 SHARED(listing.kind), 0},
	{"intel", 0, NULL, "Intel's syntax instead of AT&T's", take_flag,
	 SHARED(listing.intel_syntax), 0},
	{"json", 'j', NULL, "Write JSON on one line", take_json, SHARED(listing.style), 0},
	{"pretty-json", 'J', NULL, "Write indented JSON", take_pretty_json, SHARED(listing.style),
	 0},
	{0},
};
