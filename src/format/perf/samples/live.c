/* perf's records as they come. Each CPU's are in order, and round markers say how far all are. */
#include "format/live.h"
#include "base/sort.h"
#include "format/perf/file/losses.h"
#include "format/perf/kernel.h"
#include "format/perf/samples/chain.h"

enum { DATA_SECTION_OFFSET = 40, PIPE_HEADER_SIZE = 16, MOST_WAITING_BYTES = 64 << 20 };

struct waiting {
	uint64_t time_ns; /* First, as the key of the stable sort. */
	size_t offset, size;
	uint64_t input_offset;
};

struct stream {
	struct trf_perf_header header;
	struct trf_perf_machine machine;
	struct trf_perf_kernel kernel;
	struct trf_perf_chains chains;
	struct trf_perf_records records;
	trf_counters counters;
	bool has_header, has_kernel, has_new_code;
	uint64_t offset; /* Of the bytes that come next. */

	TRF_VECTOR(struct waiting) queue;
	trf_bytes copies;
	uint64_t latest_ns, round_ns;
	uint64_t settled_ns; /* No record that is still to come is older. */
	struct trf_perf_losses losses;
};

static enum trf_status start(struct trf_trace *trace, struct trf_reader bytes, void **state,
			     const trf_counters **counters, struct trf_error *error)
{
	struct stream *stream = *state = calloc(1, sizeof(*stream));

	(void)bytes;
	if (!stream)
		return trf_no_memory(error);
	stream->machine = (struct trf_perf_machine){.trace = trace, .header = &stream->header};
	stream->chains = (struct trf_perf_chains){&stream->machine, .header = &stream->header};
	stream->kernel.machine = &stream->machine;
	*counters = &stream->counters;
	return TRF_OK;
}

static void free_stream(void *state)
{
	struct stream *stream = state;

	if (!stream)
		return;
	trf_perf_chains_free(&stream->chains);
	trf_perf_kernel_free(&stream->kernel);
	trf_perf_machine_free(&stream->machine);
	trf_perf_records_free(&stream->records);
	trf_perf_header_free(&stream->header);
	free(stream->counters.items);
	free(stream->queue.items);
	free(stream->copies.items);
	free(stream);
}

static enum trf_status refuse(const struct stream *stream, const char *cause,
			      struct trf_error *error)
{
	return trf_fail(error, TRF_ERROR_UNSUPPORTED,
			"%s %s, so it is not read live; open it whole", stream->machine.trace->path,
			cause);
}

/* A file that is still being written has its events before its data, and no size for that yet. */
static enum trf_status read_header(struct stream *stream, struct trf_reader *bytes, bool is_last,
				   struct trf_error *error)
{
	struct trf_file file = {stream->machine.trace->path, bytes->data, .size = bytes->size};
	struct trf_reader fields = *bytes;

	fields.is_big_endian = trf_read_uint(&fields, 8) >> 56 == 'P';
	if (trf_read_uint(&fields, 8) != PIPE_HEADER_SIZE) {
		fields = trf_reader_at(fields, DATA_SECTION_OFFSET, 16);

		uint64_t data_offset = trf_read_uint(&fields, 8);
		if (trf_read_uint(&fields, 8))
			return refuse(stream, "is a finished recording", error);
		if (!is_last && (fields.overrun || data_offset > bytes->size) &&
		    bytes->size < MOST_WAITING_BYTES)
			return TRF_OK;
	}
	TRF_TRY(trf_perf_header_read(&stream->header, &file, error));
	stream->has_header = true;
	bytes->offset = stream->header.data.offset;
	return TRF_OK;
}

static void note_damage(struct stream *stream, const struct waiting *entry)
{
	trf_perf_note_damage(&stream->losses, stream->machine.trace->path, entry->input_offset);
}

static bool enqueue(struct stream *stream, struct trf_perf_record record)
{
	struct waiting entry = {0, stream->copies.count,
				TRF_PERF_RECORD_HEADER_SIZE + record.body.size,
				stream->offset + record.offset};
	struct trf_perf_sample sample;

	if (!TRF_RESERVE(&stream->copies, entry.offset + entry.size))
		return false;
	memcpy(stream->copies.items + entry.offset, record.body.data - TRF_PERF_RECORD_HEADER_SIZE,
	       entry.size);
	stream->copies.count += entry.size;
	if (record.type != TRF_PERF_SAMPLE)
		trf_perf_origin_read(&stream->header, &record, &sample.origin);
	else if (!trf_perf_sample_read(&stream->header, &record, &sample))
		note_damage(stream, &entry);
	entry.time_ns = sample.origin.time_ns;
	stream->latest_ns = TRF_MAX(stream->latest_ns, entry.time_ns);
	return TRF_PUSH(&stream->queue, entry);
}

static bool take(struct stream *stream, struct trf_perf_record *record)
{
	if (record->type == TRF_PERF_FINISHED_ROUND) {
		stream->settled_ns = stream->round_ns;
		stream->round_ns = stream->latest_ns;
	} else if (record->type < TRF_PERF_FIRST_USER_TYPE &&
		   !trf_perf_losses_take(&stream->losses, record)) {
		return enqueue(stream, *record);
	}
	return trf_perf_header_take(&stream->header, record);
}

static bool replay_change(struct stream *stream, const struct waiting *entry,
			  struct trf_perf_record record)
{
	struct trf_perf_origin origin;

