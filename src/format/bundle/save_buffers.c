#include "format/bundle/save_buffers.h"
#include "source/pt/source.h"

#include <endian.h>
#include <linux/perf_event.h>

static void copy(struct trf_out *out, const struct trf_pt_buffer *stream, uint64_t from,
		 uint64_t to)
{
	TRF_EACH(part, &stream->parts) {
		uint64_t start = TRF_MAX(from, part->offset),
			 end = TRF_MIN(to, part->offset + part->size);

		if (start < end)
			trf_out_bytes(out, (const char *)part->bytes + (start - part->offset),
				      end - start);
	}
}

/* Where the last packet that is all there ends. */
static uint64_t last_packet_end(const struct trf_pt_buffer *stream, uint64_t psb)
{
	uint64_t end = trf_pt_buffer_end(stream), at = psb;
	struct trf_pt_packet_state state = {.errata = stream->config->errata};

	while ((psb = trf_pt_buffer_find_psb(stream, psb + 1, end)) < end)
		at = psb;
	while (at < end) {
		struct trf_pt_packet packet = trf_pt_buffer_packet(stream, &state, at);

		if (packet.type == TRF_PT_CUT)
			break;
		at += packet.size;
	}
	return at;
}

void trf_out_pt_buffer(struct trf_out *out, const struct trf_trace *trace,
		       const struct trf_schedule *schedule)
{
	bool follows_loss = false;

	TRF_EACH(stream, &trace->pt->buffers) {
		if (stream->schedule != schedule)
			continue;

		uint64_t begin = trf_pt_buffer_begin(stream), end = trf_pt_buffer_end(stream);
		uint64_t psb = trf_pt_buffer_find_psb(stream, begin, end);
		copy(out, stream, follows_loss ? psb : begin,
		     stream->ends_in_loss ? last_packet_end(stream, psb) : end);
		if (stream->ends_in_loss && psb < end)
			trf_out_string(out, "\x02\xf3");
		follows_loss = true;
	}
}

struct switches {
	struct trf_out *out;
	const struct trf_trace *trace;
	uint64_t last_ns;

	/* The next PSB of this CPU. */
	const struct trf_pt_buffer *stream;
	uint64_t psb, psb_tsc;
};

/* LLDB refuses two switches at one time, so each comes at least a nanosecond after the last. */
static void write_record(struct switches *switches, uint32_t type, uint16_t misc, uint32_t thread,
			 uint64_t time_ns)
{
	const struct trf_thread *own =
		thread < TRF_THREAD_FOREIGN ? switches->trace->threads.items[thread] : NULL;
	uint64_t words[4] = {type | (uint64_t)misc << 32 | (uint64_t)sizeof(words) << 48, 0,
			     own ? trf_pair(own->tid, own->pid) : UINT64_MAX,
			     TRF_MAX(time_ns, switches->last_ns + 1)};

	if (type != PERF_RECORD_LOST)
		switches->last_ns = words[3];
	for (size_t i = 0; i < TRF_COUNT(words); i++)
		words[i] = htole64(words[i]);
	trf_out_bytes(switches->out, (const char *)words, sizeof(words));
}

/* The time of the first PSB at or after @p tsc, which never goes back. */
static uint64_t next_psb_time(struct switches *switches, const struct trf_schedule *schedule,
			      uint64_t tsc)
{
	const struct trf_pt_buffer *end =
		switches->trace->pt->buffers.items + switches->trace->pt->buffers.count;

	while (switches->psb_tsc < TRF_MAX(tsc, 1) && switches->stream < end) {
		const struct trf_pt_buffer *stream = switches->stream;
		uint64_t limit = trf_pt_buffer_end(stream);
		struct trf_pt_header header;

		switches->psb =
			stream->schedule != schedule
				? limit
				: trf_pt_buffer_find_psb(
					  stream,
					  TRF_MAX(switches->psb, trf_pt_buffer_begin(stream)),
					  limit);
		if (switches->psb == limit) {
			switches->stream++;
			switches->psb = 0;
			continue;
		}
		trf_pt_header_read(stream, switches->psb++, &header);
		switches->psb_tsc = header.clock.coarse;
	}
	return switches->psb_tsc >= TRF_MAX(tsc, 1) ? switches->psb_tsc : UINT64_MAX;
}

/* The first nanosecond that reads back as @p tsc or later. */
static uint64_t time_of(const struct trf_timebase *timebase, uint64_t tsc)
{
	uint64_t time_ns = trf_tsc_to_ns(timebase, tsc);

	return time_ns + (trf_ns_to_tsc(timebase, time_ns) < tsc);
}

static bool is_plain_foreign(const struct trf_execution *execution)
{
	return execution->thread == TRF_THREAD_FOREIGN && execution->start == TRF_BOUND_RECORDED &&
	       execution->end == TRF_BOUND_RECORDED;
}

/* The last of the other processes' turns in a row from @p execution on. */
static const struct trf_execution *last_foreign(const struct trf_execution *execution,
						const struct trf_execution *end)
{
	for (const struct trf_execution *next = execution + 1;
	     is_plain_foreign(execution) && next < end &&
	     (is_plain_foreign(next) || next->thread == TRF_THREAD_UNKNOWN);
	     next++)
		if (next->thread == TRF_THREAD_FOREIGN)
			execution = next;
	return execution;
}

void trf_out_switches(struct trf_out *out, const struct trf_trace *trace,
		      const struct trf_schedule *schedule, bool compact)
{
	struct switches switches = {.out = out, .trace = trace, .stream = trace->pt->buffers.items};
	const struct trf_execution *end = TRF_LAST(&schedule->executions) + 1;

	for (const struct trf_execution *turn = schedule->executions.items; turn < end; turn++) {
		if (turn->thread == TRF_THREAD_UNKNOWN)
			continue;
		if (turn->start == TRF_BOUND_RECORDED) {
			/*
			 * perf starts the trace just before it records the switch; LLDB needs the
			 * opposite.
			 */
			uint64_t psb = next_psb_time(&switches, schedule, turn->start_tsc);
			bool is_late =
				turn->switch_in_tsc > turn->start_tsc && psb <= turn->switch_in_tsc;

			write_record(&switches, PERF_RECORD_SWITCH_CPU_WIDE, 0, turn->thread,
				     is_late ? trf_tsc_to_ns(&trace->timebase, psb) - 1
					     : time_of(&trace->timebase, turn->switch_in_tsc));
		}
		if (compact)
			turn = last_foreign(turn, end);
		if (turn->end == TRF_BOUND_LOST)
			write_record(&switches, PERF_RECORD_LOST, 0, turn->thread, 0);
		if (turn->end == TRF_BOUND_OPEN || !turn->switch_out_tsc)
			continue;

		/* At a tie, it is the thread coming in that owns the packets. */
		bool is_tie = turn + 1 < end && turn[1].switch_in_tsc == turn->switch_out_tsc;
		write_record(&switches, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT,
			     turn->thread,
			     time_of(&trace->timebase, turn->switch_out_tsc) - is_tie);
	}
}
