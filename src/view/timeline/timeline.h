/*
 * What the timeline formats share: reading each thread's calls, and fitting them to a size. A
 * format only spells the events that it is given, which come in order and always nest.
 */
#ifndef TRF_VIEW_TIMELINE_TIMELINE_H
#define TRF_VIEW_TIMELINE_TIMELINE_H

#include "query/calls/calls_pass.h"
#include "recording/trace.h"
#include "view/export/export.h"
#include "view/timeline/transcript.h"
#include "view/values_text.h"

/* Perfetto drops what is nested deeper than 512, and a mark takes a level too. */
enum { TRF_TIMELINE_LEVELS = 511 };

/*
 * The code of a TRF_CALL_ARGUMENT. XRay's have 0; the others are made from an entry's values. An
 * exit may have the code of a result too.
 */
enum { TRF_TIMELINE_ARGUMENT = TRF_CALL_SUSPENSION + 1, TRF_TIMELINE_RESULT, TRF_TIMELINE_ERRNO };

struct trf_timeline_name {
	size_t offset, size; /* In the timeline's spellings. The size is 0 until it is spelt. */
	uint64_t longest;    /* 1 + its longest call, as measured; 0 if it has none. */
	uint32_t thread;     /* For the format: 1 + the last thread that was told of it. */
	uint32_t number;     /* For the format too. */
};

/* In the events that a format is given, ticks are the axis's units since the trace began. */
struct trf_timeline {
	struct trf_export *export;
	const struct trf_timeline_format *format;
	void *state; /* The format's own. */

	struct trf_calls_options calls_options;
	struct trf_calls_clock clock;
	double units_per_tick;	/* 0 if the axis's units are ticks. */
	const char *unit;	/* "ns", "ticks" or "instructions" */
	const char *axis_label; /* NULL if it is time. */
	char *notice;		/* What was left out, or NULL. */
	uint64_t min_duration;	/* Shorter calls are left out. */
	uint64_t mark_spacing;	/* See trf_timeline_mark_weight(). */
	struct trf_sieve sieve;
	struct trf_transcript transcript;

	const struct trf_thread *thread;
	int64_t pid, tid; /* Positive, even where the recording has none. */
	uint32_t strand;  /* If not 0, the track is that strand's, which began on the thread. */
	bool has_track;	  /* A strand gets one only if it has something to show. */
	struct trf_calls *calls;
	size_t depth; /* The open calls that last long enough. */
	bool has_folded;
	uint64_t folded_calls;
	uint64_t last_marks[TRF_EVENT_COUNT + TRF_CALL_CUSTOM + 1]; /* 1 + the time, by kind. */

	TRF_VECTOR(struct trf_timeline_name) names; /* By function. */
	struct trf_out spellings, detail;
};

struct trf_timeline_format {
	const char *ending;	/* Of its files. */
	size_t small_call_size; /* Well below the bytes of a call in a long trace. */
	void (*spell)(struct trf_out *out, const char *text);

	/* At most what a call that ends at @p time takes, without its arguments. */
	size_t (*call_size)(const struct trf_timeline *timeline,
			    const struct trf_timeline_name *name, uint64_t time);

	void (*begin)(struct trf_timeline *timeline);

	/* @p name may be empty. @p process_name is NULL unless this track names its process. */
	void (*begin_track)(struct trf_timeline *timeline, const char *name,
			    const char *process_name);

	/* The arguments are the events that follow @p entry. */
	void (*enter)(struct trf_timeline *timeline, const struct trf_call_event *entry,
		      size_t argument_count);
	void (*leave)(struct trf_timeline *timeline, const struct trf_call_event *exit);
	void (*mark)(struct trf_timeline *timeline, uint64_t time, const char *title,
		     const char *detail);
	void (*frequency)(struct trf_timeline *timeline, uint64_t time, uint64_t hz);
	void (*end)(struct trf_timeline *timeline); /* May be NULL. */
};

enum trf_status trf_timeline_write(struct trf_export *export,
				   const struct trf_timeline_format *format, void *state,
				   struct trf_error *error);

/* "arg0", "result" or "errno", for the value at @p index among a call's. */
void trf_timeline_value_name(struct trf_out *out, const struct trf_call_event *value, size_t index);

/* The rest is shared by the pass that measures, in fit.c, and the pass that writes. */

/* Returns false if memory ran out. After the last events of a thread, @p count is 0. */
typedef bool trf_timeline_taker(struct trf_timeline *timeline, void *context,
				const struct trf_call_event *events, size_t count, bool is_first);

enum trf_status trf_timeline_read(struct trf_timeline *timeline, trf_timeline_taker *take,
				  void *context, struct trf_error *error);

/* From now on, shorter calls may come as TRF_CALL_SIFTED. */
void trf_timeline_sift_below(struct trf_timeline *timeline, uint64_t duration);

/* Sets the two thresholds and the notice, so that the file takes at most @p max_bytes. */
enum trf_status trf_timeline_fit(struct trf_timeline *timeline, uint64_t max_bytes,
				 struct trf_error *error);

bool trf_timeline_spell(struct trf_timeline *timeline, uint32_t function);

/* False if memory ran out. */
static inline bool trf_timeline_learn(struct trf_timeline *timeline, uint32_t function)
{
	return (function < timeline->names.count && timeline->names.items[function].size) ||
	       trf_timeline_spell(timeline, function);
}

/* Ticks and sync points are about the recording, not the program. Values go with their calls. */
static inline bool trf_timeline_shows(const struct trf_call_event *mark)
{
	return mark->kind == TRF_CALL_EVENT
		       ? mark->code != TRF_EVENT_CLOCK_TICK && mark->code != TRF_EVENT_SYNC_POINT &&
				 !trf_event_has_values(mark->code)
		       : mark->kind < TRF_CALL_SWITCH;
}

/*
 * For each event that is not part of a call, in order: the largest power of two that has a multiple
 * between it and the last of its kind. So those that weigh at least 2^n are the first of their kind
 * in each stretch of 2^n.
 */
uint64_t trf_timeline_mark_weight(struct trf_timeline *timeline, const struct trf_call_event *mark);

/* Valid until the next call. NULL if memory ran out. */
const char *trf_timeline_detail(struct trf_timeline *timeline, const struct trf_call_event *mark);

#endif
