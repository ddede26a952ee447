#include "choice.h"
#include "input.h"
#include "output.h"
#include "profiles.h"
#include "watch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TOP = 20 };
enum { TEXT, JSON, HTML, DOT };

static struct trf_diff_options wanted = {.size = sizeof(wanted)};
static struct trf_diff_view settings = {.size = sizeof(settings)};
static struct choice by = {"both|function|path", 0}, sort = {"absolute|relative", 0};
static struct choice format = {"text|json|html|dot", TEXT};
static const char *gated_function;
static double limit_percent;
static bool has_limit, has_top, has_format;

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
	{"by", 0, "KEY", "function, path or both (default)", take_choice, &by, NULL},
	{"inclusive", 0, NULL, "Compare costs with callees, not self costs", take_flag,
	 &settings.inclusive, NULL},
	{"sort", 0, "KEY", "By absolute (default) or relative change", take_choice, &sort, NULL},
	{"top", 0, "N", "Show N rows of each kind, or 0 for all (default: 20; all in JSON)",
	 take_u32, &settings.top, &has_top},
	{"normalise", 0, NULL, "Scale AFTER to the total of BEFORE", take_flag, &wanted.normalise,
	 NULL},
	{"normalize", 0, NULL, "The same", take_flag, &wanted.normalise, NULL},
	{"fail-above", 0, "PERCENT", "Exit with 1 if the total grew by more than this", take_limit,
	 &limit_percent, &has_limit},
	{"function", 0, "NAME", "Apply that limit to this function, with its callees", take_text,
	 &gated_function, NULL},
	{"format", 0, "FORMAT", "text, json, html or dot (default: by the ending of -o)",
	 take_choice, &format, &has_format},
	{"json", 'j', NULL, "Write JSON", take_flag, &settings.json, NULL},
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

static enum trf_status compare(char **operands, struct comparison *both, struct trf_error *error)
{
	struct trf_profile *plain[2] = {NULL, NULL}, *inlined[2] = {NULL, NULL};
	enum trf_status status = TRF_OK;

	for (int side = TRF_BEFORE; status == TRF_OK && side <= TRF_AFTER; side++)
		status = load_profile(operands[side], open_options.jobs, false, &plain[side],
				      gated_function ? &inlined[side] : NULL, error);
	wanted.ignore_images = ignores_modules;
	if (status == TRF_OK)
		status = trf_diff_profiles(plain[TRF_BEFORE], plain[TRF_AFTER], &wanted,
					   &both->shown, error);
	if (status == TRF_OK && gated_function)
		status = trf_diff_profiles(inlined[TRF_BEFORE], inlined[TRF_AFTER], &wanted,
					   &both->inlined, error);
	for (int side = TRF_BEFORE; side <= TRF_AFTER; side++) {
		both->has_inlines[side] = has_inline_frames(inlined[side]);
		trf_profile_free(plain[side]);
		trf_profile_free(inlined[side]);
	}
	return status;
}

/* A renamed binary makes its outermost functions, and so every path, look new. */
static void warn_of_strangers(const struct trf_diff *diff)
{
	for (uint32_t path = 1; path < trf_profile_path_count(diff->profile); path++)
		if (diff->paths[path].inclusive[TRF_BEFORE] &&
		    diff->paths[path].inclusive[TRF_AFTER])
			return;
	if (!ignores_modules)
		say("warning: the profiles have no path in common; if their binaries differ in name, use --ignore-modules");
}

static enum trf_status check_limit(const struct trf_diff *diff, struct trf_error *error)
{
	struct trf_error cause;
	uint64_t costs[2];
	enum trf_status status = trf_diff_check(diff, gated_function, &cause);

	if (status != TRF_OK)
		return refuse(error, status, "the limit cannot be checked: %s", cause.message);
	if (trf_diff_costs(diff, gated_function, costs, error) != TRF_OK)
		return error->status;

	double percent = trf_diff_percent(diff, costs);
	if (percent <= limit_percent)
		return TRF_OK;
	return refuse(error, TRF_ERROR_INPUT, "%s of %s grew by %.6g%%, which is above %g%%",
		      diff->metric.name, gated_function ? gated_function : "the whole", percent,
		      limit_percent);
}

