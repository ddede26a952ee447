#include "format/bundle/programs.h"

bool trf_programs_init(struct trf_programs *programs)
{
	programs->last_id = TRF_FIRST_MADE_UP_ID - 1;
	TRF_EACH(thread, &programs->trace->threads) {
		int64_t highest = TRF_MAX((*thread)->pid, (*thread)->tid);

		if (highest > programs->last_id)
			programs->last_id = highest;
	}
	programs->threads = calloc(programs->trace->threads.count + 1, sizeof(*programs->threads));
	return programs->threads;
}

/* When the space had made @p execs execs, or UINT64_MAX if it never did. */
static uint64_t exec_time(const struct trf_space *space, uint32_t execs)
{
	size_t before = execs ? TRF_COUNT_UP_TO(&space->changes, execs, execs - 1) : 0;

	if (!execs)
		return 0;
	return before < space->changes.count ? space->changes.items[before].tsc : UINT64_MAX;
}

static struct trf_program_part part_of(const struct trf_thread *thread, uint32_t execs)
{
	return (struct trf_program_part){execs, exec_time(thread->space, execs),
					 .to_tsc = exec_time(thread->space, execs + 1)};
}

/* Clears @p *can_split if its buffer cannot be cut. */
static bool list_parts(const struct trf_thread *thread, trf_program_parts *parts, bool *can_split)
{
	struct trf_layout old = {0};

	TRF_EACH(chunk, &thread->index.chunks) {
		if (!chunk->segment.buffer)
			continue;

		uint32_t execs = trf_layout_execs(chunk->layout);
		if (!parts->count || execs != TRF_LAST(parts)->execs) {
			struct trf_program_part part = part_of(thread, execs);

			if (parts->count && !trf_trace_is_per_cpu(thread->trace)) {
				part.start = trf_exec_cut_find(chunk, part.from_tsc, old,
							       &TRF_LAST(parts)->start);
				*can_split &= part.start.buffer != NULL;
			}
			*can_split &= !parts->count || execs > TRF_LAST(parts)->execs;
			if (!TRF_PUSH(parts, part))
				return false;
		}
		old = chunk->layout;
	}
	return true;
}

/* The last program keeps the pid, and each thread's last part its tid. */
static bool name_parts(struct trf_programs *programs, const struct trf_thread *thread,
		       uint32_t last_execs, struct trf_map *pids)
{
	trf_program_parts *parts = &programs->threads[thread->number];

	if (!parts->count && !TRF_PUSH(parts, part_of(thread, last_execs)))
		return false;
	TRF_EACH(part, parts) {
		if (part->execs != last_execs && !trf_map_get(pids, part->execs) &&
		    !trf_map_set(pids, part->execs, ++programs->last_id))
			return false;
		part->pid =
			part->execs == last_execs ? thread->pid : trf_map_get(pids, part->execs);
		if (part == TRF_LAST(parts))
			part->tid = thread->tid;
		else
			part->tid = thread->tid == thread->pid ? part->pid : ++programs->last_id;
	}
	return true;
}

bool trf_programs_split(struct trf_programs *programs, const struct trf_thread *first)
{
	const struct trf_trace *trace = programs->trace;
	uint32_t first_execs = UINT32_MAX, last_execs = 0;
	struct trf_map pids = {0};
	bool can_split = true, has_memory = true;

	for (size_t i = first->number; i < trace->threads.count; i++) {
		trf_program_parts *parts = &programs->threads[i];

		if (trace->threads.items[i]->pid != first->pid)
			continue;
		if (!list_parts(trace->threads.items[i], parts, &can_split))
			return false;
		TRF_EACH(part, parts) {
			first_execs = TRF_MIN(first_execs, part->execs);
			last_execs = TRF_MAX(last_execs, part->execs);
		}
	}
	can_split &= first_execs < last_execs;
	for (size_t i = first->number; has_memory && i < trace->threads.count; i++) {
		if (trace->threads.items[i]->pid != first->pid)
			continue;
		if (can_split)
			has_memory =
				name_parts(programs, trace->threads.items[i], last_execs, &pids);
		else
			programs->threads[i].count = 0;
	}
	programs->split_count += can_split;
	trf_map_free(&pids);
	return has_memory;
}

void trf_programs_free(struct trf_programs *programs)
{
	for (size_t i = 0; programs->threads && i < programs->trace->threads.count; i++)
		free(programs->threads[i].items);
	free(programs->threads);
}
