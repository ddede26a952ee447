/* A profile from the stream of calls: how often each path was entered, and its self time. */
#include "index/index.h"
#include "query/calls/calls_pass.h"
#include "query/profile/builders.h"

#include <math.h>
#include <string.h>

struct sums {
	uint64_t ticks, calls;
	uint32_t function, parent; /* As in the tree, to be in one cache line. */
	uint32_t next;		   /* The node that was entered after this one, last time. */
	uint32_t first_child;	   /* The callee that came first, last time. */
};

struct place {
	uint32_t node;
	uint32_t last_left; /* The callee that has just ended, or 0. */
	uint64_t ticks;
	bool is_on_cpu;
};

struct thread_state {
	struct trf_tree tree;
	TRF_VECTOR(struct sums) sums;
	struct place at;
};

struct builder {
	struct trf_filter filter;
	struct trf_calls_clock clock;
	bool has_time, has_calls;
	struct trf_profile *profile;
	TRF_VECTOR(uint32_t) functions; /* By the stream's number: 1 + the profile's, or 0. */
};

/* Returns 0 if memory ran out. */
static uint32_t add_callee(struct thread_state *state, uint32_t caller, uint32_t function)
{
	uint32_t node = trf_tree_child(&state->tree, caller, function);

	return node < state->sums.count ||
			       TRF_PUSH(&state->sums,
					(struct sums){.function = function, .parent = caller})
		       ? node
		       : 0;
}

/* Programs mostly repeat themselves, so the callee that came next last time saves a look-up. */
static uint32_t *guess_of(struct sums *sums, struct place at)
{
	return at.last_left ? &sums[at.last_left].next : &sums[at.node].first_child;
}

static bool begin_thread(struct thread_state *state, const struct trf_filter *filter,
			 const struct trf_thread *thread, uint64_t id)
{
	const struct trf_stamp *cpu = trf_stamp_at(&thread->index.cpus, id);

	state->at.is_on_cpu = !filter->has_cpu || (cpu && cpu->value == filter->cpu);
	return trf_tree_init(&state->tree) && TRF_PUSH(&state->sums, (struct sums){0});
}

static bool take(void *context, void *own, struct trf_calls *calls,
		 const struct trf_call_event *events, size_t count)
{
	const struct builder *builder = context;
	const struct trf_filter *filter = &builder->filter;
	struct thread_state *state = own;

	if (!state->sums.count &&
	    !begin_thread(state, filter, calls->thread, count ? events->id : 0))
		return false;

	struct place at = state->at;
	struct sums *sums = state->sums.items;
	for (const struct trf_call_event *event = events; event < events + count; event++) {
		sums[at.node].ticks += at.is_on_cpu ? event->ticks - at.ticks : 0;
		at.ticks = event->ticks;
		if (event->kind == TRF_CALL_ENTER) {
			uint32_t callee = *guess_of(sums, at);

			if (!callee || sums[callee].function != event->function) {
				if (!(callee = add_callee(state, at.node, event->function)))
					return false;
				sums = state->sums.items;
				*guess_of(sums, at) = callee;
			}
			at.node = callee;
			at.last_left = 0;
			sums[callee].calls += at.is_on_cpu && !event->is_unseen;
		} else if (event->kind == TRF_CALL_EXIT) {
			at.last_left = at.node;
			at.node = sums[at.node].parent;
		} else if (event->kind == TRF_CALL_EVENT && event->code == TRF_EVENT_CPU_CHANGED) {
			at.is_on_cpu = !filter->has_cpu || event->value == filter->cpu;
		}
	}
	state->at = at;
	return true;
}

/* Returns 0 if memory ran out. */
static uint32_t add_path(struct builder *builder, struct trf_calls *calls, uint32_t parent,
			 uint32_t number)
{
	struct trf_profile *profile = builder->profile;
	struct trf_function_info info;

	while (builder->functions.count <= number)
		if (!TRF_PUSH(&builder->functions, 0))
			return 0;

	uint32_t *known = &builder->functions.items[number];
	if (!*known) {
		if (trf_calls_function(calls, number, &info) != TRF_OK ||
		    !trf_profile_function(profile, info.name, info.image ? info.image : "", known))
			return 0;
		profile->functions.items[(*known)++].xray_id = info.xray_id;
	}
	return trf_tree_child(&profile->paths, parent, *known - 1);
}

static uint64_t in_unit(const struct builder *builder, uint64_t ticks)
{
	long double ns = (long double)ticks * builder->clock.ns_per_tick;

	return builder->clock.ns_per_tick > 0 ? (uint64_t)fminl(ns + 0.5L, 0x1p63L) : ticks;
}

static enum trf_status join(void *context, void *own, struct trf_calls *calls,
			    struct trf_error *error)
{
	struct builder *builder = context;
	struct thread_state *state = own;
	const struct trf_thread *thread = calls->thread;
	struct trf_node *nodes = state->tree.nodes.items;

	/* Each node's function is overwritten with its path, once it has served. */
	for (size_t node = 1; node < state->sums.count; node++) {
		const struct sums *sums = &state->sums.items[node];
		uint32_t path = nodes[node].function = add_path(
			builder, calls, nodes[nodes[node].parent].function, nodes[node].function);

		if (!path)
			return trf_no_memory(error);
		if (builder->has_time)
			TRF_TRY(trf_profile_append(builder->profile, thread->pid, thread->tid, 0,
						   path, in_unit(builder, sums->ticks), error));
		if (builder->has_calls)
			TRF_TRY(trf_profile_append(builder->profile, thread->pid, thread->tid,
						   builder->has_time, path, sums->calls, error));
	}
	return TRF_OK;
}

static void release(void *own)
{
	struct thread_state *state = own;

	trf_tree_free(&state->tree);
	free(state->sums.items);
}

static enum trf_status build(struct builder *builder, const struct trf_calls_pass *pass,
			     struct trf_error *error)
{
	TRF_TRY(trf_calls_pass_clock(pass, &builder->clock, error));
	TRF_TRY(trf_profile_new(&builder->profile, error));
	if ((builder->has_time &&
	     !trf_profile_add_metric(builder->profile, "time",
				     builder->clock.ns_per_tick > 0 ? "nanoseconds" : "ticks")) ||
	    (builder->has_calls && !trf_profile_add_metric(builder->profile, "calls", "count")))
		return trf_no_memory(error);
	return trf_calls_pass_run(pass, error);
}

enum trf_status trf_profile_from_calls(struct trf_trace *trace,
				       const struct trf_profile_options *options,
				       struct trf_profile **out, struct trf_error *error)
{
	const char *metric = options->metric;
	struct builder builder = {
		.filter = options->filter,
		.has_time = !metric || !strcmp(metric, "time"),
		.has_calls = !metric || !strcmp(metric, "calls"),
	};
	struct trf_calls_pass pass = {
		.trace = trace,
		.filter = &builder.filter,
		.options = {.inlines = options->inlines,
			    .untimed = !builder.has_time,
			    .monitor = options->monitor},
		.ignores_strands = true,
		.context = &builder,
		.state_size = sizeof(struct thread_state),
		.take = take,
		.join = join,
		.release = release,
	};

	if (!builder.has_time && !builder.has_calls)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has no metric '%s'; it has: time, calls", trace->path, metric);

	enum trf_status status = build(&builder, &pass, error);
	free(builder.functions.items);
	return trf_profile_hand_over(builder.profile, status, out);
}
