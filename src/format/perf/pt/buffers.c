#include "format/perf/pt/buffers.h"

#include "format/perf/file/sideband.h"
#include "format/perf/pt/overlap.h"

enum { AUX_TRUNCATED = 1, AUX_OVERWRITE = 2, AUX_PARTIAL = 4 };

/* Leaves room to add a size to any offset. */
static const uint64_t OFFSET_MASK = UINT64_MAX >> 2;

static uint64_t owner_of(int32_t cpu, int32_t tid)
{
	return trf_pair(cpu, cpu == -1 ? tid : 0);
}

static struct trf_perf_buffer *add_buffer(struct trf_perf_buffers *buffers, int32_t cpu,
					  int32_t tid)
{
	return TRF_PUSH(&buffers->all, (struct trf_perf_buffer){.cpu = cpu, .tid = tid}) &&
			       trf_map_set(&buffers->buffer_of_owner, owner_of(cpu, tid),
					   buffers->all.count)
		       ? TRF_LAST(&buffers->all)
		       : NULL;
}

static struct trf_perf_buffer *buffer_of(struct trf_perf_buffers *buffers, int32_t cpu, int32_t tid)
{
	uint32_t found = trf_map_get(&buffers->buffer_of_owner, owner_of(cpu, tid));

	return found ? &buffers->all.items[found - 1] : add_buffer(buffers, cpu, tid);
}

static struct trf_perf_buffer *buffer_of_origin(struct trf_perf_buffers *buffers,
						const struct trf_perf_origin *origin)
{
	return buffer_of(buffers, buffers->info->is_per_cpu ? origin->cpu : -1, origin->tid);
}

static bool add_payload(struct trf_perf_buffers *buffers, struct trf_perf_buffer *buffer,
			struct trf_perf_payload payload, bool is_unpacked)
{
	if (!buffer)
		return false;
	if (is_unpacked && payload.part.size) {
		void *copy = malloc(payload.part.size);

		if (!copy || !TRF_PUSH(&buffers->trace->pt->blocks, copy)) {
			free(copy);
			return false;
		}
		payload.part.bytes = memcpy(copy, payload.part.bytes, payload.part.size);
	}
	return TRF_PUSH(&buffer->payloads, payload);
}

static bool take_auxtrace(struct trf_perf_buffers *buffers, struct trf_perf_record *record,
			  bool is_cut)
{
	struct trf_perf_auxtrace auxtrace = trf_perf_auxtrace_read(&record->body);
	struct trf_perf_payload payload = {
		.part = {auxtrace.offset & OFFSET_MASK, record->tail.data, record->tail.size,
			 auxtrace.reference_tsc},
		.is_snapshot = buffers->info->is_snapshot,
		.has_offset = true,
		.is_cut = is_cut,
	};

	if (record->body.overrun)
		return true;

	struct trf_perf_buffer *buffer = buffer_of(buffers, auxtrace.cpu, auxtrace.tid);
	if (buffer && buffer->cpu == -1 && buffer->payloads.count &&
	    buffer->index != auxtrace.index)
		buffer =
			add_buffer(buffers, -1, auxtrace.tid); /* Another thread has the tid now. */
	if (buffer)
		buffer->index = auxtrace.index;
	return add_payload(buffers, buffer, payload, record->is_unpacked);
}

static bool take_aux(struct trf_perf_buffers *buffers, struct trf_reader *body,
		     const struct trf_perf_origin *origin)
{
	uint64_t offset = trf_read_uint(body, 8), size = trf_read_uint(body, 8);
	uint64_t flags = trf_read_uint(body, 8);

	buffers->partial_count += (flags & AUX_PARTIAL) != 0;
	if (!(flags & AUX_TRUNCATED) || flags & AUX_OVERWRITE)
		return true;

	struct trf_perf_buffer *buffer = buffer_of_origin(buffers, origin);
	return buffer && TRF_PUSH(&buffer->losses, (offset + size) & OFFSET_MASK);
}

bool trf_perf_buffers_take(struct trf_perf_buffers *buffers, struct trf_perf_record *record,
			   const struct trf_perf_origin *origin, bool is_cut)
{
	if (!buffers->info->is_pt) {
		buffers->foreign_bytes += record->type == TRF_PERF_AUXTRACE ? record->tail.size : 0;
		return true;
	}
	if (record->type == TRF_PERF_AUXTRACE)
		return take_auxtrace(buffers, record, is_cut);
	return record->type != TRF_PERF_AUX || take_aux(buffers, &record->body, origin);
}

