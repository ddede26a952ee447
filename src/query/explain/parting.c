/*
 * Where the slower call goes its own way. Two calls part at many branches, and mostly meet again at
 * no cost. So only one path's own instructions are compared: the caller of the first function, on
 * the way to the heaviest path, that the slower call makes many more calls of. There, a *detour*
 * runs from an edge that the quicker call never took up to an instruction that it did run, callees
 * included. The costliest detour is the answer; failing that, the loop that went round more often.
 */
#include "base/text.h"
#include "index/index.h"
#include "query/explain/explanation.h"
#include "query/items/cursor.h"

#include <string.h>

enum { MOST_INSTRUCTIONS = 4 << 20 };

/* An instruction that ran. Its key is the same in every process. */
struct visit {
	const struct trf_thread *thread;
	uint64_t id, address, key;
};

struct edge {
	struct visit first; /* The slower call's first time. */
	uint64_t counts[TRF_SIDES];
	bool is_backward;

	/* Of the detours that begin with it. */
	uint64_t ticks, costliest_ticks;
	struct visit costliest;
};

struct comparison {
	struct trf_explanation *own;
	uint32_t node;
	unsigned side;
	TRF_VECTOR(struct edge) edges;
	struct trf_map edge_index, quicker_ran;

	struct trf_cursor *cursor;
	uint64_t left;
	struct visit last; /* Its thread is NULL at the start of each call of the path. */
	uint64_t last_ticks;
	uint32_t detour; /* 1 + the edge, or 0. */
	enum trf_status status;
};

static bool is_slower(const struct comparison *comparison)
{
	return comparison->side == trf_slower_side(comparison->own);
}

/* The time up to @p ticks belongs to the last instruction, or to what it called. */
static void pass_time(struct comparison *comparison, uint64_t ticks)
{
	uint64_t spent = ticks - TRF_MIN(ticks, comparison->last_ticks);

	comparison->last_ticks = ticks;
	if (!comparison->detour)
		return;

	struct edge *edge = &comparison->edges.items[comparison->detour - 1];
	edge->ticks += spent;
	if (spent > edge->costliest_ticks || !edge->costliest.thread) {
		edge->costliest_ticks = spent;
		edge->costliest = comparison->last;
	}
}

/* @p target is an instruction's key, or a callee's node. */
static void take_edge(struct comparison *comparison, uint64_t target, bool is_backward)
{
	uint32_t place =
		TRF_MAP_INTERN(&comparison->edge_index, trf_hash(comparison->last.key) ^ target,
			       &comparison->edges, (struct edge){.is_backward = is_backward});

	if (!place) {
		comparison->status = TRF_ERROR_MEMORY;
		return;
	}

	struct edge *edge = &comparison->edges.items[place - 1];
	if (!edge->counts[comparison->side]++ && is_slower(comparison))
		edge->first = comparison->last;
	if (is_slower(comparison) && !comparison->detour && !edge->counts[!comparison->side] &&
	    trf_map_get(&comparison->quicker_ran, comparison->last.key))
		comparison->detour = place;
}

static void take_instruction(struct comparison *comparison, struct visit visit, uint64_t ticks)
{
	pass_time(comparison, ticks);
	if (comparison->last.thread)
		take_edge(comparison, visit.key, visit.address <= comparison->last.address);
	if (!is_slower(comparison) && !trf_map_set(&comparison->quicker_ran, visit.key, 1))
		comparison->status = TRF_ERROR_MEMORY;
	if (trf_map_get(&comparison->quicker_ran, visit.key))
		comparison->detour = 0;
	comparison->last = visit;
}

static enum trf_status read_stay(struct comparison *comparison, const struct trf_stay *stay)
{
	if (!comparison->cursor || comparison->cursor->thread != stay->thread) {
		trf_cursor_close(comparison->cursor);
		TRF_TRY(trf_cursor_open(comparison->own->trace->threads.items[stay->thread->number],
					&comparison->cursor, NULL));
	}

	struct trf_cursor *cursor = comparison->cursor;
	double ticks_per_id =
		(double)(stay->end_ticks - stay->ticks) / (double)(stay->end_id - stay->id);
	for (uint64_t id = stay->id; id < stay->end_id && comparison->left;
	     id++, comparison->left--) {
		struct trf_item item;

		TRF_TRY(trf_cursor_go_to_id(cursor, id));
		TRF_TRY(trf_cursor_item(cursor, &item));
		if (item.kind != TRF_ITEM_INSTRUCTION)
			continue;

		struct trf_place place = trf_layout_place(cursor->chunk->layout, item.value);
		take_instruction(
			comparison,
			(struct visit){stay->thread, id, item.value,
				       trf_hash((uintptr_t)place.module) + place.file_offset},
			stay->ticks + (uint64_t)((double)(id - stay->id) * ticks_per_id));
	}
	return comparison->status;
}

