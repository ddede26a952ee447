/* The exact profile of a whole trace of items: one pass that follows every thread's stack. */
#include "index/pass.h"
#include "query/profile/builders.h"
#include "query/profile/naming.h"
#include "stack/join/stacks.h"

struct builder {
	struct trf_trace *trace;
	struct trf_filter filter;
	bool timed;
	struct trf_all_stacks stacks;
	struct trf_charges *charges;	      /* By thread. */
	const struct trf_space *chosen_space; /* That of the only thread that is chosen, or NULL. */

	struct trf_naming naming;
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

	TRF_TRY(trf_naming_new_profile(trace, builder->timed, &builder->naming.profile, error));
	if (!prepare_threads(builder, &trf_pass_table(trace, sink.grain)->graph))
		return trf_no_memory(error);
	TRF_TRY(trf_pass_run(trace, &sink, error));
	if (!finish_threads(builder))
		return trf_no_memory(error);
	TRF_EACH(thread, &trace->threads)
		TRF_TRY(trf_naming_add(&builder->naming, *thread,
				       &builder->charges[(*thread)->number], error));
	trf_tree_rest(&builder->naming.profile->paths);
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
		.naming = {.trace = trace, .timed = trf_names_metric(options, "time")},
	};
	enum trf_status status = build(&builder, options, error);

	for (size_t i = 0; builder.charges && i < trace->threads.count; i++)
		trf_charges_free(&builder.charges[i]);
	free(builder.charges);
	trf_all_stacks_free(&builder.stacks);
	trf_naming_free(&builder.naming);
	return trf_profile_hand_over(builder.naming.profile, status, out);
}
