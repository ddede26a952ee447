/*
 * The two flame graphs. Each is fitted from the whole profile, since inverting a tree that has lost
 * its small leaves would give their costs to their callers.
 *
 * A frame is: its parent (0 is the root, and frames count from 1), its name, and its total on each
 * side. The upright graph then has the self cost on each side.
 */
#include "output/html/report.h"

enum { UPRIGHT_FRAMES = 70000, INVERTED_FRAMES = 40000, INVERTED_DEPTH = 200 };

static void put_upright(struct trf_report *report, uint64_t *sizes)
{
	size_t count = report->profile->paths.nodes.count;
	uint64_t threshold = trf_report_fit(sizes + 1, count - 1, UPRIGHT_FRAMES), written = 0;
	uint64_t *places = sizes; /* Each size is replaced once it has been read. */

	trf_json_put_number(&report->json, "threshold", threshold);
	trf_json_begin(&report->json, "frames", '[');
	places[TRF_ROOT_PATH] = 0;
	for (uint32_t path = 1; path < count; path++) {
		struct trf_node node = report->profile->paths.nodes.items[path];

		if (sizes[path] < threshold)
			continue;
		places[path] = ++written;
		TRF_REPORT_PUT(report, places[node.parent]);
		trf_report_put_function(report, node.function);
		for (unsigned side = 0; side < report->side_count; side++)
			TRF_REPORT_PUT(report, report->sides[side].inclusive[path]);
		for (unsigned side = 0; side < report->side_count; side++)
			TRF_REPORT_PUT(report, report->sides[side].self[path]);
	}
	trf_json_end(&report->json, ']');
}

enum trf_status trf_report_flame(struct trf_report *report, struct trf_error *error)
{
	size_t count = report->profile->paths.nodes.count;
	uint64_t *sizes = calloc(count, sizeof(*sizes));

	if (!sizes)
		return trf_no_memory(error);
	for (size_t path = 0; path < count; path++) {
		uint64_t costs[2] = {0};

		for (unsigned side = 0; side < report->side_count; side++)
			costs[side] = report->sides[side].inclusive[path];
		sizes[path] = trf_report_size(report, costs);
	}
	put_upright(report, sizes);
	free(sizes);
	return TRF_OK;
}

/* A stack with a cost of its own, read from its leaf as far as the path `at`. */
struct stack {
	uint32_t leaf, at;
	uint32_t next; /* In its frame: 1 + an index, or 0. */
};

struct frame {
	uint32_t parent, function, depth;
	uint32_t first_stack; /* As stack.next. */
	uint64_t costs[2];
};

struct inversion {
	struct trf_report *report;
	TRF_VECTOR(struct stack) stacks;
	TRF_VECTOR(struct frame) frames; /* The root is the first. */
	uint32_t *frame_of;		 /* By function, among the children of one frame. */
	uint64_t threshold;
};

static bool start_inversion(struct inversion *inversion)
{
	const struct trf_report *report = inversion->report;
	const struct trf_weights *last = &report->sides[report->side_count - 1];

	inversion->stacks.count = inversion->frames.count = 0;
	for (uint32_t path = 1; path < report->profile->paths.nodes.count; path++)
		if ((report->sides->self[path] || last->self[path]) &&
		    !TRF_PUSH(&inversion->stacks,
			      (struct stack){path, path, inversion->stacks.count}))
			return false;
	return TRF_PUSH(&inversion->frames, (struct frame){.first_stack = inversion->stacks.count});
}

/* Hands a frame's stacks to new frames, one for each function that comes next. */
static bool split(struct inversion *inversion, uint32_t parent)
{
	const struct trf_report *report = inversion->report;
	struct frame from = inversion->frames.items[parent];

	for (uint32_t number = from.first_stack, next; number; number = next) {
		struct stack *stack = &inversion->stacks.items[number - 1];
		struct trf_node node = report->profile->paths.nodes.items[stack->at];

		next = stack->next;
		if (stack->at == TRF_ROOT_PATH)
			continue;

		uint32_t *place = &inversion->frame_of[node.function];
		if (!*place) {
			*place = inversion->frames.count;
			if (!TRF_PUSH(&inversion->frames, (struct frame){parent, node.function,
									 .depth = from.depth + 1}))
				return false;
		}

		struct frame *frame = &inversion->frames.items[*place];
		for (unsigned side = 0; side < report->side_count; side++)
			frame->costs[side] += report->sides[side].self[stack->leaf];
		*stack = (struct stack){stack->leaf, node.parent, frame->first_stack};
		frame->first_stack = number;
	}
	return true;
}

static void drop_small(struct inversion *inversion, size_t first)
{
	size_t kept = first;

	for (size_t i = first; i < inversion->frames.count; i++) {
		struct frame frame = inversion->frames.items[i];

		inversion->frame_of[frame.function] = 0;
		if (trf_report_size(inversion->report, frame.costs) >= inversion->threshold)
			inversion->frames.items[kept++] = frame;
	}
	inversion->frames.count = kept;
}

/* Stops early once there are too many frames. False if memory ran out. */
static bool invert(struct inversion *inversion)
{
	if (!start_inversion(inversion))
		return false;
	for (uint32_t parent = 0;
	     parent < inversion->frames.count && inversion->frames.count <= INVERTED_FRAMES &&
	     inversion->frames.items[parent].depth < INVERTED_DEPTH;
	     parent++) {
		size_t first = inversion->frames.count;

		if (!split(inversion, parent))
			return false;
		drop_small(inversion, first);
	}
	return true;
}

static void put_inverted(const struct inversion *inversion)
{
	struct trf_report *report = inversion->report;

	trf_json_put_number(&report->json, "threshold", inversion->threshold);
	if (TRF_LAST(&inversion->frames)->depth == INVERTED_DEPTH)
		trf_json_put_number(&report->json, "depthLimit", INVERTED_DEPTH);
	trf_json_begin(&report->json, "frames", '[');
	for (size_t i = 1; i < inversion->frames.count; i++) {
		const struct frame *frame = &inversion->frames.items[i];

		TRF_REPORT_PUT(report, frame->parent);
		trf_report_put_function(report, frame->function);
		trf_report_put_numbers(report, frame->costs, report->side_count);
	}
	trf_json_end(&report->json, ']');
}

enum trf_status trf_report_inverted(struct trf_report *report, struct trf_error *error)
{
	struct inversion inversion = {
		.report = report,
		.frame_of = calloc(report->profile->functions.count + 1, sizeof(uint32_t)),
		.threshold = 1,
	};
	bool has_memory = inversion.frame_of && invert(&inversion);

	/* Each try is a pass over the profile, so the steps are long: 1, 3, 10, 30 and so on. */
	while (has_memory && inversion.frames.count > INVERTED_FRAMES) {
		uint64_t last = inversion.threshold;

		inversion.threshold = last % 3 ? last * 3 : last / 3 * 10;
		has_memory = invert(&inversion);
	}
	if (has_memory)
		put_inverted(&inversion);
	free(inversion.frame_of);
	free(inversion.stacks.items);
	free(inversion.frames.items);
	return has_memory ? TRF_OK : trf_no_memory(error);
}
