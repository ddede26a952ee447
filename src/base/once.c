#include "base/once.h"

#include "base/error.h"

#include <time.h>

enum { POLL_NS = 20000000, NS_PER_SECOND = 1000000000 };

static bool try_to_lock(struct trf_once *once)
{
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += POLL_NS;
	until.tv_sec += until.tv_nsec / NS_PER_SECOND;
	until.tv_nsec %= NS_PER_SECOND;
	return pthread_mutex_timedlock(&once->building, &until) == 0;
}

enum trf_status trf_once_begin(struct trf_once *once, const struct trf_monitor *monitor,
			       struct trf_error *error)
{
	if (once->value)
		return TRF_OK;
	while (!try_to_lock(once))
		if (!trf_stage_report((struct trf_stage){monitor, "waiting"}, 0, 0))
			return trf_explain(error, TRF_ERROR_STOPPED);
	if (once->value)
		pthread_mutex_unlock(&once->building);
	return TRF_OK;
}

void trf_once_end(struct trf_once *once, void *value, void (*release)(void *value))
{
	once->release = release;
	once->value = value;
	pthread_mutex_unlock(&once->building);
}

void trf_once_free(struct trf_once *once)
{
	if (once->value && once->release)
		once->release(once->value);
}
