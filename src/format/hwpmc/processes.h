/*
 * What each process had mapped, and when. Records come in any order, so each process keeps its own
 * by time, and its space is built from them when a sample needs it.
 */
#ifndef TRF_FORMAT_HWPMC_PROCESSES_H
#define TRF_FORMAT_HWPMC_PROCESSES_H

#include "format/hwpmc/record.h"
#include "recording/trace.h"

struct trf_pmc_change {
	uint64_t time;
	uint64_t order; /* In the log. */
	enum trf_pmc_type type;
	uint64_t start, end; /* For an exec: the entry or rtld's base, and the program's bias. */
	uint64_t page_size;
	struct trf_module *module;
	struct trf_pmc_process *parent;
};

struct trf_pmc_process {
	int32_t pid;
	char name[64];
	TRF_VECTOR(struct trf_pmc_change) changes;
	bool is_sorted;
	uint64_t built_at; /* The edition that its space shows, or 0. */
	struct trf_space space;
};

/* Set the first two members of a zeroed one. */
struct trf_pmc_processes {
	struct trf_trace *trace;
	const struct trf_pmc_dialect *dialect;

	TRF_VECTOR(struct trf_pmc_process *) all;
	struct trf_map index;
	uint64_t edition; /* How many changes there have been. */
};

void trf_pmc_processes_free(struct trf_pmc_processes *processes);

/* Added if new. The kernel is a process too. Here and below, NULL and false mean no memory. */
struct trf_pmc_process *trf_pmc_process(struct trf_pmc_processes *processes, int32_t pid);

/* Takes PROCEXEC, PROCFORK, MAP_IN and MAP_OUT. */
bool trf_pmc_note_change(struct trf_pmc_processes *processes, const struct trf_pmc_record *record,
			 const struct trf_pmc_fields *fields);

/* The process's space, up to date. Layouts of it last until the edition changes. */
const struct trf_space *trf_pmc_space(struct trf_pmc_processes *processes,
				      struct trf_pmc_process *process);

#endif
