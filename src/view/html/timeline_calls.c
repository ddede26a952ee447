/* What the timeline's sections share: the overview, and the parts of a call. */
#include "view/html/parameters.h"
#include "view/html/timeline.h"
#include "view/html/viewer.h"
#include "view/values_text.h"

/* A report must open quickly. A server's overview takes up to about 200 MB. */
enum { REPORT_CALLS = 80000, REPORT_CELLS = 100000, LIVE_CALLS = 1200000, LIVE_CELLS = 5000000 };

enum trf_status trf_viewer_overview(struct trf_viewer *viewer, bool untimed,
				    struct trf_monitor *monitor, const struct trf_overview **out,
				    struct trf_error *error)
{
	const struct trf_overview_options options = {
		viewer->part.filter, viewer->part.inlines, untimed,	 monitor,
		LIVE_CALLS,	     LIVE_CELLS,	   .zooms = true};
	struct trf_once *once = &viewer->overviews[untimed];
	enum trf_status status = TRF_OK;

	TRF_TRY(trf_once_begin(once, trf_monitor_of(viewer->trace, monitor), error));
	if (!once->value) {
		struct trf_overview *overview;

		status = trf_overview_make(viewer->trace, &options, &overview, error);
		trf_once_end(once, overview, trf_overview_free);
	}
	*out = once->value;
	return status;
}

enum trf_status trf_report_make_overview(void *context, const struct trf_calls_pass *rider,
					 struct trf_error *error)
{
	struct trf_report *report = context;
	const struct trf_overview_options options = {
		report->part->filter,	    report->part->inlines,	.monitor = report->monitor,
		.most_calls = REPORT_CALLS, .most_cells = REPORT_CELLS, .rider = rider};

	return trf_overview_make(report->trace, &options, &report->overview, error);
}

static enum trf_status find_overview(struct trf_report *report, const struct trf_overview **out,
				     struct trf_error *error)
{
	bool untimed;

	TRF_TRY(trf_report_axis(report, &untimed, error));
	if (report->viewer)
		return trf_viewer_overview(report->viewer, untimed, report->monitor, out, error);
	if (!report->overview)
		TRF_TRY(trf_report_make_overview(report, NULL, error));
	*out = report->overview;
	return TRF_OK;
}

enum trf_status trf_call_writer_open(struct trf_call_writer *writer, struct trf_report *report,
				     struct trf_error *error)
{
	*writer = (struct trf_call_writer){.report = report};
	TRF_TRY(find_overview(report, &writer->overview, error));
	return trf_calls_open(*report->trace->threads.items, &writer->overview->plan.options,
			      &writer->calls, error);
}

void trf_call_writer_close(struct trf_call_writer *writer)
{
	trf_calls_close(writer->calls);
	trf_map_free(&writer->names);
}

uint32_t trf_call_writer_name(struct trf_call_writer *writer, uint32_t function)
{
	uint32_t known = trf_map_get(&writer->names, function);
	struct trf_function_info info;

	if (known)
		return known - 1;
	if (trf_calls_function(writer->calls, function, &info) != TRF_OK) {
		writer->report->lacks_memory = true;
		return 0;
	}

	uint32_t place = trf_report_name(writer->report, info.name, info.image);
	writer->report->lacks_memory |= !trf_map_set(&writer->names, function, place + 1);
	return place;
}

bool trf_call_values(const struct trf_overview *overview, const struct trf_long_call *call,
		     struct trf_values *values)
{
	struct trf_thread *const *threads = overview->plan.trace->threads.items;
	const struct trf_call_event entry = {call->id, .function = call->function,
					     .kind = TRF_CALL_ENTER,
					     .is_unseen = call->unseen & TRF_UNSEEN_ENTRY};
	const struct trf_call_event exit = {call->end_id, .function = call->function,
					    .kind = TRF_CALL_EXIT,
					    .is_unseen = call->unseen & TRF_UNSEEN_EXIT};

	if (call->has_argument) {
		*values = (struct trf_values){
			.arguments = {call->argument}, .argument_count = 1, .has_arguments = true};
		return true;
	}

	struct trf_values_place at_entry = trf_values_of_event(threads[call->thread], &entry);
	struct trf_values_place at_exit = trf_values_of_event(threads[call->end_thread], &exit);
	if (!at_entry.kept && !at_exit.kept)
		return false;
	*values = trf_values_between(at_entry, at_exit);
	return true;
}

/* The text has only digits, letters and signs that need no escape. */
void trf_report_put_values(struct trf_report *report, const char *key,
			   const struct trf_values *values)
{
	trf_json_key(&report->json, key);
	trf_out_char(&report->text, '"');
	trf_out_arguments(&report->text, values);
	trf_out_result(&report->text, values);
	trf_out_char(&report->text, '"');
}
