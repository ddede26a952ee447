/* perf's samples, with their chains by frame pointer, from the LBR or unwound, into a collector. */
#ifndef TRF_FORMAT_PERF_SAMPLES_CHAIN_H
#define TRF_FORMAT_PERF_SAMPLES_CHAIN_H

#include "format/perf/machine.h"
#include "source/samples/collector.h"
#include "source/samples/unwind.h"

/* Set the first three in a zeroed one. The calls return false if memory ran out. */
struct trf_perf_chains {
	struct trf_perf_machine *machine;
	const struct trf_perf_header *header;
	struct trf_collector *collector;

	uint64_t start_ns; /* Where times count from. If 0, the first sample sets it. */
	struct trf_unwinder unwinder;
	uint64_t short_copies, failed_unwinds;

	/* What each counter of a group read last, by its id. */
	TRF_VECTOR(uint64_t) readings;
	struct trf_map reading_of_id;
};

/* @p *thread is the sample's. */
bool trf_perf_chains_take(struct trf_perf_chains *chains, const struct trf_perf_record *record,
			  struct trf_thread **thread);
bool trf_perf_chains_report(const struct trf_perf_chains *chains);
void trf_perf_chains_free(struct trf_perf_chains *chains);

/* Gives @p counters one for each of the header's events. */
bool trf_perf_name_counters(const struct trf_perf_header *header, trf_counters *counters);

#endif
