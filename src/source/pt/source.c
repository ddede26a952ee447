#include "source/pt/source.h"

static size_t code_bytes(const void *state)
{
	return trf_step_table_bytes(((const struct trf_pt *)state)->indexed_with);
}

static void free_pt(void *state)
{
	struct trf_pt *pt = state;

	for (size_t i = 0; i < TRF_GRAINS; i++)
		trf_step_table_free(&pt->tables[i]);
	TRF_EACH(buffer, &pt->buffers)
		free(buffer->parts.items);
	free(pt->buffers.items);
	TRF_EACH(filter, &pt->config.filters)
		free(filter->path);
	free(pt->config.filters.items);
	TRF_EACH(block, &pt->blocks)
		free(*block);
	free(pt->blocks.items);
	TRF_EACH(points, &pt->surveyed.all) {
		trf_resume_points_free(*points);
		free(*points);
	}
	free(pt->surveyed.all.items);
	trf_map_free(&pt->surveyed.by_segment);
	free(pt);
}

bool trf_pt_add_source(struct trf_trace *trace)
{
	static const struct trf_source_kind kind = {
		.open_items = trf_pt_open_items, .code_bytes = code_bytes, .free = free_pt};

	trace->pt = aligned_alloc(_Alignof(struct trf_pt), sizeof(*trace->pt));
	if (!trace->pt)
		return false;
	*trace->pt = (struct trf_pt){0};
	trf_trace_add_source(trace, &kind, trace->pt, 0);
	return true;
}

bool trf_pt_add_part(struct trf_trace *trace, const struct trf_schedule *schedule,
		     struct trf_pt_part part, bool follows_loss)
{
	struct trf_pt_buffer *last =
		trace->pt->buffers.count ? TRF_LAST(&trace->pt->buffers) : NULL;
	struct trf_pt_buffer fresh = {.config = &trace->pt->config, .schedule = schedule};

	trace->raw_bytes += part.size;
	if (schedule->cpu == TRF_NO_CPU)
		trace->threads.items[schedule->executions.items->thread]->raw_bytes += part.size;
	if (last && last->schedule == schedule) {
		last->ends_in_loss |=
			follows_loss || (part.size && part.offset != trf_pt_buffer_end(last));
		if (!last->ends_in_loss)
			return !part.size || TRF_PUSH(&last->parts, part);
	}
	if (!part.size || (TRF_PUSH(&fresh.parts, part) && TRF_PUSH(&trace->pt->buffers, fresh)))
		return true;
	free(fresh.parts.items);
	return false;
}

static uint64_t first_tsc(const struct trf_pt_buffer *buffer)
{
	uint64_t end = trf_pt_buffer_end(buffer);
	uint64_t psb = trf_pt_buffer_find_psb(buffer, trf_pt_buffer_begin(buffer), end);
	struct trf_pt_header header = {0};

	if (psb < end)
		trf_pt_header_read(buffer, psb, &header);
	return header.clock.coarse;
}

static enum trf_status check_buffers(struct trf_trace *trace, struct trf_error *error)
{
	size_t useless = 0, bytes = 0;

	TRF_EACH(buffer, &trace->pt->buffers) {
		uint64_t begin = trf_pt_buffer_begin(buffer), end = trf_pt_buffer_end(buffer);
		uint64_t psb = trf_pt_buffer_find_psb(buffer, begin, end);

		useless += psb == end;
		if (psb == end || trf_pt_buffer_has_flow_before(buffer, psb))
			bytes += psb - begin;
	}
	if (trace->schedules.count && useless == trace->pt->buffers.count)
		return trf_fail(
			error, TRF_ERROR_INPUT,
			"%s: its %zu bytes of Intel PT have no PSB packet, so decoding has nowhere to start; record for longer, or with a larger buffer or a lower psb_period",
			trace->path, bytes);
	if (bytes &&
	    !trf_trace_warn_of_loss(
		    trace,
		    "%s: %zu bytes of Intel PT are left out: no PSB packet comes before them",
		    trace->path, bytes))
		return trf_no_memory(error);
	return TRF_OK;
}

enum trf_status trf_pt_seal(struct trf_trace *trace, struct trf_error *error)
{
	for (size_t i = trace->pt->buffers.count; i-- > 1;) {
		struct trf_pt_buffer *buffer = &trace->pt->buffers.items[i];

		if (buffer[-1].schedule == buffer->schedule) {
			uint64_t tsc = first_tsc(buffer);

			buffer[-1].resume_tsc = tsc ? tsc : buffer->resume_tsc;
		}
	}
	if (trace->pt->buffers.count)
		trace->sources->finest = TRF_STREAM_ITEMS;
	return check_buffers(trace, error);
}
