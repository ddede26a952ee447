/* The threads that drain logs. There are more of them when logs wait, up to one for each CPU. */
#include "collector.h"

#include <sched.h>
#include <signal.h>

static void *work(void *argument);

static bool add_worker(struct collector *collector)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	pthread_mutex_lock(&collector->lock);

	bool is_added = collector->worker_count < collector->max_workers &&
			!pthread_create(&collector->workers[collector->worker_count], NULL, work,
					collector);
	/* Only when it changes: workers_stop() reads the count with no lock, once it is final. */
	if (is_added)
		collector->worker_count++;
	pthread_mutex_unlock(&collector->lock);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return is_added;
}

static void serve(struct collector *collector, struct member *member)
{
	pthread_mutex_lock(&member->lock);
	if (member->slot->has_ended)
		member_end(collector, member);
	else
		member_drain(collector, member);
	pthread_mutex_unlock(&member->lock);
}

/* --limit keeps the start of the run, and so must not overlook threads that log little. */
static void serve_all(struct collector *collector)
{
	uint32_t index = 0;

	for (struct member *member;
	     (member = collector_next(collector, &collector->session->taken, &index));)
		serve(collector, member);
}

static bool serve_ready(struct collector *collector)
{
	struct session *session = collector->session;
	uint32_t index = 0;
	unsigned served = 0;

	for (struct member *member;
	     (member = collector_next(collector, &session->ready, &index));) {
		if (!slot_set_remove(&session->ready, member->index))
			continue;
		if (served++ == 1 && !session->idle_workers)
			add_worker(collector);
		if (collector->recording->limit && !collector->is_partial[PARTIAL_LIMIT])
			serve_all(collector);
		else
			serve(collector, member);
	}
	return served;
}

static void *work(void *argument)
{
	struct collector *collector = argument;
	struct session *session = collector->session;

	for (;;) {
		unsigned bell = session->log_bell;

		if (collector->is_stopping)
			return NULL;
		if (serve_ready(collector))
			continue;
		session->idle_workers++;
		wait_at_most(&session->log_bell, bell, 1000);
		session->idle_workers--;
	}
}

bool workers_start(struct collector *collector)
{
	cpu_set_t cpus;

	collector->max_workers = sched_getaffinity(0, sizeof(cpus), &cpus)
					 ? MAX_WORKERS
					 : TRF_MIN(CPU_COUNT(&cpus), MAX_WORKERS);
	return add_worker(collector);
}

void workers_stop(struct collector *collector)
{
	pthread_mutex_lock(&collector->lock);
	collector->max_workers = 0;
	pthread_mutex_unlock(&collector->lock);
	collector->is_stopping = true;
	collector->session->log_bell++;
	wake(&collector->session->log_bell, INT_MAX);
	for (unsigned i = 0; i < collector->worker_count; i++)
		pthread_join(collector->workers[i], NULL);
}
