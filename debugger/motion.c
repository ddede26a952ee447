/* Stepping and continuing, in both directions. */
#include "stub.h"

#include <inttypes.h>

enum { STEPS_BETWEEN_POLLS = 1 << 14 };

static int64_t id_beside(struct place place, bool forwards)
{
	return (int64_t)place.id + (forwards ? 1 : -1);
}

static bool are_in_line(struct place from, struct place to, bool forwards)
{
	return forwards ? from.address + from.size == to.address
			: to.address + to.size == from.address;
}

static void stop_at_edge(struct stop *stop, struct place edge, bool forwards)
{
	*stop = (struct stop){STOP_EDGE, edge, ""};
	snprintf(stop->note, sizeof(stop->note), "The trace of thread %" PRIu64 " %s here.",
		 edge.track->number, forwards ? "ends" : "begins");
}

static void stop_at_gap(struct stop *stop, struct place beyond, const struct trf_item *gap)
{
	char text[TRF_ERROR_TEXT_SIZE] = "what ran was left out of the recording";

	if (gap->kind == TRF_ITEM_ERROR)
		trf_item_error_text(gap, text);
	*stop = (struct stop){STOP_SURPRISE, beyond, ""};
	snprintf(stop->note, sizeof(stop->note),
		 "Crossed a gap in the trace, at id %" PRIu64 ": %s.", gap->id, text);
}

/* The first breakpoint in the other threads before the present would reach @p stop. */
static enum trf_status stop_for_others(struct stub *stub, const struct track *own, bool forwards,
				       struct stop *stop)
{
	struct process *process = &stub->process;

	for (size_t i = 0; stub->breakpoints.active.count && i < process->count; i++) {
		struct track *track = &process->tracks[i];
		int64_t from = (int64_t)track->at.id + track->is_over, to;
		struct place hit;

		if (track == own)
			continue;
		if (track == stop->place.track)
			to = (int64_t)stop->place.id + forwards;
		else
			TRY(id_at_moment(track, stop->place, &to));
		TRY(breakpoints_find(&stub->breakpoints, process, track, from - !forwards,
				     to - forwards, forwards, &hit));
		if (hit.track)
			*stop = (struct stop){STOP_BREAKPOINT, hit, ""};
	}
	return TRF_OK;
}

/* Whether a step from @p from to @p to enters a call that the user does not want to see. */
static enum trf_status should_skip(struct stub *stub, struct place from, struct place to,
				   const struct passage *passage, bool forwards, uint32_t *depth,
				   bool *skips)
{
	enum stride stride = stub->command.stride;
	struct trf_call outer, inner;
	struct trf_location location;

	TRY(call_at(to, &inner));
	*depth = inner.depth;
	*skips = is_in_signal_return(to);
	if (*skips)
		return TRF_OK;
	TRY(call_at(from, &outer));
	if (inner.depth <= outer.depth || (forwards ? inner.start : inner.end) == TRF_EDGE_SWITCH)
		return TRF_OK;
	*depth = outer.depth + 1;
	*skips = stride == STRIDE_OVER_CALLS;
	if (!*skips && forwards && passage->has_event) {
		TRY(stack_load(&stub->stack, to));
		*skips = stub->stack.count && stub->stack.frames[0].is_handler;
	} else if (!*skips && !forwards && to.size) {
		/* gdb skips code with no lines itself, but backwards only if it has a symbol. */
		TRY(trf_cursor_go_to_id(to.track->cursor, to.id));
		TRY(trf_cursor_location(to.track->cursor, &location));
		*skips = !location.line;
	}
	return TRF_OK;
}

/*
 * Takes a step that enters a callee or a signal's handler on to the other side of it, where that
 * holds no surprise. Otherwise gdb goes in, and sees for itself.
 */
