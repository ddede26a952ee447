/* The careful walker in the code: one run, and where in it an event falls. */
#include "source/pt/walk/walker_private.h"

#include <string.h>

enum { REACH_LIMIT = 4096 };

static struct trf_run *current_run(const struct trf_walker *walker)
{
	return &walker->table->graph.runs[walker->lane.run];
}

static void list(struct trf_walker *walker, unsigned count)
{
	static const uint8_t widths[] = {[TRF_X86_64] = 64, [TRF_X86_32] = 32, [TRF_X86_16] = 16};
	const struct trf_run *run = current_run(walker);
	trf_items *listing = walker->listing;

	if (!listing)
		return;
	if (!TRF_RESERVE(listing, listing->count + TRF_RUN_MAX_INSTRUCTIONS)) {
		walker->failed = true;
		return;
	}

	uint64_t address = trf_walker_address(walker, walker->lane.run);
	uint8_t width = widths[run->mode];
	struct trf_item *items = listing->items + listing->count;
	uint64_t sizes = run->sizes;
	for (unsigned i = 0; i < count; i++, sizes >>= 4) {
		/* In place: a copy of an item that was built byte by byte would stall. */
		memset(&items[i], 0, sizeof(*items));
		items[i].kind = TRF_ITEM_INSTRUCTION;
		items[i].code = width;
		items[i].value = address;
		items[i].size = sizes & 15;
		address += sizes & 15;
	}
	listing->count += count;
}

/* Reports that the run's first @p count instructions run. The caller counts them. */
static void observe(struct trf_walker *walker, unsigned count, enum trf_edge edge)
{
	list(walker, count);
	if (current_run(walker)->is_watched)
		walker->lane.watched = TRF_STEP_WATCHED;
	if (walker->lane.weight && count)
		walker->failed |= !trf_tally_run(walker->tally, &walker->table->graph,
						 walker->lane.run, count, edge);
}

static void execute(struct trf_walker *walker, unsigned count)
{
	observe(walker, count, TRF_EDGE_NEXT);
	walker->lane.instructions += count;
}

/* The current run has been counted, but what came after it is not known from its edges. */
static void tally_dead_end(struct trf_walker *walker)
{
	if (walker->lane.weight)
		walker->tally->runs[walker->lane.run].dead_ends++;
}

static void tally_target(struct trf_walker *walker, uint32_t from, uint32_t to)
{
	if (walker->lane.weight && walker->tally->targets)
		trf_target_tally_add(walker->tally->targets,
				     (struct trf_target_count){from, to, 1});
}

static uint64_t edge_address(struct trf_walker *walker, enum trf_edge edge)
{
	const struct trf_run *run = current_run(walker);
	uint64_t address =
		trf_walker_address(walker, walker->lane.run) + trf_run_distance(run, edge);

	return run->mode == TRF_X86_64 ? address : (uint32_t)address;
}

static uint64_t last_address(struct trf_walker *walker)
{
	const struct trf_run *run = current_run(walker);

	return edge_address(walker, TRF_EDGE_NEXT) - trf_run_instruction_size(run, run->count - 1);
}

/* The index of the instruction @p distance bytes into the run, or -1. */
static int index_at(const struct trf_run *run, uint64_t distance)
{
	uint64_t at = 0;
	int index = 0;

	while (at < distance && index < run->count)
		at += trf_run_instruction_size(run, index++);
	return at == distance && (index < run->count || !index) ? index : -1;
}

static bool reaches(struct trf_walker *walker, uint64_t address)
{
	struct trf_graph *graph = &walker->table->graph;
	uint32_t id = walker->lane.run;

	for (int hops = 0; id && hops < REACH_LIMIT; hops++) {
		struct trf_run *run = &graph->runs[id];

		if (index_at(run, address - trf_walker_address(walker, id)) >= 0)
			return true;
		if (!run->count || !trf_run_is_direct(run))
			break;
		id = trf_graph_follow(graph, run, trf_run_edge(run, false));
	}
	return false;
}

static const struct trf_pt_config *config_of(const struct trf_walker *walker)
{
	return walker->segment.buffer->config;
}

static bool is_vm_entry(struct trf_walker *walker, uint64_t address)
{
	struct trf_place place = trf_layout_place(walker->layout, address);
	const struct trf_file *file = &place.module->binary.file;

	return file->size - place.file_offset >= 3 &&
	       (!memcmp(file->data + place.file_offset, "\x0f\x01\xc2", 3) ||
		!memcmp(file->data + place.file_offset, "\x0f\x01\xc3", 3));
}

