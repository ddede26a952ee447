/* `tracefold diff`: the change between two profiles, and a limit on it that can fail a build. */
#include "commands/commands.h"
#include "support/input.h"
#include "support/output.h"
#include "support/profiles.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TOP = 20, MARKDOWN_TOP = 10 };
enum { BY_BOTH, BY_FUNCTION, BY_PATH };
enum { TEXT, JSON, HTML, DOT, MARKDOWN };

struct diff_request {
	struct request request;
	struct trf_diff_options wanted;
	struct trf_diff_view settings;
	struct choice by, sort, format;
	struct trf_point from[2], to[2]; /* By side. */
	const char *gated_function;
	double limit_percent;
	struct trf_verdict verdict;
	char names[2][PATH_MAX + 80];
	bool has_limit, has_top, has_format;
};
#define OWN(field) offsetof(struct diff_request, field)

static const struct diff_request defaults = {
	.wanted.size = sizeof(defaults.wanted),
	.settings.size = sizeof(defaults.settings),
	.by.words = "both|function|path",
	.sort.words = "absolute|relative",
	.format.words = "text|json|html|dot|markdown",
};

struct comparison {
	struct trf_diff *shown;

	/* A gate on a function counts its inlined copies too, which a saved profile may lack. */
	struct trf_diff *inlined;
	bool has_inlines[2];
};

static const char *take_limit(void *limit, const char *value)
{
	char *end;
	double percent = *(double *)limit = strtod(value, &end);

	return end > value && !end[*end == '%'] && isfinite(percent) ? NULL : "a percentage";
}

static const struct option_spec options[] = {
	{"by", 0, "KEY", "function, path or both (default)", take_choice, OWN(by), 0},
	{"inclusive", 0, NULL, "Compare costs with callees, not self costs", take_flag,
	 OWN(settings.inclusive), 0},
	{"sort", 0, "KEY", "By absolute (default) or relative change", take_choice, OWN(sort), 0},
	{"top", 0, "N",
	 "Show N rows of each kind, or 0 for all (default: 20; Markdown: 10; JSON: all)", take_u32,
	 OWN(settings.top), OWN(has_top)},
	{"normalise", 0, NULL, "Scale AFTER to the total of BEFORE", take_flag,
	 OWN(wanted.normalise), 0},
	{"normalize", 0, NULL, "The same", take_flag, OWN(wanted.normalise), 0},
	{"fail-above", 0, "PERCENT", "Exit with 1 if the total grew by more than this", take_limit,
	 OWN(limit_percent), OWN(has_limit)},
	{"function", 0, "NAME", "Apply that limit to this function, with its callees", take_text,
	 OWN(gated_function), 0},
	{"format", 0, "FORMAT", "text, markdown, json, html or dot (default: by the ending of -o)",
	 take_choice, OWN(format), OWN(has_format)},
	{"json", 'j', NULL, "Write JSON", take_flag, OWN(settings.json), 0},
	{"full-names", 0, NULL, "Show whole names and paths, as JSON does", take_flag,
	 OWN(settings.full_names), 0},
	{"exact-names", 0, NULL, "Do not pair functions whose template arguments changed",
	 take_flag, OWN(wanted.exact_names), 0},
	HEADING("A range for each side; with these, one file may be both sides"),
	{"before-from", 0, "POINT", "As --from, for BEFORE alone", take_point,
	 OWN(from[TRF_BEFORE]), 0},
	{"before-to", 0, "POINT", "As --to, for BEFORE alone", take_point, OWN(to[TRF_BEFORE]), 0},
	{"after-from", 0, "POINT", "As --from, for AFTER alone", take_point, OWN(from[TRF_AFTER]),
	 0},
	{"after-to", 0, "POINT", "As --to, for AFTER alone", take_point, OWN(to[TRF_AFTER]), 0},
	{0},
};

static bool has_inline_frames(const struct trf_profile *profile)
{
	const char *comment;

	for (size_t i = 0; (comment = trf_profile_comment(profile, i)); i++)
		if (!strcmp(comment, TRF_INLINES_COMMENT))
			return true;
	return false;
}

static bool has_own_range(const struct diff_request *own, int side)
{
	return own->from[side].kind != TRF_POINT_NONE || own->to[side].kind != TRF_POINT_NONE;
}

static const char *operand_of(const struct diff_request *own, int side)
{
	return own->request.operands[own->request.operands[1] ? side : 0];
}

static void add_end(char *name, size_t room, const char *word, const struct trf_point *end)
{
	size_t length = strlen(name);

	if (end->kind == TRF_POINT_ID)
		snprintf(name + length, room - length, " %s %" PRIu64, word, end->id);
	else if (end->kind == TRF_POINT_TIME)
		snprintf(name + length, room - length, " %s %.12gms", word, end->time_ns / 1e6);
}

