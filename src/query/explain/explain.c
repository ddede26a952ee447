/* The public calls that make an explanation. */
#include "base/options.h"
#include "query/explain/explanation.h"

static enum trf_status name_function(struct trf_explanation *own, struct trf_error *error)
{
	const struct trf_calls_options options = trf_explanation_stream(own);
	struct trf_function_info info;

	TRF_TRY(trf_calls_open(*own->trace->threads.items, &options, &own->names, error));
	TRF_TRY(trf_explain(error, trf_calls_function(own->names, own->calls->function, &info)));
	own->result.function = info.name;
	return TRF_OK;
}

static enum trf_status build(struct trf_explanation *own, const struct trf_explain_options *options,
			     struct trf_error *error)
{
	struct trf_explanation_result *result = &own->result;

	TRF_TAKE_OPTIONS(&own->options, options, error);
	TRF_REQUIRE(own->options.function || own->options.has_id, error);
	if (own->options.filter.has_cpu)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"a call can move between CPUs, so an explanation cannot be of one");
	TRF_TRY(trf_choose_calls(own, error));
	TRF_TRY(name_function(own, error));
	if (!trf_tree_init(&own->tree) || !TRF_PUSH(&own->costs, (struct trf_path_costs){0}))
		return trf_no_memory(error);
	for (unsigned side = 0; side < TRF_SIDES; side++) {
		const struct trf_found_call *call = &own->calls[side];
		uint64_t end_id =
			!call->end_thread || call->end_thread == call->thread ? call->end_id : 0;

		result->calls[side] = (struct trf_explained_call){
			call->thread->pid, call->thread->tid,	call->id, end_id,
			call->start_ticks, .ticks = call->ticks};
		TRF_TRY(trf_follow_call(own, side, NULL, NULL, error));
	}
	if (!trf_list_parts(own))
		return trf_no_memory(error);
	result->paths = own->paths.items;
	result->path_count = own->paths.count;
	result->waits = own->waits.items;
	result->wait_count = own->waits.count;
	return trf_find_parting(own, error);
}

enum trf_status trf_explain_call(struct trf_trace *trace, const struct trf_explain_options *options,
				 struct trf_explanation **out, struct trf_error *error)
{
	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(trace, error);

	struct trf_explanation *own = calloc(1, sizeof(*own));
	if (!own)
		return trf_no_memory(error);
	own->trace = trace;

	enum trf_status status = build(own, options, error);
	if (status == TRF_OK)
		*out = own;
	else
		trf_explanation_free(own);
	return status;
}

static void free_parts(trf_explained_parts *parts)
{
	TRF_EACH(part, parts)
		free((void *)part->frames);
	free(parts->items);
}

void trf_explanation_free(struct trf_explanation *explanation)
{
	if (!explanation)
		return;
	free_parts(&explanation->paths);
	free_parts(&explanation->waits);
	free(explanation->costs.items);
	trf_tree_free(&explanation->tree);
	trf_calls_close(explanation->names);
	free(explanation);
}

const struct trf_explanation_result *
trf_explanation_result(const struct trf_explanation *explanation)
{
	return explanation ? &explanation->result : NULL;
}
