#include "index/rings.h"
#include "source/pt/source.h"

/*
 * An execution may be stretched back to the end of the one before, when the thread was elsewhere.
 */
static uint64_t began_at(const struct trf_execution *execution)
{
	return TRF_MAX(execution->start_tsc, execution->switch_in_tsc);
}

static bool find_before(const struct trf_pt_buffer *buffer, trf_loss_taker *take, void *context)
{
	const struct trf_schedule *schedule = buffer->schedule;
	uint64_t begin = trf_pt_buffer_begin(buffer), end = trf_pt_buffer_end(buffer);
	uint64_t psb = trf_pt_buffer_find_psb(buffer, begin, end);
	struct trf_pt_header header = {.clock.coarse = buffer->resume_tsc ? buffer->resume_tsc
									  : UINT64_MAX};

	if (psb < end)
		trf_pt_header_read(buffer, psb, &header);

	uint64_t tsc = header.clock.coarse;
	bool has_wrapped = trf_pt_buffer_has_flow_before(buffer, psb) ||
			   (buffer->config->is_snapshot && header.has_ip);
	struct trf_loss loss = {has_wrapped ? TRF_LOSS_OVERWRITTEN : TRF_LOSS_UNCOVERED, begin};
	if (schedule->cpu == TRF_NO_CPU || !tsc)
		return !has_wrapped ||
		       take(context, schedule, &schedule->executions.items[schedule->untimed], loss,
			    0);

	size_t count = TRF_COUNT_UP_TO(&schedule->executions, start_tsc, tsc);
	for (size_t i = 0; i + !has_wrapped < count; i++) {
		const struct trf_execution *execution = &schedule->executions.items[i];

		if (began_at(execution) < tsc &&
		    !take(context, schedule, execution, loss, began_at(execution)))
			return false;
	}
	return true;
}

/* The rings of a snapshot are read one after another, while the threads go on. */
static bool find_after(const struct trf_pt_buffer *buffer, trf_loss_taker *take, void *context)
{
	const struct trf_schedule *schedule = buffer->schedule;
	struct trf_loss loss = {TRF_LOSS_UNCOVERED, trf_pt_buffer_end(buffer)};
	uint64_t tsc = TRF_LAST(&buffer->parts)->reference_tsc;

	if (!buffer->config->is_snapshot || schedule->cpu == TRF_NO_CPU || !tsc)
		return true;
	for (size_t i = TRF_COUNT_UP_TO(&schedule->executions, start_tsc, tsc) - 1;
	     i < schedule->executions.count; i++) {
		const struct trf_execution *execution = &schedule->executions.items[i];

		if (!take(context, schedule, execution, loss, TRF_MAX(began_at(execution), tsc)))
			return false;
	}
	return true;
}

bool trf_rings_find_losses(const struct trf_trace *trace, trf_loss_taker *take, void *context)
{
	TRF_EACH(buffer, &trace->pt->buffers) {
		bool is_first = buffer == trace->pt->buffers.items ||
				buffer[-1].schedule != buffer->schedule;
		bool is_last = buffer == TRF_LAST(&trace->pt->buffers) ||
			       buffer[1].schedule != buffer->schedule;

		if ((is_first && !find_before(buffer, take, context)) ||
		    (is_last && !find_after(buffer, take, context)))
			return false;
	}
	return true;
}
