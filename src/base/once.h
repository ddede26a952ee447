/* Something that the first query to need it builds, and that all then read with no lock. */
#ifndef TRF_BASE_ONCE_H
#define TRF_BASE_ONCE_H

#include "base/monitor.h"

/* Starts zeroed. */
struct trf_once {
	void *_Atomic value; /* NULL until it is built. */
	void (*release)(void *value);
	pthread_mutex_t building;
};

/*
 * Waits while another thread builds it; TRF_ERROR_STOPPED if @p monitor stops the wait. If the
 * value is still NULL afterwards, the caller must build it and then call trf_once_end().
 */
enum trf_status trf_once_begin(struct trf_once *once, const struct trf_monitor *monitor,
			       struct trf_error *error);

/* A NULL @p value, after a failure, leaves the building to the next query. */
void trf_once_end(struct trf_once *once, void *value, void (*release)(void *value));
void trf_once_free(struct trf_once *once);

#endif
