#include "stack/sifter.h"

#include "stack/plain.h"

#include <string.h>

/* The number of the transfer that entered the open frame at a level. The first frame's level is 0.
 */
#define FRAME(sifter, level) ((sifter)->frames[(level) + 1])

/* Leaves the pairs in the order of their ends, and the frames that are still open. */
static inline __attribute__((always_inline)) size_t match(struct trf_sifter *sifter,
							  const struct trf_transfer *transfers,
							  size_t count, bool checks)
{
	const struct trf_owner *owners = sifter->owners;
	uint32_t from = sifter->functions[0] = sifter->function;
	struct trf_call_pair *pair = sifter->pairs;
	int64_t level = 0;
	size_t number = 1;

	FRAME(sifter, -1) = FRAME(sifter, 0) = sifter->hows[0] = 0;
	for (; number <= count; number++) {
		struct trf_transfer transfer = transfers[number - 1];
		const struct trf_plain_rule *rule = trf_plain_rule(transfer.how);
		const struct trf_owner *to = &owners[transfer.target];

		/* A return ends the top frame, and so does a jump to another function. */
		int64_t kept = level - (rule->depth < (to->function != from));

		/* A return that lands outside its caller's function would end that call too. */
		uint32_t strays = (to->function ^ sifter->functions[FRAME(sifter, level - 1)]) &
				  rule->checks_link;
		if (__builtin_expect((strays | rule->is_never_plain) || kept < 0, 0) ||
		    (checks &&
		     __builtin_expect(
			     !trf_is_plain(transfer, trf_how_link(sifter->hows[level]), from, to) ||
				     to->role >= TRF_ROLE_SETS_JUMP,
			     0)))
			break;
		sifter->functions[number] = from = to->function;
		pair->entry = FRAME(sifter, level);
		pair->exit = number;
		pair->level = level;
		pair += level - kept;

		/* What is written above the top does no harm, unless there is a call. */
		sifter->hows[level + 1] = transfer.how;
		FRAME(sifter, kept + 1) = number;
		level += rule->depth;
	}
	sifter->levels = level;
	sifter->sifted_count = pair - sifter->pairs;
	return number - 1;
}

/* On its own, so that the loops have all the registers. */
static __attribute__((noinline)) size_t match_row(struct trf_sifter *sifter,
						  const struct trf_transfer_row *row)
{
	size_t count = TRF_MIN(row->count, TRF_MOST_SIFTED);

	return sifter->is_plain ? match(sifter, row->transfers, count, false)
				: match(sifter, row->transfers, count, true);
}

static inline uint64_t id_at(const struct trf_transfer_row *row, size_t number, bool is_timed)
{
	return row->first_id +
	       (is_timed ? row->instructions[number - 1] : row->transfers[number - 1].cost);
}

static inline uint64_t ticks_at(const struct trf_transfer_row *row, size_t number, bool is_timed)
{
	return is_timed ? row->transfers[number - 1].cost : id_at(row, number, false);
}

/* The row with its times kept within bounds. They never fall, so mostly they are already. */
static struct trf_transfer_row bound_times(struct trf_sifter *sifter, struct trf_transfer_row row,
					   size_t taken)
{
	if (!taken || !row.instructions ||
	    (row.transfers->cost >= sifter->ticks && row.transfers[taken - 1].cost <= row.end_tsc))
		return row;
	for (size_t i = 0; i < taken; i++) {
		sifter->bounded[i] = row.transfers[i];
		sifter->bounded[i].cost =
			TRF_MAX(TRF_MIN(row.transfers[i].cost, row.end_tsc), sifter->ticks);
	}
	row.transfers = sifter->bounded;
	return row;
}

static inline struct trf_left_edge edge_at(const struct trf_transfer_row *row, size_t number,
					   uint32_t how)
{
	bool is_timed = row->instructions;

	return (struct trf_left_edge){id_at(row, number, is_timed), ticks_at(row, number, is_timed),
				      .run = row->transfers[number - 1].target, how};
}

static inline __attribute__((always_inline)) void
list_whole(struct trf_sifter *sifter, const struct trf_transfer_row timed, bool is_timed)
{
	uint32_t depth = sifter->depth - 1;

	for (size_t i = 0, count = sifter->sifted_count; i < count; i++) {
		struct trf_call_pair pair = sifter->pairs[i];
		uint64_t *callees = &sifter->callee_ticks[pair.level];
		size_t entry = pair.entry, exit = pair.exit;
		uint64_t start = ticks_at(&timed, entry, is_timed);
		uint64_t ticks = ticks_at(&timed, exit, is_timed) - start;
		struct trf_whole_call *whole = &sifter->whole[i];

		whole->id = id_at(&timed, entry, is_timed);
		whole->start_ticks = start;
		whole->ticks = ticks;
		whole->callee_ticks = *callees;
		whole->function = sifter->functions[entry];
		whole->end_id = id_at(&timed, exit, is_timed);
		whole->depth = depth + pair.level;
		*callees = 0;
		callees[-1] += ticks;
	}
}