/* The side's file, and the range that the request has at present. */
static void name_side(struct diff_request *own, int side)
{
	char *name = own->names[side];

	snprintf(name, sizeof(*own->names), "%s", operand_of(own, side));
	add_end(name, sizeof(*own->names), "from", &own->request.filter.from);
	add_end(name, sizeof(*own->names), "to", &own->request.filter.to);
	own->wanted.names[side] = name;
}

static enum trf_status load_side(struct diff_request *own, int side, struct trf_profile **plain,
				 struct trf_profile **inlined, struct trf_error *error)
{
	struct request *request = &own->request;
	struct trf_filter shared = request->filter;

	if (own->from[side].kind != TRF_POINT_NONE)
		request->filter.from = own->from[side];
	if (own->to[side].kind != TRF_POINT_NONE)
		request->filter.to = own->to[side];
	name_side(own, side);

	enum trf_status status = load_profile(request, operand_of(own, side), request->open.jobs,
					      false, plain, inlined, error);
	request->filter = shared;
	if (status == TRF_OK && has_own_range(own, side) && trf_profile_path_count(*plain) == 1)
		return refuse(
			error, TRF_ERROR_NO_ITEM,
			"nothing ran in the range of %s; `tracefold info` shows what the trace holds",
			side == TRF_BEFORE ? "BEFORE" : "AFTER");
	return status;
}

static enum trf_status compare(struct diff_request *own, struct comparison *both,
			       struct trf_error *error)
{
	struct trf_profile *plain[2] = {NULL, NULL}, *inlined[2] = {NULL, NULL};
	enum trf_status status = TRF_OK;

	for (int side = TRF_BEFORE; status == TRF_OK && side <= TRF_AFTER; side++)
		status = load_side(own, side, &plain[side],
				   own->gated_function ? &inlined[side] : NULL, error);
	if (status == TRF_OK &&
	    has_inline_frames(plain[TRF_BEFORE]) != has_inline_frames(plain[TRF_AFTER]))
		say("warning: only one side shows inlined functions, so their costs seem to move; use --inline for both sides or for neither");
	own->wanted.ignore_images = own->request.ignores_modules;
	/* Within one run, two instances of a template are two functions. */
	own->wanted.exact_names |= !strcmp(operand_of(own, TRF_BEFORE), operand_of(own, TRF_AFTER));
	if (status == TRF_OK)
		status = trf_diff_profiles(plain[TRF_BEFORE], plain[TRF_AFTER], &own->wanted,
					   &both->shown, error);
	own->wanted.paired_like = both->shown;
	if (status == TRF_OK && own->gated_function)
		status = trf_diff_profiles(inlined[TRF_BEFORE], inlined[TRF_AFTER], &own->wanted,
					   &both->inlined, error);
	for (int side = TRF_BEFORE; side <= TRF_AFTER; side++) {
		both->has_inlines[side] = has_inline_frames(inlined[side]);
		trf_profile_free(plain[side]);
		trf_profile_free(inlined[side]);
	}
	return status;
}

/* A renamed binary makes its outermost functions, and so every path, look new. */
static void warn_of_strangers(const struct request *request, const struct trf_diff *diff)
{
	for (uint32_t path = 1; path < trf_profile_path_count(diff->profile); path++)
		if (diff->paths[path].inclusive[TRF_BEFORE] &&
		    diff->paths[path].inclusive[TRF_AFTER])
			return;
	if (!request->ignores_modules)
		say("warning: the profiles have no path in common; if their binaries differ in name, use --ignore-modules");
}

static enum trf_status check_limit(struct diff_request *own, const struct trf_diff *diff,
				   struct trf_error *error)
{
	return trf_diff_gate(diff, own->gated_function, own->limit_percent, &own->verdict, error);
}

/*
 * Where only one side can show its inlined copies, the calls that both show are compared. That will
 * not do if their cost fell, as it may have moved into such a copy.
 */
static enum trf_status check_gate(struct diff_request *own, const struct comparison *both,
				  struct trf_error *error)
{
	const bool *has_inlines = both->has_inlines;
	uint64_t costs[2];

	if (!own->gated_function || has_inlines[TRF_BEFORE] == has_inlines[TRF_AFTER] ||
	    own->request.inlines)
		return check_limit(own, own->gated_function ? both->inlined : both->shown, error);
	if (trf_diff_costs(both->shown, own->gated_function, costs, NULL) != TRF_OK ||
	    !costs[TRF_BEFORE] || !costs[TRF_AFTER])
		return check_limit(own, both->inlined, error);
	if (trf_diff_percent(both->shown, costs) >= 0)
		return check_limit(own, both->shown, error);

	enum trf_status status = check_limit(own, both->inlined, error);
	if (status == TRF_OK && own->verdict.outcome == TRF_GATE_FAILED) {
		own->verdict.outcome = TRF_GATE_UNCHECKED;
		refuse(&own->verdict.cause, TRF_ERROR_UNAVAILABLE,
		       "'%s' is inlined in places, and a saved profile shows that only if it is made with --inline",
		       own->gated_function);
	}
	return status;
}

