#include "hardware/system.h"

#include "base/error.h"
#include "base/vector.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define PT_DEVICE "/sys/bus/event_source/devices/intel_pt/"

enum {
	USUAL_RECORD_PAGES = 128,
	FEWEST_RECORD_PAGES = 32,
	FEWEST_TRACE_PAGES = 16, /* Four of perf's usual distances between sync points. */
	MOST_TRACE_PAGES = 1 << 18,

	/* By default a CPU gets 32 MiB, or where there are many, as little as perf's own 4 MiB. */
	AMPLE_TRACE_PAGES = 8192,
	MODEST_TRACE_PAGES = 1024,
	DEFAULT_TOTAL_PAGES = 65536,
};

/* The first line of one of the kernel's files. Tests put another machine's under a root. */
static bool read_line(const char *name, char *text, int room)
{
	const char *root = getenv("TRACEFOLD_SYSTEM_ROOT");
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", root ? root : "", name);

	FILE *file = fopen(path, "re");
	bool is_read = file && fgets(text, room, file);
	if (file)
		fclose(file);
	return is_read;
}

static long read_setting(const char *name, int base, long otherwise)
{
	char text[32];

	return read_line(name, text, sizeof(text)) ? strtol(text, NULL, base) : otherwise;
}

bool has_intel_pt(void)
{
	return read_setting(PT_DEVICE "type", 10, -1) >= 0;
}

long paranoid_level(void)
{
	return read_setting("/proc/sys/kernel/perf_event_paranoid", 10, 2);
}

enum trf_status describe_event(const struct recording *recording,
			       const struct hardware_options *options, char event[EVENT_BYTES],
			       struct trf_error *error)
{
	bool is_configurable = read_setting(PT_DEVICE "caps/psb_cyc", 16, 0) > 0;
	char period[32] = "";

	if (options->timing == TIMING_CYCLES && !is_configurable)
		return trf_fail(error, TRF_ERROR_UNSUPPORTED,
				"this CPU's Intel PT does not count cycles");
	if (recording->psb_period) {
		int code = __builtin_ctzll(recording->psb_period / MIN_PSB_PERIOD);

		if (!is_configurable ||
		    !(read_setting(PT_DEVICE "caps/psb_periods", 16, 0) >> code & 1))
			return trf_fail(error, TRF_ERROR_UNSUPPORTED,
					"this CPU's Intel PT has no --psb-period of %" PRIu64,
					recording->psb_period);
		snprintf(period, sizeof(period), ",psb_period=%d", code);
	}
	/* perf turns MTC on where the CPU has it. */
	snprintf(event, EVENT_BYTES, "intel_pt/tsc=1%s%s%s%s/%s",
		 options->timing == TIMING_COARSE ? ",mtc=0" : "",
		 options->timing == TIMING_CYCLES ? ",cyc=1" : "",
		 recording->no_return_compression ? ",noretcomp=1" : "", period,
		 options->traces_kernel ? "uk" : "u");
	return TRF_OK;
}

/* perf maps buffers for each CPU of a list such as 0-3,8, whichever the command may run on. */
static uint64_t count_cpus(void)
{
	char list[4096] = "", *at = list;
	uint64_t count = 0;

	read_line("/sys/devices/system/cpu/online", list, sizeof(list));
	do {
		uint64_t first = strtoul(at, &at, 10);

		count += *at == '-' ? strtoul(at + 1, &at, 10) - first + 1 : 1;
	} while (*at++ == ',');
	return TRF_MAX(count, 1);
}

static uint64_t free_pages_for_each_cpu(void)
{
	return read_setting("/proc/sys/kernel/perf_event_mlock_kb", 10, 516) * 1024 /
	       PERF_PAGE_BYTES;
}

/* The kernel's perf_mmap() charges what exceeds perf_event_mlock_kb to RLIMIT_MEMLOCK. */
static uint64_t lockable_pages_for_each_cpu(void)
{
	struct rlimit limit = {0};

	getrlimit(RLIMIT_MEMLOCK, &limit);
	return free_pages_for_each_cpu() + limit.rlim_cur / PERF_PAGE_BYTES / count_cpus();
}

uint64_t lock_limit_for(uint64_t trace_pages)
{
	uint64_t pages = trace_pages + USUAL_RECORD_PAGES + 1;

	return (pages - TRF_MIN(pages, free_pages_for_each_cpu())) * count_cpus() *
	       (PERF_PAGE_BYTES / 1024);
}

static uint64_t power_of_two_up_to(uint64_t number)
{
	return number ? UINT64_C(1) << (63 - __builtin_clzll(number)) : 0;
}

/* A snapshot with no sync point in it cannot be decoded. */
static uint64_t fewest_trace_pages(const struct recording *recording)
{
	return TRF_MAX(FEWEST_TRACE_PAGES, 2 * recording->psb_period / PERF_PAGE_BYTES);
}

/* The largest that any user may lock, up to @p most. One more page heads the records. */
static struct buffers lockable_buffers(uint64_t most)
{
	uint64_t room = TRF_MAX(lockable_pages_for_each_cpu(), FEWEST_RECORD_PAGES + 1) - 1;
	uint64_t trace_pages = power_of_two_up_to(TRF_MIN(most, room - FEWEST_RECORD_PAGES));

	return (struct buffers){power_of_two_up_to(TRF_MIN(USUAL_RECORD_PAGES, room - trace_pages)),
				trace_pages};
}

struct buffers first_buffers(const struct recording *recording,
			     const struct hardware_options *options)
{
	uint64_t asked = recording->last ? recording->last : options->buffer_size;
	uint64_t pages = asked ? TRF_MIN(asked / PERF_PAGE_BYTES, MOST_TRACE_PAGES)
			       : TRF_MIN(AMPLE_TRACE_PAGES, DEFAULT_TOTAL_PAGES / count_cpus());

	if (!asked)
		pages = find_watched(&recording->watches, WATCH_TRIGGER)
				? MODEST_TRACE_PAGES
				: TRF_MAX(pages, MODEST_TRACE_PAGES);
	pages = power_of_two_up_to(TRF_MAX(pages, fewest_trace_pages(recording)));

	/* CAP_IPC_LOCK, which perf's file may have, lifts the limit. Only a trial tells. */
	struct buffers lockable = lockable_buffers(pages);
	if (asked || !geteuid() || paranoid_level() < 0 ||
	    lockable.trace_pages < fewest_trace_pages(recording))
		return (struct buffers){USUAL_RECORD_PAGES, pages};
	return lockable;
}

bool shrink_buffers(const struct recording *recording, struct buffers *buffers)
{
	struct buffers smaller = lockable_buffers(buffers->trace_pages);

	/* The user's other recordings draw on perf_event_mlock_kb too. */
	if (smaller.trace_pages == buffers->trace_pages &&
	    smaller.record_pages >= buffers->record_pages)
		smaller = (struct buffers){TRF_MAX(buffers->record_pages / 2, FEWEST_RECORD_PAGES),
					   buffers->trace_pages / 2};
	if (smaller.trace_pages < fewest_trace_pages(recording))
		return false;
	*buffers = smaller;
	return true;
}
