#include "source/pt/walk/step.h"

#include "base/pages.h"

#include <sys/resource.h>

enum { MIN_RUN_CAPACITY = 1 << 16, DIRECT_CHAIN_LIMIT = 64 };

#define EFFECT(bits, takes_stop, takes_stack, defers, depth, logs)                                 \
	{                                                                                          \
		.advance = {bits, (takes_stop) * sizeof(struct trf_pt_stop),                       \
			    (depth) * (int)sizeof(uint32_t),                                       \
			    (logs) * sizeof(struct trf_transfer)},                                 \
		.from_stop = -(takes_stop),                                                        \
		.from_stack = -(takes_stack),                                                      \
		.may_defer = -(defers),                                                            \
		.may_leave = (takes_stop) ? 0 : INT32_MAX,                                         \
		.spares_stack = -((depth) >= 0),                                                   \
		.used = (bits),                                                                    \
	}
#define MOVE(move, ...)                                                                            \
	[8 * (move)] = EFFECT(0, __VA_ARGS__), EFFECT(1, __VA_ARGS__), EFFECT(2, __VA_ARGS__),     \
	     EFFECT(3, __VA_ARGS__), EFFECT(4, __VA_ARGS__), EFFECT(5, __VA_ARGS__),               \
	     EFFECT(6, __VA_ARGS__), EFFECT(7, __VA_ARGS__)

/*
 * Every near return pops the CPU's stack of calls, compressed or not, and its TIP is never
 * deferred (SDM, "Indirect Transfer Compression for Returns").
 */
_Alignas(64) const struct trf_effect trf_effects[TRF_BRANCH_MOVES * 8] = {
	/* The columns: takes a TIP, takes the stack's top, TIP may be late, depth, is logged. */
	MOVE(TRF_MOVE_ON, 0, 0, 0, 0, 0),
	MOVE(TRF_MOVE_JUMP, 0, 0, 0, 0, 1),
	MOVE(TRF_MOVE_THUNK_CALL, 0, 0, 0, 1, 1),
	MOVE(TRF_MOVE_CALL, 0, 0, 0, 1, 1),
	MOVE(TRF_MOVE_INDIRECT_JUMP, 1, 0, 1, 0, 1),
	MOVE(TRF_MOVE_INDIRECT_CALL, 1, 0, 1, 1, 1),
	MOVE(TRF_MOVE_COMPRESSED_RETURN, 0, 1, 0, -1, 1),
	MOVE(TRF_MOVE_RETURN, 1, 0, 0, -1, 1),
	MOVE(TRF_MOVE_INNER_RETURN, 1, 0, 0, 0, 1),
	MOVE(TRF_MOVE_THUNK_JUMP, 1, 0, 0, -1, 1),
	MOVE(TRF_MOVE_FAR_CALL, 1, 0, 1, 0, 1),
	MOVE(TRF_MOVE_FAR_RETURN, 1, 0, 1, 0, 1),
};

static trf_step direct_step(struct trf_graph *graph, uint32_t id, bool bit)
{
	struct trf_run *run = &graph->runs[id];
	uint32_t next = trf_graph_follow(graph, run, trf_run_edge(run, bit));

	/* A call of the next instruction only reads its own address, and the CPU ignores it. */
	if (run->flow == TRF_X86_CALL && run->displacement)
		return trf_step_make(run->is_thunk ? TRF_MOVE_THUNK_CALL : TRF_MOVE_CALL, 0,
				     run->count, next, trf_graph_follow(graph, run, TRF_EDGE_NEXT));

	bool leaves = graph->owners && graph->owners[id].scope != graph->owners[next].scope;
	return trf_step_make(leaves ? TRF_MOVE_JUMP : TRF_MOVE_ON, run->flow == TRF_X86_CONDITIONAL,
			     run->count, next, 0);
}

trf_step trf_step_of_run(struct trf_graph *graph, uint32_t id, bool bit)
{
	struct trf_run *run = &graph->runs[id];

	switch (run->flow) {
	case TRF_X86_RETURN:
		if (bit)
			return trf_step_make(TRF_MOVE_COMPRESSED_RETURN, 1, run->count, 0, 0);
		return trf_step_make(run->is_thunk ? TRF_MOVE_THUNK_JUMP : TRF_MOVE_RETURN, 0,
				     run->count, 0, 0);
	case TRF_X86_INDIRECT_CALL:
	case TRF_X86_FAR_CALL:
		return trf_step_make(run->flow == TRF_X86_FAR_CALL ? TRF_MOVE_FAR_CALL
								   : TRF_MOVE_INDIRECT_CALL,
				     0, run->count, 0, trf_graph_follow(graph, run, TRF_EDGE_NEXT));
	case TRF_X86_INDIRECT_JUMP:
	case TRF_X86_JUMP_ABSOLUTE:
	case TRF_X86_FAR_JUMP:
		return trf_step_make(TRF_MOVE_INDIRECT_JUMP, 0, run->count, 0, 0);
	case TRF_X86_FAR_RETURN:
		return trf_step_make(TRF_MOVE_FAR_RETURN, 0, run->count, 0, 0);
	default:
		return direct_step(graph, id, bit);
	}
}

/* Code that may never need a packet is left to the careful walker, which watches for loops. */
static bool comes_to_a_packet(struct trf_graph *graph, uint32_t id)
{
	for (int hops = 0; id && hops < DIRECT_CHAIN_LIMIT; hops++) {
		struct trf_run *run = &graph->runs[id];

		if (!run->count || !trf_run_is_direct(run))
			return run->count;
		id = trf_graph_follow(graph, run, trf_run_edge(run, false));
	}
	return false;
}

