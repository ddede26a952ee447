/*
 * Samples as they are recorded: an hwpmc log or perf's output, from a pipe or a growing file. The
 * caller does the reading. Memory grows with the distinct paths and mappings, not with the samples.
 * Use a live input, and its trace, from one thread at a time.
 */
#ifndef TRACEFOLD_LIVE_H
#define TRACEFOLD_LIVE_H

#include <tracefold/profile.h>

struct trf_live;

/**
 * @p name stands for the input in messages. Either options may be NULL; of @p profile, the filter
 * and inlines count. On success, release @p *out with trf_live_close(). On failure, it is NULL.
 */
TRF_API enum trf_status trf_live_open(const char *name, const struct trf_open_options *options,
				      const struct trf_profile_options *profile,
				      struct trf_live **out, struct trf_error *error);

/** Accepts NULL. */
TRF_API void trf_live_close(struct trf_live *live);

/**
 * Takes the next @p size bytes, cut anywhere; 0 ends the input. TRF_ERROR_UNSUPPORTED if the input
 * is of a kind that must be opened whole, which shows before its first sample. After a failure,
 * only closing is of use. Damage is no failure: it ends the input, with a warning on the trace.
 */
TRF_API enum trf_status trf_live_feed(struct trf_live *live, const void *bytes, size_t size,
				      struct trf_error *error);

/** Whether the input has ended, or has shown that nothing more of it can be read. */
TRF_API bool trf_live_has_ended(const struct trf_live *live);

/** The threads and warnings so far, and the costs by address. It lives as long as @p live. */
TRF_API struct trf_trace *trf_live_trace(struct trf_live *live);

enum trf_live_span {
	TRF_LIVE_ALL,
	TRF_LIVE_DELTA, /* Since trf_live_mark(). */
};

/**
 * A profile of the samples so far, which may be empty. Of @p options, which may be NULL, the
 * metric, event and counters_apart count. On success, release @p *out with trf_profile_free().
 */
TRF_API enum trf_status trf_live_profile(struct trf_live *live,
					 const struct trf_profile_options *options,
					 enum trf_live_span span, struct trf_profile **out,
					 struct trf_error *error);

/** Starts a new interval, after what the last trf_live_profile() covered. */
TRF_API enum trf_status trf_live_mark(struct trf_live *live, struct trf_error *error);

#endif
