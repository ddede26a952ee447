/* The exact profile of a PT trace: one pass that follows every thread's stack. */
#include "base/options.h"
#include "profile/profile.h"
#include "trace/pass.h"
#include "trace/stacks.h"

struct follower {
	struct trf_stacks stacks;
	uint32_t execs;
};

struct builder {
	struct trf_trace *trace;
	struct trf_filter filter;
	bool timed;
	struct follower **threads; /* NULL for one that has not run. */

	struct trf_profile *profile;
	struct trf_function_names names;
	uint32_t *functions; /* By scope: 1 + the profile's number for it, or 0. */
};

static bool is_wanted(const struct builder *builder, const struct trf_turn *turn)
{
	const struct trf_thread *thread = builder->trace->threads.items[turn->execution->thread];

	return trf_filter_has_thread(&builder->filter, thread->pid, thread->tid);
}

static bool digest(void *context, void **worker, struct trf_turn *turn,
		   const struct trf_transfer *transfers, size_t count)
{
	struct builder *builder = context;

	if (!is_wanted(builder, turn))
		return true;
	if (!*worker)
		*worker = trf_digester_create(
			trf_trace_function_table(builder->trace)->graph.owners, builder->timed);
	if (!turn->digest)
		turn->digest = calloc(1, sizeof(struct trf_digest));
	return *worker && turn->digest && trf_digest_add(*worker, turn->digest, transfers, count);
}

static bool end_turn(void *context, void *worker, struct trf_turn *turn)
{
	(void)context;
	return !turn->digest || trf_digest_end(worker, turn->digest);
}

static void free_digest(void *turn_digest)
{
	trf_digest_free(turn_digest);
	free(turn_digest);
}

static bool join(void *context, struct trf_thread *thread, struct trf_turn *turn, bool follows_gap)
{
	struct builder *builder = context;
	struct follower **follower = &builder->threads[thread->number];

	if (*follower && follows_gap)
		(*follower)->stacks.is_lost = true;
	if (!turn->digest)
		return true;
	if (!*follower) {
		*follower = calloc(1, sizeof(**follower));
		if (!*follower || !trf_stacks_init(&(*follower)->stacks,
						   &trf_trace_function_table(builder->trace)->graph,
						   builder->timed))
			return false;
	}
	if ((*follower)->execs != turn->execs && !trf_stacks_end(&(*follower)->stacks))
		return false;
	(*follower)->execs = turn->execs;
	(*follower)->stacks.is_muted =
		builder->filter.has_cpu && builder->filter.cpu != turn->schedule->cpu;
	return trf_stacks_join(&(*follower)->stacks, turn->digest);
}

static uint32_t add_path(struct builder *builder, uint32_t parent, uint32_t scope)
{
	uint32_t *known = &builder->functions[scope];

	if (!*known) {
		const char *image, *name = trf_function_name(&builder->names, scope, &image);

		if (!name || !trf_profile_function(builder->profile, name, image, known))
			return 0;
		++*known;
	}
	return trf_tree_child(&builder->profile->paths, parent, *known - 1);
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

		if (scope != TRF_SCOPE_ALIAS && !(path = add_path(builder, path, scope)))
			return false;
		paths[from] = path + 1;
		from = below;
	}
	return true;
}

static enum trf_status add_costs(struct builder *builder, const struct trf_thread *thread,
				 const struct trf_stacks *stacks, uint32_t *paths,
				 struct trf_error *error)
{
	const struct trf_timebase *timebase = &builder->trace->timebase;
	const struct trf_tree *tree = &stacks->frames.paths;
	struct trf_block *block =
		trf_profile_add_block(builder->profile, thread->pid, thread->tid, 0);

	if (!block || !trf_map_reserve(&builder->profile->paths.children, tree->nodes.count))
		return trf_no_memory(error);
	paths[0] = 1 + TRF_ROOT_PATH;
	for (uint32_t node = 1; node < TRF_MIN(stacks->costs.count, tree->nodes.count); node++) {
		uint64_t cost = stacks->costs.items[node];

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
				  struct trf_stacks *stacks, struct trf_error *error)
{
	if (!trf_stacks_end(stacks))
		return trf_no_memory(error);
	trf_map_free(&stacks->frames.paths.children);

	uint32_t *paths = calloc(stacks->frames.paths.nodes.count, sizeof(*paths));
	enum trf_status status =
		paths ? add_costs(builder, thread, stacks, paths, error) : trf_no_memory(error);
	free(paths);
	return status;
}

static enum trf_status build(struct builder *builder, const char *metric, struct trf_error *error)
{
	struct trf_trace *trace = builder->trace;
	const char *time_unit = trace->timebase.multiplier ? "nanoseconds" : "ticks";
	struct trf_sink sink = {builder,	   builder->timed, digest,     end_turn,
				trf_digester_free, join,	   free_digest};

	builder->threads = calloc(trace->threads.count + 1, sizeof(*builder->threads));
	builder->profile = trf_profile_create();
	if (!builder->threads || !builder->profile ||
	    !trf_profile_add_metric(builder->profile, metric, builder->timed ? time_unit : "count"))
		return trf_no_memory(error);
	TRF_TRY(trf_pass_run(trace, &sink, error));
	if (builder->timed && !trace->first_tsc)
		return trf_fail(
			error, TRF_ERROR_UNAVAILABLE,
			"%s has no clock packets, so no time; use --metric instructions, or record with tsc=1",
			trace->path);

	builder->functions = calloc(TRF_FIRST_FUNCTION + (size_t)trace->modules.function_count,
				    sizeof(uint32_t));
	if (!builder->functions || !trf_function_names_init(&builder->names, &trace->modules))
		return trf_no_memory(error);
	TRF_EACH(thread, &trace->threads) {
		struct follower *follower = builder->threads[(*thread)->number];

		if (follower)
			TRF_TRY(add_thread(builder, *thread, &follower->stacks, error));
	}
	return TRF_OK;
}

static enum trf_status profile_pt(struct trf_trace *trace,
				  const struct trf_profile_options *options,
				  struct trf_profile **out, struct trf_error *error)
{
	const char *metric = options->metric ? options->metric : "instructions";
	struct builder builder = {
		.trace = trace, .filter = options->filter, .timed = !strcmp(metric, "time")};

	if (!builder.timed && strcmp(metric, "instructions") != 0)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"a PT trace has no metric '%s'; it has: instructions, time",
				metric);

	enum trf_status status = build(&builder, metric, error);
	for (size_t i = 0; builder.threads && i < trace->threads.count; i++) {
		if (builder.threads[i])
			trf_stacks_free(&builder.threads[i]->stacks);
		free(builder.threads[i]);
	}
	free(builder.threads);
	free(builder.functions);
	trf_function_names_free(&builder.names);
	if (status == TRF_OK)
		*out = builder.profile;
	else
		trf_profile_free(builder.profile);
	return status;
}

enum trf_status trf_profile_from_trace(struct trf_trace *trace,
				       const struct trf_profile_options *options,
				       struct trf_profile **out, struct trf_error *error)
{
	struct trf_profile_options own;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(trace, error);
	TRF_TAKE_OPTIONS(&own, options, error);

	bool wants_other = !trace->streams.count || own.event ||
			   (own.metric && !strcmp(own.metric, "samples"));
	pthread_mutex_lock(&trace->lock);
	enum trf_status status = wants_other && trace->other && trace->other->profile
					 ? trace->other->profile(trace, &own, out, error)
					 : profile_pt(trace, &own, out, error);
	pthread_mutex_unlock(&trace->lock);
	return status;
}
