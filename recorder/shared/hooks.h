/*
 * The functions whose calls matter to a recording. The collector looks their names up in each
 * binary before any of its code runs, and the translator leaves for the runtime at their entries.
 */
#ifndef TRF_RECORDER_SHARED_HOOKS_H
#define TRF_RECORDER_SHARED_HOOKS_H

#include "watched_list.h"

#include <stdatomic.h>
#include <stdint.h>

enum { HOOK_PLACE_BITS = 13, HOOK_PLACES = 1 << HOOK_PLACE_BITS, MAX_HOOKS = HOOK_PLACES * 3 / 4 };

/* A mask has a bit for each name that the user gave. */
struct hook {
	uint32_t mask;
	bool is_go; /* Go passes values in other registers, and moves its stacks. */
};

struct hook_place {
	_Atomic uint64_t key; /* 0 while the place is free. It is written last. */
	struct hook hook;
};

struct hooks {
	bool is_used, has_regions;
	atomic_bool has_go;
	uint32_t masks[WATCH_ARGUMENTS + 1]; /* By role. */
	uint8_t argument_counts[MAX_WATCHES];
	_Atomic uint32_t called; /* A mask. */

	/* A trigger's calls are measured in ticks, or in instructions if it counts. */
	bool counts;
	uint64_t shortest_trigger;
	_Atomic uint64_t longest_call;
	_Atomic uint64_t trigger_time; /* While a window is being saved, logs wait at this time. */

	struct hook_place places[HOOK_PLACES];
};

static inline uint64_t hook_key(uint32_t binary, uint64_t file_offset)
{
	return (uint64_t)binary << 40 | file_offset;
}

/* The place that has the key, or the free one that it would take. */
static inline struct hook_place *hook_place_of(struct hooks *hooks, uint64_t key)
{
	size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HOOK_PLACE_BITS);

	while (hooks->places[at].key && hooks->places[at].key != key)
		at = (at + 1) % HOOK_PLACES;
	return &hooks->places[at];
}

#endif
