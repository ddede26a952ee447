/* What a recording says that it lost, and the records that cannot be read. */
#ifndef TRF_FORMAT_PERF_FILE_LOSSES_H
#define TRF_FORMAT_PERF_FILE_LOSSES_H

#include "format/perf/file/record.h"
#include "recording/trace.h"

struct trf_perf_losses {
	uint64_t records, samples, damaged;
	const char *first_damaged_path;
	uint64_t first_damaged_offset;
};

/* Counts @p record if it tells of a loss, and says whether it does. */
bool trf_perf_losses_take(struct trf_perf_losses *losses, struct trf_perf_record *record);
void trf_perf_note_damage(struct trf_perf_losses *losses, const char *path, uint64_t offset);

/* False if memory ran out. */
bool trf_perf_losses_report(const struct trf_perf_losses *losses, struct trf_trace *trace);

#endif
