#include "format/perf/pt/cpus.h"

enum { TYPE_TRACEPOINT = 2, LONGEST_HANDOVER_TICKS = 100000 };

static const struct trf_perf_task nobody = {-1, -1};

struct trf_schedule *trf_perf_cpus_add(struct trf_perf_cpus *cpus, int32_t number)
{
	struct trf_trace *trace = cpus->machine->trace;
	struct trf_perf_cpu cpu = {.switches = {.trace = trace,
						.schedule = trf_trace_add_schedule(trace, number),
						.are_complete = true}};

	return cpu.switches.schedule && TRF_PUSH(&cpus->all, cpu) &&
			       trf_map_set(&cpus->cpu_of_number, (uint32_t)number, cpus->all.count)
		       ? cpu.switches.schedule
		       : NULL;
}

static struct trf_thread *thread_on(struct trf_perf_cpus *cpus, struct trf_perf_cpu *cpu,
				    struct trf_perf_task task, uint64_t time_ns)
{
	struct trf_thread *thread = trf_perf_machine_thread(cpus->machine, task, time_ns);

	if (!thread || task.tid > 0)
		return thread;

	struct trf_thread **own = task.tid ? &cpu->unknown : &cpu->idle;
	bool *is_taken = task.tid ? &cpus->has_unknown : &cpus->has_idle;
	if (!*own && !*is_taken) {
		*own = thread;
	} else if (!*own) {
		*own = trf_trace_add_thread(thread->trace, thread->pid, thread->tid, thread->space);
		if (*own)
			memcpy((*own)->name, thread->name, sizeof(thread->name));
	}
	*is_taken = true;
	return *own;
}

static bool switch_in(struct trf_perf_cpus *cpus, struct trf_perf_cpu *cpu,
		      struct trf_perf_task task, uint64_t time_ns)
{
	const struct trf_thread *thread = thread_on(cpus, cpu, task, time_ns);

	return thread &&
	       trf_switches_in(&cpu->switches, trf_perf_machine_ticks(cpus->machine, time_ns),
			       thread->number);
}

static bool switch_out(struct trf_perf_cpus *cpus, struct trf_perf_cpu *cpu,
		       struct trf_perf_task task, uint64_t time_ns)
{
	struct trf_switches *switches = &cpu->switches;
	uint64_t tsc = trf_perf_machine_ticks(cpus->machine, time_ns);

	if (switches->is_running) {
		uint32_t running = TRF_LAST(&switches->schedule->executions)->thread;
		const struct trf_thread *thread = switches->trace->threads.items[running];

		/* A thread that has exited has no tid any more. */
		if (task.tid == -1 || task.tid == thread->tid)
			return trf_switches_out(switches, tsc, running);
	}

	const struct trf_thread *thread = thread_on(cpus, cpu, task, time_ns);
	return thread && trf_switches_out(switches, tsc, thread->number);
}

bool trf_perf_is_switch_sample(const struct trf_perf_header *header,
			       const struct trf_perf_sample *sample)
{
	const struct trf_perf_event *event = sample->origin.event;

	return header->sched_switch.next_tid_offset && event && event->type == TYPE_TRACEPOINT &&
	       event->config == header->sched_switch.id &&
	       !trf_perf_header_has_flags(header, TRF_PERF_CONTEXT_SWITCH);
}

static bool take_tracepoint(struct trf_perf_cpus *cpus, struct trf_perf_cpu *cpu,
			    struct trf_perf_record *record)
{
	const struct trf_perf_header *header = cpus->machine->header;
	struct trf_perf_sample sample;

	trf_perf_sample_read(header, record, &sample);

	const struct trf_perf_origin *origin = &sample.origin;
	struct trf_reader field =
		trf_reader_at(sample.raw, header->sched_switch.next_tid_offset, 4);
	struct trf_perf_task next = {-1, (int32_t)trf_read_uint(&field, 4)};
	if (field.overrun) {
		record->body.overrun = true;
		trf_switches_lose(&cpu->switches);
		return true;
	}
	if (!next.tid)
		next.pid = 0;
	return switch_out(cpus, cpu, (struct trf_perf_task){origin->pid, origin->tid},
			  origin->time_ns) &&
	       switch_in(cpus, cpu, next, origin->time_ns);
}

bool trf_perf_cpus_take(struct trf_perf_cpus *cpus, struct trf_perf_record *record,
			const struct trf_perf_origin *origin)
{
	uint32_t found = trf_map_get(&cpus->cpu_of_number, (uint32_t)origin->cpu);
	struct trf_perf_task task = {origin->pid, origin->tid};

	if (!found)
		return true;

	struct trf_perf_cpu *cpu = &cpus->all.items[found - 1];
	switch (record->type) {
	case TRF_PERF_SWITCH:
	case TRF_PERF_SWITCH_CPU_WIDE:
		return record->misc & TRF_PERF_MISC_SWITCH_OUT
			       ? switch_out(cpus, cpu, task, origin->time_ns)
			       : switch_in(cpus, cpu, task, origin->time_ns);
	case TRF_PERF_ITRACE_START:
		task = trf_perf_task_read(&record->body);
		return record->body.overrun || switch_in(cpus, cpu, task, origin->time_ns);
	case TRF_PERF_SAMPLE:
		return take_tracepoint(cpus, cpu, record);
	case TRF_PERF_LOST:
		trf_switches_lose(&cpu->switches);
		return true;
	default:
		return true;
	}
}

/* If the switches have no times to compare, the packets' own must not pick a thread. */
static void ignore_times(struct trf_schedule *schedule)
{
	struct trf_execution *only = schedule->executions.items;

	*only = schedule->executions.items[schedule->untimed];
	only->start_tsc = 0;
	schedule->executions.count = 1;
	schedule->untimed = 0;
}

static bool adopt_unknown(struct trf_perf_cpus *cpus, struct trf_perf_cpu *cpu)
{
	TRF_EACH(execution, &cpu->switches.schedule->executions) {
		if (execution->thread != TRF_THREAD_UNKNOWN)
			continue;

		struct trf_thread *thread = thread_on(cpus, cpu, nobody, 0);
		if (!thread)
			return false;
		execution->thread = thread->number;
		execution->space = thread->space;
		thread->executions++;
	}
	return true;
}

bool trf_perf_cpus_finish(struct trf_perf_cpus *cpus, bool keeps_unknown)
{
	TRF_EACH(cpu, &cpus->all) {
		if (!trf_switches_finish(&cpu->switches))
			return false;
		if (!cpu->switches.last_tsc)
			ignore_times(cpu->switches.schedule);
		if (keeps_unknown && !adopt_unknown(cpus, cpu))
			return false;
	}
	return true;
}

/* A thread of a process that is not traced has no code in the recording. */
static bool is_traced(const struct trf_execution *execution)
{
	return execution->space && execution->space->mappings.count;
}

uint64_t trf_perf_cpus_count_handovers(const struct trf_perf_cpus *cpus)
{
	uint64_t count = 0;

	TRF_EACH(cpu, &cpus->all) {
		const struct trf_execution *last = NULL;

		TRF_EACH(next, &cpu->switches.schedule->executions) {
			count +=
				last && is_traced(last) && is_traced(next) &&
				last->thread != next->thread &&
				next->switch_in_tsc - last->switch_out_tsc < LONGEST_HANDOVER_TICKS;
			last = next;
		}
	}
	return count;
}

void trf_perf_cpus_free(struct trf_perf_cpus *cpus)
{
	free(cpus->all.items);
	trf_map_free(&cpus->cpu_of_number);
}
