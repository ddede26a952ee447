/*
 * Profiling-mode files, as the runtime writes them and in the form that LLVM's loadProfile expects:
 * no file header, and one record in each block.
 */
#include "format/reading/format.h"
#include "format/xray/blocks.h"
#include "source/stored/stored.h"

enum { TIME, CALLS };

/* With no mark to go by, the first block must state its size, or the whole file must be blocks. */
static bool recognises(const struct trf_file *file)
{
	struct trf_xray_blocks blocks;
	struct trf_xray_path path;

	trf_xray_blocks_init(&blocks, file, NULL);
	if (!trf_xray_blocks_next(&blocks, &path))
		return false;
	if (trf_load_le(file->data, 4) == blocks.file.offset)
		return true;
	while (trf_xray_blocks_next(&blocks, &path))
		continue;
	return !blocks.problem;
}

static enum trf_status report_damage(struct trf_trace *trace, const struct trf_xray_blocks *blocks,
				     size_t offset, struct trf_error *error)
{
	return !blocks->problem || trf_trace_warn_of_loss(
					   trace, "%s: offset %zu: %s; the rest is left out",
					   trace->path, offset, blocks->problem)
		       ? TRF_OK
		       : trf_no_memory(error);
}

struct sums {
	uint64_t calls, ticks, callee_ticks;
	uint32_t thread, path;
};

/* The tree's first level is the threads, so that each has sums of its own. */
struct reading {
	struct trf_trace *trace;
	struct trf_xray_names names;
	struct trf_tree tree;
	TRF_VECTOR(struct sums) sums;
	TRF_VECTOR(int64_t) tids;
	struct trf_map thread_index;
	uint64_t wrapped, unfinished, short_of_callees;
};

static uint32_t child(struct reading *reading, uint32_t parent, uint32_t function, uint32_t thread)
{
	uint32_t node = trf_tree_child(&reading->tree, parent, function);

	while (reading->sums.count <= node)
		if (!TRF_PUSH(&reading->sums, (struct sums){.thread = thread}))
			return 0;
	return node;
}

static uint32_t find_node(struct reading *reading, const struct trf_xray_blocks *blocks,
			  const struct trf_xray_path *path)
{
	uint32_t thread = TRF_MAP_INTERN(&reading->thread_index, blocks->tid, &reading->tids,
					 (int64_t)blocks->tid);

	if (!thread)
		return 0;

	uint32_t node = child(reading, 0, thread - 1, thread - 1);
	for (size_t i = path->length; node && i--;) {
		uint32_t id = trf_xray_path_id(blocks, path, i);

		node = trf_xray_function(&reading->names, id)
			       ? child(reading, node, trf_xray_number(&reading->names, id),
				       thread - 1)
			       : 0;
	}
	return node;
}

static enum trf_status read_paths(struct reading *reading, struct trf_xray_blocks *blocks,
				  struct trf_error *error)
{
	struct trf_xray_path path;

	while (trf_xray_blocks_next(blocks, &path)) {
		uint32_t node = find_node(reading, blocks, &path);

		if (!node)
			return trf_no_memory(error);

		/* When one exit unwinds several frames, the runtime's subtraction can wrap. */
		bool has_wrapped = path.ticks > INT64_MAX;
		struct sums *sums = &reading->sums.items[node];
		reading->wrapped += has_wrapped;
		reading->unfinished += !path.calls;
		if (__builtin_add_overflow(sums->calls, path.calls, &sums->calls) ||
		    __builtin_add_overflow(sums->ticks, has_wrapped ? 0 : path.ticks, &sums->ticks))
			return trf_bad_input(error, reading->trace->path, path.offset,
					     "the sum for this path passes 2^64");
	}
	return report_damage(reading->trace, blocks, path.offset, error);
}

/* The file's times include callees. A sum that wraps here is past what a profile takes anyway. */
static void subtract_callees(struct reading *reading)
{
	for (size_t node = reading->sums.count; node-- > 1;) {
		struct sums *sums = &reading->sums.items[node];
		uint64_t inclusive = TRF_MAX(sums->ticks, sums->callee_ticks);

		reading->short_of_callees += sums->ticks && sums->ticks < inclusive;
		reading->sums.items[reading->tree.nodes.items[node].parent].callee_ticks +=
			inclusive;
		sums->ticks = inclusive - sums->callee_ticks;
	}
}

