#include "source/pt/walk/walker_private.h"

#include <string.h>

/* The most transfers that one advance logs. */
enum { ADVANCE_MAX_TRANSFERS = 6, CPU_CALL_STACK_DEPTH = 64 };

/* The bytes of trace between two resume points, at least. A point takes about a third of that. */
enum { POINT_SPACING = 512 };

static void check(struct trf_walker *walker, bool allocated)
{
	walker->failed |= !allocated;
}

static size_t transfer_count(const struct trf_walker *walker)
{
	return walker->table->graph.owners && walker->lane.log
		       ? walker->lane.log - walker->walk->transfers.items
		       : 0;
}

bool trf_walker_reserve(struct trf_walker *walker, size_t steps)
{
	struct trf_lane *lane = &walker->lane;
	size_t depth = lane->top - lane->bottom, logged = transfer_count(walker);

	check(walker, TRF_RESERVE(&walker->stack, depth + steps + 2));
	if (walker->table->graph.owners)
		check(walker, TRF_RESERVE(&walker->walk->transfers,
					  logged + (steps + 1) * ADVANCE_MAX_TRANSFERS));
	if (walker->failed) {
		walker->state = TRF_WALK_DONE;
		return false;
	}
	lane->bottom = walker->stack.items;
	lane->top = lane->bottom + depth;
	if (walker->table->graph.owners)
		lane->log = walker->walk->transfers.items + logged;
	return true;
}

/* Called when another thread has just taken over, with tracing off. */
void trf_walker_offer_point(struct trf_walker *walker)
{
	const struct trf_pt_scan *scanned = &walker->scanned;
	const struct trf_lane *lane = &walker->lane;
	size_t event = walker->event - scanned->events.items, depth = lane->top - lane->bottom;
	size_t found = TRF_COUNT_UP_TO(&scanned->checkpoints, event, event);
	const struct trf_pt_checkpoint *checkpoint =
		found ? &scanned->checkpoints.items[found - 1] : NULL;
	size_t link_bytes = depth * sizeof(*lane->top);

	/* A deep stack makes a point larger, and so rarer. */
	if (!checkpoint || checkpoint->event != event ||
	    checkpoint->header.size - walker->last_point < POINT_SPACING + 3 * link_bytes)
		return;

	struct trf_resume_point *point = malloc(sizeof(*point) + link_bytes);
	if (point) {
		*point = (struct trf_resume_point){walker->segment,
						   *checkpoint,
						   trf_walker_items(walker),
						   lane->instructions,
						   transfer_count(walker),
						   lane->deferral,
						   depth};
		point->checkpoint.longest_tnt = scanned->longest_tnt;
		memcpy(point->links, lane->bottom + 1, link_bytes);
	}
	check(walker, point && trf_resume_points_add(walker->points, point));
	walker->last_point = checkpoint->header.size;
}

static bool resume(struct trf_walker *walker, const struct trf_resume_point *point)
{
	struct trf_lane *lane = &walker->lane;

	lane->instructions = point->instructions;
	lane->deferral = point->deferral;
	walker->marked_items = point->items - point->instructions;
	/* The first event sets the layout, to which the links belong. */
	trf_walk_event(walker);
	if (!trf_walker_reserve(walker, point->depth + 1))
		return false;
	memcpy(lane->bottom + 1, point->links, point->depth * sizeof(*point->links));
	lane->top = lane->bottom + point->depth;
	return true;
}

bool trf_walker_start_span(struct trf_walker *walker, struct trf_pt_span span, unsigned scan_flags,
			   struct trf_walk *walk)
{
	*walker = (struct trf_walker){
		.table = walker->table,
		.cache = walker->cache,
		.tally = walker->tally,
		.points = walker->points,
		.segment = span.segment,
		.scanned = walker->scanned,
		.stack = walker->stack,
		.walk = walk,
		.timed = scan_flags & TRF_SCAN_TIMED,
	};
	check(walker,
	      trf_pt_scan_segment(&walker->scanned, span.segment,
				  span.from ? &span.from->checkpoint : NULL,
				  span.until ? &span.until->checkpoint : NULL,
				  scan_flags | (walker->points ? TRF_SCAN_CHECKPOINTS : 0)));
	walk->is_from_recorder = walker->scanned.is_from_recorder;
	walk->is_cut = walker->scanned.is_cut;
	walk->marks.count = walk->transfers.count = walk->readings.count = 0;
	walk->hints.all.count = walk->hints.slots.count = walk->values.count = 0;
	walk->items = walk->unowned_branches = 0;
	if (!trf_walker_reserve(walker, 1))
		return false;
	*walker->lane.bottom = TRF_NO_RUN;
	walker->lane.bits = walker->scanned.bits.items;
	walker->lane.stop = walker->scanned.stops.items;
	walker->event = walker->scanned.events.items;
	return !span.from || resume(walker, span.from);
}