/* Moves within one function, or falls out of its end. */
static void move_to(struct trf_walker *walker, uint64_t address, enum trf_x86_mode mode)
{
	const struct trf_owner *owners = walker->table->graph.owners;
	uint32_t from = walker->lane.run;

	trf_walker_place(walker, address, mode);
	if (owners && owners[from].scope != owners[walker->lane.run].scope)
		trf_walker_log(walker, TRF_MOVE_JUMP, walker->lane.run, TRF_NO_RUN);
}

/*
 * Whether code that needs no packet leads from the walker's place back to it, so that an address
 * there does not say in which round something happened. @p *calls says whether it is a recursion.
 */
static bool is_in_silent_loop(struct trf_walker *walker, bool *calls)
{
	struct trf_graph *graph = &walker->table->graph;
	const struct trf_run *first = current_run(walker);
	struct trf_run *run = current_run(walker);

	for (int hops = 0;
	     run->count && run->flow != TRF_X86_PTWRITE && run->flow != TRF_X86_SET_CR3 &&
	     trf_run_is_direct(run) && hops < REACH_LIMIT;
	     hops++) {
		*calls |= run->flow == TRF_X86_CALL && run->displacement;
		run = &graph->runs[trf_graph_follow(graph, run, trf_run_edge(run, false))];
		if (run->count && run->image == first->image &&
		    index_at(run, first->offset - run->offset) >= 0)
			return true;
	}
	return false;
}

/*
 * Marks a gap if @p event struck in a loop that makes no packets, so that its rounds are unknown.
 * The place stays known, and so does the stack, but for the calls that a recursion has added.
 */
static void mark_uncounted_rounds(struct trf_walker *walker, const struct trf_pt_event *event)
{
	bool is_asynchronous = event->kind == TRF_PT_EVENT_DISABLE ||
			       event->kind == TRF_PT_EVENT_INTERRUPT ||
			       event->kind == TRF_PT_EVENT_END;
	const struct trf_run *run = current_run(walker);
	/* The recorder stops in each round, unless one instruction is all of the loop. */
	bool is_counted = walker->scanned.is_from_recorder &&
			  (run->count != 1 || trf_run_distance(run, TRF_EDGE_TARGET));
	bool calls = false;

	if (!is_asynchronous || is_counted || !is_in_silent_loop(walker, &calls))
		return;
	trf_walker_mark(walker, (struct trf_mark){.kind = TRF_ITEM_ERROR,
						  .code = TRF_GAP_UNCOUNTED_LOOP,
						  .value = event->from});
	if (calls) {
		trf_walker_log(walker, TRF_MOVE_GAP, TRF_NO_RUN, TRF_RUN_NOWHERE);
		trf_walker_log(walker, TRF_MOVE_START, walker->lane.run, TRF_NO_RUN);
	}
}

static bool go_to_address(struct trf_walker *walker, const struct trf_pt_event *event)
{
	const struct trf_run *run = current_run(walker);
	unsigned errata = config_of(walker)->errata;
	uint64_t address = event->from;

	if (errata & TRF_BDM64 && event->kind == TRF_PT_EVENT_NOTE &&
	    event->code == TRF_EVENT_TRANSACTION_ABORT && !reaches(walker, address)) {
		move_to(walker, address, event->mode);
		return true;
	}

	int index = index_at(run, address - trf_walker_address(walker, walker->lane.run));
	if (index < 0)
		return false;

	bool ran = event->binding == TRF_BIND_AFTER ||
		   (errata & TRF_SKD022 && event->kind == TRF_PT_EVENT_DISABLE &&
		    run->flow == TRF_X86_FAR_RETURN && is_vm_entry(walker, address));
	if (ran && !run->count)
		return false;
	if (ran)
		address += trf_run_instruction_size(run, index++);
	execute(walker, index);
	move_to(walker, address, event->kind == TRF_PT_EVENT_INTERRUPT ? run->mode : event->mode);
	mark_uncounted_rounds(walker, event);
	return true;
}

static bool is_filtered_out(const struct trf_walker *walker, uint64_t address)
{
	struct trf_place place = trf_layout_place(walker->layout, address);
	bool has_range = false, is_in_range = false;

	TRF_EACH(filter, &config_of(walker)->filters) {
		bool is_inside =
			filter->path ? place.module && !strcmp(filter->path, place.module->path) &&
					       place.file_offset - filter->start < filter->size
				     : address - filter->start < filter->size;

		if (filter->stops && is_inside)
			return true;
		has_range |= !filter->stops;
		is_in_range |= is_inside;
	}
	return has_range && !is_in_range;
}

