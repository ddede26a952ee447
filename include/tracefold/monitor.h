/*
 * A monitor belongs to one query, or to a few that go together: it hears of their progress, stops
 * them, and keeps their warnings. A query with no monitor uses its trace's progress function, and
 * adds its warnings to the trace's.
 */
#ifndef TRACEFOLD_MONITOR_H
#define TRACEFOLD_MONITOR_H

#include <tracefold/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * Told how far long work has got, many times a second and from any of the library's threads.
 * @p stage is a static text, such as "decoding"; @p total is 0 if it is unknown. It must not call
 * the library. Returning false stops the work with TRF_ERROR_STOPPED; the trace can still be used.
 */
struct trf_progress {
	bool (*report)(void *context, const char *stage, uint64_t done, uint64_t total);
	void *context;
	TRF_SPARE_ROOM;
};

struct trf_monitor;

/**
 * @p progress may be NULL, and is copied. On success, release @p *out with trf_monitor_free(), once
 * its queries have ended. On failure, @p *out is NULL.
 */
TRF_API enum trf_status trf_monitor_new(const struct trf_progress *progress,
					struct trf_monitor **out, struct trf_error *error);

/** Accepts NULL. */
TRF_API void trf_monitor_free(struct trf_monitor *monitor);

/**
 * Ends the monitor's queries soon with TRF_ERROR_STOPPED, and any later one too. It may be called
 * from any thread, and from a signal handler.
 */
TRF_API void trf_monitor_stop(struct trf_monitor *monitor);

/**
 * What its queries have to say of their own results, such as a name that matched nothing. What is
 * true of the recording is in trf_trace_warning(). NULL past the last; the texts live as long as
 * the monitor.
 */
TRF_API const char *trf_monitor_warning(struct trf_monitor *monitor, size_t index);

#endif
