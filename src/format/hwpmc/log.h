/*
 * Reading a log, or the next stretch of one, takes two passes: the first learns the counters,
 * threads and mappings, so that the second can resolve samples that were written before them.
 */
#ifndef TRF_FORMAT_HWPMC_LOG_H
#define TRF_FORMAT_HWPMC_LOG_H

#include "format/hwpmc/processes.h"
#include "source/samples/collector.h"

struct trf_pmc_thread {
	int32_t pid, tid;
	char name[24];
	struct trf_pmc_process *process;
	struct trf_thread *thread; /* NULL until it has a sample. */
};

/* The id of a counter that was released can be given to another event. */
struct trf_pmc_tenure {
	uint64_t since;
	uint32_t earlier; /* 1 + the counter that had the id before, or 0. */
	bool is_announced;
};

struct trf_pmc_log {
	struct trf_trace *trace;
	struct trf_pmc_dialect dialect;
	struct trf_pmc_processes processes;
	trf_counters counters;
	TRF_VECTOR(struct trf_pmc_tenure) tenures; /* By counter. */
	TRF_VECTOR(struct trf_pmc_thread) threads;
	struct trf_map counter_index, thread_index;
	uint64_t start_time;
	double ns_per_tick; /* NAN where the log has no frequency. */

	uint64_t offset; /* How much the first pass has read. */
	uint64_t drops, lost_samples, unreadable_records, first_unreadable;
};

/* From a log's first bytes, which were recognised. The caller frees @p *out even on failure. */
enum trf_status trf_pmc_log_create(struct trf_trace *trace, struct trf_reader start,
				   struct trf_pmc_log **out, struct trf_error *error);
void trf_pmc_log_free(void *state);

/*
 * The first pass. It leaves @p records after the last whole one, and @p *step says why. Here and
 * below, false means that memory ran out.
 */
bool trf_pmc_log_scan(struct trf_pmc_log *log, struct trf_reader *records, enum trf_pmc_step *step);

/* Builds every address space that a sample needs, so that collecting changes nothing. */
bool trf_pmc_log_place_code(struct trf_pmc_log *log);

/* The second pass, over what the first has read. */
enum trf_status trf_pmc_log_collect(struct trf_pmc_log *log, struct trf_reader records,
				    struct trf_collector *collector);

/* Warns of what was lost, and of @p left bytes after the last record. */
bool trf_pmc_log_report(struct trf_pmc_log *log, enum trf_pmc_step step, size_t left);

#endif
