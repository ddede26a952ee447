/* Emptying a thread's ring, a stretch from one mark to the next at a time. */
#include "collector.h"

#include <errno.h>

enum { CHUNK_BYTES = 256 << 10, READ_AHEAD = 32 };

/* No less than what ends a thread: its last packets, their record and index entry, its exit. */
enum { ENDING_BYTES = 320 };

void member_flush(struct collector *collector, struct member *member)
{
	uint8_t *chunk = member->chunk;
	size_t size = member->packer.encoder.at - chunk;
	struct stream *stream = &member->stream;

	member->packer.encoder.at = chunk;
	if (!size)
		return;
	/* A thread that crashed counts as the newest, so that `--last` keeps it. */
	stream->task.time_ns = member->took_fatal_signal && collector->tail.capacity
				       ? INT64_MAX
				       : clock_ns(&collector->clock, member->last.time);
	if (has_trigger(collector)) {
		if (!window_add(&member->window, chunk, size, member->last.time))
			collector_fail(collector, ENOMEM);
		return;
	}
	pthread_mutex_lock(&collector->lock);
	if (!collector->tail.capacity)
		perf_file_add_packets(&collector->file, stream, chunk, size);
	else if (!tail_add(&collector->tail, stream, chunk, size))
		collector->file.failure = ENOMEM;
	if (collector->file.failure)
		collector->session->is_closed = true;
	pthread_mutex_unlock(&collector->lock);
}

/* Tracing goes off at the last mark, which is the last place that is known. */
static void stop_at_last_mark(struct member *member)
{
	if (member_is_tracing(member))
		encode_interrupt(&member->packer.encoder, member->last.record >> 8);
	member->has_stopped = true;
}

void member_stop(struct collector *collector, struct member *member)
{
	uint8_t chunk[ENDING_BYTES];

	member->packer.encoder.at = member->chunk = chunk;
	if (member->is_started && !member->has_stopped)
		system_call_end(&member->packer, NULL);
	stop_at_last_mark(member);
	member_flush(collector, member);
	member->chunk = NULL;
}

static bool fits_limit(struct collector *collector, size_t size, uint64_t time)
{
	pthread_mutex_lock(&collector->lock);

	bool fits = !collector->is_partial[PARTIAL_LIMIT] &&
		    perf_file_overhead(&collector->file) + collector->keeper.jit_bytes +
				    collector->packet_bytes + size +
				    (uint64_t)collector->open_streams * ENDING_BYTES <=
			    collector->recording->limit;
	if (fits) {
		collector->packet_bytes += size;
		collector->latest_time = TRF_MAX(collector->latest_time, time);
	} else {
		collector->is_partial[PARTIAL_LIMIT] = true;
	}
	pthread_mutex_unlock(&collector->lock);
	return fits;
}

/* Keeps the packets since @p before, or ends the thread's trace without them. */
static bool keep_packets(struct collector *collector, struct member *member, struct encoder before,
			 uint64_t time)
{
	if (member->is_started && !member->has_stopped &&
	    (!collector->recording->limit ||
	     fits_limit(collector, member->packer.encoder.at - before.at, time)))
		return true;
	member->packer.encoder = before;
	stop_at_last_mark(member);
	return false;
}

/* Keeps the stretch that ends at the mark, or takes the encoder back to @p before it. */
static void take_mark(struct collector *collector, struct member *member, const struct mark *mark,
		      struct encoder before)
{
	struct packer *packer = &member->packer;
	enum log_record kind = (uint8_t)mark->record;

