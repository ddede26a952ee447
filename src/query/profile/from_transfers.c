/* The exact profile of a whole trace of items: one pass that follows every thread's stack. */
#include "base/pages.h"
#include "query/profile/addresses.h"
#include "query/profile/builders.h"
#include "query/profile/naming.h"
#include "stack/ending_calls.h"
#include "stack/replay/history.h"

enum { MANY_PATHS = 1 << 20 };

struct builder {
	struct trf_trace *trace;
	struct trf_filter filter;
	bool timed;
	enum trf_seconds seconds;
	struct trf_ending_calls *calls; /* By thread, if the second costs are calls. */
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
	if (!*worker || !batch->digest)
		return false;
	trf_digester_keep_seconds(*worker, builder->seconds, batch->instructions);
	return trf_digest_add(*worker, &((struct batch_digest *)batch->digest)->pieces, transfers,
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

static bool join_piece(struct builder *builder, struct trf_stacks *stacks, struct trf_batch *batch)
{
	struct batch_digest *own = batch->digest;
	struct trf_digest_place from = own->joined;

	if (!trf_stacks_join(stacks, &batch->hints, &own->pieces, &own->joined,
			     &batch->waits_until))
		return false;
	return !builder->calls || !stacks->charges || batch->waits_until ||
	       trf_ending_calls_note(
		       &builder->calls[stacks->thread], stacks,
		       &own->pieces.pieces.items[from.piece],
		       own->joined.hint > from.hint ? &batch->hints.all.items[from.hint] : NULL);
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
		if (!join_piece(builder, stacks, batch))
			return false;
	return true;
}

static bool prepare_threads(struct builder *builder, const struct trf_graph *graph)
{
	const struct trf_trace *trace = builder->trace;
	size_t chosen = 0;

	builder->charges = calloc(trace->threads.count + 1, sizeof(*builder->charges));
	if (builder->seconds == TRF_SECONDS_CALLS &&
	    !(builder->calls = calloc(trace->threads.count + 1, sizeof(*builder->calls))))
		return false;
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

static bool charge_ending_calls(struct builder *builder)
{
	uint32_t *depths = trf_frames_depths(&builder->stacks.frames);
	bool has_memory = depths;

	for (size_t i = 0; has_memory && i < builder->stacks.thread_count; i++)
		has_memory = trf_ending_calls_charge(&builder->calls[i], &builder->stacks.frames,
						     depths, &builder->charges[i]);
	free(depths);
	return has_memory;
}

static bool finish_threads(struct builder *builder)
{
	bool has_memory = trf_all_stacks_end(&builder->stacks) &&
			  (!builder->calls || charge_ending_calls(builder));

	for (size_t i = 0; has_memory && i < builder->stacks.thread_count; i++)
		has_memory = trf_charges_finish(&builder->charges[i], &builder->stacks.frames);
	trf_all_stacks_free(&builder->stacks);
	return has_memory;
}

/* Instructions ride along with time in a pass, but are a profile's first metric. */
static bool add_second_metric(struct builder *builder)
{
	if (builder->seconds == TRF_SECONDS_CALLS)
		return trf_profile_add_metric(builder->naming.profile, "calls", "count");
	for (size_t i = 0; i < builder->trace->threads.count; i++) {
		trf_node_costs times = builder->charges[i].costs;

		builder->charges[i].costs = builder->charges[i].seconds;
		builder->charges[i].seconds = times;
	}
	builder->naming.is_second_timed = true;
	return !builder->trace->first_tsc ||
	       trf_naming_add_metric(builder->trace, true, builder->naming.profile);
}

static enum trf_status run_pass(struct builder *builder, const struct trf_sink *sink,
				struct trf_profile_extras *extras, struct trf_error *error)
{
	trf_address_counts counts = {0};

	if (!extras->wants_addresses)
		return trf_pass_run(builder->trace, sink, error);

	enum trf_status status =
		trf_count_during_pass(builder->trace, *sink, &builder->filter, &counts, error);
	if (extras->sums_addresses)
		trf_address_counts_sum_up(&counts);
	if (status == TRF_OK && !trf_address_costs_add(&extras->addresses, &counts))
		status = trf_no_memory(error);
	extras->has_addresses = status == TRF_OK;
	free(counts.items);
	return status;
}

static enum trf_status run_with_history(struct builder *builder, struct trf_sink sink,
					struct trf_profile_extras *extras, struct trf_error *error)
{
	struct trf_sink history = {0};

	if (extras->wants_history)
		TRF_TRY(trf_history_begin(builder->trace, sink.grain, sink.monitor, &history,
					  error));
	sink.rider = history.context ? &history : NULL;

	enum trf_status status = run_pass(builder, &sink, extras, error);
	return sink.rider ? trf_history_end(builder->trace, &history, status, error) : status;
}

/* Millions of paths need the memory more than the steps do, which a later pass can learn again. */
static void make_room(const struct builder *builder, enum trf_grain grain)
{
	size_t paths = 0;

	for (size_t i = 0; i < builder->trace->threads.count; i++)
		paths += builder->charges[i].paths.nodes.count;
	if (paths < MANY_PATHS)
		return;
	trf_step_table_forget(trf_pass_table(builder->trace, grain));
	trf_pages_give_back();
}

static enum trf_status build(struct builder *builder, const struct trf_profile_options *options,
			     struct trf_profile_extras *extras, struct trf_error *error)
{
	struct trf_trace *trace = builder->trace;
	struct trf_sink sink = {
		.context = builder,
		.monitor = options->monitor,
		.grain = options->inlines ? TRF_BY_INLINE : TRF_BY_FUNCTION,
		.timed = builder->timed,
		.keeps_instructions = builder->seconds == TRF_SECONDS_INSTRUCTIONS,
		.digest = digest,
		.end_batch = end_batch,
		.free_worker = trf_digester_free,
		.join = join,
		.free_digest = free_digest,
	};

	TRF_TRY(trf_naming_new_profile(trace, builder->naming.timed, &builder->naming.profile,
				       error));
	if (!prepare_threads(builder, &trf_pass_table(trace, sink.grain)->graph))
		return trf_no_memory(error);
	TRF_TRY(run_with_history(builder, sink, extras, error));
	if (!finish_threads(builder) || (builder->seconds && !add_second_metric(builder)))
		return trf_no_memory(error);
	if (!extras->wants_history)
		make_room(builder, sink.grain);
	TRF_EACH(thread, &trace->threads)
		TRF_TRY(trf_naming_add(&builder->naming, *thread,
				       &builder->charges[(*thread)->number], error));
	trf_tree_rest(&builder->naming.profile->paths);
	return TRF_OK;
}

/* The digest knows no calls of inlined functions, and the endings' calls have no CPU. */
static enum trf_seconds choose_seconds(const struct trf_profile_options *options,
				       enum trf_extra_metric metric)
{
	if (metric == TRF_ALL_METRICS)
		return TRF_SECONDS_INSTRUCTIONS;
	return metric == TRF_EXTRA_CALLS && !options->inlines && !options->filter.has_cpu
		       ? TRF_SECONDS_CALLS
		       : TRF_SECONDS_NONE;
}

enum trf_status trf_profile_from_transfers(struct trf_trace *trace,
					   const struct trf_profile_options *options,
					   struct trf_profile_extras *extras,
					   struct trf_profile **out, struct trf_error *error)
{
	struct builder builder = {
		.trace = trace,
		.filter = options->filter,
		.timed = trf_names_metric(options, "time") || extras->metric == TRF_ALL_METRICS,
		.seconds = choose_seconds(options, extras->metric),
		.naming = {.trace = trace, .timed = trf_names_metric(options, "time")},
	};
	enum trf_status status = build(&builder, options, extras, error);

	for (size_t i = 0; builder.charges && i < trace->threads.count; i++)
		trf_charges_free(&builder.charges[i]);
	for (size_t i = 0; builder.calls && i < trace->threads.count; i++)
		trf_ending_calls_free(&builder.calls[i]);
	free(builder.calls);
	free(builder.charges);
	trf_all_stacks_free(&builder.stacks);
	trf_naming_free(&builder.naming);
	return trf_profile_hand_over(builder.naming.profile, status, out);
}
