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

enum trf_point_kind { TRF_POINT_NONE, TRF_POINT_ID, TRF_POINT_TIME };

/** A place in a thread, or a length: in ids, or in nanoseconds since the trace began. */
struct trf_point {
	enum trf_point_kind kind;
	uint64_t id;
	double time_ns;
	TRF_SPARE_ROOM;
};

/** A part of a recording. Zeroed, it is the whole. */
struct trf_filter {
	bool has_pid, has_tid, has_cpu;
	int64_t pid, tid;
	uint32_t cpu;
	struct trf_point from, to; /* Both ends are included. */
	uint64_t reserved[4];
};

struct trf_profile_options {
	size_t size;	    /* sizeof this struct, so that fields can be added */
	const char *metric; /* NULL is the input's default: instructions for PT. */
	const char *event;  /* Of samples; with a PT trace, it chooses them instead. */
	bool inlines;	    /* Inlined functions are frames too. */
	struct trf_filter filter;
	bool counters_apart; /* hwpmc: a metric for each counter, not for each event. */
	struct trf_monitor *monitor;
};

/**
 * The exact profile of a trace. It does not refer to the trace afterwards. @p options may be NULL.
 * On success, release @p *out with trf_profile_free(). On failure, @p *out is NULL.
 */
TRF_API enum trf_status trf_profile_from_trace(struct trf_trace *trace,
					       const struct trf_profile_options *options,
					       struct trf_profile **out, struct trf_error *error);

/**
 * The same, for saving: without a metric in @p options, it has all that are quick to get. Its
 * comments name the input and hold the input's warnings.
 */
TRF_API enum trf_status trf_profile_all_from_trace(struct trf_trace *trace,
						   const struct trf_profile_options *options,
						   struct trf_profile **out,
						   struct trf_error *error);

/**
 * trf_profile_all_from_trace() of any input that trf_trace_open() takes. The descriptor is read to
 * its end and left open; the bytes are not needed afterwards. @p options may be NULL.
 */
TRF_API enum trf_status trf_profile_load(const char *path, const struct trf_open_options *options,
					 struct trf_profile **out, struct trf_error *error);
TRF_API enum trf_status trf_profile_load_descriptor(int descriptor,
						    const struct trf_open_options *options,
						    struct trf_profile **out,
						    struct trf_error *error);
TRF_API enum trf_status trf_profile_load_memory(const void *bytes, size_t size,
						const struct trf_open_options *options,
						struct trf_profile **out, struct trf_error *error);

/** A profile with no path and no metric. Release @p *out with trf_profile_free(). */
TRF_API enum trf_status trf_profile_new(struct trf_profile **out, struct trf_error *error);

/** Accepts NULL. */
TRF_API void trf_profile_free(struct trf_profile *profile);

TRF_API uint32_t trf_profile_path_count(const struct trf_profile *profile);

/** A path's last frame. The strings live as long as the profile. */
struct trf_path_end {
	uint32_t parent;
	const char *function;
	const char *image; /* The binary's file name; "" for frames such as [gap]. */
	uint64_t reserved[2];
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

/** The same with the costs of all callees added, so that the root's is the total. */
TRF_API enum trf_status trf_profile_inclusive_costs(const struct trf_profile *profile,
						    const char *metric,
						    const struct trf_filter *filter,
						    uint64_t *costs, struct trf_error *error);

/** Functions are equal if both names are. A NULL image is "". */
struct trf_frame_name {
	const char *function, *image;
};

/** The number of the path with these frames, leaf first; it and its callers are added if new. */
TRF_API enum trf_status trf_profile_intern_path(struct trf_profile *profile,
						const struct trf_frame_name *frames, size_t count,
						uint32_t *path, struct trf_error *error);

/**
 * A path's frames, leaf first. Up to @p capacity are stored, and @p *count is how many there are.
 * The strings live as long as the profile. TRF_ERROR_ARGUMENT for a number past the last path.
 */
TRF_API enum trf_status trf_profile_expand_path(const struct trf_profile *profile, uint32_t path,
						struct trf_frame_name *frames, size_t capacity,
						size_t *count);

/**
 * Metrics are equal if both strings are. Where a call takes a metric's name, "name/unit" tells
 * apart two that share it.
 */
struct trf_metric_name {
	const char *name, *unit; /* "count", "nanoseconds" or "ticks", or a foreign file's own. */
};

/** NULL names past the last. The strings of both live as long as the profile. */
TRF_API struct trf_metric_name trf_profile_metric(const struct trf_profile *profile, size_t index);
TRF_API const char *trf_profile_comment(const struct trf_profile *profile, size_t index);

/** A profile that was made from code with the option `inlines` has this comment. */
#define TRF_INLINES_COMMENT "inlined functions are frames"

/** Both are -1 where the input does not say, and after merging by stack. */
struct trf_thread_id {
	int64_t pid, tid;
};

/**
 * Add to a path's self cost; the metric is added if new. TRF_ERROR_INPUT, and no change, if the
 * metric's total would pass 2^63 - 1: so no sum of a profile's costs can wrap.
 */
TRF_API enum trf_status trf_profile_add(struct trf_profile *profile, struct trf_thread_id thread,
					struct trf_metric_name metric, uint32_t path, uint64_t cost,
					struct trf_error *error);

/** A thread's costs in the metrics `calls` and `time`. One that the profile lacks reads as 0. */
struct trf_block_entry {
	uint32_t path;
	uint64_t count, self_time;
	uint64_t inclusive_time; /* Only read, never given. */
	TRF_SPARE_ROOM;
};

/** trf_profile_add() of each entry's count and self time. A failure keeps the earlier entries. */
TRF_API enum trf_status trf_profile_add_entries(struct trf_profile *profile,
						struct trf_thread_id thread, const char *time_unit,
						const struct trf_block_entry *entries, size_t count,
						struct trf_error *error);

/**
 * The threads that have costs, and one thread's entries, both in rising order. Up to @p capacity
 * are stored, and @p *count is how many there are.
 */
TRF_API enum trf_status trf_profile_threads(const struct trf_profile *profile,
					    struct trf_thread_id *threads, size_t capacity,
					    size_t *count, struct trf_error *error);
TRF_API enum trf_status trf_profile_entries(const struct trf_profile *profile,
					    struct trf_thread_id thread,
					    struct trf_block_entry *entries, size_t capacity,
					    size_t *count, struct trf_error *error);

#endif
