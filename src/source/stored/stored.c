#include "source/stored/stored.h"

#include "base/text.h"
#include "profile/conditions.h"
#include "profile/merge.h"
#include "profile/rows.h"

#include <stdio.h>
#include <string.h>

struct stored {
	struct trf_trace *trace;
	struct trf_profile *profile;
};

static struct trf_profile *profile_of(const struct trf_trace *trace)
{
	return ((struct stored *)trace->sources[trace->source_count - 1].state)->profile;
}

static enum trf_status refuse_metric(const struct trf_trace *trace, const struct trf_metric *metric,
				     struct trf_error *error)
{
	const struct trf_profile *whole = profile_of(trace);
	char others[256] = "";

	TRF_EACH(other, &whole->metrics)
		if (!other->is_refused)
			snprintf(strchr(others, 0), sizeof(others) - strlen(others), "%s%s",
				 *others ? ", " : "; choose another metric: ", other->name);
	return trf_fail(error, TRF_ERROR_UNAVAILABLE,
			"%s: %s has negative values, as a difference of profiles does%s",
			trace->path, metric->name, others);
}

static enum trf_status give_part(void *state, const struct trf_profile_options *options,
				 struct trf_profile **out, struct trf_error *error)
{
	const struct trf_trace *trace = ((struct stored *)state)->trace;
	const struct trf_profile *whole = profile_of(trace);
	const char *metric = options->event ? options->event : options->metric;
	struct trf_merge_rule rule = {
		.keeps_xray_ids = true, .drops_clones = true, .filter = &options->filter};
	struct trf_profile *part;
	uint32_t index = 0;

	if (options->filter.has_cpu || trf_filter_has_range(&options->filter))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s is a profile, with no CPUs, ids or times to choose from",
				trace->path);
	if (metric) {
		TRF_TRY(trf_stored_blame(
			trace, trf_profile_find_metric(whole, metric, &index, error), error));
		rule.only = &whole->metrics.items[index];
	}
	if (whole->metrics.count && whole->metrics.items[index].is_refused)
		return refuse_metric(trace, &whole->metrics.items[index], error);
	TRF_TRY(trf_profile_new(&part, error));
	return trf_profile_hand_over(part, trf_profile_absorb(part, whole, &rule, error), out);
}

static void free_stored(void *state)
{
	trf_profile_free(((struct stored *)state)->profile);
	free(state);
}

struct trf_profile *trf_stored_begin(struct trf_trace *trace)
{
	static const struct trf_source_kind kind = {.profile = give_part, .free = free_stored};
	struct stored *stored = malloc(sizeof(*stored));

	if (!stored)
		return NULL;
	*stored = (struct stored){trace, trf_profile_create()};
	trf_trace_add_source(trace, &kind, stored, TRF_STREAM_PATHS);
	return stored->profile;
}

static bool find_whole(const struct trf_profile *profile, const char *name, uint32_t *metric)
{
	return trf_profile_find_metric(profile, name, metric, NULL) == TRF_OK &&
	       !profile->metrics.items[*metric].is_refused;
}

static uint64_t thread_total(const struct trf_rows *rows, const char *name)
{
	uint64_t total = 0;
	uint32_t metric;

	if (!find_whole(rows->profile, name, &metric))
		return 0;
	for (size_t i = 0; i < rows->count; i++)
		total += trf_row(rows, rows->paths[i])[metric];
	return trf_has_decimals(rows->profile->metrics.items[metric].unit)
		       ? (total + TRF_MILLION / 2) / TRF_MILLION
		       : total;
}

static bool add_threads(struct trf_trace *trace, struct trf_rows *rows)
{
	while (trf_rows_next(rows)) {
		struct trf_thread *thread = trf_trace_add_thread(
			trace, rows->thread.pid, rows->thread.tid, &trace->shared_space);

		if (!thread)
			return false;
		thread->samples = thread_total(rows, "samples");
		thread->calls = thread_total(rows, "calls");
	}
	return true;
}

static bool add_facts(struct trf_trace *trace, const struct trf_profile *profile)
{
	static const struct {
		const char *metric, *label, *key;
	} totals[] = {
		{"instructions", "Instructions", "profiledInstructionsCount"},
		{"time/nanoseconds", "Time in nanoseconds", "timeInNanoseconds"},
		{"time/ticks", "Time in ticks", "timeInTicks"},
		{"calls", "Calls", "callsCount"},
	};
	uint32_t metric;

	for (size_t i = 0; i < TRF_COUNT(totals); i++)
		if (find_whole(profile, totals[i].metric, &metric) &&
		    !TRF_PUSH(&trace->facts,
			      (struct trf_fact){totals[i].label, totals[i].key,
						profile->metrics.items[metric].total}))
			return false;
	return TRF_PUSH(&trace->facts, (struct trf_fact){"Functions", "functionsCount",
							 profile->functions.count}) &&
	       TRF_PUSH(&trace->facts,
			(struct trf_fact){"Paths", "pathsCount", profile->paths.nodes.count - 1});
}

bool trf_stored_end(struct trf_trace *trace)
{
	const struct trf_profile *profile = profile_of(trace);
	const char *text;
	struct trf_rows rows;
	bool has_memory = trf_rows_init(&rows, profile) && add_threads(trace, &rows);

	trf_rows_free(&rows);
	TRF_EACH(metric, &profile->metrics)
		if (metric->is_refused)
			has_memory &=
				trf_trace_warn(trace, "%s: %s has negative values, and is left out",
					       trace->path, metric->name);
	TRF_EACH(comment, &profile->comments)
		if ((text = trf_text_after(*comment, TRF_LOSS_MARK)))
			has_memory &= trf_trace_warn_of_loss(trace, "%s", text);
		else if ((text = trf_text_after(*comment, TRF_WARNING_MARK)))
			has_memory &= trf_trace_warn(trace, "%s", text);
		else if (!strcmp(*comment, TRF_EMULATED_COMMENT))
			trace->is_emulated = true;
		else if ((text = trf_text_after(*comment, TRF_CONDITION_MARK)))
			has_memory &= trf_trace_add_condition(trace, text, SIZE_MAX);
	return has_memory && add_facts(trace, profile);
}

enum trf_status trf_stored_blame(const struct trf_trace *trace, enum trf_status status,
				 struct trf_error *error)
{
	if (!error || status == TRF_OK || status == TRF_ERROR_MEMORY)
		return status;

	struct trf_error cause = *error;
	return trf_fail(error, status, "%s: %s", trace->path, cause.message);
}
