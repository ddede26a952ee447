/*
 * A profile is a tree of call paths, with one node for each (parent, function), and a self cost
 * for each path, thread and metric. Any number of threads may read a profile while none changes it.
 */
#ifndef TRACEFOLD_PROFILE_H
#define TRACEFOLD_PROFILE_H

#include <tracefold/trace.h>

struct trf_profile;

/** The empty path. Every other path has a higher number than its parent. */
enum { TRF_ROOT_PATH = 0 };

/** A place in a thread, or a length: in ids, or in nanoseconds since the trace began. */
struct trf_point {
	enum { TRF_POINT_NONE, TRF_POINT_ID, TRF_POINT_TIME } kind;
	uint64_t id;
	double time_ns;
};

/** A part of a recording. Zeroed, it is the whole. */
struct trf_filter {
	bool has_pid, has_tid, has_cpu;
	int64_t pid, tid;
	uint32_t cpu;
	struct trf_point from, to; /* Both ends are included. */
};

struct trf_profile_options {
	size_t size;	    /* sizeof this struct, so that fields can be added */
	const char *metric; /* NULL is the input's default: instructions for PT. */
	const char *event;  /* Of samples; with a PT trace, it chooses them instead. */
	bool inlines;	    /* Inlined functions are frames too. */
	struct trf_filter filter;
	bool counters_apart; /* hwpmc: a metric for each counter, not for each event. */
};

/**
 * The exact profile of a trace. It does not refer to the trace afterwards. @p options may be NULL.
 * On success, release @p *out with trf_profile_free(). On failure, @p *out is NULL.
 */
TRF_API enum trf_status trf_profile_from_trace(struct trf_trace *trace,
					       const struct trf_profile_options *options,
					       struct trf_profile **out, struct trf_error *error);

/** Accepts NULL. */
TRF_API void trf_profile_free(struct trf_profile *profile);

TRF_API uint32_t trf_profile_path_count(const struct trf_profile *profile);

/** A path's last frame. The strings live as long as the profile. */
struct trf_path_end {
	uint32_t parent;
	const char *function;
	const char *image; /* The binary's file name; "" for frames such as [gap]. */
};

/** TRF_ERROR_ARGUMENT for the root, and for a number past the last path. */
TRF_API enum trf_status trf_profile_path_end(const struct trf_profile *profile, uint32_t path,
					     struct trf_path_end *end);

/**
 * Fill @p costs, which has room for every path, with self costs summed over the threads that
 * @p filter (or NULL) lets through. A NULL @p metric is the profile's first.
 */
TRF_API enum trf_status trf_profile_self_costs(const struct trf_profile *profile,
					       const char *metric, const struct trf_filter *filter,
					       uint64_t *costs, struct trf_error *error);

#endif
