/* What the kernel says of Intel PT, and how much memory it lets perf lock. */
#ifndef TRF_RECORDER_HARDWARE_SYSTEM_H
#define TRF_RECORDER_HARDWARE_SYSTEM_H

#include "recorder.h"

enum { EVENT_BYTES = 96, PERF_PAGE_BYTES = 4096 };

/* perf has two buffers for each CPU, each a power of two of pages: for records, and for PT. */
struct buffers {
	uint64_t record_pages, trace_pages;
};

long paranoid_level(void);

/* The event as perf spells it. Fails if the CPU lacks something that was asked for. */
enum trf_status describe_event(const struct recording *recording,
			       const struct hardware_options *options, char event[EVENT_BYTES],
			       struct trf_error *error);

/* The sizes to try first. */
struct buffers first_buffers(const struct recording *recording,
			     const struct hardware_options *options);

/* The next to try, after the kernel has refused these. False if no smaller ones are of use. */
bool shrink_buffers(const struct recording *recording, struct buffers *buffers);

/* The `ulimit -l`, in KiB, with which any user gets trace buffers of this size. */
uint64_t lock_limit_for(uint64_t trace_pages);

#endif
