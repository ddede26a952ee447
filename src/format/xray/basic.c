/* Basic-mode logs: each thread appends runs of 32-byte records whenever its buffer is full. */
#include "format/xray/basic.h"

/* A run is surveyed as soon as it is found, and is still in the cache if it is this short. */
enum { RECORD = TRF_BASIC_RECORD_SIZE, LONGEST_RUN = 2048 * RECORD };
enum { PREFETCH_DISTANCE = 2048 };

/* Runs are found on a second core, which also maps the file's pages, and are surveyed in order. */
enum { TASK_SIZE = 16 * LONGEST_RUN, MOST_WORKERS = 2, AHEAD = 2, SLOTS = MOST_WORKERS * AHEAD };

struct reading {
	struct trf_xray_log *log;
	size_t end;				       /* Of the last whole record. */
	TRF_VECTOR(struct trf_xray_chunk) runs[SLOTS]; /* An empty one is a damaged record. */
	struct trf_xray_thread *thread;
	bool has_forked;
};

static inline size_t decode_as(struct trf_reader *reader, struct trf_xray_record *records,
			       bool is_big_endian)
{
	size_t count = TRF_MIN(trf_reader_left(reader) / RECORD, TRF_XRAY_BATCH);
	const uint8_t *bytes = trf_read_bytes(reader, count * RECORD);

	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(bytes + i * RECORD + PREFETCH_DISTANCE);
		trf_basic_parse(bytes + i * RECORD, is_big_endian, &records[i]);
	}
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
		__builtin_prefetch(bytes + PREFETCH_DISTANCE);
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

static bool find_runs(void *context, unsigned worker, size_t task)
{
	struct reading *reading = context;
	const struct trf_xray_log *log = reading->log;
	struct trf_reader reader = trf_xray_reader(log, TRF_XRAY_HEADER_SIZE + task * TASK_SIZE);

	(void)worker;
	reader.size = TRF_MIN(reading->end, reader.offset + TASK_SIZE);
	reading->runs[task % SLOTS].count = 0;
	while (trf_reader_left(&reader)) {
		struct trf_xray_chunk run = {reader.offset, reader.offset, 0};
		const uint8_t *bytes = trf_read_bytes(&reader, RECORD);
		struct trf_xray_record first;

		if (trf_basic_is_sound(bytes, log->is_big_endian)) {
			trf_basic_parse(bytes, log->is_big_endian, &first);
			skip_run(log, &reader, bytes, first.ticks);
			run.end = reader.offset;
			run.first_ticks = first.ticks;
		}
		if (!TRF_PUSH(&reading->runs[task % SLOTS], run))
			return false;
	}
	return true;
}

static bool survey_runs(void *context, size_t task)
{
	struct reading *reading = context;
	struct trf_xray_log *log = reading->log;

	TRF_EACH(run, &reading->runs[task % SLOTS]) {
		const uint8_t *bytes = log->file.data + run->begin;

		if (run->begin == run->end) {
			trf_xray_note_damage(log, run->begin, RECORD,
					     "not a function or argument record");
			if (reading->thread && !trf_xray_end_stretch(log, reading->thread))
				return false;
			continue;
		}
		reading->thread =
			trf_xray_thread(log, trf_basic_pid(log, bytes), trf_basic_tid(log, bytes));
		if (!reading->thread)
			return false;
		reading->has_forked |=
			reading->thread->thread->pid != log->threads.items->thread->pid;
		if (!add_run(log, reading->thread, *run, reading->has_forked))
			return false;
	}
	return true;
}

enum trf_status trf_xray_read_basic(struct trf_xray_log *log, struct trf_error *error)
{
	size_t rest = (log->file.size - TRF_XRAY_HEADER_SIZE) % RECORD;
	struct reading reading = {.log = log, .end = log->file.size - rest};
	size_t count = (reading.end - TRF_XRAY_HEADER_SIZE + TASK_SIZE - 1) / TASK_SIZE;
	struct trf_tasks tasks = {
		.count = count,
		.workers = trf_worker_count(&log->trace->pool, TRF_MIN(count, MOST_WORKERS)),
		.ahead = AHEAD,
		.context = &reading,
		.work = find_runs,
		.join = survey_runs,
	};

	log->decode = decode;

	enum trf_status status = trf_tasks_run(&log->trace->pool, &tasks);
	for (size_t i = 0; i < SLOTS; i++)
		free(reading.runs[i].items);
	if (status != TRF_OK)
		return trf_no_memory(error);
	if (rest)
		trf_xray_note_damage(log, reading.end, rest, "the file ends inside a record");
	return TRF_OK;
}
