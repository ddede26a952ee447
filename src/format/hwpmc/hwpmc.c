/* FreeBSD's hwpmc logs, as files and as live input. */
#include "format/hwpmc/list.h"
#include "format/hwpmc/log.h"
#include "format/live.h"
#include "format/reading/format.h"
#include "source/samples/result.h"

static enum trf_status pass(struct trf_trace *trace, struct trf_collector *collector,
			    struct trf_error *error)
{
	struct trf_pmc_log *log = trace->other_state;
	struct trf_reader records = {.data = trace->files.items->data, .size = log->offset};

	return trf_pmc_log_collect(log, records, collector) ? TRF_OK : trf_no_memory(error);
}

static const trf_counters *counters_of(const struct trf_trace *trace)
{
	return &((struct trf_pmc_log *)trace->other_state)->counters;
}

static enum trf_status decode(struct trf_trace *trace, struct trf_error *error)
{
	return trf_samples_check(trace, counters_of(trace), pass, error);
}

static enum trf_status profile(struct trf_trace *trace, const struct trf_profile_options *options,
			       struct trf_profile **out, struct trf_error *error)
{
	return trf_samples_profile(trace, counters_of(trace), pass, options, out, error);
}

static enum trf_status addresses(struct trf_trace *trace, const struct trf_profile_options *options,
				 trf_address_costs *costs, struct trf_error *error)
{
	return trf_samples_addresses(trace, counters_of(trace), pass, options, costs, error);
}

static const struct trf_streams streams = {
	.decode = decode, .profile = profile, .addresses = addresses, .free = trf_pmc_log_free};

static bool recognises(const struct trf_file *file)
{
	return trf_pmc_recognises(file->data, file->size);
}

static enum trf_status read_log(struct trf_trace *trace, const struct trf_file *file,
				struct trf_lister *lister, struct trf_error *error)
{
	struct trf_reader records = {.data = file->data, .size = file->size};
	struct trf_pmc_log *log;
	enum trf_pmc_step step;
	enum trf_status status = trf_pmc_log_create(trace, records, &log, error);

	trace->other = &streams;
	trace->other_state = log;
	TRF_TRY(status);
	if (!trf_pmc_log_scan(log, &records, &step) ||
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
	.name = "hwpmc", .recognises = recognises, .read = read_log};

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

	if (!trf_pmc_log_scan(log, bytes, &step) || !trf_pmc_log_collect(log, records, collector))
		return trf_no_memory(error);
	if (!is_last && step != TRF_PMC_DAMAGED)
		return TRF_OK;
	return trf_pmc_log_report(log, step, trf_reader_left(bytes)) ? TRF_ERROR_NO_ITEM
								     : trf_no_memory(error);
}

const struct trf_live_format trf_hwpmc_live = {&trf_hwpmc_format, start_live, read_live,
					       trf_pmc_log_free};
