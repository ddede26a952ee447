#include "trace/index.h"

#include "pt/timing.h"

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

	if (item.kind == TRF_ITEM_ERROR) {
		index->gaps[item.code]++;
		return true;
	}
	index->events[item.code]++;
	if (item.code == TRF_EVENT_CPU_CHANGED)
		return TRF_PUSH(&index->cpus, stamp);
	return item.code != TRF_EVENT_CLOCK_TICK || stamp_tick(thread, stamp);
}

static bool add_portion(struct trf_index *index, struct trf_portion portion, uint64_t items)
{
	portion.first_id = index->items;
	if (index->portions.count)
		portion.start_tsc =
			TRF_MAX(portion.start_tsc, TRF_LAST(&index->portions)->start_tsc);
	index->items += items;
	return !items || TRF_PUSH(&index->portions, portion);
}

bool trf_index_add_item(struct trf_thread *thread, struct trf_item item, uint64_t tsc)
{
	item.id = thread->index.items;
	return count_item(thread, item) &&
	       add_portion(&thread->index, (struct trf_portion){.start_tsc = tsc, .item = item}, 1);
}

static bool add_event(struct trf_thread *thread, enum trf_event event, uint64_t value, uint64_t tsc)
{
	return trf_index_add_item(
		thread, (struct trf_item){.kind = TRF_ITEM_EVENT, .code = event, .value = value},
		tsc);
}

static void blame(const struct trf_mark *error, struct trf_view view)
{
	struct trf_module *module =
		error->detail ? trf_view_place(view, error->detail).module : NULL;

	if (module && error->code == TRF_GAP_MISSING_BINARY)
		module->missing_gaps++;
	else if (module && error->code != TRF_GAP_RETURN_WITHOUT_CALL)
		module->mismatch_gaps++;
}

static bool add_share(struct trf_thread *thread, const struct trf_share *share,
		      const struct trf_mark *marks)
{
	struct trf_index *index = &thread->index;
	/* A segment cannot know the tick that came before it. */
	size_t repeated = share->mark_count && marks->item == share->first_item &&
			  marks->kind == TRF_ITEM_EVENT && marks->code == TRF_EVENT_CLOCK_TICK &&
			  ends_with(&index->ticks, marks->value);
	struct trf_portion portion = {
		.start_tsc = share->tsc,
		.extent = share->extent,
		.first_item = share->first_item + repeated,
		.view = share->view,
	};

	for (size_t i = repeated; i < share->mark_count; i++) {
		struct trf_item item = {.id = index->items + (marks[i].item - portion.first_item),
					.value = marks[i].value,
					.kind = marks[i].kind,
					.code = marks[i].code};

		if (item.kind == TRF_ITEM_ERROR)
			blame(&marks[i], share->view);
		if (!count_item(thread, item))
			return false;
	}
	index->instructions += share->items - share->mark_count;
	return add_portion(index, portion, share->items - repeated);
}

/* As in LLDB, a turn on a CPU opens with the time of the switch, and then the CPU if it is new. */
static bool open_turn(struct trf_thread *thread, const struct trf_turn *turn)
{
	const struct trf_index *index = &thread->index;
	uint64_t tsc = turn->shares.items->tsc;

	if (turn->execution->switch_in_tsc)
		tsc = TRF_MIN(tsc, turn->execution->switch_in_tsc);
	if (tsc && (!index->ticks.count || tsc > TRF_LAST(&index->ticks)->value) &&
	    index->last_execution != turn->execution &&
	    !add_event(thread, TRF_EVENT_CLOCK_TICK, tsc, tsc))
		return false;
	thread->index.last_execution = turn->execution;
	return ends_with(&index->cpus, turn->schedule->cpu) ||
	       add_event(thread, TRF_EVENT_CPU_CHANGED, turn->schedule->cpu, tsc);
}

bool trf_index_add_turn(struct trf_thread *thread, const struct trf_turn *turn)
{
	const struct trf_mark *marks = turn->marks.items;

	if (turn->shares.count && turn->schedule->cpu != TRF_NO_CPU && !open_turn(thread, turn))
		return false;
	TRF_EACH(share, &turn->shares) {
		if (!add_share(thread, share, marks))
			return false;
		if (share->mark_count)
			marks += share->mark_count;
	}
	return true;
}

uint64_t trf_index_time(const struct trf_index *index, const struct trf_portion *portion,
			const struct trf_walk *walk, uint64_t id)
{
	uint64_t tsc = portion->start_tsc;

	if (tsc == UINT64_MAX)
		return 0;
	if (!portion->extent.stream)
		return tsc;

	uint64_t own = trf_walk_item_time(walk, portion->first_item + (id - portion->first_id));
	return TRF_MIN(TRF_MAX(own, tsc), trf_portion_end_tsc(index, portion));
}

size_t trf_index_bytes(const struct trf_index *index)
{
	return sizeof(struct trf_thread) + TRF_BYTES(&index->portions) + TRF_BYTES(&index->ticks) +
	       TRF_BYTES(&index->cpus);
}

void trf_index_free(struct trf_index *index)
{
	free(index->portions.items);
	free(index->ticks.items);
	free(index->cpus.items);
	*index = (struct trf_index){0};
}

void trf_index_discard(struct trf_trace *trace)
{
	TRF_EACH(thread, &trace->threads)
		trf_index_free(&(*thread)->index);
	TRF_EACH(module, &trace->modules.modules)
		(*module)->missing_gaps = (*module)->mismatch_gaps = 0;
	trace->first_tsc = trace->unowned_branches = 0;
}
