/* gdb's breakpoints, and the search for the next place that has one. */
#ifndef TRF_DEBUGGER_BREAKPOINTS_H
#define TRF_DEBUGGER_BREAKPOINTS_H

#include "process.h"

/* In ascending order. A zeroed one is empty. */
struct addresses {
	uint64_t *items;
	size_t count, capacity;
};

bool addresses_have(const struct addresses *set, uint64_t address);
enum trf_status addresses_add(struct addresses *set, uint64_t address);
void addresses_remove(struct addresses *set, uint64_t address);

struct breakpoints {
	struct addresses inserted;
	struct addresses of_user; /* gdb lifts one of these while it steps off it. */

	/* gdb's own for longjmp, exceptions and the loader. It would need values to act on them. */
	struct addresses ignored;

	struct addresses active, searched;
	struct trf_search *search;
	uint64_t search_number;
	struct trf_progress progress;
	struct trf_monitor *monitor;
};

void breakpoints_close(struct breakpoints *breakpoints);

/*
 * Chooses those that can stop a resumption from the address @p start. One at @p unwanted does not,
 * unless it is the user's.
 */
enum trf_status breakpoints_activate(struct breakpoints *breakpoints, uint64_t start,
				     uint64_t unwanted);

/*
 * The first active one among the ids from @p from to @p to, both included, going in the given
 * direction. With none, @p hit is no place.
 */
enum trf_status breakpoints_find(struct breakpoints *breakpoints, const struct process *process,
				 struct track *track, int64_t from, int64_t to, bool forwards,
				 struct place *hit);

#endif