bool trf_walker_start(struct trf_walker *walker, struct trf_pt_segment segment, unsigned scan_flags,
		      struct trf_walk *walk)
{
	return trf_walker_start_span(walker, (struct trf_pt_span){.segment = segment}, scan_flags,
				     walk);
}

void trf_walker_advance(struct trf_walker *walker)
{
	if (walker->state != TRF_WALK_ON)
		trf_walk_blind(walker);
	else if (!trf_walker_stop_is_event(walker) || trf_walker_available(walker))
		trf_walk_code(walker, NULL);
	else if (walker->event->binding != TRF_BIND_NOW)
		trf_walk_code(walker, walker->event);
	else
		trf_walk_event(walker);

	if (walker->failed)
		walker->state = TRF_WALK_DONE;
	if (walker->state == TRF_WALK_DONE)
		trf_walker_publish(walker);
}

void trf_walker_publish(struct trf_walker *walker)
{
	walker->walk->ran_watched = walker->lane.watched & TRF_STEP_WATCHED;
	walker->walk->items = trf_walker_items(walker);
	walker->walk->transfers.count = transfer_count(walker);
}

void trf_walker_free(struct trf_walker *walker)
{
	trf_pt_scan_free(&walker->scanned);
	free(walker->stack.items);
}

/* A call may be the last instruction of its function, so its caller is found just before the link.
 */
static void place_callers(struct trf_walker *walker, uint64_t *slots, size_t count)
{
	for (uint64_t *slot = slots; slot < slots + count; slot++) {
		uint64_t address = *slot >> 1;
		bool was_interrupted = *slot & 1;
		union trf_caller_slot placed = {
			.caller = {
				trf_walker_run_at(walker, address - !was_interrupted, TRF_X86_64),
				trf_walker_run_at(walker, address, TRF_X86_64), was_interrupted}};

		*slot = placed.slot;
	}
}

void trf_walker_take_hint(struct trf_walker *walker, const struct trf_pt_event *event)
{
	struct trf_hints *hints = &walker->walk->hints;
	size_t known = hints->all.count;

	if (!walker->table->graph.owners || walker->state != TRF_WALK_ON)
		return;
	check(walker, trf_hints_read(hints, walker->scanned.hints.items + event->value,
				     event->to - event->value));
	if (hints->all.count == known)
		return;

	const struct trf_hint *hint = TRF_LAST(&hints->all);
	if (hint->lists_callers && hint->count)
		place_callers(walker, hints->slots.items + hint->first_slot, hint->count);

	/* The start of tracing was logged, so the log is not empty. */
	const struct trf_transfer *last = walker->lane.log - 1;
	if (event->binding == TRF_BIND_CALL || last->cost != walker->lane.instructions ||
	    trf_how_move(last->how) == TRF_MOVE_HINTED)
		trf_walker_log(walker, TRF_MOVE_JUMP, walker->lane.run, TRF_NO_RUN);
	trf_walk_bind_hint(walker->walk, transfer_count(walker) - 1);
}

static inline uint32_t cached_run(struct trf_walker *walker, uint64_t address, uint32_t tag)
{
	struct trf_cached_target *entry =
		&walker->cache->targets[trf_hash(address) >> (64 - TRF_TARGET_CACHE_BITS)];

	if (__builtin_expect(entry->address != address || entry->tag != tag, 0)) {
		uint32_t run =
			trf_graph_run_at(&walker->table->graph, walker->layout, address, tag % 4);

		*entry = (struct trf_cached_target){address, tag,
						    run == TRF_RUN_NOWHERE ? TRF_NO_RUN : run};
	}
	return entry->run;
}

uint32_t trf_walker_run_at(struct trf_walker *walker, uint64_t address, enum trf_x86_mode mode)
{
	uint32_t run = cached_run(walker, address, walker->layout_tag + mode);

	return run ? run : TRF_RUN_NOWHERE;
}

/*
 * Finds the runs of the targets up to the next event, which may change the mode or the mappings. A
 * target that has no code gets TRF_NO_RUN, which sends the fast loop to the careful walker.
 */
void trf_walker_resolve_targets(struct trf_walker *walker, enum trf_x86_mode mode)
{
	struct trf_pt_stop *stops = walker->scanned.stops.items;
	const uint64_t *addresses = walker->scanned.addresses.items;
	uint32_t tag = walker->layout_tag + mode;

	for (size_t i = walker->lane.stop - stops, end = walker->event->stop; i < end; i++)
		stops[i].run = cached_run(walker, addresses[i], tag);
}

