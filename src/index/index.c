#include "index/index.h"

#include "index/values.h"

static bool ends_with(const trf_stamps *stamps, uint64_t value)
{
	return stamps->count && TRF_LAST(stamps)->value == value;
}

static bool stamp_tick(struct trf_thread *thread, struct trf_stamp tick)
{
	struct trf_index *index = &thread->index;
	struct trf_trace *trace = thread->trace;

	if (!index->ticks.count && (!trace->first_tsc || tick.value < trace->first_tsc))
		trace->first_tsc = tick.value;
	return TRF_PUSH(&index->ticks, tick);
}

static bool count_item(struct trf_thread *thread, struct trf_item item)
{
	struct trf_index *index = &thread->index;
	struct trf_stamp stamp = {item.id, item.value};

	if (item.kind == TRF_ITEM_ERROR || !trf_event_has_values(item.code))
		trf_kept_values_pass(&index->values, item);
	if (item.kind == TRF_ITEM_ERROR) {
		index->gaps[item.code]++;
		return true;
	}
	index->events[item.code]++;
	if (item.code == TRF_EVENT_CPU_CHANGED)
		return TRF_PUSH(&index->cpus, stamp);
	return item.code != TRF_EVENT_CLOCK_TICK || stamp_tick(thread, stamp);
}

static bool add_chunk(struct trf_index *index, struct trf_chunk chunk, uint64_t items)
{
	chunk.first_id = index->items;
	if (index->chunks.count)
		chunk.start_tsc = TRF_MAX(chunk.start_tsc, TRF_LAST(&index->chunks)->start_tsc);
	index->items += items;
	return !items || TRF_PUSH(&index->chunks, chunk);
}

bool trf_index_add_item(struct trf_thread *thread, struct trf_item item, uint64_t tsc)
{
	item.id = thread->index.items;
	return count_item(thread, item) &&
	       add_chunk(&thread->index, (struct trf_chunk){.start_tsc = tsc, .item = item}, 1);
}

static bool add_event(struct trf_thread *thread, enum trf_event event, uint64_t value, uint64_t tsc)
{
	return trf_index_add_item(
		thread, (struct trf_item){.kind = TRF_ITEM_EVENT, .code = event, .value = value},
		tsc);
}

static void blame(const struct trf_mark *error, struct trf_layout layout)
{
	struct trf_module *module =
		error->detail ? trf_layout_place(layout, error->detail).module : NULL;

	if (module && error->code == TRF_GAP_MISSING_BINARY)
		module->missing_gaps++;
	else if (module && error->code != TRF_GAP_RETURN_WITHOUT_CALL)
		module->mismatch_gaps++;
}

static bool add_walked(struct trf_thread *thread, const struct trf_walked_chunk *walked,
		       const struct trf_mark *marks, const uint8_t *values)
{
	struct trf_index *index = &thread->index;
	/* A segment is walked alone, so its first tick may repeat the thread's last one. */
	size_t repeated = walked->mark_count && marks->item == walked->first_item &&
			  marks->kind == TRF_ITEM_EVENT && marks->code == TRF_EVENT_CLOCK_TICK &&
			  ends_with(&index->ticks, marks->value);
	struct trf_chunk chunk = {
		.start_tsc = walked->tsc,
		.segment = walked->segment,
		.first_item = walked->first_item + repeated,
		.layout = walked->layout,
	};

	for (size_t i = repeated; i < walked->mark_count; i++) {
		struct trf_item item = {.id = index->items + (marks[i].item - chunk.first_item),
					.value = marks[i].value,
					.kind = marks[i].kind,
					.code = marks[i].code};

		if (item.kind == TRF_ITEM_ERROR)
			blame(&marks[i], walked->layout);
		if (!count_item(thread, item) ||
		    (marks[i].value_bytes &&
		     !trf_kept_values_add(&index->values, item.id, values + marks[i].detail,
					  marks[i].value_bytes)))
			return false;
	}
	index->instructions += walked->items - walked->mark_count;
	return add_chunk(index, chunk, walked->items - repeated);
}

/* As in LLDB, a batch on a CPU opens with the time of the switch, and then the CPU if it is new. */
static bool open_batch(struct trf_thread *thread, const struct trf_batch *batch)
{
	const struct trf_index *index = &thread->index;
	uint64_t tsc = batch->chunks.items->tsc;

	if (batch->execution->switch_in_tsc)
		tsc = TRF_MIN(tsc, batch->execution->switch_in_tsc);
	if (tsc && (!index->ticks.count || tsc > TRF_LAST(&index->ticks)->value) &&
	    index->last_execution != batch->execution &&
	    !add_event(thread, TRF_EVENT_CLOCK_TICK, tsc, tsc))
		return false;
	thread->index.last_execution = batch->execution;
	return ends_with(&index->cpus, batch->schedule->cpu) ||
	       add_event(thread, TRF_EVENT_CPU_CHANGED, batch->schedule->cpu, tsc);
}

bool trf_index_add_batch(struct trf_thread *thread, const struct trf_batch *batch)
{
	const struct trf_mark *marks = batch->marks.items;

	if (batch->chunks.count && batch->schedule->cpu != TRF_NO_CPU && !open_batch(thread, batch))
		return false;
	TRF_EACH(walked, &batch->chunks) {
		if (!add_walked(thread, walked, marks, batch->values.items))
			return false;
		if (walked->mark_count)
			marks += walked->mark_count;
	}
	return true;
}

uint64_t trf_index_time(const struct trf_index *index, const struct trf_chunk *chunk,
			const struct trf_walk *walk, uint64_t id)
{
	uint64_t tsc = chunk->start_tsc;

	if (tsc == UINT64_MAX)
		return 0;
	if (!chunk->segment.buffer)
		return tsc;

	uint64_t own = trf_walk_item_time(walk, chunk->first_item + (id - chunk->first_id));
	return TRF_MIN(TRF_MAX(own, tsc), trf_chunk_end_tsc(index, chunk));
}

size_t trf_index_bytes(const struct trf_index *index)
{
	return sizeof(struct trf_thread) + TRF_BYTES(&index->chunks) + TRF_BYTES(&index->ticks) +
	       TRF_BYTES(&index->cpus) + trf_kept_values_bytes(&index->values);
}

void trf_index_discard(struct trf_trace *trace)
{
	TRF_EACH(thread, &trace->threads) {
		struct trf_index *index = &(*thread)->index;

		free(index->chunks.items);
		free(index->ticks.items);
		free(index->cpus.items);
		trf_kept_values_free(&index->values);
		*index = (struct trf_index){0};
	}
	TRF_EACH(module, &trace->modules.modules)
		(*module)->missing_gaps = (*module)->mismatch_gaps = 0;
	trace->first_tsc = trace->unowned_branches = 0;
}