	system_call_end(packer, NULL);
	if (member->is_started && !member->has_stopped &&
	    member->last.count >= collector->session->instruction_limit) {
		collector->is_partial[PARTIAL_INSTRUCTIONS] = true;
		packer->encoder = before;
		stop_at_last_mark(member);
		before = packer->encoder;
	}
	if (packer->is_omitting) {
		pack_mark(packer, mark->record, 0, 0);
		packer->encoder = before;
		member->last.time = mark->time;
		return;
	}
	packer->until_sync -= packer->encoder.at - before.at;
	if (member->is_started && !member->has_stopped && has_trigger(collector) &&
	    (kind == LOG_TICK || kind == LOG_ON) && trigger_wants_cut(collector, member)) {
		if (kind == LOG_TICK)
			encode_interrupt(&packer->encoder, mark->record >> 8);
		member->last = *mark;
		trigger_cut(collector, member, mark->record >> 8, mark->time);
		return;
	}
	pack_mark(packer, mark->record, clock_ns(&collector->clock, mark->time),
		  collector->recording->psb_period);
	if (keep_packets(collector, member, before, mark->time))
		member->last = *mark;
}

/* Returns the place after the next mark or note; or NULL if the program has written over them. */
static const uint8_t *take_stretch(struct collector *collector, struct member *member,
				   const uint8_t *log, const uint8_t *end)
{
	size_t mark_bytes = mark_size(collector->session->counts);
	const struct encoder before = member->packer.encoder;
	struct mark mark = {0};
	struct note note;

	log = pack_branches(&member->packer, log, TRF_MIN(end, log + LOG_MARGIN));
	if (log + mark_bytes <= end && *log >= LOG_TICK && *log < LOG_NOTE) {
		memcpy(&mark, log, mark_bytes);
		take_mark(collector, member, &mark, before);
		return log + mark_bytes;
	}
	member->packer.encoder = before;
	if (log + sizeof(note) > end || *log != LOG_NOTE)
		return NULL;
	memcpy(&note, log, sizeof(note));
	log += sizeof(note);
	if (log + note.data_bytes > end)
		return NULL;
	take_note(collector, member, &note, log);
	member->packer.until_sync -= member->packer.encoder.at - before.at;
	if (member->packer.encoder.at != before.at)
		keep_packets(collector, member, before, note.time);
	return log + note.data_bytes;
}

static void free_room(struct slot *slot, uint64_t tail)
{
	slot->tail = tail;
	if (slot->awaits_room && slot->head - tail <= slot->ring_bytes / 2) {
		slot->awaits_room = false;
		slot->drains++;
		wake(&slot->drains, INT_MAX);
	}
}

/*
 * What comes after a trigger must not push out what came before. After the last, the log may be
 * overwritten unread.
 */
static bool waits_for_trigger(const struct collector *collector, const struct member *member)
{
	uint64_t time = collector->session->hooks.trigger_time;

	return (time && member->last.time > time && !member->is_ending) ||
	       trigger_is_spent(collector);
}

void member_drain(struct collector *collector, struct member *member)
{
	struct slot *slot = member->slot;
	const uint8_t *ring = slot_ring(slot);
	uint64_t head = slot->head, tail = slot->tail, freed = tail;
	uint64_t size = TRF_MIN(slot->ring_bytes, slot_ring_bytes(member->index));
	/* With hints, a stretch's packets can be several times as long as its log. */
	uint8_t chunk[CHUNK_BYTES + 6 * LOG_MARGIN];

	member->packer.clock = &collector->clock;
	member->packer.encoder.at = member->chunk = chunk;
	while (tail < head && size > LOG_MARGIN && !waits_for_trigger(collector, member)) {
		const uint8_t *log = ring + tail % size;
		uint64_t in_lap = size - tail % size;
		const uint8_t *next = *log == LOG_WRAP
					      ? log + in_lap
					      : take_stretch(collector, member, log,
							     TRF_MIN(log + (head - tail),
								     ring + size - READ_AHEAD));

		if (!next) {
			collector->is_partial[PARTIAL_FAILED] = true;
			stop_at_last_mark(member);
		}
		tail = next ? tail + (next - log) : head;
		if (tail - freed >= size / 16)
			free_room(slot, freed = tail);
		if (member->packer.encoder.at >= chunk + CHUNK_BYTES)
			member_flush(collector, member);
	}
	free_room(slot, tail);
	member_flush(collector, member);
	member->chunk = NULL;
}
