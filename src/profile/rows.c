#include "profile/rows.h"

#include <string.h>

static int by_thread(const void *left, const void *right)
{
	const struct trf_block *a = *(const struct trf_block *const *)left;
	const struct trf_block *b = *(const struct trf_block *const *)right;

	return a->pid != b->pid ? TRF_ORDER(a->pid, b->pid) : TRF_ORDER(a->tid, b->tid);
}

static int by_number(const void *left, const void *right)
{
	return TRF_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

bool trf_rows_init(struct trf_rows *rows, const struct trf_profile *profile)
{
	size_t paths = profile->paths.nodes.count;

	*rows = (struct trf_rows){
		.profile = profile,
		.blocks = calloc(profile->blocks.count + 1, sizeof(*rows->blocks)),
		.paths = calloc(paths, sizeof(*rows->paths)),
		.values = calloc(paths * profile->metrics.count + 1, sizeof(*rows->values)),
		.is_listed = calloc(paths / 64 + 1, sizeof(*rows->is_listed)),
	};
	if (!rows->blocks || !rows->paths || !rows->values || !rows->is_listed)
		return false;
	for (size_t i = 0; i < profile->blocks.count; i++)
		rows->blocks[i] = &profile->blocks.items[i];
	qsort(rows->blocks, profile->blocks.count, sizeof(*rows->blocks), by_thread);
	return true;
}

void trf_rows_free(struct trf_rows *rows)
{
	free(rows->blocks);
	free(rows->paths);
	free(rows->values);
	free(rows->is_listed);
}

/* False if it was listed already. */
static bool list(struct trf_rows *rows, uint32_t path)
{
	uint64_t bit = (uint64_t)1 << path % 64;

	if (rows->is_listed[path / 64] & bit)
		return false;
	rows->is_listed[path / 64] |= bit;
	rows->paths[rows->count++] = path;
	return true;
}

/* Reading the bits is quicker than sorting, unless the thread has very few of the paths. */
static void sort_paths(struct trf_rows *rows)
{
	size_t words = rows->profile->paths.nodes.count / 64 + 1, count = 0;

	if (rows->count < words / 64) {
		qsort(rows->paths, rows->count, sizeof(*rows->paths), by_number);
		return;
	}
	for (size_t word = 0; word < words; word++)
		for (uint64_t bits = rows->is_listed[word]; bits; bits &= bits - 1)
			rows->paths[count++] = 64 * word + __builtin_ctzll(bits);
}

bool trf_rows_next(struct trf_rows *rows)
{
	while (rows->count) {
		uint32_t path = rows->paths[--rows->count];

		memset(trf_row(rows, path), 0, rows->profile->metrics.count * sizeof(uint64_t));
		rows->is_listed[path / 64] = 0;
	}
	for (const struct trf_block *block; (block = rows->blocks[rows->next_block]);
	     rows->next_block++) {
		if (rows->count &&
		    (block->pid != rows->thread.pid || block->tid != rows->thread.tid))
			break;
		rows->thread = (struct trf_thread_id){block->pid, block->tid};
		TRF_EACH_COST(cost, block)
		{
			list(rows, cost->path);
			trf_row(rows, cost->path)[block->metric] += cost->value;
		}
	}
	sort_paths(rows);
	return rows->count;
}

void trf_rows_add_callers(struct trf_rows *rows, uint32_t metric)
{
	const struct trf_node *nodes = rows->profile->paths.nodes.items;

	for (size_t i = 0; i < rows->count; i++)
		if (nodes[rows->paths[i]].parent)
			list(rows, nodes[rows->paths[i]].parent);
	sort_paths(rows);
	for (size_t i = rows->count; metric < rows->profile->metrics.count && i--;) {
		uint32_t path = rows->paths[i], parent = nodes[path].parent;

		if (parent)
			trf_row(rows, parent)[metric] += trf_row(rows, path)[metric];
	}
}
