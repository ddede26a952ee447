#include "input/stored.h"

#include "profile/merge.h"
#include "profile/rows.h"
#include "trace/range.h"

#include <string.h>

static enum trf_status give_part(struct trf_trace *trace, const struct trf_profile_options *options,
				 struct trf_profile **out, struct trf_error *error)
{
	const struct trf_profile *whole = trace->other_state;
	const char *metric = options->event ? options->event : options->metric;
	struct trf_portion_rule rule = {
		.keeps_xray_ids = true, .drops_clones = true, .filter = &options->filter};
	struct trf_profile *part;
	uint32_t index;

	if (options->filter.has_cpu || trf_filter_has_range(&options->filter))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s is a profile, with no CPUs, ids or times to choose from",
				trace->path);
	if (metric) {
		TRF_TRY(trf_stored_blame(
			trace, trf_profile_find_metric(whole, metric, &index, error), error));
		rule.only = &whole->metrics.items[index];
	}
	TRF_TRY(trf_profile_new(&part, error));
	return trf_profile_hand_over(part, trf_profile_absorb(part, whole, &rule, error), out);
}

static void free_profile(void *profile)
{
	trf_profile_free(profile);
}

struct trf_profile *trf_stored_begin(struct trf_trace *trace)
{
	static const struct trf_streams streams = {.profile = give_part, .free = free_profile};

	trace->other = &streams;
	return trace->other_state = trf_profile_create();
}

static uint64_t thread_total(const struct trf_rows *rows, const char *name)
{
	uint64_t total = 0;
	uint32_t metric;

	if (trf_profile_find_metric(rows->profile, name, &metric, NULL) == TRF_OK)
		for (size_t i = 0; i < rows->count; i++)
			total += trf_row(rows, rows->paths[i])[metric];
	return total;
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
		if (trf_profile_find_metric(profile, totals[i].metric, &metric, NULL) == TRF_OK &&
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
	const struct trf_profile *profile = trace->other_state;
	const size_t mark_size = strlen(TRF_WARNING_MARK);
	struct trf_rows rows;
	bool has_memory = trf_rows_init(&rows, profile) && add_threads(trace, &rows);

	trf_rows_free(&rows);
	TRF_EACH(comment, &profile->comments)
		if (!strncmp(*comment, TRF_LOSS_MARK, strlen(TRF_LOSS_MARK)))
			has_memory &= trf_trace_warn_of_loss(trace, "%s",
							     *comment + strlen(TRF_LOSS_MARK));
		else if (!strncmp(*comment, TRF_WARNING_MARK, mark_size))
			has_memory &= trf_trace_warn(trace, "%s", *comment + mark_size);
		else if (!strcmp(*comment, TRF_EMULATED_COMMENT))
			trace->is_emulated = true;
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
