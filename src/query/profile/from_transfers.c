/* The exact profile of a whole trace of items: one pass that follows every thread's stack. */
#include "index/pass.h"
#include "query/profile/builders.h"
#include "stack/join/stacks.h"

enum { PREFETCH_DISTANCE = 16 };

struct name {
	bool is_known;
	uint32_t function; /* The profile's number for it. */
};

struct builder {
	struct trf_trace *trace;
	struct trf_filter filter;
	bool timed;
	struct trf_all_stacks stacks;
	struct trf_charges *charges;	      /* By thread. */
	const struct trf_space *chosen_space; /* That of the only thread that is chosen, or NULL. */

	struct trf_profile *profile;
	struct name *names; /* By scope. */
	struct trf_inline_chain chain;
};

struct batch_digest {
	struct trf_digest pieces;
	struct trf_digest_place joined;
};

/* A chosen thread may resume a coroutine that another one of its process has left. */
static bool is_followed(const struct builder *builder, const struct trf_batch *batch)
{
	const struct trf_thread *thread = builder->trace->threads.items[batch->execution->thread];

	return (!builder->filter.has_pid || builder->filter.pid == thread->pid) &&
	       (!builder->chosen_space || builder->chosen_space == thread->space);
}

static bool digest(void *context, void **worker, struct trf_batch *batch,
		   const struct trf_transfer *transfers, size_t count)
{
	struct builder *builder = context;

	if (!is_followed(builder, batch))
		return true;
	if (!*worker)
		*worker = trf_digester_create(builder->stacks.graph->owners,
					      builder->timed ? TRF_COSTS_TIME
							     : TRF_COSTS_INSTRUCTIONS);
	if (!batch->digest)
		batch->digest = calloc(1, sizeof(struct batch_digest));
	return *worker && batch->digest &&
	       trf_digest_add(*worker, &((struct batch_digest *)batch->digest)->pieces, transfers,
			      count);
}

static bool end_batch(void *context, void *worker, struct trf_batch *batch)
{
	struct batch_digest *own = batch->digest;

	(void)context;
	return !own || trf_digest_end(worker, &own->pieces);
}

static void free_digest(void *memory)
{
	struct batch_digest *own = memory;

	trf_digest_free(&own->pieces);
	free(own);
}

static bool join(void *context, struct trf_thread *thread, struct trf_batch *batch,
		 bool follows_gap)
{
	struct builder *builder = context;
	struct trf_stacks *stacks = &builder->stacks.threads[thread->number];
	struct batch_digest *own = batch->digest;

	if (!trf_stacks_begin_batch(stacks, own ? batch->execs : stacks->execs, follows_gap))
		return false;
	builder->charges[thread->number].is_muted =
		builder->filter.has_cpu && builder->filter.cpu != batch->schedule->cpu;
	while (own && own->joined.piece < own->pieces.pieces.count && !batch->waits_until)
		if (!trf_stacks_join(stacks, &batch->hints, &own->pieces, &own->joined,
				     &batch->waits_until))
			return false;
	return true;
}

static bool prepare_threads(struct builder *builder, const struct trf_graph *graph)
{
	const struct trf_trace *trace = builder->trace;
	size_t chosen = 0;

	builder->charges = calloc(trace->threads.count + 1, sizeof(*builder->charges));
	if (!builder->charges || !trf_all_stacks_init(&builder->stacks, trace, graph))
		return false;
	TRF_EACH(thread, &trace->threads) {
		struct trf_charges *charges = &builder->charges[(*thread)->number];

		if (!trf_filter_has_thread(&builder->filter, (*thread)->pid, (*thread)->tid))
			continue;
		charges->is_timed = builder->timed;
		builder->stacks.threads[(*thread)->number].charges = charges;
		builder->chosen_space = chosen++ ? NULL : (*thread)->space;
	}
	return true;
}

static bool learn_name(struct builder *builder, uint32_t number)
{
	struct name *name = &builder->names[number];
	struct trf_scope scope;

	if (name->is_known)
		return true;
	name->is_known =
		trf_scope_describe(&builder->trace->functions, number, &scope) &&
		trf_profile_function(builder->profile, scope.name, scope.image, &name->function);
	return name->is_known;
}

/* An inlined copy adds a frame for each function that it lies in. Returns 0 if memory ran out. */
static uint32_t add_path(struct builder *builder, uint32_t path, uint32_t scope)
{
	struct trf_inline_chain *chain = &builder->chain;

	if (!trf_inline_chain_list(chain, &builder->trace->functions, scope))
		return 0;
	TRF_EACH(each, &chain->scopes)
		if (!learn_name(builder, *each))
			return 0;
	size_t left = chain->scopes.count;
	do
		path = trf_tree_child(&builder->profile->paths, path,
				      builder->names[chain->scopes.items[--left]].function);
	while (path && left);
	return path;
}

/*
 * A caller that was learnt late comes after its callees, and an alias is its parent: so go up to a
 * node that has its path already, and come down again. @p paths holds 1 + each node's path.
 */
