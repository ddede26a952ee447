#include "format/bundle/save_buffers.h"
#include "source/pt/source.h"

#include <endian.h>
#include <linux/perf_event.h>

static void copy(struct trf_out *out, const struct trf_pt_buffer *buffer, uint64_t from,
		 uint64_t to)
{
	TRF_EACH(part, &buffer->parts) {
		uint64_t start = TRF_MAX(from, part->offset),
			 end = TRF_MIN(to, part->offset + part->size);

		if (start < end)
			trf_out_bytes(out, (const char *)part->bytes + (start - part->offset),
				      end - start);
	}
}

/* Where the last packet that is all there ends. */
static uint64_t last_packet_end(const struct trf_pt_buffer *buffer, uint64_t psb)
{
	uint64_t end = trf_pt_buffer_end(buffer), at = psb;
	struct trf_pt_packet_state state = {.errata = buffer->config->errata};

	while ((psb = trf_pt_buffer_find_psb(buffer, psb + 1, end)) < end)
		at = psb;
	while (at < end) {
		struct trf_pt_packet packet = trf_pt_buffer_packet(buffer, &state, at);

		if (packet.type == TRF_PT_CUT)
			break;
		at += packet.size;
	}
	return at;
}

/* Writes what makes the bytes after a cut decode on their own, and returns where those start. */
static uint64_t begin_at(struct trf_out *out, const struct trf_exec_cut *cut)
{
	if (cut->enable_end > cut->offset) {
		trf_out_cut_header(out, cut);
		copy(out, cut->buffer, cut->offset, cut->enable);
		trf_out_cut_enable(out, cut);
	}
	return cut->enable_end;
}

void trf_out_pt_buffer(struct trf_out *out, const struct trf_trace *trace,
		       const struct trf_schedule *schedule, const struct trf_exec_cut *from,
		       const struct trf_exec_cut *to)
{
	bool follows_loss = false;

	TRF_EACH(buffer, &trace->pt->buffers) {
		if (buffer->schedule != schedule || (from->buffer && buffer < from->buffer))
			continue;

		uint64_t begin = trf_pt_buffer_begin(buffer), end = trf_pt_buffer_end(buffer);
		uint64_t psb = trf_pt_buffer_find_psb(buffer, begin, end);
		uint64_t start = buffer == from->buffer ? begin_at(out, from)
				 : follows_loss		? psb
							: begin;
		if (buffer == to->buffer) {
			copy(out, buffer, start, to->offset);
			return;
		}
		copy(out, buffer, start, buffer->ends_in_loss ? last_packet_end(buffer, psb) : end);
		if (buffer->ends_in_loss && psb < end)
			trf_out_string(out, "\x02\xf3"); /* OVF */
		follows_loss = true;
	}
}

struct switches {
	struct trf_out *out;
	const struct trf_trace *trace;
	const struct trf_programs *programs;
	uint64_t last_ns;

	/* Where the search for this CPU's next PSB stands. */
	const struct trf_pt_buffer *buffer;
	uint64_t psb, psb_tsc;
};

/* A thread's tid and pid at @p tsc, as a record has them. */
static uint64_t task_at(const struct switches *switches, uint32_t number, uint64_t tsc)
{
	if (number >= TRF_THREAD_FOREIGN)
		return UINT64_MAX;

	const struct trf_thread *thread = switches->trace->threads.items[number];
	const trf_program_parts *parts = &switches->programs->threads[number];
	if (!parts->count)
		return trf_pair(thread->tid, thread->pid);

	size_t begun = TRF_COUNT_UP_TO(parts, from_tsc, tsc);
	const struct trf_program_part *part = &parts->items[begun - (begun > 0)];
	return trf_pair(part->tid, part->pid);
}

/* LLDB refuses two switches at one time, so each comes at least a nanosecond after the last. */
static void write_record(struct switches *switches, uint32_t type, uint16_t misc, uint64_t task,
			 uint64_t time_ns)
{
	uint64_t words[4] = {type | (uint64_t)misc << 32 | (uint64_t)sizeof(words) << 48, 0, task,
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

	while (switches->psb_tsc < TRF_MAX(tsc, 1) && switches->buffer < end) {
		const struct trf_pt_buffer *buffer = switches->buffer;
		uint64_t limit = trf_pt_buffer_end(buffer);
		struct trf_pt_header header;

		switches->psb =
			buffer->schedule != schedule
				? limit
				: trf_pt_buffer_find_psb(
					  buffer,
					  TRF_MAX(switches->psb, trf_pt_buffer_begin(buffer)),
					  limit);
		if (switches->psb == limit) {
			switches->buffer++;
			switches->psb = 0;
			continue;
		}
		trf_pt_header_read(buffer, switches->psb++, &header);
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

/* The end of the run of other processes' executions that starts at @p execution. */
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

/* An exec that starts another process of the bundle is a switch. Returns who runs after them. */
static uint64_t write_execs(struct switches *switches, const struct trf_execution *execution,
			    uint64_t task, uint64_t end_tsc)
{
	if (execution->thread >= TRF_THREAD_FOREIGN)
		return task;
	TRF_EACH(part, &switches->programs->threads[execution->thread]) {
		uint64_t next = trf_pair(part->tid, part->pid);

		if (part->from_tsc <= execution->start_tsc || part->from_tsc >= end_tsc ||
		    next == task)
			continue;

		uint64_t time_ns = time_of(&switches->trace->timebase, part->from_tsc);
		write_record(switches, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT,
			     task, time_ns - 1);
		write_record(switches, PERF_RECORD_SWITCH_CPU_WIDE, 0, next, time_ns);
		task = next;
	}
	return task;
}

void trf_out_switches(struct trf_out *out, const struct trf_programs *programs,
		      const struct trf_schedule *schedule, bool compact)
{
	const struct trf_trace *trace = programs->trace;
	struct switches switches = {.out = out,
				    .trace = trace,
				    .programs = programs,
				    .buffer = trace->pt->buffers.items};
	const struct trf_execution *end = TRF_LAST(&schedule->executions) + 1;

	for (const struct trf_execution *execution = schedule->executions.items; execution < end;
	     execution++) {
		if (execution->thread == TRF_THREAD_UNKNOWN)
			continue;

		uint64_t task = task_at(&switches, execution->thread, execution->start_tsc);
		if (execution->start == TRF_BOUND_RECORDED) {
			/*
			 * perf starts the trace just before it records the switch; LLDB needs the
			 * opposite.
			 */
			uint64_t psb = next_psb_time(&switches, schedule, execution->start_tsc);
			bool is_late = execution->switch_in_tsc > execution->start_tsc &&
				       psb <= execution->switch_in_tsc;

			write_record(&switches, PERF_RECORD_SWITCH_CPU_WIDE, 0, task,
				     is_late ? trf_tsc_to_ns(&trace->timebase, psb) - 1
					     : time_of(&trace->timebase, execution->switch_in_tsc));
		}
		task = write_execs(&switches, execution, task,
				   execution + 1 < end ? execution[1].start_tsc : UINT64_MAX);
		if (compact)
			execution = last_foreign(execution, end);
		if (execution->end == TRF_BOUND_LOST)
			write_record(&switches, PERF_RECORD_LOST, 0, task, 0);
		if (execution->end == TRF_BOUND_OPEN || !execution->switch_out_tsc)
			continue;

		/* At a tie, it is the thread coming in that owns the packets. */
		bool is_tie = execution + 1 < end &&
			      execution[1].switch_in_tsc == execution->switch_out_tsc;
		write_record(&switches, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT,
			     task, time_of(&trace->timebase, execution->switch_out_tsc) - is_tie);
	}
}
