/* `tracefold merge`: one saved profile from many inputs. */
#include "commands/commands.h"
#include "support/input.h"
#include "support/output.h"
#include "support/profiles.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* With fewer inputs than this, each is also decoded on all cores. */
enum { MANY_INPUTS = 8 };

struct merge_request {
	struct request request;
	struct choice by;
	size_t input_count;
};
#define OWN(field) offsetof(struct merge_request, field)

static const struct merge_request defaults = {.by.words = "thread|stack"};

static const struct option_spec options[] = {
	{"by", 0, "KEY", "thread (default) keeps threads apart; stack adds them up", take_choice,
	 OWN(by), 0},
	{0},
};

static enum trf_status load(void *context, size_t index, struct trf_profile **profile,
			    struct trf_error *error)
{
	struct merge_request *own = context;

	watch_report(&own->request.watch, "merging", index, own->input_count);
	return load_profile(&own->request, own->request.operands[index],
			    own->input_count < MANY_INPUTS ? own->request.open.jobs : 1, true,
			    profile, NULL, error);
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

static enum trf_status merge(struct merge_request *own, FILE *stream, struct trf_error *error)
{
	const struct trf_merge_source source = {sizeof(source), own->input_count,
						own->request.open.jobs, own, load};
	const struct trf_merge_options rule = {sizeof(rule), own->by.index,
					       own->request.ignores_modules};
	const struct trf_export_options pprof = {.size = sizeof(pprof), .format = "pprof"};
	struct trf_profile *sum;
	enum trf_status status = trf_profile_merge_source(&source, &rule, &sum, error);

	if (status != TRF_OK)
		return status;
	if (own->input_count > 1)
		warn_of_bare_ids(sum);
	warn_of_units(sum);
	status = is_filtered(&own->request) && trf_profile_path_count(sum) == 1
			 ? refuse_empty(&own->request, error)
			 : trf_write_export(sum, &pprof, stream, error);
	trf_profile_free(sum);
	return status;
}

static int run(struct request *request)
{
	struct merge_request *own = (struct merge_request *)request;
	struct trf_error error;
	FILE *stream;

	while (request->operands[own->input_count])
		own->input_count++;
	if (!own->input_count)
		return fail_usage("merge needs at least one file; see `tracefold merge --help`");
	if (refuses_terminal(request))
		return EXIT_USAGE;
	watch_start(&request->watch, is_standard_output(request));
	if (own->input_count >= MANY_INPUTS)
		request->open.progress.report = NULL;
	if (open_output(request, NULL, &stream, &error) != TRF_OK ||
	    close_output(request, NULL, stream, merge(own, stream, &error), &error) != TRF_OK)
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
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};
