#include "recording/report.h"

#include "binary/space/locate.h"
#include "binary/symbols/nearest.h"

#include <string.h>

enum { MAX_MODULES_NAMED = 20 };

static const char *const advice[TRF_GAP_COUNT] = {
	[TRF_GAP_RETURN_WITHOUT_CALL] = "the call was in an earlier gap",
	[TRF_GAP_OVERFLOW] =
		"the CPU dropped packets; record with less timing detail, or with address filters",
	[TRF_GAP_LOST_DATA] = "the buffer filled up or wrapped; record with a larger one",
	[TRF_GAP_LOST_SWITCH_IN] = "code next to these may be another thread's",
	[TRF_GAP_LOST_SWITCH_OUT] = "code next to these may be another thread's",
};

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

struct trf_words trf_report_remedy(const struct trf_module *module)
{
	return trf_remedy_words(module->all->wording, (struct trf_remedy){.kind = module->remedy});
}

static bool report_module(struct trf_trace *trace, const struct trf_module *module)
{
	if (module->mismatch_gaps)
		return trf_trace_warn(
			trace,
			"%s does not match the trace in %" PRIu64
			" place%s: unless the trace is damaged, it is not the binary that ran, or not at that address; supply the right one with %s",
			module->binary.file.path, module->mismatch_gaps,
			plural(module->mismatch_gaps),
			TRF_WORDS(trace->modules.wording, TRF_REMEDY_BINARY_OR_ADDRESS));

	/* Samples still count without their binary. Instructions do not. */
	return (module->missing_gaps ? trf_trace_warn_of_loss : trf_trace_warn)(
		trace, "%s binary %s%s%s (%s); supply it with %s",
		module->state == TRF_MODULE_WRONG ? "wrong" : "missing", module->path,
		module->build_id.size ? ", build id " : "",
		trf_build_id_text(&module->build_id).hex,
		module->problem ? module->problem : "out of memory",
		trf_report_remedy(module).text);
}

/* Where the right file was not found either, report_module() names the wrong one. */
static bool report_if_passed_over(struct trf_trace *trace, const struct trf_module *supplied)
{
	const char *used = NULL;

	TRF_EACH(module, &trace->modules.modules) {
		if ((*module)->is_supplied || (*module)->state != TRF_MODULE_READY ||
		    !trf_locate_stands_in(supplied, *module))
			continue;
		used = (*module)->binary.file.path;
		if (!strcmp(used, supplied->binary.file.path))
			return true;
	}
	return !used || trf_trace_warn(trace, "%s is not the binary that ran, so %s is used",
				       supplied->path, used);
}

bool trf_report_modules(struct trf_trace *trace)
{
	size_t count = 0;

	if (trace->modules.lacks_memory)
		return false;
	TRF_EACH(supplied, &trace->modules.supplied)
		if (!report_if_passed_over(trace, *supplied))
			return false;
	TRF_EACH(module, &trace->modules.modules)
		if ((trf_module_is_missed(*module) || (*module)->mismatch_gaps) &&
		    count++ < MAX_MODULES_NAMED && !report_module(trace, *module))
			return false;
	return count <= MAX_MODULES_NAMED ||
	       trf_trace_warn(trace, "%zu more binaries are missing or wrong; %s lists them",
			      count - MAX_MODULES_NAMED,
			      TRF_WORDS(trace->modules.wording, TRF_REMEDY_SEE_BINARIES));
}

bool trf_report_debug_data(struct trf_trace *trace)
{
	bool has_memory = true;

	TRF_EACH(each, &trace->modules.modules) {
		struct trf_module *module = *each;

		pthread_mutex_lock(&module->lock);
		if (module->debug_problem && *module->debug_problem->text)
			has_memory &= trf_trace_warn(
				trace,
				"%s has debug data that cannot be read, so names or lines may be missing: %s",
				module->binary.file.path, module->debug_problem->text);
		pthread_mutex_unlock(&module->lock);
	}
	return has_memory;
}

