/* When a trigger's call returns, the threads' windows go into the recording. */
#include "collector.h"

#include <errno.h>
#include <inttypes.h>

enum { DEFAULT_WINDOW = 16 << 20, BLOCKS_IN_A_WINDOW = 16 };

static uint64_t capacity_of(const struct collector *collector)
{
	return collector->recording->last ? collector->recording->last : DEFAULT_WINDOW;
}

bool trigger_wants_cut(const struct collector *collector, const struct member *member)
{
	const struct block *block = member->window.newest;

	return !block || block->goes_on ||
	       block->packets.count + (member->packer.encoder.at - member->chunk) >=
		       capacity_of(collector) / BLOCKS_IN_A_WINDOW;
}

void trigger_cut(struct collector *collector, struct member *member, uint64_t ip, uint64_t time)
{
	struct packer *packer = &member->packer;

	member_flush(collector, member);

	struct block *block = window_cut(&member->window, capacity_of(collector), time);
	bool lists_callers = packer->callers.must_list;
	packer->until_sync = 0;
	pack_mark(packer, log_record(LOG_ON, ip), clock_ns(&collector->clock, time),
		  collector->recording->psb_period);
	if (block && !lists_callers) {
		struct encoder after = packer->encoder;

		block->hints_start = packer->after_enable - member->chunk;
		block->hints_end = after.at - member->chunk;
		callers_list(packer, false);
		if (!trf_bytes_append(&block->callers, after.at, packer->encoder.at - after.at))
			block = NULL;
		packer->encoder = after;
	}
	if (!block)
		collector_fail(collector, ENOMEM);
}

void trigger_keep_ended(struct collector *collector, struct member *member)
{
	struct ended_threads *ended = &collector->ended;
	size_t dropped = 0;

	pthread_mutex_lock(&collector->lock);
	if (member->window.size &&
	    TRF_PUSH(&ended->all, (struct ended_thread){member->stream, member->window}))
		ended->size += member->window.size;
	else
		window_free(&member->window);
	/* Dropping several at a time keeps this cheap where threads are brief. */
	if (ended->size > 2 * capacity_of(collector))
		for (;
		     ended->size - ended->all.items[dropped].window.size >= capacity_of(collector);
		     dropped++) {
			ended->size -= ended->all.items[dropped].window.size;
			window_free(&ended->all.items[dropped].window);
		}
	if (dropped)
		memmove(ended->all.items, ended->all.items + dropped,
			(ended->all.count -= dropped) * sizeof(*ended->all.items));
	pthread_mutex_unlock(&collector->lock);
}

static void write_ended(struct collector *collector, uint64_t since)
{
	pthread_mutex_lock(&collector->lock);
	TRF_EACH(thread, &collector->ended.all)
		window_write(&thread->window, since, &collector->file, &thread->stream);
	collector->ended.all.count = collector->ended.size = 0;
	pthread_mutex_unlock(&collector->lock);
}

/* The thread's next window goes on from here, so that a call can span the two. */
static void write_window(struct collector *collector, struct member *member, uint64_t since)
{
	uint8_t chunk[MOST_HINT_BYTES + 2 * MOST_VALUES_BYTES];
	bool is_on = member_is_tracing(member);

	member->packer.encoder.at = member->chunk = chunk;
	if (is_on)
		encode_interrupt(&member->packer.encoder, member->last.record >> 8);
	member_flush(collector, member);
	pthread_mutex_lock(&collector->lock);
	window_write(&member->window, since, &collector->file, &member->stream);
	pthread_mutex_unlock(&collector->lock);

	struct block *next = window_cut(&member->window, capacity_of(collector), member->last.time);
	if (next)
		next->goes_on = true;
	if (is_on)
		trigger_cut(collector, member, member->last.record >> 8, member->last.time);
	member_flush(collector, member);
	member->chunk = NULL;
}

static uint32_t most_snapshots(const struct collector *collector)
{
	return TRF_MAX(collector->recording->snapshots, 1);
}

/* Returns where the thread's unbroken trace now starts. */
static uint64_t save_window(struct collector *collector, struct member *member, uint64_t since)
{
	const struct window *window = &member->window;
	/* What is older may belong to a call that fires a later trigger. */
	bool is_last = collector->snapshot_count + 1 == most_snapshots(collector);

	pthread_mutex_lock(&member->lock);
	member_drain(collector, member);
	if (window->newest && window->newest->end_time >= since)
		write_window(collector, member, is_last ? since : 0);

	uint64_t start = window->written_since;
	pthread_mutex_unlock(&member->lock);
	return start;
}

static void describe_length(const struct collector *collector, uint64_t length, char *text,
			    size_t size)
{
	if (collector->session->hooks.counts)
		snprintf(text, size, "%" PRIu64 " instructions", length);
	else
		snprintf(text, size, "%.3f ms",
			 (double)length * (double)collector->clock.scale / 0x1p32 / 1e6);
}

/* The other threads' windows are cut to the time that the triggering thread's covers. */
static void take_snapshot(struct collector *collector, struct member *firing)
{
	const struct request *request = &firing->slot->request;
	uint64_t since = save_window(collector, firing, 0);
	uint32_t index = 0;
	char length[64];

	for (struct member *member;
	     (member = collector_next(collector, &collector->session->taken, &index));)
		if (member != firing)
			save_window(collector, member, since);
	write_ended(collector, since);
	describe_length(collector, request->length, length, sizeof(length));
	collector->recording->say("trigger %u of %u: a call on thread %d took %s",
				  ++collector->snapshot_count, most_snapshots(collector),
				  firing->slot->tid, length);
	if (since > request->start_time && !collector->session->hooks.has_regions)
		collector->recording->say(
			"warning: that call began before its window; a larger --last keeps more");
}

void trigger_fire(struct collector *collector, struct member *member)
{
	struct session *session = collector->session;
	uint32_t index = 0;

	session->hooks.trigger_time = member->slot->request.end_time;
	if (!trigger_is_spent(collector))
		take_snapshot(collector, member);
	session->hooks.trigger_time = 0;
	if (trigger_is_spent(collector))
		session->is_closed = true;
	/* No log was drained past the trigger's time, so threads may be waiting for room. */
	while ((member = collector_next(collector, &session->taken, &index)))
		slot_set_add(&session->ready, member->index);
	session->log_bell++;
	wake(&session->log_bell, INT_MAX);
}

bool trigger_is_spent(const struct collector *collector)
{
	return collector->snapshot_count >= most_snapshots(collector);
}

void trigger_sum_up(struct collector *collector)
{
	uint64_t longest = collector->session->hooks.longest_call;
	char length[64];

	write_ended(collector, UINT64_MAX);
	free(collector->ended.all.items);
	describe_length(collector, longest, length, sizeof(length));
	if (has_trigger(collector) && !collector->snapshot_count)
		collector->recording->say(
			"warning: the trigger never fired, so no trace is kept%s%s",
			longest ? "; the slowest call took " : "", longest ? length : "");
}