static bool ends_tracing(struct trf_walker *walker, const struct trf_pt_event *event)
{
	const struct trf_run *run = current_run(walker);

	if (run->flow == TRF_X86_SET_CR3)
		return !event->has_to;
	if (run->flow != TRF_X86_JUMP && run->flow != TRF_X86_CALL)
		return !trf_run_is_direct(run);

	/* A direct branch out of a filter's range has its target, unless SKL014 drops it. */
	uint64_t target = edge_address(walker, TRF_EDGE_TARGET);
	return event->has_to ? target == event->to : is_filtered_out(walker, target);
}

/* A branch out of a filter's range was taken, though no instruction at its target is seen. */
static void tally_exit(struct trf_walker *walker, const struct trf_pt_event *event)
{
	const struct trf_run *run = current_run(walker);
	bool is_fixed = run->flow == TRF_X86_JUMP || run->flow == TRF_X86_CALL;
	uint64_t target = edge_address(walker, TRF_EDGE_TARGET);

	tally_dead_end(walker);
	if (!walker->tally->targets)
		return;
	if (is_fixed ||
	    (event->has_to && (run->flow != TRF_X86_CONDITIONAL || event->to == target)))
		tally_target(walker, walker->lane.run,
			     trf_walker_run_at(walker, is_fixed ? target : event->to, run->mode));
}

/* Leaves the walker where the code should come back, if it should. */
static void leave_traced_code(struct trf_walker *walker)
{
	struct trf_lane *lane = &walker->lane;
	const struct trf_run *run = current_run(walker);

	execute(walker, run->count);
	switch (run->flow) {
	case TRF_X86_CALL:
	case TRF_X86_INDIRECT_CALL:
	case TRF_X86_FAR_CALL:
	case TRF_X86_SET_CR3:
		trf_walker_place(walker, edge_address(walker, TRF_EDGE_NEXT), run->mode);
		return;
	case TRF_X86_RETURN:
		lane->top -= lane->top > lane->bottom;
		/* fall through */
	case TRF_X86_FAR_RETURN:
		trf_walker_log(walker, TRF_MOVE_RETURN, TRF_RUN_NOWHERE, TRF_NO_RUN);
		break;
	default:
		trf_walker_log(walker, TRF_MOVE_JUMP, TRF_RUN_NOWHERE, TRF_NO_RUN);
	}
	lane->run = TRF_NO_RUN;
}

/* Goes to where @p event happens, if that is in the current run. */
static bool go_to_event(struct trf_walker *walker, const struct trf_pt_event *event)
{
	const struct trf_run *run = current_run(walker);

	switch (event->binding) {
	case TRF_BIND_BRANCH:
		if (!ends_tracing(walker, event))
			return false;
		if (walker->lane.weight)
			tally_exit(walker, event);
		leave_traced_code(walker);
		return true;
	case TRF_BIND_CALL:
		return (run->flow == TRF_X86_CALL || run->flow == TRF_X86_INDIRECT_CALL) &&
		       edge_address(walker, TRF_EDGE_NEXT) == event->from;
	case TRF_BIND_PTWRITE:
	case TRF_BIND_SET_CR3:
		if (run->flow !=
		    (event->binding == TRF_BIND_PTWRITE ? TRF_X86_PTWRITE : TRF_X86_SET_CR3))
			return !trf_run_is_direct(run);
		execute(walker, run->count);
		move_to(walker, edge_address(walker, TRF_EDGE_NEXT), run->mode);
		return true;
	default:
		return go_to_address(walker, event);
	}
}

static void lose_code(struct trf_walker *walker)
{
	uint64_t address = trf_walker_address(walker, walker->lane.run);
	enum trf_gap gap = TRF_GAP_BAD_INSTRUCTION;

	if (walker->lane.run == TRF_RUN_NOWHERE) {
		struct trf_module *module = trf_layout_place(walker->layout, address).module;

		gap = module && !trf_module_binary(module) ? TRF_GAP_MISSING_BINARY
							   : TRF_GAP_UNMAPPED;
	}
	trf_walker_lose(walker, gap, address, address);
}

