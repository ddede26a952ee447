#include "choice.h"
#include "input.h"
#include "output.h"
#include "profiles.h"
#include "watch.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* With fewer inputs than this, each is also decoded on all cores. */
enum { MANY_INPUTS = 8 };

static struct choice by = {"thread|stack", 0};
static size_t input_count;

static const struct option_spec options[] = {
	{"by", 0, "KEY", "thread (default) keeps threads apart; stack adds them up", take_choice,
	 &by, NULL},
	{0},
};

static enum trf_status load(void *operands, size_t index, struct trf_profile **profile,
			    struct trf_error *error)
{
	watch_report(NULL, "merging", index, input_count);
	return load_profile(((char **)operands)[index],
			    input_count < MANY_INPUTS ? open_options.jobs : 1, true, profile, NULL,
			    error);
}

static void warn_of_units(const struct trf_profile *profile)
{
	struct trf_metric_name metric, other;

	for (size_t i = 0; (metric = trf_profile_metric(profile, i)).name; i++)
		for (size_t j = i + 1; (other = trf_profile_metric(profile, j)).name; j++)
			if (!strcmp(metric.name, other.name))
				say("warning: %s in %s and in %s cannot be added, and stay apart; see the second with --metric %s/%s",
				    metric.name, metric.unit, other.unit, other.name, other.unit);
}

static enum trf_status merge(char **operands, FILE *stream, struct trf_error *error)
{
	const struct trf_merge_source source = {sizeof(source), input_count, open_options.jobs,
						operands, load};
	const struct trf_merge_options rule = {sizeof(rule), by.index, ignores_modules};
	const struct trf_export_options pprof = {.size = sizeof(pprof), .format = "pprof"};
	struct trf_profile *sum;
	enum trf_status status = trf_profile_merge_source(&source, &rule, &sum, error);

	if (status != TRF_OK)
		return status;
	if (input_count > 1)
		warn_of_bare_ids(sum);
	warn_of_units(sum);
	status = is_filtered() && trf_profile_path_count(sum) == 1
			 ? refuse_empty(error)
			 : trf_write_export(sum, &pprof, stream, error);
	trf_profile_free(sum);
	return status;
}

static int run(char **operands)
{
	struct trf_error error;
	FILE *stream;

	while (operands[input_count])
		input_count++;
	if (!input_count)
		say("error: merge needs at least one file; see `tracefold merge --help`");
	if (!input_count || refuses_terminal())
		return EXIT_USAGE;
	watch_start();
	if (input_count >= MANY_INPUTS)
		open_options.progress.report = NULL;
	if (open_output(NULL, &stream, &error) != TRF_OK ||
	    close_output(NULL, stream, merge(operands, stream, &error), &error) != TRF_OK)
		return fail(&error);
	return EXIT_SUCCESS;
}

const struct command merge_command = {
	.name = "merge",
	.operands = "FILE[=BINARY]...",
	.summary = "One profile, saved as pprof, from any number of inputs of any kind",
	.examples = "  tracefold merge --by stack -o all.pb.gz runs/*.data\n"
		    "  tracefold merge -o both.pb.gz old.xray=old/prog new.xray=new/prog\n",
	.groups = {options, matching_options, profile_options, cpu_options, range_options,
		   thread_options, output_options, input_options},
	.max_operands = INT_MAX,
	.run = run,
};
