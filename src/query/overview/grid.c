#include "query/overview/grid.h"

#include "base/sort.h"

#include <string.h>

struct ranked_column {
	uint64_t key;
	const struct trf_column *column;
};

static void close_column(struct trf_grid *grid, struct trf_open_column *open)
{
	if (!open->end_depth)
		return;

	struct trf_cell *cells = open->cells.items + open->first_depth;
	uint32_t depths = open->end_depth - open->first_depth;
	size_t count = grid->cells.count + depths;

	if (count <= UINT32_MAX && TRF_RESERVE(&grid->cells, count) &&
	    TRF_PUSH(&grid->columns,
		     (struct trf_column){open->number, open->track, open->first_depth, depths,
					 grid->cells.count})) {
		memcpy(grid->cells.items + grid->cells.count, cells, depths * sizeof(*cells));
		grid->cells.count = count;
	} else {
		grid->failed = true;
	}
	memset(cells, 0, depths * sizeof(*cells));
	open->end_depth = 0;
}

static bool is_column(const struct trf_open_column *open, uint32_t track, uint64_t number)
{
	return open->end_depth && open->track == track && open->number == number;
}

/* Calls come in the order of their ends, and reach back one column at most. So two stay open. */
bool trf_grid_turn_to(struct trf_grid *grid, uint32_t track, uint64_t number, uint32_t end_depth)
{
	struct trf_open_column *open = &grid->recent;

	if (!is_column(open, track, number)) {
		struct trf_open_column older = grid->older;

		grid->older = *open;
		*open = older;
	}
	if (!is_column(open, track, number)) {
		close_column(grid, open);
		open->track = track;
		open->number = number;
		open->first_depth = UINT32_MAX;
	}
	while (open->cells.count < end_depth && !grid->failed)
		grid->failed = !TRF_PUSH(&open->cells, (struct trf_cell){0});
	return !grid->failed;
}

void trf_grid_add_column(struct trf_grid *grid, const struct trf_grid *other,
			 const struct trf_column *column, uint32_t first_depth, uint32_t end_depth)
{
	unsigned cover_shift = trf_cover_shift(grid->shift) - trf_cover_shift(other->shift);

	first_depth = TRF_MAX(first_depth, column->first_depth);
	end_depth = TRF_MIN(end_depth, column->first_depth + column->depths);
	if (first_depth >= end_depth)
		return;

	const struct trf_cell *cell =
		&other->cells.items[column->first_cell + first_depth - column->first_depth];
	struct trf_cell *sums =
		trf_grid_open(grid, column->track, column->number >> (grid->shift - other->shift),
			      first_depth, end_depth);
	for (uint32_t depth = first_depth; sums && depth < end_depth; depth++, cell++) {
		sums[depth].longest = TRF_MAX(sums[depth].longest, cell->longest);
		sums[depth].calls += TRF_MIN(cell->calls, UINT32_MAX - sums[depth].calls);
		sums[depth].covered += (uint64_t)cell->covered >> cover_shift;
	}
}

static void close_columns(struct trf_grid *grid)
{
	close_column(grid, &grid->older);
	close_column(grid, &grid->recent);
}

void trf_grid_add_all(struct trf_grid *grid, struct trf_grid *other)
{
	close_columns(other);
	grid->failed |= other->failed;
	TRF_EACH(column, &other->columns)
		trf_grid_add_column(grid, other, column, 0, UINT32_MAX);
}

static int by_place(const struct trf_column *a, const struct trf_column *b)
{
	return a->track != b->track ? TRF_ORDER(a->track, b->track)
				    : TRF_ORDER(a->number, b->number);
}

static bool is_tidy(const struct trf_grid *grid)
{
	for (size_t i = 1; i < grid->columns.count; i++)
		if (by_place(&grid->columns.items[i - 1], &grid->columns.items[i]) >= 0)
			return false;
	return true;
}

/* The sort is stable, so sorting by time and then by track gives the order of by_place(). */
static void add_in_order(struct trf_grid *grid, const struct trf_grid *other)
{
	TRF_VECTOR(struct ranked_column) ranked = {0};
	bool ok = TRF_RESERVE(&ranked, other->columns.count);

	for (const struct trf_column *column = other->columns.items;
	     ok && ranked.count < other->columns.count; column++)
		ranked.items[ranked.count++] = (struct ranked_column){column->number, column};
	ok = ok && TRF_SORT_BY_KEY(&ranked);
	TRF_EACH(entry, &ranked)
		entry->key = entry->column->track;
	ok = ok && TRF_SORT_BY_KEY(&ranked);
	TRF_EACH(entry, &ranked)
		trf_grid_add_column(grid, other, entry->column, 0, UINT32_MAX);
	free(ranked.items);
	grid->failed |= !ok || other->failed;
}

void trf_grid_tidy(struct trf_grid *grid, unsigned shift)
{
	struct trf_grid tidy = {.shift = shift};

	close_columns(grid);
	if (!is_tidy(grid))
		add_in_order(&tidy, grid);
	else if (shift != grid->shift)
		trf_grid_add_all(&tidy, grid);
	else
		return;
	close_columns(&tidy);
	trf_grid_free(grid);
	*grid = tidy;
}

size_t trf_grid_find(const struct trf_grid *grid, uint32_t track, uint64_t number)
{
	const struct trf_column wanted = {number, .track = track};

	return TRF_PARTITION(grid->columns.count, at,
			     by_place(&grid->columns.items[at], &wanted) < 0);
}

void trf_grid_free(struct trf_grid *grid)
{
	free(grid->columns.items);
	free(grid->cells.items);
	free(grid->recent.cells.items);
	free(grid->older.cells.items);
}
