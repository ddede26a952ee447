/* A bundle's context switch file: perf records end to end, with no header. */
#ifndef TRF_FORMAT_BUNDLE_SWITCHES_H
#define TRF_FORMAT_BUNDLE_SWITCHES_H

#include "format/reading/lister.h"

/* A bundle's processes and threads. Each value is 1 + an index in the trace. */
struct trf_bundle_tasks {
	struct trf_map spaces;	/* By pid. */
	struct trf_map threads; /* By (pid, tid). */
};

/* The thread of a listed process, added if new. NULL if memory ran out. */
struct trf_thread *trf_bundle_thread(struct trf_trace *trace, struct trf_bundle_tasks *tasks,
				     uint32_t pid, uint32_t tid);

/* Damage is a warning, and a gap. False if memory ran out. */
bool trf_bundle_read_switches(struct trf_trace *trace, struct trf_bundle_tasks *tasks,
			      const struct trf_file *file, struct trf_schedule *schedule);

void trf_bundle_list_switches(struct trf_lister *lister, const struct trf_file *file, uint32_t cpu);

#endif
