/* FreeBSD's hwpmc logs, as files and as live input. */
#include "format/hwpmc/list.h"
#include "format/hwpmc/log.h"
#include "format/live.h"
#include "format/reading/format.h"
#include "source/samples/result.h"

struct samples {
	struct trf_samples source;
	struct trf_pmc_log *log;
};

static enum trf_status pass(struct trf_samples *source, struct trf_collector *collector,
			    struct trf_error *error)
{
	struct trf_pmc_log *log = ((struct samples *)source)->log;
	struct trf_reader records = {.data = source->trace->files.items->data, .size = log->offset};

	return trf_explain(error, trf_pmc_log_collect(log, records, collector));
}

static void free_samples(struct trf_samples *source)
{
	trf_pmc_log_free(((struct samples *)source)->log);
	free(source);
}

static enum trf_status read_log(struct trf_trace *trace, const struct trf_file *file,
				struct trf_lister *lister, struct trf_error *error)
{
	struct trf_reader records = {.data = file->data, .size = file->size};
	enum trf_pmc_step step;
	struct samples *samples = calloc(1, sizeof(*samples));

	if (!samples)
		return trf_no_memory(error);
	samples->source = (struct trf_samples){.trace = trace, .pass = pass, .free = free_samples};
	trf_samples_add_source(&samples->source, true);
	TRF_TRY(trf_pmc_log_create(trace, records, &samples->log, error));

	struct trf_pmc_log *log = samples->log;
	samples->source.counters = &log->counters;
	if (!trf_pmc_log_scan(log, &records, &step) || (!lister && !trf_pmc_log_place_code(log)) ||
	    (lister && !trf_pmc_list(lister, &log->dialect, file->path,
				     trf_reader_at(records, 0, records.offset))) ||
	    !trf_pmc_log_report(log, step, trf_reader_left(&records)) ||
	    !TRF_PUSH(&trace->facts,
		      (struct trf_fact){"Counters", "countersCount", log->counters.count}) ||
	    !TRF_PUSH(&trace->facts,
		      (struct trf_fact){"Lost samples", "lostSamplesCount", log->lost_samples}))
		return trf_no_memory(error);
	return TRF_OK;
}

const struct trf_format trf_hwpmc_format = {
	.name = "hwpmc", .recognises = trf_pmc_recognises, .read = read_log};

static enum trf_status start_live(struct trf_trace *trace, struct trf_reader start, void **state,
				  const trf_counters **counters, struct trf_error *error)
{
	struct trf_pmc_log *log;
	enum trf_status status = trf_pmc_log_create(trace, start, &log, error);

	*state = log;
	if (log)
		*counters = &log->counters;
	return status;
}

static enum trf_status read_live(void *state, struct trf_reader *bytes, bool is_last,
				 struct trf_collector *collector, struct trf_error *error)
{
	struct trf_pmc_log *log = state;
	struct trf_reader records = *bytes;
	enum trf_pmc_step step;

	if (!trf_pmc_log_scan(log, bytes, &step))
		return trf_no_memory(error);
	TRF_TRY(trf_explain(error, trf_pmc_log_collect(log, records, collector)));
	if (!is_last && step != TRF_PMC_DAMAGED)
		return TRF_OK;
	return trf_pmc_log_report(log, step, trf_reader_left(bytes)) ? TRF_ERROR_NO_ITEM
								     : trf_no_memory(error);
}

const struct trf_live_format trf_hwpmc_live = {&trf_hwpmc_format, start_live, read_live,
					       trf_pmc_log_free};
