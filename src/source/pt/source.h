/* Intel PT as a source: its buffers, how they were recorded, and the code decoded from them. */
#ifndef TRF_SOURCE_PT_SOURCE_H
#define TRF_SOURCE_PT_SOURCE_H

#include "recording/trace.h"
#include "source/pt/walk/resume.h"
#include "source/pt/walk/step.h"

struct trf_pt {
	struct trf_pt_config config;
	TRF_VECTOR(struct trf_pt_buffer) buffers; /* Those of one schedule together, in order. */
	TRF_VECTOR(void *) blocks;		  /* Memory that they point into. */
	unsigned scan_flags;

	/* Each is made by the first pass that needs it. */
	pthread_mutex_t tables_lock;
	struct trf_step_table tables[TRF_GRAINS];
	struct trf_step_table *indexed_with;

	/* The resume points that cursors have found, for indexed_with: a set for each segment. */
	struct {
		pthread_mutex_t lock;
		struct trf_map by_segment;
		TRF_VECTOR(struct trf_resume_points *) all;
	} surveyed;
};

/* Gives the trace an empty source of PT, as trace->pt. False if memory ran out. */
bool trf_pt_add_source(struct trf_trace *trace);

/*
 * Appends to the buffer of @p schedule; a buffer's parts must be added together. A part that does
 * not start where the last one ended, or that @p follows_loss, comes after a gap.
 */
bool trf_pt_add_part(struct trf_trace *trace, const struct trf_schedule *schedule,
		     struct trf_pt_part part, bool follows_loss);

/* After the last part. Fails if there is nowhere to start decoding. */
enum trf_status trf_pt_seal(struct trf_trace *trace, struct trf_error *error);

/* For struct trf_source_kind. */
struct trf_item_reader *trf_pt_open_items(void *pt);

#endif
