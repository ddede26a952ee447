/* The careful walker at events, and in the stretches where it does not know its place. */
#include "flow/values.h"
#include "source/pt/walk/walker_private.h"

static void mark_event(struct trf_walker *walker, enum trf_event code, uint64_t value)
{
	trf_walker_mark(walker,
			(struct trf_mark){.kind = TRF_ITEM_EVENT, .code = code, .value = value});
}

static void start(struct trf_walker *walker, uint64_t address, enum trf_x86_mode mode)
{
	if (!walker->layout.space) {
		walker->state = TRF_WALK_LOST;
		return;
	}
	trf_walker_place(walker, address, mode);
	trf_walker_log(walker, TRF_MOVE_START, walker->lane.run,
		       walker->scanned.is_from_recorder ? TRF_RUN_NOWHERE : TRF_NO_RUN);
	walker->state = TRF_WALK_ON;
	walker->instructions_at_start = walker->lane.instructions;
}

/* A reading of 0 asks for an estimate: see flow/walk.h. */
static void stop(struct trf_walker *walker, bool has_reading)
{
	if (walker->state == TRF_WALK_ON) {
		if (walker->timed && !has_reading)
			trf_walker_note_time(walker, 0);
		trf_walker_log(walker, TRF_MOVE_STOP, walker->lane.run, TRF_NO_RUN);
	}
	walker->state = TRF_WALK_OFF;
	walker->lane.run = TRF_NO_RUN;
}

static void lose_packets(struct trf_walker *walker)
{
	if (walker->layout.space)
		trf_walker_lose(walker, TRF_GAP_UNEXPECTED_PACKET, walker->segment.offset, 0);
	walker->state = TRF_WALK_LOST;
}

/*
 * For packets that say tracing was off. With nothing run since the last address, it is that
 * address which was spurious (errata BDM70 and APL12).
 */
static void expect_off(struct trf_walker *walker)
{
	if (walker->state == TRF_WALK_ON &&
	    walker->lane.instructions > walker->instructions_at_start)
		lose_packets(walker);
}

static void change_context(struct trf_walker *walker, const struct trf_pt_event *event)
{
	const struct trf_execution *execution =
		&walker->segment.buffer->schedule->executions.items[event->value];
	bool was_on = walker->state == TRF_WALK_ON, is_new = execution != walker->execution;
	uint64_t until, address = was_on ? trf_walker_address(walker, walker->lane.run) : 0;
	enum trf_x86_mode mode = walker->table->graph.runs[walker->lane.run].mode;

	if (was_on)
		stop(walker, false);
	if (is_new)
		walker->last_tick = 0;
	walker->execution = execution;
	walker->lane.weight =
		walker->tally && trf_tally_counts(walker->tally, walker->segment,
						  trf_walker_items(walker), execution);
	trf_walker_set_layout(walker, trf_space_layout(execution->space, event->to, &until));
	trf_walker_mark(walker, (struct trf_mark){.kind = TRF_MARK_CONTEXT,
						  .value = event->value,
						  .detail = event->to});
	if (was_on)
		start(walker, address, mode);
	else if (is_new && walker->points)
		trf_walker_offer_point(walker);
}

static void interrupt(struct trf_walker *walker, const struct trf_pt_event *event)
{
	uint32_t interrupted = walker->lane.run;

	mark_event(walker, TRF_EVENT_INTERRUPT, event->from);
	if (walker->state == TRF_WALK_ON) {
		trf_walker_place(walker, event->to, event->mode);
		trf_walker_log(walker, TRF_MOVE_INTERRUPT, walker->lane.run, interrupted);
	} else if (trf_walker_run_at(walker, event->to, event->mode) != TRF_RUN_NOWHERE) {
		start(walker, event->to, event->mode);
	}
}

static void take_values(struct trf_walker *walker, const struct trf_pt_event *event)
{
	const uint8_t *bytes = walker->scanned.hints.items + event->value;
	struct trf_raw_values values;

	if (!trf_raw_values_read(&values, bytes, event->to - event->value))
		return;
	if (values.kind == TRF_VALUES_OMISSION) {
		stop(walker, event->reading);
		mark_event(walker, TRF_EVENT_OMISSION, 0);
		trf_walker_log(walker, TRF_MOVE_GAP, TRF_RUN_NOWHERE, TRF_NO_RUN);
		return;
	}

	trf_bytes *kept = &walker->walk->values;
	trf_walker_mark(walker, (struct trf_mark){.kind = TRF_ITEM_EVENT,
						  .code = trf_raw_values_event(&values),
						  .value = values.all[0],
						  .detail = kept->count,
						  .value_bytes = values.size});
	walker->failed |= !trf_bytes_append(kept, bytes, values.size);
}

