#include "work.h"

#include "failure.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_NS = 100000000, NS_PER_SECOND = 1000000000 };

static bool watch_for(const struct work *work, int descriptor, uint32_t events)
{
	struct epoll_event wanted = {.events = events, .data.fd = descriptor};

	return epoll_ctl(work->events, EPOLL_CTL_ADD, descriptor, &wanted) == 0;
}

bool work_open(struct work *work)
{
	*work = (struct work){.events = epoll_create1(EPOLL_CLOEXEC),
			      .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
			      .lock = PTHREAD_MUTEX_INITIALIZER,
			      .idle = PTHREAD_COND_INITIALIZER};
	return work->events >= 0 && work->bell >= 0 && watch_for(work, work->bell, EPOLLIN);
}

void work_close(struct work *work)
{
	if (work->events >= 0)
		close(work->events);
	if (work->bell >= 0)
		close(work->bell);
}

static bool note_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
	struct query *query = context;

	query->stage = stage;
	query->done = done;
	query->total = total;
	return !query->listener ||
	       query->listener->report(query->listener->context, stage, done, total);
}

enum trf_status work_add(struct work *work, struct query *query, struct trf_error *error)
{
	const struct trf_progress progress = {.report = note_progress, .context = query};
	enum trf_status status = trf_monitor_new(&progress, &query->monitor, error);

	if (status != TRF_OK)
		return status;
	query->stage = "working";
	pthread_mutex_lock(&work->lock);
	if (work->is_ending) {
		status = server_failure(error, TRF_ERROR_STOPPED, "the server is ending");
	} else if (query->socket >= 0 &&
		   !watch_for(work, query->socket, EPOLLRDHUP | EPOLLONESHOT)) {
		status = server_failure(error, TRF_ERROR_IO, "cannot watch the connection: %m");
	} else {
		query->next = work->queries;
		work->queries = query;
	}
	pthread_mutex_unlock(&work->lock);
	if (status != TRF_OK)
		trf_monitor_free(query->monitor);
	return status;
}

void work_remove(struct work *work, struct query *query)
{
	struct query **link = &work->queries;

	work->hooks->query_ended(work->hooks->context, query->monitor);
	pthread_mutex_lock(&work->lock);
	if (query->socket >= 0)
		epoll_ctl(work->events, EPOLL_CTL_DEL, query->socket, NULL);
	while (*link != query)
		link = &(*link)->next;
	*link = query->next;
	if (!work->queries)
		pthread_cond_broadcast(&work->idle);
	pthread_mutex_unlock(&work->lock);
	trf_monitor_free(query->monitor);
}

void work_write_progress(struct work *work, FILE *stream)
{
	fputs("{\"work\":[", stream);
	pthread_mutex_lock(&work->lock);
	for (const struct query *query = work->queries; query; query = query->next) {
		/* The two may be of different stages, as they are not read at one instant. */
		uint64_t done = query->done, total = query->total;

		fprintf(stream,
			"{\"question\":\"%s\",\"stage\":\"%s\",\"done\":%" PRIu64
			",\"total\":%" PRIu64 "}%s",
			query->question, query->stage, total && done > total ? total : done, total,
			query->next ? "," : "");
	}
	pthread_mutex_unlock(&work->lock);
	fputs("]}", stream);
}

/* By now the number may be another connection's, so the socket is asked again. */
static void stop_if_abandoned(struct work *work, int socket)
{
	struct pollfd hang_up = {.fd = socket, .events = POLLRDHUP};

	pthread_mutex_lock(&work->lock);
	for (const struct query *query = work->queries; query; query = query->next)
		if (query->socket == socket && poll(&hang_up, 1, 0) > 0)
			trf_monitor_stop(query->monitor);
	pthread_mutex_unlock(&work->lock);
}

void work_watch(struct work *work)
{
	for (struct epoll_event event;;) {
		int count = epoll_wait(work->events, &event, 1, -1);

		if (count < 0 ? errno != EINTR : event.data.fd == work->bell)
			return;
		if (count > 0)
			stop_if_abandoned(work, event.data.fd);
	}
}

void work_ring(struct work *work)
{
	int saved = errno;

	eventfd_write(work->bell, 1);
	errno = saved;
}

bool work_end(struct work *work)
{
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += PATIENCE_NS;
	until.tv_sec += until.tv_nsec / NS_PER_SECOND;
	until.tv_nsec %= NS_PER_SECOND;
	pthread_mutex_lock(&work->lock);
	work->is_ending = true;
	for (const struct query *query = work->queries; query; query = query->next)
		trf_monitor_stop(query->monitor);
	while (work->queries && pthread_cond_timedwait(&work->idle, &work->lock, &until) == 0)
		;

	bool is_idle = !work->queries;
	pthread_mutex_unlock(&work->lock);
	return is_idle;
}