static bool visit_stay(void *context, const struct trf_stay *stay)
{
	struct comparison *comparison = context;
	const struct trf_node *nodes = comparison->own->tree.nodes.items;

	if (stay->node != comparison->node)
		return true;
	if (stay->id < stay->end_id)
		comparison->status = read_stay(comparison, stay);
	pass_time(comparison, stay->end_ticks);
	if (stay->next_node == nodes[stay->node].parent) {
		comparison->last.thread = NULL;
		comparison->detour = 0;
	} else if (stay->next_node != stay->node && comparison->last.thread) {
		/* A call through a pointer is a branch too. */
		take_edge(comparison, stay->next_node, false);
	}
	return comparison->status == TRF_OK && comparison->left;
}

static bool is_many_more(uint64_t count, uint64_t other)
{
	return count > other + other / 2;
}

static uint32_t node_to_compare(const struct trf_explanation *own)
{
	const struct trf_node *nodes = own->tree.nodes.items;
	unsigned slower = trf_slower_side(own);
	uint32_t found = own->heaviest;

	for (uint32_t node = own->heaviest; node > 1; node = nodes[node].parent)
		if (is_many_more(own->costs.items[node].calls[slower],
				 own->costs.items[node].calls[!slower]))
			found = nodes[node].parent;
	return found;
}

static bool is_system_header(const char *path)
{
	return path &&
	       TRF_STARTS_WITH(path, "/usr/include/", "/usr/lib/", "/rustc/", "/usr/local/go/");
}

static bool locate(struct visit visit, struct trf_description *found, struct trf_location *location)
{
	bool has_memory = trf_describe(trf_index_find(&visit.thread->index, visit.id)->layout,
				       visit.address, found);

	while (has_memory && found->source.inlined_instance && is_system_header(found->source.path))
		has_memory = trf_describe_caller(found);
	*location = trf_description_location(found);
	return has_memory;
}

static enum trf_parting_kind conclude(const struct comparison *comparison, const struct edge **best)
{
	const struct trf_explanation *own = comparison->own;
	unsigned slower = trf_slower_side(own);
	const uint64_t *heaviest = own->paths.items->ticks;
	const struct edge *detour = NULL, *loop = NULL, *commonest = NULL;

	TRF_EACH(edge, &comparison->edges) {
		const uint64_t *counts = edge->counts;

		if (!counts[slower])
			continue;
		if (!detour || edge->ticks > detour->ticks)
			detour = edge;
		if (edge->is_backward && is_many_more(counts[slower], counts[!slower]) &&
		    (!loop || counts[slower] - counts[!slower] >
				      loop->counts[slower] - loop->counts[!slower]))
			loop = edge;
		if (!commonest || counts[slower] > commonest->counts[slower])
			commonest = edge;
	}

	bool is_detour = detour && detour->ticks &&
			 (detour->ticks >= (heaviest[slower] - heaviest[!slower]) / 2 ||
			  (!loop && comparison->node != own->heaviest));
	*best = is_detour ? detour : loop ? loop : commonest;
	return is_detour					? TRF_PARTING_BRANCH
	       : loop						? TRF_PARTING_LOOP
	       : commonest && comparison->node == own->heaviest ? TRF_PARTING_SAME
								: TRF_PARTING_NONE;
}

static enum trf_status compare(struct comparison *comparison, struct trf_error *error)
{
	struct trf_explanation *own = comparison->own;
	struct trf_parting *parting = &own->result.parting;
	const struct edge *edge;

	/* The quicker call comes first, so that all that it ran is known to the slower. */
	for (unsigned turn = 0; turn < TRF_SIDES; turn++) {
		comparison->side = turn ? trf_slower_side(own) : !trf_slower_side(own);
		comparison->left = MOST_INSTRUCTIONS;
		comparison->last.thread = NULL;
		TRF_TRY(trf_follow_call(own, comparison->side, visit_stay, comparison, error));
		TRF_TRY(trf_explain(error, comparison->status));
		parting->is_cut |= !comparison->left;
	}
	parting->kind = conclude(comparison, &edge);
	if (parting->kind == TRF_PARTING_NONE)
		return TRF_OK;
	parting->tid = edge->first.thread->tid;
	parting->id = edge->first.id;
	parting->address = edge->first.address;
	parting->ticks = parting->kind == TRF_PARTING_BRANCH ? edge->ticks : 0;
	memcpy(parting->counts, edge->counts, sizeof(parting->counts));
	return locate(edge->first, &own->from, &parting->from) &&
			       (!parting->ticks || locate(edge->costliest, &own->to, &parting->to))
		       ? TRF_OK
		       : trf_no_memory(error);
}

enum trf_status trf_find_parting(struct trf_explanation *own, struct trf_error *error)
{
	if (!own->heaviest || !trf_explanation_has_items(own))
		return TRF_OK;

	struct comparison comparison = {own, .node = node_to_compare(own)};
	enum trf_status status =
		trf_is_wait(own, comparison.node) ? TRF_OK : compare(&comparison, error);
	trf_cursor_close(comparison.cursor);
	free(comparison.edges.items);
	trf_map_free(&comparison.edge_index);
	trf_map_free(&comparison.quicker_ran);
	return status;
}
