/* What a query tells its caller while it runs, and how the caller stops it. */
#ifndef TRF_BASE_MONITOR_H
#define TRF_BASE_MONITOR_H

#include "base/vector.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <tracefold/monitor.h>

/* Set the progress in a zeroed one. All calls but the last are thread-safe. */
struct trf_monitor {
	struct trf_progress progress;
	atomic_bool is_stopped;
	pthread_mutex_t lock;
	TRF_VECTOR(char *) warnings;
	TRF_VECTOR(const char *) losses; /* Those that say that a part of the run is missing. */
};

/* A text that is there already is not added again. False if memory ran out. */
__attribute__((format(printf, 3, 0))) bool
trf_monitor_warn(struct trf_monitor *monitor, bool is_loss, const char *format, va_list arguments);

/* NULL past the last. */
const char *trf_monitor_loss(struct trf_monitor *monitor, size_t index);
void trf_monitor_clear(struct trf_monitor *monitor);

/* A named part of some long work. Zeroed, it tells no one. */
struct trf_stage {
	const struct trf_monitor *monitor;
	const char *name;
};

/* False if the caller wants the work to stop. */
static inline bool trf_stage_report(struct trf_stage stage, uint64_t done, uint64_t total)
{
	const struct trf_monitor *monitor = stage.monitor;

	return !monitor ||
	       (!monitor->is_stopped &&
		(!monitor->progress.report ||
		 monitor->progress.report(monitor->progress.context, stage.name, done, total)));
}

/* The same, once a MiB, for a reader that has just gone from @p before to @p now. */
static inline bool trf_report_reading(const struct trf_monitor *monitor, uint64_t before,
				      uint64_t now, uint64_t size)
{
	return !((before ^ now) >> 20) ||
	       trf_stage_report((struct trf_stage){monitor, "reading"}, now, size);
}

#endif
