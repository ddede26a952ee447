/*
 * The events that the pass which fits a timeline has seen, kept so that the trace need not be read
 * again to write them. An entry keeps only its time and function, and an exit its time and result.
 */
#ifndef TRF_VIEW_TIMELINE_TRANSCRIPT_H
#define TRF_VIEW_TIMELINE_TRANSCRIPT_H

#include "recording/trace.h"

/* The events of one thread, or those of a strand on one thread. */
struct trf_transcript_part {
	const struct trf_thread *thread;
	uint32_t strand;
	bool is_first; /* Of its track. */
	size_t end;    /* Among the words. */
};

/* Starts zeroed. */
struct trf_transcript {
	TRF_VECTOR(uint16_t) words;
	TRF_VECTOR(struct trf_transcript_part) parts;
	uint64_t ticks; /* Of the last event. */
	bool is_lost;	/* It grew too large, and is empty. */
};

void trf_transcript_add(struct trf_transcript *transcript, const struct trf_calls *calls,
			const struct trf_call_event *events, size_t count, bool is_first);

/* Starts zeroed. */
struct trf_transcript_place {
	size_t word;
	uint64_t ticks;
};

/* Up to @p capacity events, and 0 once the part has no more. */
size_t trf_transcript_read(const struct trf_transcript *transcript,
			   const struct trf_transcript_part *part,
			   struct trf_transcript_place *place, struct trf_call_event *events,
			   size_t capacity);

/* Leaves it zeroed. */
void trf_transcript_free(struct trf_transcript *transcript);

#endif
