/* What the input is, and what is missing from it: warnings, gaps by thread, and binaries. */
#include "base/text.h"
#include "query/prepare.h"
#include "recording/report.h"
#include "view/html/report.h"

/* A monitor keeps each text once, so the warnings of several sources are gathered in one. */
static void gather(struct trf_report *report, struct trf_monitor *all, const char *warning)
{
	if (warning)
		report->lacks_memory |= !trf_query_warn(report->trace, all, "%s", warning);
}

static void put_gathered(struct trf_report *report, struct trf_monitor *all)
{
	trf_json_begin(&report->json, "warnings", '[');
	TRF_EACH(warning, &all->warnings)
		trf_json_put_string(&report->json, NULL, *warning);
	trf_json_end(&report->json, ']');
	trf_monitor_clear(all);
}

/* Without a trace, as in a diff, only the profile's comments say that a run is partial. */
static void put_warnings(struct trf_report *report)
{
	struct trf_monitor all = {0}, *monitor = report->profile_warnings ?: report->monitor;
	const char *warning;

	for (size_t i = 0;
	     report->trace && (warning = trf_query_warning(report->trace, monitor, i)); i++)
		gather(report, &all, warning);
	TRF_EACH(comment, &report->profile->comments) {
		gather(report, &all, trf_text_after(*comment, TRF_WARNING_MARK));
		gather(report, &all, trf_text_after(*comment, TRF_LOSS_MARK));
	}
	put_gathered(report, &all);
}

void trf_report_put_query_warnings(struct trf_report *report)
{
	struct trf_monitor all = {0}, *monitors[] = {report->profile_warnings, report->monitor};
	const char *warning;

	for (size_t which = 0; which < TRF_COUNT(monitors); which++)
		for (size_t i = 0; (warning = trf_monitor_warning(monitors[which], i)); i++)
			gather(report, &all, warning);
	put_gathered(report, &all);
}

static void put_thread(struct trf_report *report, const struct trf_thread *thread)
{
	struct trf_json_out *json = &report->json;

	trf_json_begin(json, NULL, '{');
	trf_json_put_signed(json, "pid", thread->pid);
	trf_json_put_signed(json, "tid", thread->tid);
	trf_json_put_string(json, "name", thread->name);
	trf_json_put_number(json, "instructions", thread->index.instructions);
	trf_json_put_number(json, "samples", thread->samples);
	trf_json_put_number(json, "calls", thread->calls);
	trf_json_begin(json, "gaps", '[');
	trf_report_put_numbers(report, thread->index.gaps, TRF_GAP_COUNT);
	trf_json_end(json, ']');
	trf_json_end(json, '}');
}

static void put_missing(struct trf_json_out *json, const struct trf_module *module)
{
	trf_json_begin(json, NULL, '{');
	trf_json_put_string(json, "path", module->path);
	trf_json_put_string(json, "buildId", trf_build_id_text(&module->build_id).hex);
	trf_json_put_string(json, "cause", module->problem ? module->problem : "out of memory");
	trf_json_put_number(json, "gaps", module->missing_gaps);
	trf_json_put_string(json, "remedy", trf_report_remedy(module).text);
	trf_json_end(json, '}');
}

static void put_trace(struct trf_report *report, const struct trf_trace *trace)
{
	const struct trf_filter *filter = &report->part->filter;
	struct trf_json_out *json = &report->json;

	trf_json_put_string(json, "path", trace->path);
	trf_json_put_string(json, "format", trace->format);
	if (trace->is_emulated)
		trf_json_put_true(json, "isEmulated");
	if (trf_filter_is_set(filter))
		trf_json_put_true(json, "isPart");
	trf_json_begin(json, "gapTexts", '[');
	for (int gap = 0; gap < TRF_GAP_COUNT; gap++)
		trf_json_put_string(json, NULL, trf_gap_text(gap));
	trf_json_end(json, ']');
	trf_json_begin(json, "threads", '[');
	TRF_EACH(thread, &trace->threads)
		if (trf_filter_has_thread(filter, (*thread)->pid, (*thread)->tid))
			put_thread(report, *thread);
	trf_json_end(json, ']');
	trf_json_begin(json, "missing", '[');
	TRF_EACH(module, &trace->modules.modules)
		if (trf_module_is_missed(*module))
			put_missing(json, *module);
	trf_json_end(json, ']');
}

enum trf_status trf_report_health(struct trf_report *report, struct trf_error *error)
{
	if (report->trace) {
		TRF_TRY(trf_query_decode(report->trace, report->part->monitor, error));
		put_trace(report, report->trace);
	}
	put_warnings(report);
	return TRF_OK;
}
