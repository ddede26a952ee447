#include "choice.h"
#include "input.h"
#include "output.h"

#include <inttypes.h>

static struct trf_account_options wanted = {.size = sizeof(wanted)};
static struct trf_account_view settings = {.size = sizeof(settings)};
static bool json, has_style, needless;

/* In the order of the library's enums. */
static struct choice style = {"text|csv|json", 0};
static struct choice key = {"funcid|count|min|med|90p|99p|max|sum|self|func", 0};
static struct choice order = {"asc|dsc", 0};
static struct choice unit = {"auto|s|ms|us|ns|ticks", 0};
static struct choice metric = {"time|instructions", 0};

static const struct option_spec options[] = {
	{"format", 'f', "FORMAT", "text (default), csv or json", take_choice, &style, &has_style},
	{"json", 'j', NULL, "Write JSON", take_flag, &json, NULL},
	{"sort", 's', "KEY", "funcid, count, min, med, 90p, 99p, max, sum, self or func",
	 take_choice, &key, NULL},
	{"sortorder", 'r', "ORDER", "asc (default) or dsc", take_choice, &order, NULL},
	{"top", 'p', "N", "Only the first N rows", take_u32, &settings.top, NULL},
	{"unit", 0, "UNIT", "auto (default), s, ms, us, ns or ticks", take_choice, &unit, NULL},
	{"self", 0, NULL, "Add self time to the CSV", take_flag, &settings.csv_self, NULL},
	{"function", 0, "NAME", "Only this function", take_text, &wanted.function, NULL},
	{"histogram", 0, "FUNCTION", "Only this function, with the spread of its durations",
	 take_text, &wanted.function, &settings.histograms},
	{"slowest", 0, "N", "List the N slowest calls, with their threads and ids", take_positive,
	 &wanted.slowest, NULL},
	{"recursive-calls-only", 0, NULL, "Only calls that are part of a recursion", take_flag,
	 &wanted.recursive_only, NULL},
	{"metric", 0, "NAME", "time (default), or instructions: durations in ids", take_choice,
	 &metric, NULL},
	{"inline", 0, NULL, "Count inlined functions as calls", take_flag, &wanted.inlines, NULL},
	{"keep-going", 'k', NULL, "Always on; taken as llvm-xray takes it", take_flag, &needless,
	 NULL},
	{"deduce-sibling-calls", 'd', NULL, "Likewise", take_flag, &needless, NULL},
	{0},
};

static enum trf_status write_account(const struct trf_account *account, FILE *stream,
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
	if (wanted.function && !result->row_count)
		return refuse(error, TRF_ERROR_NO_ITEM, "there is no whole call of '%s'",
			      wanted.function);
	return trf_write_account(account, &settings, stream, error);
}

static enum trf_status view(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	struct trf_account *account;
	enum trf_status status = trf_account_from_trace(trace, &wanted, &account, error);

	if (status == TRF_OK)
		status = write_account(account, stream, error);
	trf_account_free(account);
	return status;
}

static int run(char **operands)
{
	if (json && has_style && style.index != TRF_ACCOUNT_JSON) {
		say("error: choose one of --json and --format");
		return EXIT_USAGE;
	}
	settings.style = json ? TRF_ACCOUNT_JSON : (enum trf_account_style)style.index;
	settings.key = key.index;
	settings.descending = order.index;
	settings.unit = unit.index;
	wanted.untimed = metric.index;
	shows_time = !wanted.untimed;
	wanted.filter = chosen_filter;
	if (settings.style != TRF_ACCOUNT_CSV || !(wanted.slowest || settings.histograms))
		return show(*operands, view);
	say("error: CSV has no place for --slowest or --histogram; use text or JSON");
	return EXIT_USAGE;
}

const struct command account_command = {
	.name = "account",
	.operands = "[FILE]",
	.summary = "Each function's calls: count, min, median, 90p, 99p, max, sum and self",
	.examples = "  tracefold account -m ./prog xray-log.prog.Ab12Cd -s sum -r dsc -p 10\n"
		    "  tracefold account perf.data --histogram parse --slowest 5\n",
	.groups = {options, range_options, thread_options, output_options, input_options},
	.max_operands = 1,
	.run = run,
};
