/* Folded stacks: "outer;inner COST", with self costs, sorted by name. Equal names make one line. */
#include "output/export.h"

struct name {
	size_t offset, size; /* In the text of all names. */
	uint32_t rank;	     /* Equal for equal names. */
};

/* A path that waits to be written. Paths of one rank under one prefix lie together. */
struct pending {
	uint32_t path, rank;
	size_t prefix_size;
};

struct folded {
	struct trf_export *export;
	struct name *names; /* By function. */
	struct trf_out name_text, line;
	TRF_VECTOR(struct pending) pending, children;
};

static int by_name(const void *left, const void *right, void *functions)
{
	const struct trf_function *all = functions;

	return strcmp(all[*(const uint32_t *)left].name, all[*(const uint32_t *)right].name);
}

static bool prepare_names(struct folded *folded)
{
	const struct trf_profile *profile = folded->export->profile;
	size_t count = profile->functions.count;
	uint32_t *order = calloc(count + 1, sizeof(*order)), rank = 0;

	folded->names = calloc(count + 1, sizeof(*folded->names));
	if (!order || !folded->names) {
		free(order);
		return false;
	}
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), by_name, profile->functions.items);
	for (size_t i = 0; i < count; i++) {
		size_t offset = trf_out_size(&folded->name_text);

		rank += i && by_name(&order[i - 1], &order[i], profile->functions.items);
		trf_out_name(&folded->name_text, profile->functions.items[order[i]].name, ";");
		folded->names[order[i]] =
			(struct name){offset, trf_out_size(&folded->name_text) - offset, rank};
	}
	free(order);
	return !folded->name_text.failure;
}

static const struct name *name_of(const struct folded *folded, uint32_t path)
{
	return &folded->names[folded->export->profile->paths.nodes.items[path].function];
}

static int by_falling_rank(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	return TRF_ORDER(b->rank, a->rank);
}

static bool collect_children(struct folded *folded, uint32_t path)
{
	const struct trf_weights *weights = &folded->export->weights;

	for (uint32_t child = weights->first_child[path]; child;
	     child = weights->next_sibling[child])
		if (!TRF_PUSH(&folded->children,
			      (struct pending){child, name_of(folded, child)->rank, 0}))
			return false;
	return true;
}

static bool queue_children(struct folded *folded)
{
	TRF_SORT(&folded->children, by_falling_rank);
	TRF_EACH(child, &folded->children) {
		child->prefix_size = trf_out_size(&folded->line);
		if (!TRF_PUSH(&folded->pending, *child))
			return false;
	}
	folded->children.count = 0;
	return true;
}

static bool write_next(struct folded *folded)
{
	struct trf_out *out = &folded->export->out, *line = &folded->line;
	struct pending first = *TRF_LAST(&folded->pending);
	const struct name *name = name_of(folded, first.path);
	uint64_t cost = 0;

	while (folded->pending.count && TRF_LAST(&folded->pending)->rank == first.rank &&
	       TRF_LAST(&folded->pending)->prefix_size == first.prefix_size) {
		uint32_t path = folded->pending.items[--folded->pending.count].path;

		cost += folded->export->weights.self[path];
		if (!collect_children(folded, path))
			return false;
	}
	line->at = line->begin + first.prefix_size;
	trf_out_bytes(line, folded->name_text.begin + name->offset, name->size);
	if (cost) {
		trf_out_bytes(out, line->begin, trf_out_size(line));
		trf_out_char(out, ' ');
		trf_out_number(out, cost);
		trf_out_char(out, '\n');
	}
	trf_out_char(line, ';');
	return !line->failure && queue_children(folded);
}

enum trf_status trf_export_folded(struct trf_export *export, struct trf_error *error)
{
	struct folded folded = {.export = export};

	trf_out_room(&folded.line, 1);
	trf_out_room(&folded.name_text, 1);

	bool has_memory = prepare_names(&folded) && collect_children(&folded, TRF_ROOT_PATH) &&
			  queue_children(&folded);
	while (has_memory && folded.pending.count && !export->out.failure)
		has_memory = write_next(&folded);
	free(folded.names);
	free(folded.pending.items);
	free(folded.children.items);
	trf_out_finish(&folded.name_text, NULL);
	trf_out_finish(&folded.line, NULL);
	return has_memory ? TRF_OK : trf_no_memory(error);
}
