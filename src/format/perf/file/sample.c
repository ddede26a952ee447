/* The order of the fields is that of PERF_RECORD_SAMPLE in <linux/perf_event.h>. */
#include "format/perf/file/sample.h"

enum {
	BRANCH_HARDWARE_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
	BRANCH_WORDS = 3,
	ORIGIN_FIELDS = TRF_SAMPLE_TID | TRF_SAMPLE_TIME | TRF_SAMPLE_ID | TRF_SAMPLE_STREAM_ID |
			TRF_SAMPLE_CPU | TRF_SAMPLE_IDENTIFIER,
};

static const struct trf_perf_origin nowhere = {.pid = -1, .tid = -1, .cpu = -1};

static uint64_t size_of_fields(uint64_t bits)
{
	return 8 * (uint64_t)__builtin_popcountll(bits);
}

static uint64_t read_if(struct trf_reader *reader, uint64_t is_present)
{
	return is_present ? trf_read_uint(reader, 8) : 0;
}

static struct trf_reader take_words(struct trf_reader *reader, uint64_t count, unsigned each)
{
	/* No record holds this many, and the product cannot wrap. */
	return trf_reader_take(reader, TRF_MIN(count, UINT32_MAX) * each * 8);
}

/* perf makes sure that all events keep their id in the same place. */
static const struct trf_perf_event *find_event(const struct trf_perf_header *header,
					       const struct trf_perf_record *record)
{
	const struct trf_perf_event *first = header->events.items;

	if (header->events.count < 2 ||
	    !(first->sample_type & (TRF_SAMPLE_ID | TRF_SAMPLE_IDENTIFIER)))
		return first;

	uint64_t type = first->sample_type & TRF_SAMPLE_IDENTIFIER ? 0 : first->sample_type;
	uint64_t before = size_of_fields(
		type & (TRF_SAMPLE_IP | TRF_SAMPLE_TID | TRF_SAMPLE_TIME | TRF_SAMPLE_ADDRESS));
	uint64_t after = size_of_fields(type & (TRF_SAMPLE_STREAM_ID | TRF_SAMPLE_CPU));
	bool is_sample = record->type == TRF_PERF_SAMPLE;
	struct trf_reader field =
		trf_reader_at(record->body, is_sample ? before : record->body.size - after - 8, 8);
	uint64_t id = trf_read_uint(&field, 8);
	uint32_t found = trf_map_get(&header->event_of_id, id);

	if (found)
		return &header->events.items[found - 1];
	/* What perf synthesises has id 0, and the layout of the first event. */
	return is_sample && id && !type ? NULL : first;
}

/* From the pid to the cpu. Returns the address, which lies among them in a sample. */
static uint64_t read_origin(struct trf_reader *body, uint64_t type, struct trf_perf_origin *origin)
{
	if (type & TRF_SAMPLE_TID) {
		origin->pid = (int32_t)trf_read_uint(body, 4);
		origin->tid = (int32_t)trf_read_uint(body, 4);
	}
	if (body->overrun)
		origin->pid = origin->tid = -1;
	origin->time_ns = read_if(body, type & TRF_SAMPLE_TIME);
	if (origin->time_ns == UINT64_MAX)
		origin->time_ns = 0;

	uint64_t address = read_if(body, type & TRF_SAMPLE_ADDRESS);
	trf_read_bytes(body, size_of_fields(type & (TRF_SAMPLE_ID | TRF_SAMPLE_STREAM_ID)));
	if (type & TRF_SAMPLE_CPU) {
		origin->cpu = (int32_t)trf_read_uint(body, 4);
		trf_read_bytes(body, 4);
	}
	return address;
}

bool trf_perf_origin_read(const struct trf_perf_header *header, struct trf_perf_record *record,
			  struct trf_perf_origin *origin)
{
	*origin = nowhere;
	if (record->type >= TRF_PERF_FIRST_USER_TYPE || !header->events.count ||
	    !(header->events.items->flags & TRF_PERF_SAMPLE_ID_ALL))
		return true;
	origin->event = find_event(header, record);

	uint64_t type = origin->event->sample_type & ORIGIN_FIELDS, size = size_of_fields(type);
	if (size > record->body.size)
		return false;