/* Weighing every name takes long, so a first round looks only for the name itself. */
static bool offer_names(struct trf_module *module, bool only_equal, struct trf_nearest *nearest)
{
	struct trf_symbols *symbols = module->symbols;
	bool has_memory = true;

	pthread_mutex_lock(&module->lock);
	for (uint32_t i = 0; symbols && has_memory && i < trf_symbols_count(symbols); i++) {
		const char *name = NULL;

		if (trf_symbols_at(symbols, i)->kind == TRF_SYMBOL_FUNCTION)
			has_memory = trf_symbols_function_name(symbols, i, &name);
		if (name && (!only_equal || !strcmp(name, nearest->wanted)))
			trf_nearest_offer(nearest, name);
	}
	pthread_mutex_unlock(&module->lock);
	return has_memory;
}

bool trf_report_no_function(struct trf_trace *trace, struct trf_monitor *monitor, const char *name)
{
	struct trf_nearest nearest = {.wanted = name, .wording = trace->modules.wording};

	for (int round = 0; round < 2 && !nearest.best->name; round++)
		TRF_EACH(module, &trace->modules.modules)
			if (!offer_names(*module, !round, &nearest))
				return false;
	if (nearest.best->name && !strcmp(nearest.best->name, name))
		return trf_query_warn(
			trace, monitor,
			"found no function '%s' here; a binary has it, but it was not called, or only where it is inlined",
			name);
	return trf_query_warn(trace, monitor, "found no function '%s' here; %s", name,
			      trf_nearest_advice(&nearest));
}

static bool report_gap(struct trf_trace *trace, enum trf_gap gap, uint64_t count)
{
	char cause[256];

	snprintf(cause, sizeof(cause), "%" PRIu64 " gap%s: %s", count, plural(count),
		 trf_gap_text(gap));
	if (gap == TRF_GAP_UNMAPPED)
		return trf_trace_warn(
			trace, "%s; supply the code with %s; %s shows the addresses", cause,
			TRF_WORDS(trace->modules.wording, TRF_REMEDY_BINARY_AT_ADDRESS),
			TRF_WORDS(trace->modules.wording, TRF_REMEDY_SEE_GAPS));
	if (gap == TRF_GAP_BAD_PACKET || gap == TRF_GAP_UNEXPECTED_PACKET)
		return trf_trace_warn(trace, "%s; the trace is damaged; %s shows its packets",
				      cause,
				      TRF_WORDS(trace->modules.wording, TRF_REMEDY_SEE_RECORDS));
	return trf_trace_warn(trace, "%s%s%s", cause, advice[gap] ? "; " : "",
			      advice[gap] ? advice[gap] : "");
}

bool trf_report_gaps(struct trf_trace *trace)
{
	uint64_t instructions = 0, gaps[TRF_GAP_COUNT] = {0}, total = 0;

	TRF_EACH(thread, &trace->threads) {
		instructions += (*thread)->index.instructions;
		for (int gap = 0; gap < TRF_GAP_COUNT; gap++) {
			gaps[gap] += (*thread)->index.gaps[gap];
			total += (*thread)->index.gaps[gap];
		}
	}
	if (total && !trf_trace_warn_of_loss(trace,
					     "%s: instructions are missing at %" PRIu64
					     " gap%s; %" PRIu64 " decoded",
					     trace->path, total, plural(total), instructions))
		return false;
	for (int gap = 0; gap < TRF_GAP_COUNT; gap++)
		if (gaps[gap] && !report_gap(trace, gap, gaps[gap]))
			return false;
	if (trace->unowned_branches &&
	    !trf_trace_warn_of_loss(
		    trace,
		    "%" PRIu64
		    " branches are left out: no context switch record and clock packet say which thread ran them",
		    trace->unowned_branches))
		return false;
	return trf_report_modules(trace);
}
