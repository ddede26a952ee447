/* Basic-mode logs: each thread appends runs of 32-byte records whenever its buffer is full. */
#include "format/xray/basic.h"

/* A run is surveyed as soon as it is found, and is still in the cache if it is this short. */
enum { RECORD = TRF_BASIC_RECORD_SIZE, LONGEST_RUN = 2048 * RECORD };

static inline size_t decode_as(struct trf_reader *reader, struct trf_xray_record *records,
			       bool is_big_endian)
{
	size_t count = TRF_MIN(trf_reader_left(reader) / RECORD, TRF_XRAY_BATCH);
	const uint8_t *bytes = trf_read_bytes(reader, count * RECORD);

	for (size_t i = 0; i < count; i++)
		trf_basic_parse(bytes + i * RECORD, is_big_endian, &records[i]);
	return count;
}

static size_t decode(const struct trf_xray_log *log, struct trf_xray_cursor *cursor,
		     struct trf_xray_record *records)
{
	trf_xray_move_window(log, &cursor->window, cursor->reader.offset);
	return log->is_big_endian ? decode_as(&cursor->reader, records, true)
				  : decode_as(&cursor->reader, records, false);
}

/* Steps over sound records of @p first's thread, for as long as time does not go back. */
static void skip_run(const struct trf_xray_log *log, struct trf_reader *reader,
		     const uint8_t *first, uint64_t ticks)
{
	size_t size = TRF_MIN(trf_reader_left(reader), LONGEST_RUN), used = 0;
	uint64_t owner = trf_load_le(trf_basic_owner(first), 8);
	uint64_t owner_mask = trf_basic_pid(log, first) < 0 ? UINT32_MAX : UINT64_MAX;
	bool is_big_endian = log->is_big_endian;

	for (const uint8_t *bytes = first + RECORD; used + RECORD <= size;
	     used += RECORD, bytes += RECORD) {
		if (!trf_basic_is_sound(bytes, is_big_endian) ||
		    (trf_load_le(trf_basic_owner(bytes), 8) ^ owner) & owner_mask)
			break;
		if (trf_basic_is_argument(bytes))
			continue;

		uint64_t next = trf_xray_load(bytes + 8, 8, is_big_endian);
		if (next < ticks)
			break;
		ticks = next;
	}
	trf_read_bytes(reader, used);
}

/* How many leading bytes of @p run repeat the thread's records from @p offset in @p chunk on. */
static size_t shared_size(const struct trf_xray_log *log, const struct trf_xray_thread *thread,
			  size_t chunk, size_t offset, const struct trf_xray_chunk *run)
{
	size_t at = run->begin;

	while (at < run->end && !memcmp(log->file.data + at, log->file.data + offset, RECORD)) {
		at += RECORD;
		offset += RECORD;
		if (offset < thread->chunks.items[chunk].end)
			continue;
		if (++chunk == thread->chunks.count)
			break;
		offset = thread->chunks.items[chunk].begin;
	}
	return at - run->begin;
}

/* A child inherits the records that were pending at the fork, so both processes write them. */
static size_t repeated_size(const struct trf_xray_log *log, const struct trf_xray_thread *thread,
			    const struct trf_xray_chunk *run)
{
	size_t first = TRF_COUNT_UP_TO(&thread->chunks, first_ticks, run->first_ticks);

	/* With a coarse clock, the original may lie just before a chunk of the same time. */
	for (size_t chunk = first > 2 ? first - 2 : 0; chunk < first; chunk++) {
		const struct trf_xray_chunk *earlier = &thread->chunks.items[chunk];

		for (size_t offset = earlier->begin; offset < earlier->end; offset += RECORD) {
			size_t size = shared_size(log, thread, chunk, offset, run);

			if (size)
				return size;
		}
	}
	return 0;
}

static bool add_run(struct trf_xray_log *log, struct trf_xray_thread *thread,
		    struct trf_xray_chunk run, bool has_forked)
{
	if (!run.first_ticks) {
		run.first_ticks = thread->survey.ticks;
	} else if (run.first_ticks < thread->survey.ticks + has_forked) {
		size_t size = repeated_size(log, thread, &run);

		log->counts[TRF_XRAY_DUPLICATE_RECORDS] += size / RECORD;
		run.begin += size;
		run.first_ticks = thread->survey.ticks;
	}
	return run.begin == run.end ||
	       (TRF_PUSH(&thread->chunks, run) &&
		trf_xray_survey_chunk(log, thread, thread->chunks.count - 1));
}

enum trf_status trf_xray_read_basic(struct trf_xray_log *log, struct trf_error *error)
{
	struct trf_reader reader = trf_xray_reader(log, TRF_XRAY_HEADER_SIZE);
	struct trf_xray_thread *thread = NULL;
	bool has_forked = false;

	log->decode = decode;
	while (trf_reader_left(&reader) >= RECORD) {
		size_t begin = reader.offset;
		const uint8_t *bytes = trf_read_bytes(&reader, RECORD);
		struct trf_xray_record first;

		if (!trf_basic_is_sound(bytes, log->is_big_endian)) {
			trf_xray_note_damage(log, begin, RECORD,
					     "not a function or argument record");
			if (thread && !trf_xray_end_stretch(log, thread))
				return trf_no_memory(error);
			continue;
		}
		trf_basic_parse(bytes, log->is_big_endian, &first);
		skip_run(log, &reader, bytes, first.ticks);
		thread = trf_xray_thread(log, trf_basic_pid(log, bytes), trf_basic_tid(log, bytes));
		if (!thread)
			return trf_no_memory(error);
		has_forked |= thread->thread->pid != log->threads.items->thread->pid;
		if (!add_run(log, thread,
			     (struct trf_xray_chunk){begin, reader.offset, first.ticks},
			     has_forked))
			return trf_no_memory(error);
	}
	if (trf_reader_left(&reader))
		trf_xray_note_damage(log, reader.offset, trf_reader_left(&reader),
				     "the file ends inside a record");
	return TRF_OK;
}