bool trf_perf_buffers_take_sample(struct trf_perf_buffers *buffers,
				  const struct trf_perf_sample *sample, bool is_unpacked)
{
	if (!sample->aux.size || !buffers->info->is_pt) {
		buffers->foreign_bytes += sample->aux.size;
		return true;
	}

	uint64_t tsc = trf_ns_to_tsc(&buffers->trace->timebase, sample->origin.time_ns);
	struct trf_perf_payload payload = {.part = {0, sample->aux.data, sample->aux.size, tsc},
					   .is_snapshot = true};
	return add_payload(buffers, buffer_of_origin(buffers, &sample->origin), payload,
			   is_unpacked);
}

/* Cuts the padding off @p payload, and says how much of @p next is not new. False at a gap. */
static bool fit(struct trf_perf_payload *payload, const struct trf_perf_payload *next,
		uint64_t *repeated)
{
	struct trf_pt_part *part = &payload->part;
	uint64_t distance = next->part.offset - part->offset;

	*repeated = 0;
	if (payload->has_offset && next->has_offset && distance <= part->size &&
	    distance >= trf_perf_unpadded_size(part)) {
		part->size = distance;
		return true;
	}
	return next->is_snapshot && trf_perf_overlap(part, &next->part, repeated);
}

struct join {
	struct trf_trace *trace;
	const struct trf_schedule *schedule;
	const struct trf_perf_buffer *buffer;
	size_t next_loss;
	bool follows_loss;
};

static void skip(struct trf_pt_part *part, uint64_t size)
{
	part->offset += size;
	part->bytes += size;
	part->size -= size;
}

static bool add_part(struct join *join, struct trf_pt_part *part, uint64_t size)
{
	struct trf_pt_part first = {part->offset, part->bytes, size, part->reference_tsc};
	bool follows_loss = join->follows_loss;

	skip(part, size);
	join->follows_loss = false;
	return trf_pt_add_part(join->trace, join->schedule, first, follows_loss);
}

/* Tracing may have stopped and gone on again between two of perf's reads. */
static bool add_around_losses(struct join *join, struct trf_pt_part part)
{
	for (; join->next_loss < join->buffer->losses.count; join->next_loss++) {
		uint64_t loss = join->buffer->losses.items[join->next_loss];

		if (loss > part.offset + part.size)
			break;
		if (!add_part(join, &part, loss - TRF_MIN(loss, part.offset)))
			return false;
		join->follows_loss = true;
		if (!trf_perf_unpadded_size(&part))
			part.size = 0;
	}
	return add_part(join, &part, part.size);
}

static int by_value(const void *left, const void *right)
{
	return TRF_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool trf_perf_buffer_join(struct trf_perf_buffer *buffer, struct trf_trace *trace,
			  const struct trf_schedule *schedule)
{
	struct join join = {.trace = trace, .schedule = schedule, .buffer = buffer};
	uint64_t repeated = 0, end = 0;

	TRF_SORT(&buffer->losses, by_value);
	TRF_EACH(payload, &buffer->payloads) {
		uint64_t known = repeated;
		bool is_last = payload == TRF_LAST(&buffer->payloads);
		bool goes_on = is_last ? !payload->is_cut : fit(payload, payload + 1, &repeated);
		struct trf_pt_part part = payload->part;

		/*
		 * What was joined already may cover all of this record's bytes, and some of the
		 * next's.
		 */
		if (goes_on && known > part.size)
			repeated += known - part.size;
		skip(&part, TRF_MIN(known, part.size));
		/* The offsets of a ring go round, so its parts are numbered afresh. */
		if (payload->is_snapshot)
			part.offset = end;
		trace->pt->config.is_snapshot |= payload->is_snapshot;
		end = part.offset + part.size;
		if (!add_around_losses(&join, part))
			return false;
		join.follows_loss = !goes_on;
	}
	/* The buffer also filled up after the last of the data. */
	join.follows_loss |= join.next_loss < buffer->losses.count;
	return trf_pt_add_part(trace, schedule, (struct trf_pt_part){0}, join.follows_loss);
}

void trf_perf_buffers_free(struct trf_perf_buffers *buffers)
{
	TRF_EACH(buffer, &buffers->all) {
		free(buffer->payloads.items);
		free(buffer->losses.items);
	}
	free(buffers->all.items);
	trf_map_free(&buffers->buffer_of_owner);
}