/* Backwards, a call comes after its caller, unless that is still open. */
static void name_callers(struct trf_sifter *sifter)
{
	for (size_t i = sifter->sifted_count; i--;) {
		struct trf_call_pair pair = sifter->pairs[i];

		sifter->whole[i].caller = sifter->functions[FRAME(sifter, pair.level - 1)];
		FRAME(sifter, pair.level) = pair.entry;
	}
}

size_t trf_sift_all(struct trf_sifter *sifter, const struct trf_transfer_row *row)
{
	size_t taken = match_row(sifter, row);
	const struct trf_transfer_row timed = bound_times(sifter, *row, taken);

	if (row->instructions)
		list_whole(sifter, timed, true);
	else
		list_whole(sifter, timed, false);
	for (size_t level = 0; level < sifter->levels; level++) {
		sifter->left[level] =
			edge_at(&timed, FRAME(sifter, level + 1), sifter->hows[level + 1]);
		sifter->left[level].sifted_ticks = sifter->callee_ticks[level];
	}
	if (sifter->names_callers)
		name_callers(sifter);
	sifter->left_count = sifter->levels;
	sifter->sifted_ticks = sifter->callee_ticks[sifter->levels];
	memset(sifter->callee_ticks, 0, (sifter->levels + 1) * sizeof(*sifter->callee_ticks));
	if (taken)
		sifter->ticks = ticks_at(&timed, taken, row->instructions);
	return taken;
}

/* Two bits for each transfer, as a tail call is an exit and then an entry. */
typedef uint64_t edge_set[(2 * TRF_MOST_SIFTED + 2) / 64 + 1];

static inline void add_edge(edge_set edges, size_t number, bool is_entry)
{
	edges[number / 32] |= (uint64_t)1 << (2 * number + is_entry) % 64;
}

/* Adds the edges of the pairs that are not sifted, and returns how many pairs those are. */
static inline __attribute__((always_inline)) size_t add_long(const struct trf_sifter *sifter,
							     const struct trf_transfer_row timed,
							     bool is_timed, edge_set edges)
{
	uint64_t below = sifter->below_ticks;
	uint64_t levels = sifter->from_depth - TRF_MIN(sifter->from_depth, sifter->depth);
	size_t kept = 0;

	for (size_t first = 0; first < sifter->sifted_count; first += 64) {
		const struct trf_call_pair *pairs = sifter->pairs + first;
		uint64_t are_long = 0;

		for (size_t i = TRF_MIN(sifter->sifted_count - first, 64); i--;) {
			uint64_t ticks = ticks_at(&timed, pairs[i].exit, is_timed) -
					 ticks_at(&timed, pairs[i].entry, is_timed);

			are_long = 2 * are_long + ((ticks >= below) & (pairs[i].level <= levels));
		}
		for (; are_long; are_long &= are_long - 1, kept++) {
			add_edge(edges, pairs[__builtin_ctzll(are_long)].entry, true);
			add_edge(edges, pairs[__builtin_ctzll(are_long)].exit, false);
		}
	}
	return kept;
}

size_t trf_sift_short(struct trf_sifter *sifter, const struct trf_transfer_row *row)
{
	struct trf_left_edge *left = sifter->left;
	edge_set edges = {0};
	size_t taken = match_row(sifter, row), level = 1;
	const struct trf_transfer_row timed = bound_times(sifter, *row, taken);
	size_t kept = row->instructions ? add_long(sifter, timed, true, edges)
					: add_long(sifter, timed, false, edges);

	for (size_t open = 1; open <= sifter->levels; open++)
		add_edge(edges, FRAME(sifter, open), true);
	FRAME(sifter, sifter->levels + 1) = 0;
	for (size_t word = 0; word <= taken / 32; word++) {
		for (uint64_t bits = edges[word]; bits; bits &= bits - 1) {
			size_t bit = __builtin_ctzll(bits), number = 32 * word + bit / 2;
			uint32_t how = bit % 2 ? trf_how(TRF_MOVE_CALL, 0) : TRF_MOVE_ON;

			/* Only a frame that stays open needs its link. */
			if (bit % 2 && number == FRAME(sifter, level))
				how = sifter->hows[level++];
			*left++ = edge_at(&timed, number, how);
		}
	}
	sifter->left_count = left - sifter->left;
	sifter->sifted_count -= kept;
	sifter->sifted_ticks = 0;
	if (taken)
		sifter->ticks = ticks_at(&timed, taken, row->instructions);
	return taken;
}