static enum trf_status skip_call(struct stub *stub, struct place from,
				 const struct passage *passage, bool forwards, struct place *to)
{
	struct place beyond, hit;
	uint32_t depth;
	bool skips;

	TRY(should_skip(stub, from, *to, passage, forwards, &depth, &skips));
	if (!skips)
		return TRF_OK;
	TRY(leave_call(&stub->process, *to, depth, forwards, &beyond));
	TRY(stack_load(&stub->stack, forwards ? *to : beyond));

	bool is_signal = stub->stack.count && stub->stack.frames[0].is_handler;
	if (beyond.track != from.track ||
	    (forwards && !is_signal && !are_in_line(from, beyond, true)))
		return TRF_OK;
	TRY(breakpoints_find(&stub->breakpoints, &stub->process, from.track, (int64_t)to->id,
			     id_beside(beyond, !forwards), forwards, &hit));
	if (!hit.track)
		*to = beyond;
	return TRF_OK;
}

static bool is_in_range(const struct resumption *how, uint64_t address)
{
	return address >= how->range_start && address < how->range_end;
}

static enum trf_status step(struct stub *stub, const struct resumption *how, struct stop *stop)
{
	enum stride stride = stub->command.stride;

	for (unsigned count = 1; stride != STRIDE_NONE; count++) {
		struct place from = stop->place, to;
		struct passage passage;
		enum trf_status status = place_beside(from, how->forwards, &to, &passage);

		if (status == TRF_ERROR_NO_ITEM) {
			stop_at_edge(stop, from, how->forwards);
			break;
		}
		TRY(status);
		if (passage.has_gap) {
			stop_at_gap(stop, to, &passage.gap);
			break;
		}
		if (stride != STRIDE_INSTRUCTION && !are_in_line(from, to, how->forwards) &&
		    !is_in_range(how, to.address))
			status = skip_call(stub, from, &passage, how->forwards, &to);
		if (status != TRF_ERROR_NO_ITEM)
			TRY(status);
		stop->place = to;
		if (!is_in_range(how, to.address) ||
		    addresses_have(&stub->breakpoints.active, to.address))
			break;
		if ((count % STEPS_BETWEEN_POLLS == 0 || to.id - from.id > STEPS_BETWEEN_POLLS) &&
		    link_is_interrupted(&stub->link)) {
			stop->reason = STOP_INTERRUPTED;
			break;
		}
	}
	return TRF_OK;
}

/*
 * gdb gets out of a call with a breakpoint at its return address or, backwards, at its function's
 * start. Recursion may pass there millions of times, and an exception never. The trace knows where.
 */
static enum trf_status aim_out_of_call(struct stub *stub, struct place from, bool forwards)
{
	struct command_state *command = &stub->command;
	uint64_t address = command->way_out;
	struct trf_call call;

	command->way_out = 0;
	TRY(stack_load(&stub->stack, from));
	if (forwards && address != SIGNAL_CODE_ADDRESS &&
	    (stub->stack.count < 2 || address != stub->stack.frames[1].address))
		return TRF_OK;
	TRY(call_at(from, &call));

	enum trf_status status =
		leave_call(&stub->process, from, call.depth, forwards, &command->goal);
	if (status == TRF_ERROR_NO_ITEM)
		command->goal.track = NULL;
	else
		TRY(status);
	command->has_goal = true;
	command->goal_address = address;
	if (forwards)
		return TRF_OK;

	/*
	 * After tail calls, gdb wants the start of the last function, and comes back for the rest.
	 */
	struct place start;
	TRY(place_from(from.track, (int64_t)call.start_id, true, &start, NULL));
	if (start.address != address && command->goal.track)
		TRY(place_beside(command->goal, true, &start, NULL));
	if (start.address == address && start.id < from.id)
		command->goal = start;
	return TRF_OK;
}

static enum trf_status run(struct stub *stub, const struct resumption *how, struct stop *stop)
{
	const struct command_state *command = &stub->command;
	struct track *track = stop->place.track;
	struct place edge = how->forwards ? track->last : track->first, hit;
	int64_t to = (int64_t)edge.id;

	if (!command->has_goal || !command->goal.track) {
		stop_at_edge(stop,
			     how->is_alone || command->has_goal
				     ? edge
				     : process_edge(&stub->process, how->forwards),
			     how->forwards);
	} else if (command->goal.address == command->goal_address) {
		*stop = (struct stop){STOP_BREAKPOINT, command->goal, ""};
	} else {
		*stop = (struct stop){
			STOP_SURPRISE, command->goal,
			"The call was not left in the usual way, or not within the trace."};
	}
	if (stop->place.track == track) {
		to = (int64_t)stop->place.id;
	} else if (stub->process.has_times) {
		TRY(id_at_moment(track, stop->place, &to));
		to -= how->forwards;
	}
	if (command->has_goal && stop->place.track != track && stop->reason == STOP_BREAKPOINT)
		*stop = (struct stop){STOP_SURPRISE, stop->place,
				      "The call moved to another thread."};

