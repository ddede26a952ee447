#include "format/perf/pt/info.h"
#include "source/pt/source.h"

#include <stdio.h>

enum { AUX_TYPE_INTEL_PT = 1 };

/* Bits of the event's config that AUXTRACE_INFO does not name. */
enum { CONFIG_PASS_THROUGH = 1 << 0, CONFIG_BRANCH = 1 << 13 };

/* The words of AUXTRACE_INFO, from perf's util/intel-pt.h. Older versions have fewer. */
enum word {
	PMU_TYPE,
	TIME_SHIFT,
	TIME_MULTIPLIER,
	TIME_ZERO,
	HAS_TIME_ZERO,
	TSC_BIT,
	NORETCOMP_BIT,
	SWITCH_KIND,
	IS_SNAPSHOT,
	IS_PER_CPU,
	MTC_BIT,
	MTC_PERIOD_BITS,
	TSC_TICKS,
	CTC_TICKS,
	CYC_BIT,
	NOMINAL_RATIO,
	FILTER_LENGTH,
	WORD_COUNT,
};

static bool set_timebase(struct trf_trace *trace, uint64_t shift, uint64_t multiplier,
			 uint64_t zero_ns)
{
	if (shift > TRF_TIME_SHIFT_MAX || multiplier > UINT32_MAX)
		return false;
	if (multiplier)
		trace->timebase = (struct trf_timebase){multiplier, shift, zero_ns};
	return true;
}

static void take_cpu(struct trf_pt_config *config, const char *cpuid)
{
	static const char vendor[] = "GenuineIntel";
	char *end;

	if (strncmp(cpuid, vendor, strlen(vendor)) != 0 || cpuid[strlen(vendor)] != ',')
		return;

	unsigned family = strtoul(cpuid + sizeof(vendor), &end, 10);
	if (*end == ',')
		trf_pt_config_set_cpu(config, family, strtoul(end + 1, NULL, 10));
}

/* perf has resolved the symbols, so each is "ACTION START[/SIZE][@FILE]". */
static bool take_filter(struct trf_trace *trace, const char *action, char *range)
{
	struct trf_pt_filter filter = {.stops = !strcmp(action, "tracestop")};
	char *end = range;

	if (range)
		filter.start = strtoull(range, &end, 0);
	if (end != range && *end == '/')
		filter.size = strtoull(end + 1, &end, 0);
	if (!filter.size || (*end && *end != '@') ||
	    (!filter.stops && strcmp(action, "filter") != 0))
		return trf_trace_warn(
			trace, "%s: the address filter \"%s %s\" is not understood, and is ignored",
			trace->path, action, range ? range : "");
	if (*end && !(filter.path = strdup(end + 1)))
		return false;
	if (TRF_PUSH(&trace->pt->config.filters, filter))
		return true;
	free(filter.path);
	return false;
}

static bool take_filters(struct trf_trace *trace, const char *filters)
{
	char *text = strdup(filters), *rest = text;
	bool ok = text;

	for (const char *action; ok && (action = strtok_r(NULL, ", ", &rest));)
		ok = take_filter(trace, action, strtok_r(NULL, ", ", &rest));
	free(text);
	return ok;
}

static void take_event(struct trf_perf_pt_info *info, struct trf_pt_config *config,
		       const struct trf_perf_event *event, const uint64_t *words)
{
	uint64_t bits = event->config, period_bits = words[MTC_PERIOD_BITS];

	info->has_tsc = bits & words[TSC_BIT];
	info->traces_kernel |= !(event->flags & TRF_PERF_EXCLUDE_KERNEL);
	/* Without the pass-through bit, the kernel turns branches on by itself. */
	config->no_branches = bits & CONFIG_PASS_THROUGH && !(bits & CONFIG_BRANCH);
	if (bits & words[MTC_BIT] && period_bits) {
		config->mtc_period = (bits & period_bits) >> __builtin_ctzll(period_bits) & 15;
		config->tsc_ticks = words[TSC_TICKS];
		config->ctc_ticks = words[CTC_TICKS];
	}
	if (bits & words[CYC_BIT])
		config->nominal_ratio = words[NOMINAL_RATIO] & UINT8_MAX;
}

static bool take_auxtrace_info(struct trf_perf_pt_info *info, struct trf_trace *trace,
			       const struct trf_perf_header *header, struct trf_reader *body)
{
	uint64_t words[WORD_COUNT] = {0};

	uint32_t aux_type = trf_read_uint(body, 4);
	trf_read_bytes(body, 4);
	if (aux_type != AUX_TYPE_INTEL_PT)
		return true;
	for (int i = 0; i < WORD_COUNT && (i <= IS_PER_CPU || trf_reader_left(body)); i++)
		words[i] = trf_read_uint(body, 8);
	info->is_pt = true;
	info->is_snapshot = words[IS_SNAPSHOT];
	info->is_per_cpu = words[IS_PER_CPU];
	take_cpu(&trace->pt->config, header->cpuid);
	TRF_EACH(event, &header->events)
		if (event->type == words[PMU_TYPE])
			take_event(info, &trace->pt->config, event, words);

	const char *filters = words[FILTER_LENGTH] ? trf_read_string(body) : "";
	if (words[HAS_TIME_ZERO] &&
	    !set_timebase(trace, words[TIME_SHIFT], words[TIME_MULTIPLIER], words[TIME_ZERO]))
		body->overrun = true;
	return take_filters(trace, filters);
}

bool trf_perf_pt_info_take(struct trf_perf_pt_info *info, struct trf_trace *trace,
			   const struct trf_perf_header *header, struct trf_perf_record *record)
{
	struct trf_reader *body = &record->body;

	if (record->type == TRF_PERF_AUXTRACE_INFO && !info->is_pt)
		return take_auxtrace_info(info, trace, header, body);
	if (record->type == TRF_PERF_FEATURE)
		take_cpu(&trace->pt->config, header->cpuid);
	if (record->type == TRF_PERF_TIME_CONV && !trace->timebase.multiplier) {
		uint64_t shift = trf_read_uint(body, 8), multiplier = trf_read_uint(body, 8);
		uint64_t zero_ns = trf_read_uint(body, 8);

		if (!body->overrun && !set_timebase(trace, shift, multiplier, zero_ns))
			body->overrun = true;
	}
	return true;
}