static enum trf_status add_node(struct reading *reading, struct trf_profile *profile, size_t index,
				int64_t pid, struct trf_error *error)
{
	const struct trf_node *node = &reading->tree.nodes.items[index];
	struct sums *sums = &reading->sums.items[index];
	int64_t tid = reading->tids.items[sums->thread];
	const struct trf_xray_function *named = &reading->names.functions.items[node->function];
	uint32_t function;

	if (!trf_profile_function(profile, named->name, named->module ? named->module->name : "",
				  &function) ||
	    !(sums->path = trf_tree_child(&profile->paths, reading->sums.items[node->parent].path,
					  function)))
		return trf_no_memory(error);
	profile->functions.items[function].xray_id = named->id;
	TRF_TRY(trf_profile_append(profile, pid, tid, TIME, sums->path, sums->ticks, error));
	return trf_profile_append(profile, pid, tid, CALLS, sums->path, sums->calls, error);
}

static bool warn(struct trf_trace *trace, uint64_t count, const char *what)
{
	return !count || trf_trace_warn(trace, "%s: %s: %" PRIu64, trace->path, what, count);
}

static enum trf_status build(struct reading *reading, const struct trf_file *file,
			     struct trf_error *error)
{
	struct trf_trace *trace = reading->trace;
	struct trf_profile *profile = trf_stored_begin(trace);
	struct trf_xray_blocks blocks;

	if (!profile || !trf_tree_init(&reading->tree) ||
	    !trf_profile_add_metric(profile, "time", "ticks") ||
	    !trf_profile_add_metric(profile, "calls", "count"))
		return trf_no_memory(error);
	TRF_TRY(trf_xray_blocks_init(&blocks, file, error));
	TRF_TRY(read_paths(reading, &blocks, error));
	if (!trf_xray_names_resolve(&reading->names, trace))
		return trf_no_memory(error);
	subtract_callees(reading);
	for (size_t node = 1; node < reading->sums.count; node++)
		if (reading->tree.nodes.items[node].parent)
			TRF_TRY(trf_stored_blame(
				trace, add_node(reading, profile, node, blocks.pid, error), error));
	return warn(trace, reading->wrapped,
		    "times that the runtime wrapped while unwinding, and that are left out") &&
			       warn(trace, reading->unfinished,
				    "paths with no finished call, and so no time of their own") &&
			       warn(trace, reading->short_of_callees,
				    "paths with less time than their callees (an exception, longjmp or open call), which get none of their own") &&
			       trf_stored_end(trace)
		       ? TRF_OK
		       : trf_no_memory(error);
}

static enum trf_status read_profile(struct trf_trace *trace, const struct trf_file *file,
				    const struct trf_open_options *options, struct trf_error *error)
{
	struct reading reading = {.trace = trace};
	enum trf_status status = trf_xray_names_init(&reading.names, trace, options, error);

	if (status == TRF_OK)
		status = build(&reading, file, error);
	trf_xray_names_free(&reading.names);
	trf_tree_free(&reading.tree);
	free(reading.sums.items);
	free(reading.tids.items);
	trf_map_free(&reading.thread_index);
	return status;
}

static enum trf_status list(struct trf_trace *trace, const struct trf_file *file,
			    struct trf_lister *lister, struct trf_error *error)
{
	struct trf_xray_blocks blocks;
	struct trf_xray_path path;
	TRF_VECTOR(uint64_t) ids = {0};
	bool has_memory = true;

	TRF_TRY(trf_xray_blocks_init(&blocks, file, error));
	while (trf_xray_blocks_next(&blocks, &path) &&
	       (has_memory = TRF_RESERVE(&ids, path.length))) {
		if (!trf_lister_wants(lister, blocks.pid, (int64_t)blocks.tid, -1))
			continue;
		for (size_t i = 0; i < path.length; i++)
			ids.items[i] = trf_xray_path_id(&blocks, &path, i);
		trf_lister_begin(lister, "PATH", file->path, path.offset,
				 blocks.file.offset - path.offset);
		trf_lister_signed(lister, "tid", (int64_t)blocks.tid);
		trf_lister_number(lister, "calls", path.calls);
		trf_lister_number(lister, "ticks", path.ticks);
		trf_lister_add(lister, (struct trf_field){"functions", TRF_FIELD_ADDRESSES,
							  path.length, .addresses = ids.items});
		trf_lister_end(lister);
	}
	free(ids.items);
	return has_memory ? report_damage(trace, &blocks, path.offset, error)
			  : trf_no_memory(error);
}

const struct trf_format trf_xray_profile_format = {.name = "xray-profile",
						   .recognises = trf_xray_has_profile_header,
						   .read_alone = read_profile,
						   .read = list};
const struct trf_format trf_xray_blocks_format = {
	.name = "xray-profile", .recognises = recognises, .read_alone = read_profile, .read = list};
