/* The sections that make the page's timeline, and what they share. */
#ifndef TRF_VIEW_HTML_TIMELINE_H
#define TRF_VIEW_HTML_TIMELINE_H

#include "query/overview/picture.h"
#include "query/values.h"
#include "view/html/report.h"

trf_report_section trf_report_tracks, trf_report_timeline, trf_report_call, trf_report_lines,
	trf_report_explain, trf_report_instructions;

/* It is made once, and lives as long as @p viewer. */
enum trf_status trf_viewer_overview(struct trf_viewer *viewer, bool untimed,
				    struct trf_monitor *monitor, const struct trf_overview **out,
				    struct trf_error *error);

/* For a report in one file that has none yet, which is the @p context. It is a carrier's run(). */
enum trf_status trf_report_make_overview(void *context, const struct trf_calls_pass *rider,
					 struct trf_error *error);

/* Puts an overview's calls into a report. Close it whether opening fails or not. */
struct trf_call_writer {
	struct trf_report *report;
	const struct trf_overview *overview;
	struct trf_calls *calls; /* Only for names. */
	struct trf_map names;	 /* By function: 1 + its place among the report's. */
};

enum trf_status trf_call_writer_open(struct trf_call_writer *writer, struct trf_report *report,
				     struct trf_error *error);
void trf_call_writer_close(struct trf_call_writer *writer);

uint32_t trf_call_writer_name(struct trf_call_writer *writer, uint32_t function);

/* A track's place among those that the page is told of. */
static inline uint32_t trf_call_writer_track(const struct trf_call_writer *writer, uint32_t number)
{
	return writer->overview->places.items[number] - 1;
}

/* How many ids a call has; 0 if it ends on another thread. */
static inline uint64_t trf_call_ids(const struct trf_long_call *call)
{
	return call->thread == call->end_thread ? call->end_id - call->id : 0;
}

/* False if it has none. */
bool trf_call_values(const struct trf_overview *overview, const struct trf_long_call *call,
		     struct trf_values *values);

/* A string such as "(3, 0x10) = 5". */
void trf_report_put_values(struct trf_report *report, const char *key,
			   const struct trf_values *values);

#endif
