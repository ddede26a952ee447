/* A thread's clock is the TSC, held while the thread translates or waits for the collector. */
#include "runtime.h"

static uint64_t now(const struct thread *thread)
{
	return thread->held_at ? thread->held_at : read_tsc();
}

/* Each reading is later than the last. */
uint64_t thread_time(struct thread *thread)
{
	uint64_t last = atomic_load_explicit(&thread->time, memory_order_relaxed);
	uint64_t time = now(thread) - thread->lag;

	time = TRF_MAX(time, last + TIME_STEP);
	atomic_store_explicit(&thread->time, time, memory_order_relaxed);
	return time;
}

/* Gives up as much of the lag as it takes to come after @p time. */
void thread_catch_up(struct thread *thread, uint64_t time)
{
	if (time <= thread->time)
		return;
	if (thread->held_at && time > thread->held_at) {
		thread->lag += time - thread->held_at;
		thread->held_at = time;
	}

	uint64_t ticks = now(thread);
	thread->lag = ticks > time ? TRF_MIN(thread->lag, ticks - time) : 0;
	thread->time = time;
}

void thread_catch_up_with_all(struct thread *thread)
{
	for (const struct thread *other = space.threads; other; other = other->next)
		thread_catch_up(thread, other->time);
}

/* For the threads, of any process, that this one may be about to wake. */
void clock_publish(struct thread *thread)
{
	_Atomic uint64_t *latest = &space.session->latest_time;

	for (uint64_t seen = *latest; seen < thread->time;)
		if (atomic_compare_exchange_weak(latest, &seen, thread->time))
			return;
}

bool clock_hold(struct thread *thread)
{
	bool was_held = thread->held_at;

	thread->held_at = now(thread);
	return was_held;
}

void clock_release(struct thread *thread, bool was_held)
{
	uint64_t ticks = read_tsc();

	if (was_held || !thread->held_at)
		return;
	thread->lag += ticks > thread->held_at ? ticks - thread->held_at : 0;
	thread->held_at = 0;
}
