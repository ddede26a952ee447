/* Emptying a thread's ring, a stretch from one mark to the next at a time. */
#include "collector.h"

#include "futex.h"

#include <errno.h>

enum { CHUNK_BYTES = 256 << 10, READ_AHEAD = 32 };

/* No less than what ends a thread: its last packets, their record and index entry, its exit. */
enum { ENDING_BYTES = 192 };

static void write_chunk(struct collector *collector, struct member *member, uint8_t *chunk)
{
	size_t size = member->packer.encoder.at - chunk;
	struct stream *stream = &member->stream;

	member->packer.encoder.at = chunk;
	if (!size)
		return;
	/* A thread that crashed counts as the newest, so that `--last` keeps it. */
	stream->task.time_ns = member->took_fatal_signal && collector->tail.capacity
				       ? INT64_MAX
				       : clock_ns(&collector->clock, member->last.time);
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
	enum log_record kind = (uint8_t)member->last.record;

	if (!member->has_stopped && (kind == LOG_TICK || kind == LOG_ON))
		encode_interrupt(&member->packer.encoder, member->last.record >> 8);
	member->has_stopped = true;
}

void member_stop(struct collector *collector, struct member *member)
{
	uint8_t chunk[ENDING_BYTES];

	member->packer.encoder.at = chunk;
	stop_at_last_mark(member);
	write_chunk(collector, member, chunk);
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

/* Keeps the stretch that ends at the mark, or takes the encoder back to @p before it. */
static void take_mark(struct collector *collector, struct member *member, const struct mark *mark,
		      struct encoder before)
{
	const struct recording *recording = collector->recording;
	struct packer *packer = &member->packer;
	bool is_kept = member->is_started && !member->has_stopped;

	if (is_kept && member->last.count >= collector->session->instruction_limit) {
		collector->is_partial[PARTIAL_INSTRUCTIONS] = true;
		is_kept = false;
	}
	packer->until_sync -= packer->encoder.at - before.at;
	pack_mark(packer, mark->record, clock_ns(&collector->clock, mark->time),
		  recording->psb_period);
	if (is_kept && (!recording->limit ||
			fits_limit(collector, packer->encoder.at - before.at, mark->time))) {
		member->last = *mark;
	} else {
		packer->encoder = before;
		stop_at_last_mark(member);
	}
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
	return log + note.data_bytes;
}

static void free_room(struct slot *slot, uint64_t tail)
{
	slot->tail = tail;
	if (slot->awaits_room && slot->head - tail <= slot->ring_bytes / 2) {
		slot->awaits_room = false;
		slot->drains++;
		futex_wake(&slot->drains);
	}
}

void member_drain(struct collector *collector, struct member *member)
{
	struct slot *slot = member->slot;
	const uint8_t *ring = slot_ring(slot);
	uint64_t head = slot->head, tail = slot->tail, freed = tail;
	uint64_t size = TRF_MIN(slot->ring_bytes, slot_ring_bytes(member->index));
	uint8_t chunk[CHUNK_BYTES +
		      6 * LOG_MARGIN]; /* With hints, packets can outgrow their log. */

	member->packer.clock = &collector->clock;
	member->packer.encoder.at = chunk;
	while (tail < head && size > LOG_MARGIN) {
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
			write_chunk(collector, member, chunk);
	}
	free_room(slot, tail);
	write_chunk(collector, member, chunk);
}