/*
 * Where only one side can show its inlined copies, the calls that both show are compared. That will
 * not do if their cost fell, as it may have moved into such a copy.
 */
static enum trf_status check_gate(const struct comparison *both, struct trf_error *error)
{
	const bool *has_inlines = both->has_inlines;
	uint64_t costs[2];

	if (!gated_function || has_inlines[TRF_BEFORE] == has_inlines[TRF_AFTER] || chosen_inlines)
		return check_limit(gated_function ? both->inlined : both->shown, error);
	if (trf_diff_costs(both->shown, gated_function, costs, NULL) != TRF_OK ||
	    !costs[TRF_BEFORE] || !costs[TRF_AFTER])
		return check_limit(both->inlined, error);
	if (trf_diff_percent(both->shown, costs) >= 0)
		return check_limit(both->shown, error);
	if (check_limit(both->inlined, error) == TRF_OK)
		return TRF_OK;
	if (error->status != TRF_ERROR_INPUT)
		return error->status;
	return refuse(
		error, TRF_ERROR_UNAVAILABLE,
		"the limit cannot be checked: '%s' is inlined in places, and a saved profile shows that only if it is made with --inline",
		gated_function);
}

static enum trf_status write_diff(const struct trf_diff *diff, FILE *stream,
				  struct trf_error *error)
{
	if (format.index == HTML)
		return trf_write_diff_html(diff, stream, error);
	if (format.index == DOT) {
		settings.top = has_top ? settings.top : TRF_DOT_NODES;
		return trf_write_diff_dot(diff, &settings, stream, error);
	}
	return trf_write_diff(diff, &settings, stream, error);
}

static enum trf_status report(const struct comparison *both, struct trf_error *error)
{
	const struct trf_diff *diff = both->shown;
	FILE *stream;

	if (is_filtered() && trf_profile_path_count(diff->profile) == 1)
		return refuse_empty(error);
	warn_of_bare_ids(diff->profile);
	warn_of_strangers(diff);
	settings.no_paths = by.index == 1;
	settings.no_functions = by.index == 2;
	settings.relative = sort.index;
	if (!has_top && !settings.json)
		settings.top = DEFAULT_TOP;
	if (open_output(NULL, &stream, error) != TRF_OK ||
	    close_output(NULL, stream, write_diff(diff, stream, error), error) != TRF_OK)
		return error->status;
	return has_limit ? check_gate(both, error) : TRF_OK;
}

static const char *misuse(char **operands)
{
	if (!operands[0] || !operands[1])
		return "diff needs two files; see `tracefold diff --help`";
	if (has_format && format.index != JSON && settings.json)
		return "choose one of --json and --format";
	if (gated_function && !has_limit)
		return "--function goes with --fail-above";
	if (has_limit && wanted.normalise && !gated_function)
		return "--normalise makes the totals equal, so --fail-above needs a --function";
	return NULL;
}

static void choose_format(void)
{
	const struct trf_export_format *named =
		has_format || settings.json ? NULL : format_of_output();

	if (named && take_choice(&format, strcmp(named->name, "chrome") ? named->name : "json"))
		format.index = TEXT;
	settings.json |= format.index == JSON;
}

static int run(char **operands)
{
	struct comparison both = {0};
	struct trf_error error;

	if (misuse(operands)) {
		say("error: %s", misuse(operands));
		return EXIT_USAGE;
	}
	choose_format();
	watch_start();

	enum trf_status status = compare(operands, &both, &error);
	if (status == TRF_OK)
		status = report(&both, &error);
	trf_diff_free(both.shown);
	trf_diff_free(both.inlined);
	return status == TRF_OK ? EXIT_SUCCESS : fail(&error);
}

const struct command diff_command = {
	.name = "diff",
	.operands = "BEFORE[=BINARY] AFTER[=BINARY]",
	.summary = "What changed between two profiles, by function and by path",
	.examples = "  tracefold diff --fail-above 2 baseline.pb.gz perf.data\n"
		    "  tracefold diff --normalise old.xray=old/prog new.xray=new/prog\n",
	.groups = {options, matching_options, profile_options, cpu_options, range_options,
		   thread_options, output_options, input_options},
	.max_operands = 2,
	.run = run,
};