/* Finds an endless loop among the direct branches since the last packet, by Brent's method. */
static void watch_for_loop(struct trf_walker *walker)
{
	const struct trf_lane *lane = &walker->lane;

	if (lane->run == walker->loop.run) {
		trf_walker_lose(walker, TRF_GAP_ENDLESS_LOOP,
				lane->instructions - walker->loop.instructions,
				trf_walker_address(walker, lane->run));
	} else if (__builtin_popcountll(++walker->loop.branches) == 1) {
		walker->loop.run = lane->run;
		walker->loop.instructions = lane->instructions;
	}
}

static void restart_loop_watch(struct trf_walker *walker)
{
	const struct trf_lane *lane = &walker->lane;

	if (walker->loop.stop == lane->stop && walker->loop.position == lane->position)
		return;
	walker->loop.stop = lane->stop;
	walker->loop.position = lane->position;
	walker->loop.run = lane->run;
	walker->loop.instructions = lane->instructions;
	walker->loop.branches = 0;
}

/* Lets a step take a TIP that the fast loop refuses: one that is deferred, or that has no code. */
static void prepare_target(struct trf_walker *walker, const struct trf_effect *effect)
{
	int32_t available = trf_walker_available(walker);
	bool may_be_deferred =
		effect->may_defer && available <= (int32_t)walker->scanned.longest_tnt;

	if (trf_walker_stop_is_event(walker))
		return;
	if (available && may_be_deferred)
		walker->lane.deferral = walker->scanned.longest_tnt;
	if (!walker->lane.stop->run && (!available || may_be_deferred)) {
		walker->lane.stop->run = TRF_RUN_NOWHERE;
		walker->nowhere = trf_walker_stop_address(walker);
	}
}

/* Timing packets and what they set off can come between a branch and its deferred TIP. */
static bool hides_deferred_target(const struct trf_walker *walker, const struct trf_effect *effect)
{
	return effect->may_defer && trf_walker_stop_is_event(walker) &&
	       trf_walker_available(walker) <= (int32_t)walker->scanned.longest_tnt &&
	       walker->event->kind <= TRF_PT_EVENT_READING;
}

static void take_run(struct trf_walker *walker)
{
	struct trf_lane *lane = &walker->lane;
	const struct trf_run *run = current_run(walker);
	int32_t available = trf_walker_available(walker);
	bool bit = trf_lane_key(lane, available, 1);
	trf_step step = trf_step_of_run(&walker->table->graph, lane->run, bit);
	const struct trf_effect *effect = trf_step_effect(step);
	bool tallies_target = lane->weight && !trf_step_next(step) &&
			      (effect->from_stop || effect->from_stack ||
			       trf_run_edge(run, bit) == TRF_EDGE_TARGET);

	if (effect->from_stop && hides_deferred_target(walker, effect)) {
		trf_walk_event(walker);
		return;
	}
	if (effect->from_stop) {
		prepare_target(walker, effect);
	} else if (!effect->from_stack && !trf_step_next(step)) {
		walker->nowhere = edge_address(walker, trf_run_edge(run, bit));
		step |= trf_step_make(0, 0, 0,
				      trf_walker_run_at(walker, walker->nowhere, run->mode), 0);
	}
	if (trf_step_lacks_link(step)) {
		uint32_t link =
			trf_walker_run_at(walker, edge_address(walker, TRF_EDGE_NEXT), run->mode);

		step |= trf_step_make(0, 0, 0, 0, link == TRF_RUN_NOWHERE ? TRF_NO_RUN : link);
	}
	/* A return that has a TIP needs no call, which may well lie before the segment. */
	if (effect->from_stop && !effect->spares_stack && !*lane->top) {
		lane->top += lane->top == lane->bottom;
		*lane->top = TRF_RUN_NOWHERE;
	}
	if (trf_run_is_direct(run))
		restart_loop_watch(walker);
	observe(walker, run->count, trf_run_edge(run, bit));
	if (trf_lane_take(lane, step, available, walker->table->graph.owners)) {
		if (tallies_target)
			tally_target(walker, run - walker->table->graph.runs, lane->run);
		if (run->flow == TRF_X86_JUMP || run->flow == TRF_X86_CALL)
			watch_for_loop(walker);
		return;
	}

	uint64_t address = last_address(walker);
	lane->instructions += run->count;
	tally_dead_end(walker);
	trf_walker_lose(walker, effect->from_stack ? TRF_GAP_RETURN_WITHOUT_CALL : TRF_GAP_MISMATCH,
			address, address);
}

void trf_walk_code(struct trf_walker *walker, const struct trf_pt_event *event)
{
	if (event && go_to_event(walker, event))
		trf_walk_event(walker);
	else if (!current_run(walker)->count)
		lose_code(walker);
	else
		take_run(walker);
}
