/* What the runtime adds to a thread's log. */
#include "runtime.h"

enum { MIN_STRIDE = 32, TICK_MICROSECONDS = 4 };

/* A byte of log seldom stands for more instructions, which bounds the stride for --instructions. */
enum { LONG_BLOCK = 64 };

static uint64_t position(struct thread *thread)
{
	return thread->lap_start + (thread->log - slot_ring(thread->slot));
}

/* With no collector, the log is overwritten unread. */
static void await_tail(struct thread *thread, uint64_t tail)
{
	struct slot *slot = thread->slot;
	bool was_held = clock_hold(thread);

	while (!collector_is_gone()) {
		unsigned drains = slot->drains;

		slot->awaits_room = true;
		if (slot->tail >= tail)
			break;
		slot_announce(thread);
		wait_briefly(thread, &slot->drains, drains);
	}
	clock_release(thread, was_held);
}

/* Hands over what is written, and sees to it that the margin is free again. */
static void publish(struct thread *thread)
{
	struct slot *slot = thread->slot;
	uint8_t *ring = slot_ring(slot);

	if (thread->log > ring + thread->ring_bytes - LOG_MARGIN) {
		*thread->log = LOG_WRAP;
		thread->log = ring;
		thread->lap_start += thread->ring_bytes;
	}

	uint64_t head = position(thread);
	thread->last_mark = thread->log;
	atomic_store_explicit(&slot->head, head, memory_order_release);
	if (head - thread->announced >=
	    TRF_MIN(thread->ring_bytes / 4, space.session->max_backlog)) {
		thread->announced = head;
		slot_announce(thread);
	}
	if (head + LOG_MARGIN > slot->tail + thread->ring_bytes)
		await_tail(thread, head - thread->ring_bytes / 2);
}

/* Translated code cannot afford to read the clock, so the log's length stands in for time. */
static void adapt_stride(struct thread *thread, uint64_t elapsed)
{
	uint64_t period = TICK_MICROSECONDS * space.session->ticks_per_microsecond;
	uint64_t stride = (thread->log - thread->last_mark) * period / elapsed;

	stride = TRF_MIN(stride, 2 * (uint64_t)thread->stride);
	thread->stride = TRF_MIN(TRF_MAX(stride, MIN_STRIDE), space.session->max_stride);
}

static bool is_outside_region(const struct thread *thread)
{
	return space.session->hooks.has_regions && !thread->watching.is_shown_inside;
}

static uint64_t next_stride(const struct thread *thread)
{
	uint64_t stride = TRF_MAX(thread->stride, MIN_STRIDE);
	uint64_t limit = space.session->instruction_limit;

	if (is_outside_region(thread))
		return space.session->max_stride;
	return thread->count < limit ? TRF_MIN(stride, (limit - thread->count) / LONG_BLOCK + 1)
				     : stride;
}

void log_mark(struct thread *thread, enum log_record kind)
{
	uint64_t before = atomic_load_explicit(&thread->time, memory_order_relaxed);
	struct mark mark = {log_record(kind, thread->registers[REG_RIP]), thread_time(thread),
			    thread->count, thread->hash};

	if (kind == LOG_TICK)
		adapt_stride(thread, mark.time - before);
	thread->is_tracing = kind == LOG_TICK || kind == LOG_ON;
	memcpy(thread->log, &mark, sizeof(mark));
	thread->log += mark_size(space.session->counts);
	publish(thread);
	thread->next_tick = thread->log + next_stride(thread);
}

void log_interrupt(struct thread *thread)
{
	if (thread->is_tracing)
		log_mark(thread, LOG_INTERRUPT);
}

static void add_note(struct thread *thread, struct note note, const void *data)
{
	note.record = LOG_NOTE;
	if (!note.time)
		note.time = thread_time(thread);
	memcpy(thread->log, &note, sizeof(note));
	if (note.data_bytes)
		memcpy(thread->log + sizeof(note), data, note.data_bytes);
	thread->log += sizeof(note) + note.data_bytes;
	publish(thread);
}

void log_note(struct thread *thread, struct note note, const void *data)
{
	log_interrupt(thread);
	add_note(thread, note, data);
}

void log_place(struct thread *thread)
{
	log_mark(thread, thread->is_tracing ? LOG_TICK : LOG_ON);
}

void log_system_call(struct thread *thread, struct note note, const void *data)
{
	note.time = thread->time;
	if (!is_outside_region(thread))
		add_note(thread, note, data);
}

void log_values(struct thread *thread, enum trf_values_kind kind, const uint64_t *values,
		size_t count)
{
	if (is_outside_region(thread))
		return;
	log_place(thread);
	add_note(thread,
		 (struct note){.kind = NOTE_VALUES,
			       .data_bytes = count * sizeof(*values),
			       .time = thread->time,
			       .address = thread->registers[REG_RIP],
			       .values_kind = kind},
		 values);
	thread->next_tick = thread->log + next_stride(thread);
}

void log_name(struct thread *thread, struct note note)
{
	enum { GET_NAME = 16 };
	char name[THREAD_NAME_BYTES] = "";

	SYSTEM(prctl, GET_NAME, (long)name);
	note.data_bytes = sizeof(name);
	log_note(thread, note, name);
}
