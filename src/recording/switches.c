#include "recording/switches.h"

static struct trf_execution *current(const struct trf_switches *switches)
{
	return TRF_LAST(&switches->schedule->executions);
}

static bool begin(struct trf_switches *switches, struct trf_execution execution)
{
	const struct trf_execution *last = current(switches);

	if (last->thread == TRF_THREAD_UNKNOWN && execution.start_tsc <= last->start_tsc)
		switches->schedule->executions.count--;
	else
		execution.start_tsc = TRF_MAX(execution.start_tsc, last->start_tsc);
	if (execution.thread < TRF_THREAD_FOREIGN) {
		struct trf_thread *thread = switches->trace->threads.items[execution.thread];

		execution.space = thread->space;
		thread->executions++;
	}
	return TRF_PUSH(&switches->schedule->executions, execution);
}

static uint64_t in_order(struct trf_switches *switches, uint64_t tsc)
{
	return switches->last_tsc = TRF_MAX(switches->last_tsc, tsc);
}

bool trf_switches_in(struct trf_switches *switches, uint64_t tsc, uint32_t thread)
{
	struct trf_execution *last = current(switches);
	struct trf_execution next = {.thread = thread};

	next.start_tsc = next.switch_in_tsc = in_order(switches, tsc);
	if (switches->is_running && last->thread == thread && switches->are_complete)
		return true; /* perf reports the start of tracing, and then the switch. */
	if (switches->is_running)
		last->end = TRF_BOUND_LOST;
	else if (switches->are_complete && !switches->lost_some)
		next.start_tsc = last->start_tsc;
	switches->is_running = switches->has_records = true;
	switches->lost_some = false;
	return begin(switches, next);
}

bool trf_switches_out(struct trf_switches *switches, uint64_t tsc, uint32_t thread)
{
	struct trf_execution *last = current(switches);

	tsc = in_order(switches, tsc);
	if (!switches->is_running || last->thread != thread) {
		/* With two records missing, the thread that came in keeps the code, marked. */
		struct trf_execution unannounced = {
			.thread = thread,
			.start_tsc = switches->is_running ? tsc : last->start_tsc,
			.start = switches->has_records ? TRF_BOUND_LOST : TRF_BOUND_OPEN,
		};

		if (switches->is_running)
			last->end = TRF_BOUND_LOST;
		if (!begin(switches, unannounced))
			return false;
	}
	current(switches)->switch_out_tsc = tsc;
	switches->is_running = switches->lost_some = false;
	switches->has_records = true;
	return begin(switches, (struct trf_execution){.thread = TRF_THREAD_UNKNOWN,
						      .start_tsc = TRF_MAX(tsc, tsc + 1)});
}

void trf_switches_lose(struct trf_switches *switches)
{
	if (switches->is_running)
		current(switches)->end = TRF_BOUND_LOST;
	switches->lost_some = switches->has_records = true;
}

bool trf_switches_finish(struct trf_switches *switches)
{
	struct trf_schedule *schedule = switches->schedule;
	const struct trf_execution *only = NULL;

	if (switches->is_running && current(switches)->end == TRF_BOUND_RECORDED)
		current(switches)->end = TRF_BOUND_OPEN;

	/* Without a clock, packets can be placed only if one thread alone ever ran here. */
	TRF_EACH(execution, &schedule->executions) {
		if (execution->thread == TRF_THREAD_UNKNOWN)
			continue;
		if (only && only->thread != execution->thread) {
			schedule->untimed = schedule->executions.count;
			return begin(switches, (struct trf_execution){.thread = TRF_THREAD_UNKNOWN,
								      .start_tsc = UINT64_MAX});
		}
		only = only ? only : execution;
	}
	schedule->untimed = only ? only - schedule->executions.items : 0;
	return true;
}