static enum trf_status enforce(const struct trf_verdict *verdict, const char *metric,
			       struct trf_error *error)
{
	if (verdict->outcome == TRF_GATE_PASSED)
		return TRF_OK;
	if (verdict->outcome == TRF_GATE_UNCHECKED)
		return refuse(error, verdict->cause.status, "the limit cannot be checked: %s",
			      verdict->cause.message);
	return refuse(error, TRF_ERROR_INPUT, "%s of %s grew by %.6g%%, which is above %g%%",
		      metric, verdict->function ? verdict->function : "the whole", verdict->percent,
		      verdict->limit_percent);
}

static enum trf_status write_diff(struct diff_request *own, const struct trf_diff *diff,
				  FILE *stream, struct trf_error *error)
{
	if (own->format.index == HTML)
		return trf_write_diff_html(diff, stream, error);
	if (own->format.index == MARKDOWN)
		return trf_write_diff_markdown(
			diff, &own->settings, own->has_limit ? &own->verdict : NULL, stream, error);
	if (own->format.index == DOT) {
		own->settings.top = own->has_top ? own->settings.top : TRF_DOT_NODES;
		return trf_write_diff_dot(diff, &own->settings, stream, error);
	}
	return trf_write_diff(diff, &own->settings, stream, error);
}

static enum trf_status report(struct diff_request *own, const struct comparison *both,
			      struct trf_error *error)
{
	const struct trf_diff *diff = both->shown;
	FILE *stream;

	if (is_filtered(&own->request) && trf_profile_path_count(diff->profile) == 1)
		return refuse_empty(&own->request, error);
	warn_of_bare_ids(diff->profile);
	warn_of_strangers(&own->request, diff);
	own->settings.no_paths = own->by.index == BY_FUNCTION;
	own->settings.no_functions = own->by.index == BY_PATH;
	own->settings.relative = own->sort.index;
	if (!own->has_top && !own->settings.json)
		own->settings.top = own->format.index == MARKDOWN ? MARKDOWN_TOP : DEFAULT_TOP;
	if (own->has_limit && check_gate(own, both, error) != TRF_OK)
		return error->status;
	if (open_output(&own->request, NULL, &stream, error) != TRF_OK ||
	    close_output(&own->request, NULL, stream, write_diff(own, diff, stream, error),
			 error) != TRF_OK)
		return error->status;
	return own->has_limit ? enforce(&own->verdict, diff->metric.name, error) : TRF_OK;
}

static const char *misuse(const struct diff_request *own)
{
	if (!own->request.operands[0] ||
	    (!own->request.operands[1] && !has_own_range(own, TRF_BEFORE) &&
	     !has_own_range(own, TRF_AFTER)))
		return "diff needs two files, or one with a range for a side; see `tracefold diff --help`";
	if (own->has_format && own->format.index != JSON && own->settings.json)
		return "choose one of --json and --format";
	if (own->gated_function && !own->has_limit)
		return "--function goes with --fail-above";
	if (own->has_limit && own->wanted.normalise && !own->gated_function)
		return "--normalise makes the totals equal, so --fail-above needs a --function";
	return NULL;
}

static bool names_markdown(const char *path)
{
	const char *ending = path ? strrchr(path, '.') : NULL;

	return ending && (!strcasecmp(ending, ".md") || !strcasecmp(ending, ".markdown"));
}

static void choose_format(struct diff_request *own)
{
	bool is_given = own->has_format || own->settings.json;
	const struct trf_export_format *named = is_given ? NULL : format_of_output(&own->request);

	if (!is_given && names_markdown(own->request.output_path))
		own->format.index = MARKDOWN;
	if (named &&
	    take_choice(&own->format, strcmp(named->name, "chrome") ? named->name : "json"))
		own->format.index = TEXT;
	own->settings.json |= own->format.index == JSON;
}

static int run(struct request *request)
{
	struct diff_request *own = (struct diff_request *)request;
	struct comparison both = {0};
	struct trf_error error;

	if (misuse(own))
		return fail_usage("%s", misuse(own));
	choose_format(own);
	watch_start(&request->watch, is_standard_output(request));

	enum trf_status status = compare(own, &both, &error);
	if (status == TRF_OK)
		status = report(own, &both, &error);
	trf_diff_free(both.shown);
	trf_diff_free(both.inlined);
	return status == TRF_OK ? EXIT_SUCCESS : fail(&error);
}

const struct command diff_command = {
	.name = "diff",
	.operands = "BEFORE[=BINARY] AFTER[=BINARY]",
	.summary = "What changed between two profiles, by function and by path",
	.examples = "  tracefold diff --fail-above 2 baseline.pb.gz perf.data\n"
		    "  tracefold diff --fail-above 2 -o comment.md baseline.pb.gz perf.data\n"
		    "  tracefold diff --before-to 1s --after-from 9s --after-to 10s perf.data\n"
		    "  tracefold diff --normalise old.xray=old/prog new.xray=new/prog\n",
	.groups = {options, matching_options, profile_options, cpu_options, range_options,
		   thread_options, output_options, input_options},
	.max_operands = 2,
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};
