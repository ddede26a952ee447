#include "format/perf/file/losses.h"

bool trf_perf_losses_take(struct trf_perf_losses *losses, struct trf_perf_record *record)
{
	if (record->type == TRF_PERF_LOST) {
		trf_read_bytes(&record->body, 8); /* The event. */
		losses->records += trf_read_uint(&record->body, 8);
	} else if (record->type == TRF_PERF_LOST_SAMPLES) {
		losses->samples += trf_read_uint(&record->body, 8);
	}
	return record->type == TRF_PERF_LOST || record->type == TRF_PERF_LOST_SAMPLES;
}

void trf_perf_note_damage(struct trf_perf_losses *losses, const char *path, uint64_t offset)
{
	if (losses->damaged++)
		return;
	losses->first_damaged_path = path;
	losses->first_damaged_offset = offset;
}

bool trf_perf_losses_report(const struct trf_perf_losses *losses, struct trf_trace *trace)
{
	if (losses->records &&
	    !trf_trace_warn_of_loss(
		    trace,
		    "%s: %" PRIu64
		    " records were lost while recording, so samples, mappings or switches may be missing; record with a larger --mmap-pages",
		    trace->path, losses->records))
		return false;
	if (losses->samples &&
	    !trf_trace_warn_of_loss(trace, "%s: %" PRIu64 " samples were lost while recording",
				    trace->path, losses->samples))
		return false;
	return !losses->damaged ||
	       trf_trace_warn_of_loss(trace,
				      "%s: offset %" PRIu64
				      ": a record does not fit its type or its event (%" PRIu64
				      " such in all); %s shows them",
				      losses->first_damaged_path, losses->first_damaged_offset,
				      losses->damaged,
				      TRF_WORDS(trace->modules.wording, TRF_REMEDY_SEE_RECORDS));
}
