#include "flow/graph.h"

#include "base/pages.h"

#include <string.h>

enum { BUCKETS = 1 << 20 };

bool trf_graph_init(struct trf_graph *graph, struct trf_functions *functions, uint32_t capacity,
		    enum trf_grain grain)
{
	bool by_function = grain != TRF_BY_BRANCH;

	*graph = (struct trf_graph){
		.modules = functions->modules,
		.functions = functions,
		.grain = grain,
		.runs = trf_pages_reserve(capacity * sizeof(struct trf_run)),
		.buckets = trf_pages_reserve(BUCKETS * sizeof(uint32_t)),
		.owners =
			by_function ? trf_pages_reserve(capacity * sizeof(struct trf_owner)) : NULL,
		.capacity = capacity,
		.allocated = TRF_FIRST_RUN,
	};
	if (graph->runs && graph->buckets && (graph->owners || !by_function))
		return true;
	trf_graph_free(graph);
	return false;
}

void trf_graph_free(struct trf_graph *graph)
{
	trf_pages_release(graph->runs, graph->capacity * sizeof(struct trf_run));
	trf_pages_release((void *)graph->buckets, BUCKETS * sizeof(uint32_t));
	trf_pages_release(graph->owners, graph->capacity * sizeof(struct trf_owner));
	*graph = (struct trf_graph){0};
}

uint32_t trf_graph_run_count(const struct trf_graph *graph)
{
	return graph->allocated - graph->duplicates;
}

size_t trf_graph_bytes(const struct trf_graph *graph)
{
	size_t each = sizeof(struct trf_run) + (graph->owners ? sizeof(struct trf_owner) : 0);

	return trf_graph_run_count(graph) * each + BUCKETS * sizeof(uint32_t);
}

static void decode(struct trf_run *run, const uint8_t *bytes, size_t available, uint64_t limit)
{
	struct trf_x86_instruction instruction;

	while (run->flow == TRF_X86_PLAIN && run->count < TRF_RUN_MAX_INSTRUCTIONS &&
	       run->size < limit &&
	       trf_x86_decode(bytes + run->size, available - run->size, run->mode, &instruction)) {
		run->sizes |= (uint64_t)instruction.size << 4 * run->count++;
		run->size += instruction.size;
		run->flow = instruction.flow;
		run->displacement = instruction.displacement;
	}
}

/* mov %reg, (%rsp); ret */
static bool is_jump_by_return(const struct trf_file *file, uint64_t offset)
{
	if (offset >= file->size || file->size - offset < 5)
		return false;

	const uint8_t *code = file->data + offset;
	return (code[0] | 4) == 0x4c && code[1] == 0x89 && (code[2] & 0xc7) == 4 &&
	       code[3] == 0x24 && code[4] == 0xc3;
}

static bool is_thunk(const struct trf_run *run, const struct trf_file *file, uint64_t offset)
{
	static const char drop_and_return[] =
		"\x48\x8d\x64\x24\x08\xc3"; /* lea 8(%rsp), %rsp; ret */
	uint64_t target = offset + trf_run_distance(run, TRF_EDGE_TARGET);

	if (run->flow == TRF_X86_RETURN)
		return is_jump_by_return(file, offset + run->size - 5);
	/* The call hops over a short trap for speculation. */
	return run->flow == TRF_X86_CALL && (uint32_t)run->displacement <= 32 &&
	       (is_jump_by_return(file, target) ||
		(target + 6 <= file->size && !memcmp(file->data + target, drop_and_return, 6)));
}

static uint32_t fail(struct trf_graph *graph, enum trf_status status)
{
	graph->failure = status;
	return TRF_RUN_NOWHERE;
}

static uint32_t create(struct trf_graph *graph, struct trf_run run)
{
	const struct trf_image *image = &graph->modules->images.items[run.image];
	const struct trf_binary *binary = trf_module_binary(image->module);
	uint64_t file_offset = image->file_offset + run.offset;
	uint64_t limit = image->size - run.offset;
	struct trf_owner owner = {0};

	if (!binary || file_offset >= binary->file.size)
		return TRF_RUN_NOWHERE;
	if (graph->owners && !trf_function_at(graph->functions, image->module, file_offset,
					      graph->grain == TRF_BY_INLINE, &owner, &limit))
		return fail(graph, TRF_ERROR_MEMORY);
	if (owner.role == TRF_ROLE_SWITCHES)
		graph->has_switches = true;
	if (graph->allocated >= graph->capacity)
		return fail(graph, TRF_ERROR_INPUT);
	decode(&run, binary->file.data + file_offset, binary->file.size - file_offset, limit);
	run.is_thunk = graph->owners && is_thunk(&run, &binary->file, file_offset);
	for (uint64_t i = 0, at = run.offset; graph->watch && i < run.count && !run.is_watched;
	     at += trf_run_instruction_size(&run, i++))
		run.is_watched = graph->watch->is_watched(graph->watch, run.image, at);

	uint32_t id = atomic_fetch_add_explicit(&graph->allocated, 1, memory_order_relaxed);
	if (id >= graph->capacity)
		return fail(graph, TRF_ERROR_INPUT);
	graph->runs[id] = run;
	if (graph->owners)
		graph->owners[id] = owner;
	return id;
}