uint64_t trf_walker_address(struct trf_walker *walker, uint32_t id)
{
	const struct trf_run *run = &walker->table->graph.runs[id];

	if (id == TRF_RUN_NOWHERE)
		return walker->nowhere;
	if (!walker->mapping || walker->mapping->image != run->image)
		walker->mapping = trf_layout_find_image(walker->layout, run->image);
	return walker->mapping ? walker->mapping->start + run->offset : 0;
}

static uint32_t tag_of(struct trf_target_cache *cache, struct trf_layout layout)
{
	size_t slot = (trf_hash((uintptr_t)layout.space + layout.since_tsc) >> 32) %
		      TRF_CONTEXT_CACHE_SIZE;

	if (!cache->contexts[slot].tag || !trf_layout_equal(cache->contexts[slot].layout, layout)) {
		if (cache->last_tag > UINT32_MAX - 8)
			memset(cache, 0, sizeof(*cache));
		cache->contexts[slot].layout = layout;
		/* The lowest two bits are left for the mode. */
		cache->contexts[slot].tag = cache->last_tag += 4;
	}
	return cache->contexts[slot].tag;
}

/* The CPU's stack of calls holds addresses, so each of them now means whatever is mapped there. */
void trf_walker_set_layout(struct trf_walker *walker, struct trf_layout layout)
{
	struct trf_lane *lane = &walker->lane;
	const struct trf_run *runs = walker->table->graph.runs;
	size_t depth = TRF_MIN(lane->top - lane->bottom, CPU_CALL_STACK_DEPTH);
	uint32_t held[CPU_CALL_STACK_DEPTH + 1] = {lane->run};
	uint64_t addresses[CPU_CALL_STACK_DEPTH + 1];

	if (walker->layout_tag && trf_layout_equal(layout, walker->layout))
		return;
	for (size_t i = 1; i <= depth; i++)
		held[i] = (lane->top - depth)[i];
	for (size_t i = 0; i <= depth; i++)
		addresses[i] = held[i] ? trf_walker_address(walker, held[i]) : 0;

	walker->layout = layout;
	walker->layout_tag = tag_of(walker->cache, layout);
	walker->mapping = NULL;
	if (held[0])
		trf_walker_place(walker, addresses[0], runs[held[0]].mode);
	lane->top = lane->bottom;
	for (size_t i = 1; i <= depth; i++)
		*++lane->top = held[i] ? cached_run(walker, addresses[i],
						    walker->layout_tag + runs[held[i]].mode)
				       : TRF_NO_RUN;
}

void trf_walker_place(struct trf_walker *walker, uint64_t address, enum trf_x86_mode mode)
{
	walker->lane.run = trf_walker_run_at(walker, address, mode);
	walker->nowhere = address;
}

void trf_walker_mark(struct trf_walker *walker, struct trf_mark mark)
{
	mark.item = trf_walker_items(walker);
	mark.instructions = walker->lane.instructions;
	mark.transfers = transfer_count(walker);
	check(walker, TRF_PUSH(&walker->walk->marks, mark));
	if (mark.kind == TRF_MARK_CONTEXT)
		return;
	walker->marked_items++;
	if (walker->listing)
		check(walker, TRF_PUSH(walker->listing, (struct trf_item){.value = mark.value,
									  .kind = mark.kind,
									  .code = mark.code}));
}

void trf_walker_log(struct trf_walker *walker, enum trf_move move, uint32_t target, uint32_t link)
{
	struct trf_lane *lane = &walker->lane;

	if (walker->table->graph.owners && lane->log)
		*lane->log++ =
			(struct trf_transfer){lane->instructions, target, trf_how(move, link)};
}

void trf_walker_note_time(struct trf_walker *walker, uint64_t tsc)
{
	check(walker, TRF_PUSH(&walker->walk->readings,
			       (struct trf_reading){
				       walker->lane.instructions, trf_walker_items(walker),
				       transfer_count(walker), tsc, walker->event->bus_ratio}));
}

void trf_walker_lose(struct trf_walker *walker, enum trf_gap gap, uint64_t value, uint64_t blame)
{
	trf_walker_mark(walker, (struct trf_mark){.kind = TRF_ITEM_ERROR,
						  .code = gap,
						  .value = value,
						  .detail = blame});
	trf_walker_log(walker, TRF_MOVE_GAP, TRF_NO_RUN, TRF_NO_RUN);
	walker->state = TRF_WALK_LOST;
	walker->lane.run = TRF_NO_RUN;
	walker->lane.top = walker->lane.bottom;
}