	struct trf_reader fields = trf_reader_at(record->body, record->body.size - size, size);
	record->body.size -= size;
	read_origin(&fields, type, origin);
	return true;
}

static struct trf_reader take_counters(struct trf_reader *body, uint64_t format)
{
	size_t start = body->offset;
	uint64_t count = format & TRF_READ_GROUP ? trf_read_uint(body, 8) : 1;

	trf_read_bytes(body, size_of_fields(format & TRF_READ_TIMES));
	take_words(body, count, 1 + __builtin_popcountll(format & (TRF_READ_ID | TRF_READ_LOST)));
	return trf_reader_at(*body, start, body->offset - start);
}

static struct trf_reader take_branches(struct trf_reader *body, uint64_t branch_type)
{
	uint64_t count = trf_read_uint(body, 8);

	read_if(body, branch_type & BRANCH_HARDWARE_INDEX);

	struct trf_reader branches = take_words(body, count, BRANCH_WORDS);
	take_words(body, branch_type & BRANCH_COUNTERS ? count : 0, 1);
	return branches;
}

static struct trf_reader take_registers(struct trf_reader *body, uint64_t mask)
{
	uint64_t abi = trf_read_uint(body, 8);

	return trf_reader_take(body, abi ? size_of_fields(mask) : 0);
}

static struct trf_reader take_stack(struct trf_reader *body)
{
	struct trf_reader stack = trf_reader_take(body, trf_read_uint(body, 8));
	uint64_t filled = read_if(body, stack.size);

	stack.size = TRF_MIN(stack.size, filled);
	return stack;
}

static void read_arrays(struct trf_reader *body, const struct trf_perf_event *event,
			struct trf_perf_sample *sample)
{
	uint64_t type = event->sample_type;

	if (type & TRF_SAMPLE_READ)
		sample->counters = take_counters(body, event->read_format);
	if (type & TRF_SAMPLE_CALLCHAIN)
		sample->callchain = take_words(body, trf_read_uint(body, 8), 1);
	if (type & TRF_SAMPLE_RAW)
		sample->raw = trf_reader_take(body, trf_read_uint(body, 4));
	if (type & TRF_SAMPLE_BRANCH_STACK)
		sample->branches = take_branches(body, event->branch_sample_type);
	if (type & TRF_SAMPLE_USER_REGISTERS)
		sample->user_registers = take_registers(body, event->user_registers);
	if (type & TRF_SAMPLE_USER_STACK)
		sample->user_stack = take_stack(body);
	if (!(type & TRF_SAMPLE_AUX))
		return;
	read_if(body, type & (TRF_SAMPLE_WEIGHT | TRF_SAMPLE_WEIGHT_STRUCT));
	trf_read_bytes(body,
		       size_of_fields(type & (TRF_SAMPLE_DATA_SOURCE | TRF_SAMPLE_TRANSACTION)));
	if (type & TRF_SAMPLE_INTERRUPT_REGISTERS)
		take_registers(body, event->interrupt_registers);
	trf_read_bytes(body, size_of_fields(type & (TRF_SAMPLE_PHYSICAL_ADDRESS |
						    TRF_SAMPLE_CGROUP | TRF_SAMPLE_DATA_PAGE_SIZE |
						    TRF_SAMPLE_CODE_PAGE_SIZE)));
	sample->aux = trf_reader_take(body, trf_read_uint(body, 8));
}

bool trf_perf_sample_read(const struct trf_perf_header *header,
			  const struct trf_perf_record *record, struct trf_perf_sample *sample)
{
	const struct trf_perf_event *event = find_event(header, record);
	struct trf_reader body = record->body;

	*sample = (struct trf_perf_sample){.origin = nowhere};
	if (!event)
		return false;

	uint64_t type = event->sample_type;
	sample->origin.event = event;
	read_if(&body, type & TRF_SAMPLE_IDENTIFIER);
	sample->ip = read_if(&body, type & TRF_SAMPLE_IP);
	sample->address = read_origin(&body, type, &sample->origin);
	sample->period = type & TRF_SAMPLE_PERIOD ? trf_read_uint(&body, 8) : event->period;
	read_arrays(&body, event, sample);
	return !body.overrun;
}