static uint32_t search(const struct trf_graph *graph, uint32_t id, const struct trf_run *wanted)
{
	for (; id; id = graph->runs[id].same_bucket) {
		const struct trf_run *run = &graph->runs[id];

		if (run->offset == wanted->offset && run->image == wanted->image &&
		    run->mode == wanted->mode && run->era == wanted->era)
			break;
	}
	return id;
}

static uint32_t intern(struct trf_graph *graph, struct trf_image_place place, uint8_t mode)
{
	/* Neighbouring code gets neighbouring buckets, and so shares their cache lines. */
	_Atomic uint32_t *bucket =
		&graph->buckets[(place.offset / 8 +
				 (trf_hash(trf_pair(place.era, place.image)) >> 40)) %
				BUCKETS];
	struct trf_run wanted = {
		.image = place.image, .offset = place.offset, .mode = mode, .era = place.era};
	uint32_t head = atomic_load_explicit(bucket, memory_order_acquire);
	uint32_t found = search(graph, head, &wanted);

	if (found)
		return found;

	uint32_t id = create(graph, wanted);
	while (id != TRF_RUN_NOWHERE) {
		graph->runs[id].same_bucket = head;
		if (atomic_compare_exchange_strong(bucket, &head, id))
			break;
		found = search(graph, head, &wanted);
		if (found) {
			graph->duplicates++;
			return found;
		}
	}
	return id;
}

uint32_t trf_graph_run_at(struct trf_graph *graph, struct trf_layout layout, uint64_t address,
			  enum trf_x86_mode mode)
{
	const struct trf_mapping *mapping = trf_layout_find(layout, address);

	return mapping ? intern(graph, trf_placements_locate(layout, mapping, address), mode)
		       : TRF_RUN_NOWHERE;
}

uint32_t trf_graph_link(struct trf_graph *graph, struct trf_run *run, enum trf_edge edge)
{
	struct trf_image_place place = {run->offset + trf_run_distance(run, edge), run->image,
					run->era};
	bool is_settled =
		place.offset < graph->modules->images.items[run->image].size ||
		(run->mode == TRF_X86_64 && trf_placements_settle(graph->modules, &place));
	uint32_t id = is_settled ? intern(graph, place, run->mode) : TRF_RUN_NOWHERE;

	atomic_store_explicit(&run->edges[edge], id, memory_order_release);
	return id;
}

bool trf_graph_is_same_place(const struct trf_graph *graph, uint32_t a, uint32_t b)
{
	if (a == b || a < TRF_FIRST_RUN || b < TRF_FIRST_RUN)
		return a == b;

	const struct trf_run *first = &graph->runs[a], *second = &graph->runs[b];
	const struct trf_image *images = graph->modules->images.items;
	return images[first->image].module == images[second->image].module &&
	       images[first->image].file_offset + first->offset ==
		       images[second->image].file_offset + second->offset;
}

uint64_t trf_graph_place_key(const struct trf_graph *graph, uint32_t id)
{
	if (id < TRF_FIRST_RUN)
		return id;

	const struct trf_run *run = &graph->runs[id];
	const struct trf_image *image = &graph->modules->images.items[run->image];
	return trf_hash((uintptr_t)image->module) + image->file_offset + run->offset;
}

bool trf_graph_lands_at(const struct trf_graph *graph, uint32_t link, uint32_t target)
{
	const struct trf_run *from = &graph->runs[link], *to = &graph->runs[target];
	const struct trf_image *image = &graph->modules->images.items[from->image];
	uint64_t vaddr;

	return link >= TRF_FIRST_RUN && target >= TRF_FIRST_RUN && from->image == to->image &&
	       trf_binary_vaddr(&image->module->binary, image->file_offset + from->offset - 1,
				&vaddr) &&
	       trf_module_landing_pad(image->module, vaddr) ==
		       vaddr + 1 + (to->offset - from->offset);
}