static bool find_path(struct builder *builder, const struct trf_tree *tree, uint32_t *paths,
		      uint32_t node)
{
	const uint32_t CLIMBED = (uint32_t)1 << 31;
	uint32_t from = 0;

	for (; !paths[node]; node = tree->nodes.items[node].parent) {
		paths[node] = CLIMBED | from;
		from = node;
	}
	for (uint32_t path = paths[node] - 1; from;) {
		uint32_t scope = tree->nodes.items[from].function, below = paths[from] ^ CLIMBED;

		if (scope != TRF_BLANK && !(path = add_path(builder, path, scope)))
			return false;
		paths[from] = path + 1;
		from = below;
	}
	return true;
}

static enum trf_status add_costs(struct builder *builder, const struct trf_thread *thread,
				 const struct trf_charges *charges, uint32_t *paths,
				 struct trf_error *error)
{
	const struct trf_timebase *timebase = &builder->trace->timebase;
	const struct trf_tree *tree = &charges->paths;
	struct trf_block *block =
		trf_profile_add_block(builder->profile, thread->pid, thread->tid, 0);

	if (!block)
		return trf_no_memory(error);
	paths[0] = 1 + TRF_ROOT_PATH;
	for (uint32_t node = 1; node < charges->costs.count; node++) {
		struct trf_node ahead =
			tree->nodes
				.items[TRF_MIN(node + PREFETCH_DISTANCE, charges->costs.count - 1)];
		uint64_t cost = charges->costs.items[node];

		if (ahead.function != TRF_BLANK)
			trf_tree_prefetch(&builder->profile->paths, paths[ahead.parent] - 1,
					  builder->names[ahead.function].function);

		if (!cost)
			continue;
		if (!find_path(builder, tree, paths, node))
			return trf_no_memory(error);
		if (builder->timed && timebase->multiplier)
			cost = (uint64_t)TRF_MIN((double)cost * trf_ns_per_tick(timebase) + 0.5,
						 0x1p63);
		TRF_TRY(trf_profile_add_cost(builder->profile, block, paths[node] - 1, cost,
					     error));
	}
	return TRF_OK;
}

static enum trf_status add_thread(struct builder *builder, const struct trf_thread *thread,
				  struct trf_charges *charges, struct trf_error *error)
{
	uint32_t *paths = calloc(charges->paths.nodes.count, sizeof(*paths));
	enum trf_status status =
		paths ? add_costs(builder, thread, charges, paths, error) : trf_no_memory(error);

	free(paths);
	trf_charges_free(charges);
	return status;
}

static bool finish_threads(struct builder *builder)
{
	bool has_memory = trf_all_stacks_end(&builder->stacks);

	for (size_t i = 0; has_memory && i < builder->stacks.thread_count; i++)
		has_memory = trf_charges_finish(&builder->charges[i], &builder->stacks.frames);
	trf_all_stacks_free(&builder->stacks);
	return has_memory;
}

static enum trf_status build(struct builder *builder, const struct trf_profile_options *options,
			     struct trf_error *error)
{
	struct trf_trace *trace = builder->trace;
	const char *time_unit = trace->timebase.multiplier ? "nanoseconds" : "ticks";
	struct trf_sink sink = {
		.context = builder,
		.monitor = options->monitor,
		.grain = options->inlines ? TRF_BY_INLINE : TRF_BY_FUNCTION,
		.timed = builder->timed,
		.digest = digest,
		.end_batch = end_batch,
		.free_worker = trf_digester_free,
		.join = join,
		.free_digest = free_digest,
	};

	TRF_TRY(trf_profile_new(&builder->profile, error));
	if (!prepare_threads(builder, &trf_pass_table(trace, sink.grain)->graph) ||
	    !trf_profile_add_metric(builder->profile, options->metric,
				    builder->timed ? time_unit : "count"))
		return trf_no_memory(error);
	TRF_TRY(trf_pass_run(trace, &sink, error));
	builder->names = calloc(trf_functions_count(&trace->functions), sizeof(*builder->names));
	if (!builder->names || !finish_threads(builder))
		return trf_no_memory(error);
	TRF_EACH(thread, &trace->threads) {
		struct trf_charges *charges = &builder->charges[(*thread)->number];

		if (charges->costs.count)
			TRF_TRY(add_thread(builder, *thread, charges, error));
	}
	trf_tree_rest(&builder->profile->paths);
	return TRF_OK;
}

enum trf_status trf_profile_from_transfers(struct trf_trace *trace,
					   const struct trf_profile_options *options,
					   struct trf_profile **out, struct trf_error *error)
{
	struct builder builder = {
		.trace = trace,
		.filter = options->filter,
		.timed = trf_names_metric(options, "time"),
	};
	enum trf_status status = build(&builder, options, error);

	for (size_t i = 0; builder.charges && i < trace->threads.count; i++)
		trf_charges_free(&builder.charges[i]);
	free(builder.charges);
	trf_all_stacks_free(&builder.stacks);
	free(builder.names);
	trf_inline_chain_free(&builder.chain);
	return trf_profile_hand_over(builder.profile, status, out);
}
