/* The exact profile of a PT trace: one pass that follows every thread's stack. */
#include "base/options.h"
#include "index/pass.h"
#include "query/profile/runtimes.h"
#include "query/range.h"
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
	enum trf_grain grain;
	struct trf_all_stacks stacks;
	struct trf_charges *charges;	      /* By thread. */
	const struct trf_space *chosen_space; /* That of the only thread that is chosen, or NULL. */
	uint64_t (*ranges)[2];		      /* By thread, in ticks; NULL for all of the time. */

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

/* Outside the range, the clock stands still. */
static bool digest_range(struct trf_digester *digester, struct trf_digest *digest,
			 const struct trf_transfer *transfers, size_t count,
			 const uint64_t range[2])
{
	struct trf_transfer batch[256];

	for (size_t i = 0, held = 0; i < count; i++) {
		batch[held] = transfers[i];
		if (batch[held].cost)
			batch[held].cost = TRF_MIN(TRF_MAX(transfers[i].cost, range[0]), range[1]);
		if (++held < TRF_COUNT(batch) && i + 1 < count)
			continue;
		if (!trf_digest_add(digester, digest, batch, held))
			return false;
		held = 0;
	}
	return true;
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
	if (!*worker || !batch->digest)
		return false;

	struct trf_digest *pieces = &((struct batch_digest *)batch->digest)->pieces;
	return builder->ranges ? digest_range(*worker, pieces, transfers, count,
					      builder->ranges[batch->execution->thread])
			       : trf_digest_add(*worker, pieces, transfers, count);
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

static enum trf_status build(struct builder *builder, const char *metric, struct trf_error *error)
{
	struct trf_trace *trace = builder->trace;
	const char *time_unit = trace->timebase.multiplier ? "nanoseconds" : "ticks";
	struct trf_sink sink = {
		.context = builder,
		.table = &trace->tables[builder->grain],
		.grain = builder->grain,
		.timed = builder->timed,
		.digest = digest,
		.end_batch = end_batch,
		.free_worker = trf_digester_free,
		.join = join,
		.free_digest = free_digest,
	};

	builder->profile = trf_profile_create();
	if (!prepare_threads(builder, &sink.table->graph) || !builder->profile ||
	    !trf_profile_add_metric(builder->profile, metric, builder->timed ? time_unit : "count"))
		return trf_no_memory(error);
	TRF_TRY(trf_pass_run(trace, &sink, error));
	if (builder->timed && !trace->first_tsc)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has no clock packets, so no time; use %s, or record with tsc=1",
				trace->path,
				TRF_WORDS(trace->modules.wording, TRF_REMEDY_COUNT_INSTRUCTIONS));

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

static enum trf_status find_ranges(struct builder *builder, struct trf_error *error)
{
	const struct trf_trace *trace = builder->trace;

	builder->ranges = calloc(trace->threads.count + 1, sizeof(*builder->ranges));
	if (!builder->ranges)
		return trf_no_memory(error);
	TRF_EACH(thread, &trace->threads)
		TRF_TRY(trf_filter_ticks(&builder->filter, *thread,
					 builder->ranges[(*thread)->number], error));
	return TRF_OK;
}

static enum trf_status profile_pt(struct trf_trace *trace,
				  const struct trf_profile_options *options,
				  struct trf_profile **out, struct trf_error *error)
{
	const char *metric = options->metric ? options->metric : "instructions";
	struct builder builder = {
		.trace = trace,
		.filter = options->filter,
		.timed = !strcmp(metric, "time"),
		.grain = options->inlines ? TRF_BY_INLINE : TRF_BY_FUNCTION,
	};

	if (!builder.timed && strcmp(metric, "instructions") != 0)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"a PT trace has no metric '%s'; it has: instructions, time, calls",
				metric);

	bool has_range = trf_filter_has_range(&options->filter);
	if (!builder.timed && has_range)
		return trf_profile_from_calls(trace, options, out, error);

	enum trf_status status = has_range ? find_ranges(&builder, error) : TRF_OK;
	pthread_mutex_lock(&trace->lock);
	if (status == TRF_OK)
		status = build(&builder, metric, error);
	pthread_mutex_unlock(&trace->lock);
	free(builder.ranges);
	for (size_t i = 0; builder.charges && i < trace->threads.count; i++)
		trf_charges_free(&builder.charges[i]);
	free(builder.charges);
	trf_all_stacks_free(&builder.stacks);
	free(builder.names);
	trf_inline_chain_free(&builder.chain);
	return trf_profile_hand_over(builder.profile, status, out);
}

static enum trf_status profile_other(struct trf_trace *trace,
				     const struct trf_profile_options *options,
				     struct trf_profile **out, struct trf_error *error)
{
	pthread_mutex_lock(&trace->lock);
	enum trf_status status = trace->other->profile(trace, options, out, error);
	pthread_mutex_unlock(&trace->lock);
	return status;
}

/* What a comparison must know of where a profile came from. */
static bool add_origin(struct trf_trace *trace, bool inlines, struct trf_profile *profile)
{
	bool has_memory = !inlines || !trace->modules.modules.count ||
			  trf_profile_add_comment(profile, "", TRF_INLINES_COMMENT);

	if (trace->is_emulated)
		has_memory &= trf_profile_add_comment(profile, "", TRF_EMULATED_COMMENT);
	pthread_mutex_lock(&trace->lock);
	TRF_EACH(module, &trace->modules.modules) {
		const char *path = (*module)->state == TRF_MODULE_READY
					   ? (*module)->binary.file.path
					   : (*module)->path;

		if ((*module)->symbols || (*module)->is_sampled)
			has_memory =
				has_memory && trf_profile_add_file(profile, (*module)->name, path);
	}
	TRF_EACH(loss, &trace->losses)
		has_memory = has_memory && trf_profile_add_comment(profile, TRF_LOSS_MARK, *loss);
	pthread_mutex_unlock(&trace->lock);
	return has_memory && trf_advise_on_generated_code(trace, profile);
}

enum trf_status trf_profile_from_trace(struct trf_trace *trace,
				       const struct trf_profile_options *options,
				       struct trf_profile **out, struct trf_error *error)
{
	struct trf_profile_options own;
	struct trf_profile *profile;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(trace, error);
	TRF_TAKE_OPTIONS(&own, options, error);

	bool has_other = trace->other && trace->other->profile;
	bool is_of_calls =
		trace->buffers.count ? trf_names_metric(&own, "calls") : trf_trace_has_calls(trace);
	if (own.event && (is_of_calls || !has_other))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE, "%s has no %s, so no event '%s'",
				trace->path, has_other ? "sampled calls" : "samples", own.event);
	if (is_of_calls)
		TRF_TRY(trf_profile_from_calls(trace, &own, &profile, error));
	else if (has_other &&
		 (!trace->buffers.count || own.event || trf_names_metric(&own, "samples")))
		TRF_TRY(profile_other(trace, &own, &profile, error));
	else
		TRF_TRY(profile_pt(trace, &own, &profile, error));
	profile->wording = trace->modules.wording;
	return trf_profile_hand_over(
		profile, add_origin(trace, own.inlines, profile) ? TRF_OK : trf_no_memory(error),
		out);
}
