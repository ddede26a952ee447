/* `tracefold explain`: why a function's slowest call took longer than a typical one. */
#include "commands/commands.h"
#include "support/input.h"
#include "support/remedies.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

struct explain_request {
	struct request request;
	struct trf_explain_options wanted;
	struct trf_explanation_view settings;
	struct choice metric;
};
#define OWN(field) offsetof(struct explain_request, field)

static const struct explain_request defaults = {
	.wanted.size = sizeof(defaults.wanted),
	.settings.size = sizeof(defaults.settings),
	.metric.words = "time|instructions",
};

static const struct option_spec options[] = {
	{"function", 0, "NAME", "The function whose calls are compared", take_text,
	 OWN(wanted.function), 0},
	{"id", 'i', "ID", "Explain the call that holds this item, not the slowest", take_u64,
	 OWN(wanted.id), OWN(wanted.has_id)},
	{"metric", 0, "NAME", "time (default), or instructions: durations in ids", take_choice,
	 OWN(metric), 0},
	{"full-names", 0, NULL, "Keep template arguments and parameters in names", take_flag,
	 OWN(settings.full_names), 0},
	{"json", 'j', NULL, "Write JSON", take_flag, OWN(settings.json), 0},
	{0},
};

static void write_word(const char *word, FILE *stream)
{
	char quoted[2 * PATH_MAX] = "";

	if (!word)
		return;
	add_shell_word(word, quoted, 0, sizeof(quoted));
	trf_write_text(quoted, stream);
}

/* Ends a command with what it needs to read the same input. */
static void end_command(const struct request *request, FILE *stream)
{
	for (const char **word = request->input_words; word && *word; word++)
		if ((*word)[strspn(*word, "-abcdefghijklmnopqrstuvwxyz")] || !**word)
			write_word(*word, stream);
		else
			fprintf(stream, " %s", *word);
	write_word(*request->operands, stream);
	fputc('\n', stream);
}

static void suggest_range(const struct request *request, const char *command,
			  const struct trf_explained_call *call, FILE *stream)
{
	fprintf(stream, "  tracefold %s --tid %" PRId64 " --from %" PRIu64, command, call->tid,
		call->id);
	if (call->end_id)
		fprintf(stream, " --to %" PRIu64, call->end_id - 1);
	end_command(request, stream);
}

static void suggest(const struct explain_request *own, const struct trf_trace *trace,
		    const struct trf_explanation_result *result, FILE *stream)
{
	const struct trf_explained_call *call = &result->calls[TRF_CHOSEN_CALL];
	bool is_by_time = trf_trace_has_stream(trace, TRF_STREAM_ITEMS) && result->clock.is_time;

	fputs("\nTo see more:\n", stream);
	suggest_range(&own->request, is_by_time ? "top --metric time" : "top", call, stream);
	suggest_range(&own->request, "calls", call, stream);
	if (result->parting.kind == TRF_PARTING_NONE)
		return;
	fprintf(stream, "  tracefold dump --forwards --tid %" PRId64 " --id %" PRIu64,
		result->parting.tid, result->parting.id);
	end_command(&own->request, stream);
}

static enum trf_status view(struct request *request, struct trf_trace *trace, FILE *stream,
			    struct trf_error *error)
{
	struct explain_request *own = (struct explain_request *)request;
	struct trf_explanation *explanation;
	enum trf_status status = trf_explain_call(trace, &own->wanted, &explanation, error);

	if (status == TRF_OK)
		status = trf_write_explanation(explanation, &own->settings, stream, error);
	if (status == TRF_OK && !own->settings.json)
		suggest(own, trace, trf_explanation_result(explanation), stream);
	trf_explanation_free(explanation);
	return status;
}

static int run(struct request *request)
{
	struct explain_request *own = (struct explain_request *)request;

	if (!own->wanted.function && !own->wanted.has_id)
		return fail_usage(
			"give --function or --id; `tracefold account` lists the functions");
	own->wanted.untimed = own->metric.index;
	own->wanted.filter = request->filter;
	request->shows_time = !own->wanted.untimed;
	return show(request, *request->operands, view);
}

const struct command explain_command = {
	.name = "explain",
	.operands = "[FILE]",
	.summary = "Why a function's slowest call differed from a typical one",
	.examples = "  tracefold explain --function handle\n"
		    "  tracefold explain --function parse --tid 4712 --id 180035 --json\n",
	.groups = {options, range_options, thread_options, output_options, input_options},
	.max_operands = 1,
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};
