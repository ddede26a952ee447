/* Shared by the parts of the careful walker: walker.c, walk_code.c and walk_event.c. */
#ifndef TRF_SOURCE_PT_WALK_WALKER_PRIVATE_H
#define TRF_SOURCE_PT_WALK_WALKER_PRIVATE_H

#include "source/pt/walk/walker.h"

/* walker.c: addresses, and what a walk yields. */
void trf_walker_set_layout(struct trf_walker *walker, struct trf_layout layout);
uint32_t trf_walker_run_at(struct trf_walker *walker, uint64_t address, enum trf_x86_mode mode);
void trf_walker_resolve_targets(struct trf_walker *walker, enum trf_x86_mode mode);
uint64_t trf_walker_address(struct trf_walker *walker, uint32_t id);
void trf_walker_mark(struct trf_walker *walker, struct trf_mark mark);
void trf_walker_log(struct trf_walker *walker, enum trf_move move, uint32_t target, uint32_t link);
void trf_walker_take_hint(struct trf_walker *walker, const struct trf_pt_event *event);
void trf_walker_offer_point(struct trf_walker *walker);
void trf_walker_note_time(struct trf_walker *walker, uint64_t tsc);

/* Stands at @p address, with no record of how it got there. */
void trf_walker_place(struct trf_walker *walker, uint64_t address, enum trf_x86_mode mode);

/* Marks a gap; the walker is lost until a packet gives an address. */
void trf_walker_lose(struct trf_walker *walker, enum trf_gap gap, uint64_t value, uint64_t blame);

/* walk_code.c: goes through the current run, or up to @p event if that happens in it. */
void trf_walk_code(struct trf_walker *walker, const struct trf_pt_event *event);

/* walk_event.c: applies the next event. */
void trf_walk_event(struct trf_walker *walker);

/* walk_event.c: passes one stop while tracing is off or the place is lost. */
void trf_walk_blind(struct trf_walker *walker);

static inline bool trf_walker_stop_is_event(const struct trf_walker *walker)
{
	return walker->lane.stop == &walker->scanned.stops.items[walker->event->stop];
}

/* The bits that are left before the next stop. */
static inline int32_t trf_walker_available(const struct trf_walker *walker)
{
	return walker->lane.stop->position + trf_walker_stop_is_event(walker) -
	       walker->lane.position;
}

static inline uint64_t trf_walker_stop_address(const struct trf_walker *walker)
{
	return walker->scanned.addresses.items[walker->lane.stop - walker->scanned.stops.items];
}

#endif
