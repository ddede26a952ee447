/* A thread's slot, and its requests to the collector. */
#include "plugin.h"

#include <errno.h>
#include <sys/prctl.h>

enum { CHILD_WAITS = 50 };

static __thread struct slot *own_slot;
static __thread bool has_started;
static atomic_bool has_first_thread;

/* The recording's mutex is free or orphaned once the collector is gone. */
static bool is_served(struct session *session)
{
	if (!session->is_closed && pthread_mutex_trylock(&session->alive) != EBUSY)
		session->is_closed = true;
	return !session->is_closed;
}

bool channel_request(enum request_kind kind)
{
	struct session *session = process.session;

	own_slot->pending = kind;
	session->doorbell++;
	session_wake(&session->doorbell);
	while (own_slot->pending != REQUEST_NONE) {
		if (!is_served(session))
			return false;
		session_wait(&own_slot->pending, kind);
	}
	return true;
}

static struct slot *take_slot(struct session *session)
{
	for (unsigned i = 0; i < SESSION_SLOTS; i++) {
		pthread_mutexattr_t robust;
		struct slot *slot = &session->slots[i];

		if (session->is_taken[i] || atomic_exchange(&session->is_taken[i], true))
			continue;
		pthread_mutexattr_init(&robust);
		pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
		pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
		pthread_mutex_init(&slot->alive, &robust);
		pthread_mutex_lock(&slot->alive);
		for (unsigned used = session->slots_used; used <= i;)
			atomic_compare_exchange_weak(&session->slots_used, &used, i + 1);
		return slot;
	}
	session->threads_missed++;
	return NULL;
}

static bool is_recording(void)
{
	return !process.session->is_closed && !process.session->hit_limit;
}

static void start(enum request_kind kind, pid_t parent_pid, pid_t parent_tid)
{
	has_started = true;
	own_slot = is_recording() ? take_slot(process.session) : NULL;
	if (!own_slot)
		return;
	own_slot->pid = process.pid;
	own_slot->tid = gettid();
	own_slot->request.parent_pid = parent_pid;
	own_slot->request.parent_tid = parent_tid;
	prctl(PR_GET_NAME, own_slot->request.data);
	channel_request(kind);
}

struct slot *channel_slot(void)
{
	if (!has_started)
		start(atomic_exchange(&has_first_thread, true) ? REQUEST_CLONE : REQUEST_EXEC,
		      process.pid, process.pid);
	return is_recording() ? own_slot : NULL;
}

void channel_after_fork(void)
{
	struct slot *parent = own_slot;
	pid_t parent_pid = process.pid;

	process.pid = getpid();
	start(REQUEST_CLONE, parent_pid, parent ? parent->tid : parent_pid);
	if (parent) {
		parent->last_child = process.pid;
		session_wake(&parent->last_child);
	}
}

/* The child inherits the mappings that its parent has in the file, so they must not change yet. */
void channel_await_child(pid_t child)
{
	for (int i = 0; own_slot && i < CHILD_WAITS; i++) {
		unsigned last = own_slot->last_child;

		if (last == (unsigned)child)
			return;
		session_wait(&own_slot->last_child, last);
	}
}