	/*
	 * As in a live process, a breakpoint at the start counts: gdb steps off one that it has
	 * seen.
	 */
	TRY(breakpoints_find(&stub->breakpoints, &stub->process, track,
			     (int64_t)track->at.id + track->is_over - !how->forwards, to,
			     how->forwards, &hit));
	if (hit.track)
		*stop = (struct stop){STOP_BREAKPOINT, hit, ""};
	return TRF_OK;
}

/* Stops early where the libraries change, so that gdb can set its breakpoints in the new ones. */
static enum trf_status stop_for_images(struct stub *stub, const struct resumption *how,
				       struct stop *stop)
{
	struct track *track = stop->place.track;
	struct place same = track->at, changed = stop->place;
	struct image_marks marks;

	TRY(mark_images(changed, &marks));
	if (marks.all == stub->known_images.all)
		return TRF_OK;
	while (same.id + 1 < changed.id || changed.id + 1 < same.id) {
		struct place middle = {track, (same.id + changed.id) / 2, 0, 0};

		TRY(mark_images(middle, &marks));
		*(marks.all == stub->known_images.all ? &same : &changed) = middle;
	}
	TRY(mark_images(changed, &marks));
	if (marks.program != stub->known_images.program) {
		*stop = (struct stop){.reason = STOP_EDGE};
		snprintf(stop->note, sizeof(stop->note),
			 "Beyond here the process runs another program. For that one, run "
			 "`tracefold debug --tid %" PRIu64 " --id %" PRIu64 "`.",
			 track->number, changed.id);
		TRY(place_from(track, (int64_t)same.id, !how->forwards, &stop->place, NULL));
	} else if (!how->is_step) {
		struct place first;

		/*
		 * If they change at the stop itself, gdb must hear the stop's own reason. The
		 * extension has it read the libraries afterwards.
		 */
		TRY(place_from(track, (int64_t)changed.id, how->forwards, &first, NULL));
		if (first.id != stop->place.id)
			*stop = (struct stop){STOP_LIBRARIES, first, ""};
	}
	return TRF_OK;
}

static enum trf_status find_stop(struct stub *stub, const struct resumption *how, struct stop *stop)
{
	struct command_state *command = &stub->command;
	struct place from = stop->place;
	bool moves_all = !how->is_alone && stub->process.has_times;

	if (stub->link.has_interrupt)
		return TRF_ERROR_STOPPED;
	if (command->way_out && !how->is_step)
		TRY(aim_out_of_call(stub, from, how->forwards));
	TRY(breakpoints_activate(&stub->breakpoints, how->is_step ? from.address : 0,
				 command->has_goal ? command->goal_address : 0));
	TRY(how->is_step ? step(stub, how, stop) : run(stub, how, stop));
	if (moves_all)
		TRY(stop_for_others(stub, from.track, how->forwards, stop));
	TRY(stop_for_images(stub, how, stop));
	process_move(&stub->process, stop->place);

	/* A thread that steps off a breakpoint must not take the others past theirs. */
	return moves_all ? process_align(&stub->process) : TRF_OK;
}

struct stop resume(struct stub *stub, struct track *track, const struct resumption *how)
{
	struct place from = track->at;
	struct stop stop = {STOP_STEPPED, from, ""};
	enum trf_status status = find_stop(stub, how, &stop);

	stub->command.has_stepped = how->is_step;
	stub->command.stepped_from = from.address;
	stub->link.has_interrupt = false;
	if (status == TRF_OK)
		return stop;
	stop = (struct stop){status == TRF_ERROR_STOPPED ? STOP_INTERRUPTED : STOP_SURPRISE, from,
			     ""};
	if (status != TRF_ERROR_STOPPED)
		snprintf(stop.note, sizeof(stop.note), "The trace cannot be followed: %s.",
			 trf_status_text(status));
	process_move(&stub->process, from);
	return stop;
}
