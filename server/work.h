/* The queries that are running: their progress, and stopping those that nobody waits for. */
#ifndef TRF_SERVER_WORK_H
#define TRF_SERVER_WORK_H

#include "server.h"

#include <pthread.h>
#include <stdatomic.h>

/* Its owner sets the first three fields, and keeps it from work_add() to work_remove(). */
struct query {
	const char *question;		     /* Only letters. */
	int socket;			     /* Of the one who asked, or -1. */
	const struct trf_progress *listener; /* Hears of its progress too. May be NULL. */

	struct trf_monitor *monitor;
	const char *_Atomic stage;
	_Atomic uint64_t done, total;
	struct query *next;
};

struct work {
	const struct server_hooks *hooks;
	int events; /* An epoll set with the bell, and the socket of each query. */
	int bell;   /* An eventfd, which ends work_watch(). */

	pthread_mutex_t lock; /* For the rest. */
	pthread_cond_t idle;
	struct query *queries;
	bool is_ending;
};

/* False, with errno set, on failure. Either way, release it with work_close(). */
bool work_open(struct work *work);
void work_close(struct work *work);

/* Gives @p query a monitor and lists it. On success, follow it with work_remove(). */
enum trf_status work_add(struct work *work, struct query *query, struct trf_error *error);
void work_remove(struct work *work, struct query *query);

/* The answer to api/progress. */
void work_write_progress(struct work *work, FILE *stream);

/* Stops each query whose connection closes, until work_ring(), which a signal handler may call. */
void work_watch(struct work *work);
void work_ring(struct work *work);

/* Stops all queries and refuses new ones. False if some still run after a moment. */
bool work_end(struct work *work);

#endif