	if (!trf_perf_origin_read(&stream->header, &record, &origin)) {
		note_damage(stream, entry);
		return true;
	}
	stream->has_new_code |= record.type == TRF_PERF_MMAP || record.type == TRF_PERF_MMAP2;

	struct trf_perf_record again = record;
	bool has_memory =
		trf_perf_machine_take(&stream->machine, &record, &origin) &&
		(stream->has_kernel || trf_perf_kernel_take(&stream->kernel, &again, &origin));
	if (record.body.overrun || again.body.overrun)
		note_damage(stream, entry);
	return has_memory;
}

static bool replay(struct stream *stream, const struct waiting *entry)
{
	struct trf_reader copy = {.data = stream->copies.items + entry->offset,
				  .size = entry->size,
				  .is_big_endian = stream->header.data.is_big_endian};
	struct trf_perf_record record;
	struct trf_thread *thread;

	trf_perf_record_read(&copy, &record);
	if (record.type != TRF_PERF_SAMPLE)
		return replay_change(stream, entry, record);
	/* perf describes the kernel before any sample. */
	if (!stream->has_kernel && (record.misc & TRF_PERF_MISC_MODE) == TRF_PERF_MODE_KERNEL) {
		stream->has_kernel = stream->has_new_code = true;
		if (!trf_perf_kernel_finish(&stream->kernel, true))
			return false;
	}
	if (stream->has_new_code)
		trf_resolver_forget(&stream->chains.collector->resolver);
	stream->has_new_code = false;
	if (!trf_perf_chains_take(&stream->chains, &record, &thread))
		return false;
	thread->samples++;
	return true;
}

static int by_offset(const void *left, const void *right)
{
	return TRF_ORDER(((const struct waiting *)left)->offset,
			 ((const struct waiting *)right)->offset);
}

static bool replay_up_to(struct stream *stream, uint64_t time_ns)
{
	size_t kept = 0;

	if (!trf_perf_name_counters(&stream->header, &stream->counters) ||
	    !TRF_SORT_BY_KEY(&stream->queue))
		return false;
	TRF_EACH(entry, &stream->queue) {
		if (entry->time_ns > time_ns)
			stream->queue.items[kept++] = *entry;
		else if (!replay(stream, entry))
			return false;
	}
	stream->queue.count = kept;
	stream->copies.count = 0;
	TRF_SORT(&stream->queue, by_offset);
	TRF_EACH(entry, &stream->queue) {
		memmove(stream->copies.items + stream->copies.count,
			stream->copies.items + entry->offset, entry->size);
		entry->offset = stream->copies.count;
		stream->copies.count += entry->size;
	}
	return true;
}

/* When perf finishes a file, it appends a table whose first entry looks like a record of size 0. */
static bool report_end(struct stream *stream, enum trf_perf_next next, uint64_t offset)
{
	struct trf_trace *trace = stream->machine.trace;
	bool is_whole =
		next == TRF_PERF_END || (next == TRF_PERF_BAD_SIZE && !stream->header.is_pipe);

	return (is_whole ||
		trf_trace_warn(trace, "%s: offset %" PRIu64 ": %s; only what comes before is read",
			       trace->path, offset, trf_perf_next_text(next))) &&
	       trf_perf_losses_report(&stream->losses, trace) &&
	       trf_perf_chains_report(&stream->chains);
}

static bool report_loss(struct stream *stream)
{
	struct trf_trace *trace = stream->machine.trace;

	return !(stream->losses.records || stream->losses.samples) ||
	       trf_trace_warn(
		       trace,
		       "%s: perf has lost samples; record with a larger --mmap-pages, or less often",
		       trace->path);
}

static enum trf_status read_records(struct stream *stream, struct trf_reader *bytes, bool is_last,
				    struct trf_error *error)
{
	struct trf_perf_record record;
	enum trf_perf_next next;
	size_t first = bytes->offset;

	stream->records.input = *bytes;
	stream->records.input.is_big_endian = stream->header.data.is_big_endian;
	while ((next = trf_perf_records_next(&stream->records, &record)) == TRF_PERF_WHOLE) {
		if (record.type == TRF_PERF_AUXTRACE_INFO)
			return refuse(stream, "holds an instruction trace", error);
		if (!take(stream, &record))
			return trf_no_memory(error);
	}
	bytes->offset = stream->records.input.offset;
	stream->offset += bytes->offset;
	is_last |= next != TRF_PERF_END && next != TRF_PERF_CUT && next != TRF_PERF_CUT_TAIL;

	/* If no record has come since last time, no older one is on its way. */
	bool takes_all =
		is_last || bytes->offset == first || stream->copies.count > MOST_WAITING_BYTES;
	if (next == TRF_PERF_NO_MEMORY ||
	    !replay_up_to(stream, takes_all ? UINT64_MAX : stream->settled_ns) ||
	    !(is_last ? report_end(stream, next, stream->offset) : report_loss(stream)))
		return trf_no_memory(error);
	return is_last ? TRF_ERROR_NO_ITEM : TRF_OK;
}

static enum trf_status read_stream(void *state, struct trf_reader *bytes, bool is_last,
				   struct trf_collector *collector, struct trf_error *error)
{
	struct stream *stream = state;

	stream->chains.collector = collector;
	collector->resolver.hides_stray_callers = true;
	if (!stream->has_header)
		TRF_TRY(read_header(stream, bytes, is_last, error));
	return stream->has_header ? read_records(stream, bytes, is_last, error) : TRF_OK;
}

const struct trf_live_format trf_perf_live = {&trf_perf_format, start, read_stream, free_stream};
