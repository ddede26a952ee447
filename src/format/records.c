/*
 * Listing an input's raw records. A reader fills in a recording as it goes, so each listing has a
 * scratch recording of its own that borrows the file. The caller's is only read.
 */
#include "format/records.h"

#include "base/options.h"
#include "format/foreign.h"
#include "format/reading/format.h"

/* What has no mark of any kind may be PT whose PSB is missing. */
static enum trf_status list(struct trf_trace *trace, struct trf_lister *lister,
			    struct trf_error *error)
{
	const struct trf_file file = *trace->files.items;
	const struct trf_format *format = trf_format_of(&file);

	if (!format && !trf_is_unmarked_binary(&file))
		return trf_refuse_foreign(&file, trace->modules.wording, error);
	if (!format &&
	    !trf_trace_warn(
		    trace,
		    "%s is in no known format and has no PSB packet; it is shown as Intel PT from its first byte, which may be wrong",
		    file.path))
		return trf_no_memory(error);
	format = format ? format : &trf_raw_format;
	trace->format = format->name;

	/* Whatever was read before a failure is still shown. */
	enum trf_status status = format->read(trace, &file, lister, error);
	if (status == TRF_ERROR_MEMORY)
		return status;
	trf_format_calibrate(trace, format);
	trf_lister_put_packets(lister, trace);
	return status;
}

/* The caller's settings for PT count for the listing too. */
static bool prepare_scratch(struct trf_trace *scratch, const struct trf_trace *trace,
			    const struct trf_monitor *monitor)
{
	if (!scratch || !TRF_PUSH(&scratch->files, *trace->files.items))
		return false;
	scratch->monitor.progress = monitor->progress;
	scratch->modules.wording = trace->modules.wording;
	scratch->timebase = trace->timebase;
	scratch->pt->config = trace->pt->config;
	memset(&scratch->pt->config.filters, 0, sizeof(scratch->pt->config.filters));
	return true;
}

static bool close_scratch(struct trf_trace *scratch, struct trf_trace *trace,
			  struct trf_monitor *monitor)
{
	bool has_memory = true;
	const char *warning;

	for (size_t i = 0; (warning = trf_trace_warning(scratch, i)); i++)
		has_memory &= trf_query_warn(trace, monitor, "%s", warning);
	if (scratch && scratch->files.count) {
		has_memory &= trf_trace_note_listed(trace, scratch);
		*scratch->files.items = (struct trf_file){0};
	}
	trf_trace_close(scratch);
	return has_memory;
}

enum trf_status trf_records_list(struct trf_trace *trace, const struct trf_records_options *options,
				 trf_record_visitor *visitor, void *context,
				 struct trf_error *error)
{
	struct trf_lister lister = {options->filter, .visitor = visitor, .context = context};
	const struct trf_filter *filter = &options->filter;
	struct trf_monitor *monitor = options->monitor;

	if (!trace->files.count)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE, "%s is live, and keeps no records",
				trace->path);

	struct trf_trace *scratch = trf_trace_new(trace->path);
	enum trf_status status = prepare_scratch(scratch, trace, trf_monitor_of(trace, monitor))
					 ? list(scratch, &lister, error)
					 : trf_no_memory(error);
	if (!close_scratch(scratch, trace, monitor))
		return trf_no_memory(error);
	if (status == TRF_OK && !lister.count &&
	    (filter->has_pid || filter->has_tid || filter->has_cpu))
		return trf_fail(error, TRF_ERROR_NO_ITEM,
				"%s has no record of that process, thread or CPU", trace->path);
	return status;
}

enum trf_status trf_records_visit(struct trf_trace *trace, const struct trf_filter *filter,
				  trf_record_visitor *visitor, void *context,
				  struct trf_error *error)
{
	struct trf_records_options options = {0};

	TRF_REQUIRE(trace && visitor, error);
	TRF_TRY(trf_check_filter(filter, error));
	if (filter)
		options.filter = *filter;
	return trf_records_list(trace, &options, visitor, context, error);
}
