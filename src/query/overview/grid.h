/*
 * Calls that are too short to be shown one by one, summed in cells. A cell is one depth of one
 * track over 2^shift ticks, and a column is a track's cells of the same ticks.
 */
#ifndef TRF_QUERY_OVERVIEW_GRID_H
#define TRF_QUERY_OVERVIEW_GRID_H

#include "base/vector.h"

/* Each sum is the same in whichever order the calls come. */
struct trf_cell {
	uint64_t longest; /* The highest trf_cell_rank(); 0 if no call touches the cell. */
	uint32_t calls;	  /* Those that end in it. */
	uint32_t covered; /* Ticks, shifted down by trf_cover_shift(). */
};

struct trf_column {
	uint64_t number; /* Its first tick, shifted down. */
	uint32_t track, first_depth, depths, first_cell;
};

struct trf_open_column {
	uint64_t number;
	uint32_t track, first_depth, end_depth; /* It is empty if the last is 0. */
	TRF_VECTOR(struct trf_cell) cells;	/* By depth. */
};

/*
 * Set the shift in a zeroed one. Adding is quickest in the order of time. A column may be there
 * more than once, and in any order, until the grid is tidied.
 */
struct trf_grid {
	unsigned shift;
	TRF_VECTOR(struct trf_column) columns;
	TRF_VECTOR(struct trf_cell) cells;
	struct trf_open_column recent, older;
	bool failed; /* Memory ran out. */
};

struct trf_short_call {
	uint64_t start, ticks, id;
	uint32_t function, depth, track;
};

enum { TRF_RANKED_FUNCTION_BITS = 28, TRF_RANKED_ID_BITS = 22 };

/* A length to within 0.4%, then some bits of the id to settle ties, and then the function. */
static inline uint64_t trf_cell_rank(const struct trf_short_call *call)
{
	uint64_t length = (call->ticks | 1) + 1;
	unsigned zeros = __builtin_clzll(length);
	uint64_t rounded = (uint64_t)(63 - zeros) << 8 | (length << zeros << 1 >> 56);

	return (rounded << TRF_RANKED_ID_BITS | (~call->id & ((1 << TRF_RANKED_ID_BITS) - 1)))
		       << TRF_RANKED_FUNCTION_BITS |
	       (call->function & ((1 << TRF_RANKED_FUNCTION_BITS) - 1));
}

static inline uint32_t trf_cell_function(const struct trf_cell *cell)
{
	return cell->longest & ((1 << TRF_RANKED_FUNCTION_BITS) - 1);
}

static inline unsigned trf_cover_shift(unsigned shift)
{
	return shift > 31 ? shift - 31 : 0;
}

/* The smallest shift whose cells are at least @p ticks wide. */
static inline unsigned trf_shift_for(uint64_t ticks)
{
	return ticks > 1 ? TRF_MIN(64 - __builtin_clzll(ticks - 1), 63) : 0;
}

/* Makes that column the recent one, with room for the depths below @p end_depth. */
bool trf_grid_turn_to(struct trf_grid *grid, uint32_t track, uint64_t number, uint32_t end_depth);

/* Cells [first_depth, end_depth) of a column, as an array by depth. NULL if memory ran out. */
static inline struct trf_cell *trf_grid_open(struct trf_grid *grid, uint32_t track, uint64_t number,
					     uint32_t first_depth, uint32_t end_depth)
{
	struct trf_open_column *open = &grid->recent;

	if (__builtin_expect(open->number != number || open->track != track ||
				     end_depth > open->cells.count || !open->end_depth,
			     0) &&
	    !trf_grid_turn_to(grid, track, number, end_depth))
		return NULL;
	open->first_depth = TRF_MIN(open->first_depth, first_depth);
	open->end_depth = TRF_MAX(open->end_depth, end_depth);
	return open->cells.items;
}

static inline void trf_grid_add_part(struct trf_grid *grid, const struct trf_short_call *call,
				     uint64_t number, uint64_t ticks, bool is_end)
{
	struct trf_cell *cells =
		trf_grid_open(grid, call->track, number, call->depth, call->depth + 1);
	uint64_t rank = trf_cell_rank(call);

	if (!cells)
		return;
	cells[call->depth].longest = TRF_MAX(cells[call->depth].longest, rank);
	cells[call->depth].calls += is_end;
	cells[call->depth].covered += ticks >> trf_cover_shift(grid->shift);
}

/* The call is no longer than a cell, so it touches one or two. */
static inline void trf_grid_add_call(struct trf_grid *grid, const struct trf_short_call *call)
{
	uint64_t from = call->start, end = from + call->ticks;
	uint64_t last = (end - (call->ticks > 0)) >> grid->shift, border = last << grid->shift;

	if (__builtin_expect(from < border, 0)) {
		trf_grid_add_part(grid, call, last - 1, border - from, false);
		from = border;
	}
	trf_grid_add_part(grid, call, last, end - from, true);
}

/* Adds the depths [first_depth, end_depth) of a column of @p other, whose cells are no wider. */
void trf_grid_add_column(struct trf_grid *grid, const struct trf_grid *other,
			 const struct trf_column *column, uint32_t first_depth, uint32_t end_depth);

/* Adds all of @p other, whose cells are no wider. */
void trf_grid_add_all(struct trf_grid *grid, struct trf_grid *other);

/* Leaves each column there once, by track and then time, and as wide as @p shift says. */
void trf_grid_tidy(struct trf_grid *grid, unsigned shift);

/* In a tidy grid: the place of the first column that is not before this one. */
size_t trf_grid_find(const struct trf_grid *grid, uint32_t track, uint64_t number);

static inline const struct trf_cell *
trf_column_cell(const struct trf_grid *grid, const struct trf_column *column, uint32_t depth)
{
	const struct trf_cell *cell = NULL;

	if (depth - column->first_depth < column->depths)
		cell = &grid->cells.items[column->first_cell + depth - column->first_depth];
	return cell && cell->longest ? cell : NULL;
}

void trf_grid_free(struct trf_grid *grid);

#endif
