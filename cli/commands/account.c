/* `tracefold account`: statistics of the durations of each function's calls. */
#include "commands/commands.h"
#include "support/input.h"

#include <inttypes.h>

struct account_request {
	struct request request;
	struct trf_account_options wanted;
	struct trf_account_view settings;
	bool json, has_style, needless;
	struct choice style, key, order, unit, metric;
};
#define OWN(field) offsetof(struct account_request, field)

static const struct account_request defaults = {
	.wanted.size = sizeof(defaults.wanted),
	.settings.size = sizeof(defaults.settings),
	/* The words are in the order of the library's enums. */
	.style.words = "text|csv|json",
	.key.words = "funcid|count|min|med|90p|99p|max|sum|self|func",
	.order.words = "asc|dsc",
	.unit.words = "auto|s|ms|us|ns|ticks",
	.metric.words = "time|instructions",
};

static const struct option_spec options[] = {
	{"format", 'f', "FORMAT", "text (default), csv or json", take_choice, OWN(style),
	 OWN(has_style)},
	{"json", 'j', NULL, "Write JSON", take_flag, OWN(json), 0},
	{"sort", 's', "KEY", "funcid, count, min, med, 90p, 99p, max, sum, self or func",
	 take_choice, OWN(key), 0},
	{"sortorder", 'r', "ORDER", "asc (default) or dsc", take_choice, OWN(order), 0},
	{"top", 'p', "N", "Only the first N rows", take_u32, OWN(settings.top), 0},
	{"unit", 0, "UNIT", "auto (default), s, ms, us, ns or ticks", take_choice, OWN(unit), 0},
	{"self", 0, NULL, "Add self time to the CSV", take_flag, OWN(settings.csv_self), 0},
	{"function", 0, "NAME", "Only this function", take_text, OWN(wanted.function), 0},
	{"histogram", 0, "FUNCTION", "Only this function, with the spread of its durations",
	 take_text, OWN(wanted.function), OWN(settings.histograms)},
	{"slowest", 0, "N", "List the N slowest calls, with their threads and ids", take_positive,
	 OWN(wanted.slowest), 0},
	{"recursive-calls-only", 0, NULL, "Only calls that are part of a recursion", take_flag,
	 OWN(wanted.recursive_only), 0},
	{"metric", 0, "NAME", "time (default), or instructions: durations in ids", take_choice,
	 OWN(metric), 0},
	{"inline", 0, NULL, "Count inlined functions as calls", take_flag, OWN(wanted.inlines), 0},
	{"keep-going", 'k', NULL, "Always on; taken as llvm-xray takes it", take_flag,
	 OWN(needless), 0},
	{"deduce-sibling-calls", 'd', NULL, "Likewise", take_flag, OWN(needless), 0},
	{0},
};

static enum trf_status write_account(const struct account_request *own,
				     const struct trf_account *account, FILE *stream,
				     struct trf_error *error)
{
	const struct trf_account_result *result = trf_account_result(account);

	if (result->incomplete_calls)
		say("warning: calls left out because their entry or exit was not seen: %" PRIu64,
		    result->incomplete_calls);
	if (result->calls_over_gaps)
		say("warning: calls counted although they span a gap: %" PRIu64,
		    result->calls_over_gaps);
	if (result->suspensions)
		say("note: durations %s while their coroutine was suspended",
		    result->clock.is_time ? "include the time" : "leave out what ran");
	if (own->wanted.function && !result->row_count)
		return refuse(error, TRF_ERROR_NO_ITEM, "there is no whole call of '%s'",
			      own->wanted.function);
	return trf_write_account(account, &own->settings, stream, error);
}

static enum trf_status view(struct request *request, struct trf_trace *trace, FILE *stream,
			    struct trf_error *error)
{
	struct account_request *own = (struct account_request *)request;
	struct trf_account *account;
	enum trf_status status = trf_account_from_trace(trace, &own->wanted, &account, error);

	if (status == TRF_OK)
		status = write_account(own, account, stream, error);
	trf_account_free(account);
	return status;
}

static int run(struct request *request)
{
	struct account_request *own = (struct account_request *)request;

	if (own->json && own->has_style && own->style.index != TRF_ACCOUNT_JSON)
		return fail_usage("choose one of --json and --format");
	own->settings.style =
		own->json ? TRF_ACCOUNT_JSON : (enum trf_account_style)own->style.index;
	own->settings.key = own->key.index;
	own->settings.descending = own->order.index;
	own->settings.unit = own->unit.index;
	own->wanted.untimed = own->metric.index;
	request->shows_time = !own->wanted.untimed;
	own->wanted.filter = request->filter;
	if (own->settings.style != TRF_ACCOUNT_CSV ||
	    !(own->wanted.slowest || own->settings.histograms))
		return show(request, *request->operands, view);
	return fail_usage("CSV has no place for --slowest or --histogram; use text or JSON");
}

const struct command account_command = {
	.name = "account",
	.operands = "[FILE]",
	.summary = "Each function's calls: count, min, median, 90p, 99p, max, sum and self",
	.examples = "  tracefold account -m ./prog xray-log.prog.Ab12Cd -s sum -r dsc -p 10\n"
		    "  tracefold account perf.data --histogram parse --slowest 5\n",
	.groups = {options, range_options, thread_options, output_options, input_options},
	.max_operands = 1,
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};