struct composition {
	enum trf_move move;
	unsigned used, instructions;
	uint32_t next, link;
};

/*
 * Adds the step of one run to @p whole, or is false if it does not fit. A step has room for one
 * open call, so it can pass through a leaf function.
 */
static bool append(struct composition *whole, trf_step part)
{
	struct composition sum = {
		.move = trf_step_move(part),
		.used = whole->used + (part & 7),
		.instructions = whole->instructions + trf_step_instructions(part),
		.next = trf_step_next(part),
		.link = trf_step_link(part),
	};
	bool is_direct = sum.move <= TRF_MOVE_CALL;

	if (sum.instructions > TRF_STEP_MAX_INSTRUCTIONS || (is_direct && !sum.next) ||
	    trf_step_lacks_link(part))
		return false;
	if (whole->move == TRF_MOVE_CALL) {
		sum.link = whole->link;
		if (sum.move == TRF_MOVE_ON) {
			sum.move = TRF_MOVE_CALL;
		} else if (sum.move == TRF_MOVE_INDIRECT_JUMP) {
			sum.move = TRF_MOVE_INDIRECT_CALL;
		} else if (sum.move == TRF_MOVE_RETURN) {
			sum.move = TRF_MOVE_INNER_RETURN;
		} else if (sum.move == TRF_MOVE_COMPRESSED_RETURN && whole->link) {
			sum.move = TRF_MOVE_ON;
			sum.next = whole->link;
		} else {
			return false;
		}
	}
	*whole = sum;
	return true;
}

struct visitor {
	void (*visit)(void *context, uint32_t run, enum trf_edge edge);
	void *context;
};

/* @p seen is how many of the key's bits the step depends on. */
static trf_step compose(struct trf_step_table *table, uint32_t id, unsigned key, unsigned *seen,
			const struct visitor *visitor)
{
	struct trf_graph *graph = &table->graph;
	struct composition whole = {.next = id};
	bool is_watched = false;

	*seen = 0;
	while (whole.next && (whole.move == TRF_MOVE_ON || !graph->owners) &&
	       comes_to_a_packet(graph, whole.next)) {
		const struct trf_run *run = &graph->runs[whole.next];
		bool bit = false;

		if (run->flow == TRF_X86_CONDITIONAL || run->flow == TRF_X86_RETURN) {
			if (whole.used == table->key_bits)
				break;
			*seen = whole.used + 1;
			bit = key >> (table->key_bits - *seen) & 1;
		}
		if (!append(&whole, trf_step_of_run(graph, whole.next, bit)))
			break;
		is_watched |= run->is_watched;
		if (visitor)
			visitor->visit(visitor->context, run - graph->runs, trf_run_edge(run, bit));
	}
	if (!whole.instructions)
		return trf_step_make(TRF_MOVE_JUMP, 0, 0, TRF_NO_RUN, 0);
	return trf_step_make(whole.move, whole.used, whole.instructions, whole.next, whole.link) |
	       (is_watched ? TRF_STEP_WATCHED : 0);
}

trf_step trf_step_expand(struct trf_step_table *table, size_t slot,
			 void (*visit)(void *context, uint32_t run, enum trf_edge edge),
			 void *context)
{
	size_t row_size = trf_row_size(table->key_bits);
	unsigned seen;

	return compose(table, slot / row_size, slot % row_size, &seen,
		       &(struct visitor){visit, context});
}

trf_step trf_step_learn(struct trf_step_table *table, uint32_t run, unsigned key)
{
	unsigned seen;
	trf_step step = compose(table, run, key, &seen, NULL);
	unsigned alike = 1 << (table->key_bits - seen), first = key & -alike;

	for (key = first; key < first + alike; key++)
		atomic_store_explicit(&table->steps[trf_step_slot(run, key, table->key_bits)], step,
				      memory_order_release);
	return step;
}

static size_t steps_size(const struct trf_step_table *table, size_t runs)
{
	return runs * trf_row_size(table->key_bits) * sizeof(trf_step);
}

bool trf_step_table_init(struct trf_step_table *table, struct trf_functions *functions,
			 enum trf_grain grain)
{
	struct rlimit limit = {.rlim_cur = RLIM_INFINITY};

	table->key_bits = trf_key_bits(grain != TRF_BY_BRANCH);
	/* Under a limit on address space, take a quarter of it at most. */
	getrlimit(RLIMIT_AS, &limit);
	for (uint32_t runs =
		     TRF_MIN(TRF_MAX(limit.rlim_cur / 4 / steps_size(table, 1), MIN_RUN_CAPACITY),
			     1 << TRF_RUN_BITS);
	     runs >= MIN_RUN_CAPACITY; runs /= 4) {
		table->steps = trf_pages_reserve(steps_size(table, runs));
		if (table->steps && trf_graph_init(&table->graph, functions, runs, grain))
			return true;
		trf_pages_release((void *)table->steps, steps_size(table, runs));
	}
	table->steps = NULL;
	return false;
}

void trf_step_table_free(struct trf_step_table *table)
{
	trf_pages_release((void *)table->steps, steps_size(table, table->graph.capacity));
	table->steps = NULL;
	trf_graph_free(&table->graph);
}

void trf_step_table_forget(struct trf_step_table *table)
{
	trf_pages_clear((void *)table->steps, steps_size(table, table->graph.capacity));
}

size_t trf_step_table_bytes(const struct trf_step_table *table)
{
	return table->steps ? trf_graph_bytes(&table->graph) +
				      steps_size(table, trf_graph_run_count(&table->graph))
			    : 0;
}
