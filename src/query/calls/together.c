/* Two views in one pass. A state is the first view's, followed by the second's. */
#include "query/calls/calls_pass.h"

#include <stddef.h>

struct pair {
	const struct trf_calls_pass *passes[2];
	size_t offsets[2];
};

/* Releasing has no context, so the state starts with it. It is NULL in a state that is unused. */
struct state {
	const struct pair *pair;
	_Alignas(max_align_t) char parts[];
};

static void *part_of(const struct pair *pair, struct state *state, size_t index)
{
	state->pair = pair;
	return state->parts + pair->offsets[index];
}

static bool take(void *context, void *state, struct trf_calls *calls,
		 const struct trf_call_event *events, size_t count)
{
	const struct pair *pair = context;

	for (size_t i = 0; i < TRF_COUNT(pair->passes); i++)
		if (!pair->passes[i]->take(pair->passes[i]->context, part_of(pair, state, i), calls,
					   events, count))
			return false;
	return true;
}

static bool sift(void *context, void *state, struct trf_calls *calls,
		 const struct trf_whole_call *whole, size_t count)
{
	const struct pair *pair = context;

	for (size_t i = 0; i < TRF_COUNT(pair->passes); i++)
		if (!pair->passes[i]->sift(pair->passes[i]->context, part_of(pair, state, i), calls,
					   whole, count))
			return false;
	return true;
}

static enum trf_status join(void *context, void *state, struct trf_calls *calls,
			    struct trf_error *error)
{
	const struct pair *pair = context;

	for (size_t i = 0; i < TRF_COUNT(pair->passes); i++)
		TRF_TRY(pair->passes[i]->join(pair->passes[i]->context, part_of(pair, state, i),
					      calls, error));
	return TRF_OK;
}

static void release(void *own)
{
	struct state *state = own;

	for (size_t i = 0; state->pair && i < TRF_COUNT(state->pair->passes); i++)
		state->pair->passes[i]->release(part_of(state->pair, state, i));
}

enum trf_status trf_calls_pass_run_with(const struct trf_calls_pass *pass,
					const struct trf_calls_pass *rider, struct trf_error *error)
{
	if (!rider)
		return trf_calls_pass_run(pass, error);
	if (pass->ignores_strands != rider->ignores_strands) {
		TRF_TRY(trf_calls_pass_run(pass, error));
		return trf_calls_pass_run(rider, error);
	}

	size_t unit = _Alignof(max_align_t);
	struct pair pair = {{pass, rider}, {0, (pass->state_size + unit - 1) / unit * unit}};
	struct trf_calls_pass both = *pass;

	both.context = &pair;
	both.state_size = sizeof(struct state) + pair.offsets[1] + rider->state_size;
	both.take = take;
	both.sift = sift;
	both.join = join;
	both.release = release;
	return trf_calls_pass_run(&both, error);
}
