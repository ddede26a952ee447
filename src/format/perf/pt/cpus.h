/* Who ran on each CPU that has a PT buffer, from every kind of record that tells. */
#ifndef TRF_FORMAT_PERF_PT_CPUS_H
#define TRF_FORMAT_PERF_PT_CPUS_H

#include "format/perf/machine.h"
#include "recording/switches.h"

struct trf_perf_cpu {
	struct trf_switches switches;
	/* Each CPU has its own, as these run on many CPUs at once. */
	struct trf_thread *idle, *unknown;
};

/* Set the machine in a zeroed one. NULL and false mean that memory ran out. */
struct trf_perf_cpus {
	struct trf_perf_machine *machine;
	TRF_VECTOR(struct trf_perf_cpu) all;
	struct trf_map cpu_of_number;
	bool has_idle, has_unknown;
};

/* Records of CPUs that were not added are ignored. */
struct trf_schedule *trf_perf_cpus_add(struct trf_perf_cpus *cpus, int32_t number);

/* Whether the sample is a context switch that no other record reports. */
bool trf_perf_is_switch_sample(const struct trf_perf_header *header,
			       const struct trf_perf_sample *sample);

/* Takes in any record, as trf_perf_machine_take() does. Samples must be switches. */
bool trf_perf_cpus_take(struct trf_perf_cpus *cpus, struct trf_perf_record *record,
			const struct trf_perf_origin *origin);

/* With @p keeps_unknown, what no record accounts for goes to a thread with pid and tid -1. */
bool trf_perf_cpus_finish(struct trf_perf_cpus *cpus, bool keeps_unknown);

/*
 * How often one traced thread directly followed another. Linux may then swap their perf contexts
 * and leave Intel PT running, so that no TSC packet marks the switch.
 */
uint64_t trf_perf_cpus_count_handovers(const struct trf_perf_cpus *cpus);
void trf_perf_cpus_free(struct trf_perf_cpus *cpus);

#endif
