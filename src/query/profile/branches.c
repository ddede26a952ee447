#include "query/profile/branches.h"

#include "binary/space/image_names.h"
#include "query/profile/addresses.h"

#include <string.h>

struct ran_binary {
	const struct trf_module *module;
	uint64_t instructions;
};

struct query {
	struct trf_trace *trace;
	struct trf_monitor *monitor;
	const char *image;
	trf_address_counts counts;
	trf_branch_counts branches;
	TRF_VECTOR(struct ran_binary) candidates;
	struct trf_branch_profile *profile;
};

/* Copies of one binary at several paths have the same addresses, so their counts add up. */
static bool is_same_binary(const struct trf_module *a, const struct trf_module *b)
{
	return a == b || (a && a->binary.build_id.size &&
			  trf_build_id_equal(&a->binary.build_id, &b->binary.build_id));
}

static bool add_candidate(struct query *query, struct ran_binary ran)
{
	if (query->image ? !trf_image_is_called(ran.module->name, query->image)
			 : !trf_binary_is_program(&ran.module->binary))
		return true;
	TRF_EACH(known, &query->candidates) {
		if (is_same_binary(known->module, ran.module)) {
			known->instructions += ran.instructions;
			return true;
		}
	}
	return TRF_PUSH(&query->candidates, ran);
}

static int by_most_instructions(const void *left, const void *right)
{
	const struct ran_binary *a = left, *b = right;

	return a->instructions != b->instructions ? TRF_ORDER(b->instructions, a->instructions)
						  : strcmp(a->module->name, b->module->name);
}

static bool find_candidates(struct query *query)
{
	const struct trf_address_count *counts = query->counts.items;

	for (size_t at = 0; at < query->counts.count;) {
		struct ran_binary ran = {.module = counts[at].module};

		for (; at < query->counts.count && counts[at].module == ran.module; at++)
			ran.instructions += counts[at].count;
		if (!add_candidate(query, ran))
			return false;
	}
	TRF_SORT(&query->candidates, by_most_instructions);
	return true;
}

static enum trf_status choose_binary(struct query *query, struct trf_error *error)
{
	if (!find_candidates(query))
		return trf_no_memory(error);

	const struct ran_binary *ran = query->candidates.items;
	size_t count = query->candidates.count;
	if (!count && query->image)
		return trf_fail(error, TRF_ERROR_NO_ITEM,
				"no code that fits the options was decoded in a binary called '%s'",
				query->image);
	if (!count)
		return trf_fail(
			error, TRF_ERROR_NO_ITEM,
			"no code that fits the options was decoded in a main program; a library must be named");
	if (count > 1 && query->image)
		return trf_fail(
			error, TRF_ERROR_ARGUMENT,
			"%zu different binaries are called '%s'; name one, such as %s or %s", count,
			query->image, ran[0].module->name, ran[1].module->name);
	if (!ran->module->binary.elf)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s is no ELF file, so it has no addresses for a branch profile",
				ran->module->name);
	query->profile->module = ran->module;
	if (count > 1 &&
	    !trf_query_warn(
		    query->trace, query->monitor,
		    "%zu programs ran; the branch profile is of %s, which ran the most instructions, and not of %s",
		    count, ran[0].module->name, ran[1].module->name))
		return trf_no_memory(error);
	return TRF_OK;
}

/* Leaves only the chosen binary's instructions, as if all had run in one copy of it. */
static void keep_own_counts(struct query *query)
{
	trf_address_counts *counts = &query->counts;
	const struct trf_module *chosen = query->profile->module;
	bool has_copies = false;
	size_t kept = 0;

	TRF_EACH(entry, counts) {
		if (!is_same_binary(entry->module, chosen))
			continue;
		counts->items[kept] = *entry;
		has_copies |= entry->module != counts->items[0].module;
		counts->items[kept++].module = counts->items[0].module;
	}
	counts->count = kept;
	if (has_copies)
		trf_address_counts_sum_up(counts);
}

static bool goes_on(const struct trf_straight_range *range, const struct trf_address_count *next)
{
	return range->end_vaddr == next->vaddr && range->falls == range->count &&
	       range->count == next->count;
}

