#include "stack/join/parking.h"

/* A list keeps up to this many stacks that have been resumed, in case they are parked again. */
enum { REMEMBERED = 64 };

/* A stack is found by the granules of memory in which its innermost slots lie. */
enum { GRANULE_BITS = 8, INDEXED_SLOTS = 8, GRANULES_TRIED = 2 + (TRF_STACK_NEAR >> GRANULE_BITS) };

static void set(struct trf_parker parker, struct trf_map *map, uint64_t key, uint32_t value)
{
	parker.frames->failed |= !trf_map_set(map, parker.process + key, value);
}

static uint32_t get(struct trf_parker parker, const struct trf_map *map, uint64_t key)
{
	return trf_map_get(map, parker.process + key);
}

uint32_t trf_park(struct trf_parker parker, uint32_t frame, uint32_t stint)
{
	struct trf_parking *parking = parker.parking;
	uint32_t link = trf_frame_link(parker.frames, frame);
	uint32_t number = get(parker, &parking->by_frame, trf_pair(parker.thread, frame));

	if (!frame || !link)
		return 0;
	if (!number) {
		if (!TRF_PUSH(&parking->parked,
			      (struct trf_parked){.frame = frame, .thread = parker.thread})) {
			parker.frames->failed = true;
			return 0;
		}
		number = parking->parked.count;
		set(parker, &parking->by_frame, trf_pair(parker.thread, frame), number);
	}

	struct trf_parked *parked = trf_parked(parker, number);
	if (!parked->is_listed) {
		uint64_t place = trf_graph_place_key(parker.frames->graph, link);

		parked->is_listed = true;
		parked->next = get(parker, &parking->by_link, place);
		set(parker, &parking->by_link, place, number);
	}
	if (!parked->count) {
		parked->stints = 0;
		parked->is_mixed = false;
	}
	parked->count++;
	parked->stints ^= stint;
	parked->is_mixed |= !stint;
	return number;
}

void trf_parking_find(struct trf_parker parker, uint32_t run, bool out_of_order,
		      struct trf_suspects *found)
{
	uint32_t at = get(parker, &parker.parking->by_link,
			  trf_graph_place_key(parker.frames->graph, run)),
		 before = 0;

	found->count = 0;
	for (size_t seen = 0; at && found->count <= TRF_MAX_SUSPECTS; seen++) {
		struct trf_parked *parked = trf_parked(parker, at);

		if (parked->thread == TRF_ANY_THREAD
			    ? parked->count > 0 || out_of_order
			    : parked->count > 0 && parked->thread == parker.thread)
			trf_suspects_add(found, trf_frame_parent(parker.frames, parked->frame), at);
		if (parked->count <= 0 && seen >= REMEMBERED) {
			parked->is_listed = false;
			trf_parked(parker, before)->next = parked->next;
		} else {
			before = at;
		}
		at = parked->next;
	}
}

uint32_t trf_unpark(struct trf_parker parker, uint32_t number, uint32_t stint)
{
	struct trf_parked *parked = trf_parked(parker, number);

	if (!stint && parked->count == 1 && !parked->is_mixed)
		stint = parked->stints;
	parked->count--;
	parked->stints ^= stint;
	parked->is_mixed |= !stint;
	return stint;
}

uint32_t trf_place(struct trf_parker parker, uint32_t parked, uint32_t stint, trf_slots *slots,
		   uint64_t goroutine)
{
	struct trf_parking *parking = parker.parking;

	if (!parked || !slots->count)
		return 0;
	if (!parking->spare.count && !(TRF_PUSH(&parking->placed, (struct trf_placed){0}) &&
				       TRF_PUSH(&parking->spare, parking->placed.count))) {
		parker.frames->failed = true;
		return 0;
	}

	uint32_t number = parking->spare.items[--parking->spare.count];
	trf_slots spare = trf_placed(parker, number)->slots;
	for (size_t i = slots->count - TRF_MIN(slots->count, INDEXED_SLOTS); i < slots->count; i++)
		set(parker, &parking->by_slot, slots->items[i] >> GRANULE_BITS, number);
	if (goroutine)
		set(parker, &parking->by_goroutine, goroutine, number);
	*trf_placed(parker, number) = (struct trf_placed){parked, stint, goroutine, *slots};
	*slots = spare;
	slots->count = 0;
	return number;
}

/* An entry in a map may have outlived its stack, whose number another now has. */
bool trf_placed_near(struct trf_parker parker, uint64_t sp, unsigned attempt, uint32_t *placed)
{
	uint64_t granule = (sp - sizeof(sp)) >> GRANULE_BITS;

	*placed = get(parker, &parker.parking->by_slot,
		      attempt + 1 < GRANULES_TRIED ? granule + attempt : granule - 1);
	if (*placed && !trf_placed(parker, *placed)->parked)
		*placed = 0;
	return attempt < GRANULES_TRIED;
}

uint32_t trf_placed_goroutine(struct trf_parker parker, uint64_t goroutine)
{
	uint32_t number = get(parker, &parker.parking->by_goroutine, goroutine);

	return number && trf_placed(parker, number)->goroutine == goroutine ? number : 0;
}

void trf_unplace(struct trf_parker parker, uint32_t number, trf_slots *slots)
{
	struct trf_placed *placed = trf_placed(parker, number);
	trf_slots own = placed->slots;

	*placed = (struct trf_placed){.slots = *slots};
	*slots = own;
	parker.frames->failed |= !TRF_PUSH(&parker.parking->spare, number);
}

void trf_parking_free(struct trf_parking *parking)
{
	TRF_EACH(placed, &parking->placed)
		free(placed->slots.items);
	free(parking->parked.items);
	free(parking->placed.items);
	free(parking->spare.items);
	trf_map_free(&parking->by_frame);
	trf_map_free(&parking->by_link);
	trf_map_free(&parking->by_slot);
	trf_map_free(&parking->by_goroutine);
}