static void apply(struct trf_walker *walker, const struct trf_pt_event *event)
{
	switch (event->kind) {
	case TRF_PT_EVENT_CONTEXT:
		change_context(walker, event);
		break;
	case TRF_PT_EVENT_SYNC:
		mark_event(walker, TRF_EVENT_SYNC_POINT, event->value);
		if (event->has_to)
			start(walker, event->to, event->mode);
		break;
	case TRF_PT_EVENT_ENABLE:
		expect_off(walker);
		stop(walker, event->reading);
		start(walker, event->to, event->mode);
		break;
	case TRF_PT_EVENT_DISABLE:
		stop(walker, event->reading);
		if (event->binding == TRF_BIND_BRANCH)
			mark_event(walker, TRF_EVENT_HARDWARE_DISABLED, event->to);
		else
			mark_event(walker, TRF_EVENT_SOFTWARE_DISABLED, event->from);
		break;
	case TRF_PT_EVENT_INTERRUPT:
		interrupt(walker, event);
		break;
	case TRF_PT_EVENT_NOTE:
		mark_event(walker, event->code, event->value);
		break;
	case TRF_PT_EVENT_HINT:
		trf_walker_take_hint(walker, event);
		break;
	case TRF_PT_EVENT_VALUES:
		take_values(walker, event);
		break;
	case TRF_PT_EVENT_GAP:
		trf_walker_lose(walker, event->code, event->value, 0);
		break;
	case TRF_PT_EVENT_END:
		if (event->code)
			expect_off(walker);
		stop(walker, event->reading);
		walker->state = TRF_WALK_DONE;
		break;
	}
}

void trf_walk_event(struct trf_walker *walker)
{
	const struct trf_pt_event *event = walker->event;

	if (event->reading)
		trf_walker_note_time(walker, event->reading);
	if (event->tick && event->tick != walker->last_tick) {
		mark_event(walker, TRF_EVENT_CLOCK_TICK, event->tick);
		walker->last_tick = event->tick;
	}
	apply(walker, event);
	if (walker->state == TRF_WALK_DONE)
		return;
	walker->event++;
	walker->lane.stop++;
	trf_walker_resolve_targets(walker, event->mode);
}

/* Whether TIP.PGE follows with no branch between, so that tracing is off now (erratum APL12). */
static bool is_about_to_enable(const struct trf_walker *walker)
{
	const struct trf_pt_stop *stop = walker->lane.stop;
	const struct trf_pt_event *event = walker->event;

	while ((event->kind == TRF_PT_EVENT_WAYPOINT || event->kind == TRF_PT_EVENT_CONTEXT) &&
	       event[1].stop == event->stop + 1 && stop[1].position == stop->position)
		event++, stop++;
	return event->kind == TRF_PT_EVENT_ENABLE;
}

/* A lost walker finds its place again at an event that has an address, if tracing is on there. */
static bool resume_for_event(struct trf_walker *walker)
{
	const struct trf_pt_event *event = walker->event;

	if (walker->state != TRF_WALK_LOST || walker->resumed_for == event ||
	    (event->kind != TRF_PT_EVENT_WAYPOINT && event->kind != TRF_PT_EVENT_NOTE) ||
	    (event->binding != TRF_BIND_BEFORE && event->binding != TRF_BIND_AFTER) ||
	    walker->segment.buffer->config->no_branches || is_about_to_enable(walker))
		return false;
	/* The address after an overflow can be trusted, so missing code there is worth a gap. */
	bool follows_overflow =
		event[-1].kind == TRF_PT_EVENT_GAP && event[-1].code == TRF_GAP_OVERFLOW;
	if (!follows_overflow &&
	    trf_walker_run_at(walker, event->from, event->mode) == TRF_RUN_NOWHERE)
		return false;
	walker->resumed_for = event;
	start(walker, event->from, event->mode);
	return true;
}

void trf_walk_blind(struct trf_walker *walker)
{
	struct trf_lane *lane = &walker->lane;
	bool is_event = trf_walker_stop_is_event(walker);
	int32_t skipped = trf_walker_available(walker);

	if (walker->state == TRF_WALK_OFF && (skipped || !is_event))
		lose_packets(walker);
	if (walker->execution && walker->execution->thread == TRF_THREAD_UNKNOWN)
		walker->walk->unowned_branches += skipped + !is_event;
	lane->position += skipped;
	if (is_event) {
		if (!resume_for_event(walker))
			trf_walk_event(walker);
		return;
	}
	/*
	 * Where TIPs come late, no one can tell which of the bits before one came after its branch.
	 */
	if (lane->stop->run >= TRF_FIRST_RUN && !lane->deferral)
		start(walker, trf_walker_stop_address(walker),
		      walker->table->graph.runs[lane->stop->run].mode);
	lane->stop++;
}