static bool find_ranges(struct query *query)
{
	struct trf_branch_profile *profile = query->profile;

	TRF_EACH(entry, &query->counts) {
		struct trf_straight_range fresh = {.first_vaddr = entry->vaddr,
						   .count = entry->count};
		bool is_new = !profile->ranges.count || !goes_on(TRF_LAST(&profile->ranges), entry);

		if (is_new && !TRF_PUSH(&profile->ranges, fresh))
			return false;

		struct trf_straight_range *last = TRF_LAST(&profile->ranges);
		last->last_vaddr = entry->vaddr;
		last->end_vaddr = entry->vaddr + entry->size;
		last->falls = entry->falls;
	}
	return true;
}

/* A fault, a gap or the end of a region can keep the instruction that was reached from running. */
static void limit_falls(struct query *query)
{
	const trf_address_counts *counts = &query->counts;

	TRF_EACH(range, &query->profile->ranges) {
		size_t found = TRF_COUNT_UP_TO(counts, vaddr, range->end_vaddr);
		const struct trf_address_count *next = &counts->items[found - 1];

		range->falls =
			next->vaddr == range->end_vaddr ? TRF_MIN(range->falls, next->count) : 0;
	}
}

static void note_returns(struct trf_branch_profile *profile, struct trf_taken_branch branch)
{
	size_t found = TRF_COUNT_UP_TO(&profile->ranges, first_vaddr, branch.to_vaddr);
	struct trf_straight_range *range = found ? &profile->ranges.items[found - 1] : NULL;

	if (range && range->first_vaddr == branch.to_vaddr)
		range->returns = TRF_MIN(range->returns + branch.count, range->count);
}

static int by_ends(const void *left, const void *right)
{
	const struct trf_taken_branch *a = left, *b = right;

	return a->from_vaddr != b->from_vaddr ? TRF_ORDER(a->from_vaddr, b->from_vaddr)
					      : TRF_ORDER(a->to_vaddr, b->to_vaddr);
}

static uint64_t own_vaddr(const struct trf_branch_profile *profile, struct trf_code_place place)
{
	return is_same_binary(place.module, profile->module) ? place.vaddr : TRF_VADDR_OUTSIDE;
}

static bool find_branches(struct query *query)
{
	struct trf_branch_profile *profile = query->profile;
	size_t kept = 0;

	TRF_EACH(counted, &query->branches) {
		struct trf_taken_branch branch = {own_vaddr(profile, counted->from),
						  own_vaddr(profile, counted->to), counted->count};

		if (branch.from_vaddr == TRF_VADDR_OUTSIDE && branch.to_vaddr == TRF_VADDR_OUTSIDE)
			continue;
		if (counted->is_return)
			note_returns(profile, branch);
		if (!TRF_PUSH(&profile->branches, branch))
			return false;
	}
	TRF_SORT(&profile->branches, by_ends);
	TRF_EACH(branch, &profile->branches) {
		if (kept && !by_ends(&profile->branches.items[kept - 1], branch))
			profile->branches.items[kept - 1].count += branch->count;
		else
			profile->branches.items[kept++] = *branch;
	}
	profile->branches.count = kept;
	return true;
}

static enum trf_status build(struct query *query, const struct trf_profile_options *options,
			     struct trf_error *error)
{
	struct trf_trace *trace = query->trace;

	if (!trf_trace_has_stream(trace, TRF_STREAM_ITEMS))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s does not hold every branch; a branch profile takes Intel PT",
				trace->path);
	if (options->event || (options->metric && strcmp(options->metric, "instructions") != 0))
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"a branch profile counts branches, and no other metric");
	TRF_TRY(trf_trace_address_counts(trace, options, &query->counts, &query->branches, error));
	TRF_TRY(choose_binary(query, error));
	keep_own_counts(query);
	if (!find_ranges(query) || !find_branches(query))
		return trf_no_memory(error);
	limit_falls(query);
	return TRF_OK;
}

enum trf_status trf_trace_branch_profile(struct trf_trace *trace,
					 const struct trf_profile_options *options,
					 const char *image, struct trf_branch_profile *profile,
					 struct trf_error *error)
{
	struct query query = {trace, options->monitor, image, .profile = profile};
	enum trf_status status = build(&query, options, error);

	free(query.counts.items);
	free(query.branches.items);
	free(query.candidates.items);
	return status;
}

void trf_branch_profile_free(struct trf_branch_profile *profile)
{
	free(profile->branches.items);
	free(profile->ranges.items);
}
