/* The profile as readers build it and as views read it. */
#ifndef TRF_PROFILE_PROFILE_H
#define TRF_PROFILE_PROFILE_H

#include "base/error.h"
#include "base/remedy.h"
#include "base/tree.h"

#include <string.h>
#include <tracefold/profile.h>

struct trf_function {
	char *name;
	const char *image; /* In the same allocation. */
	uint32_t xray_id;  /* 0 unless it comes straight from an XRay file. */
};

struct trf_metric {
	char *name;
	const char *unit; /* In the same allocation: "count", "nanoseconds" or "ticks". */
	uint64_t total;
	bool is_refused; /* It was stored with negative values, so no other profile takes it. */
};

/* A count with decimals. Views of text show it as such, and it adds up with whole counts. */
#define TRF_UNIT_MILLIONTHS "millionths"
enum { TRF_MILLION = 1000000 };

static inline bool trf_has_decimals(const char *unit)
{
	return !strcmp(unit, TRF_UNIT_MILLIONTHS);
}

static inline bool trf_is_count(const char *unit)
{
	return !strcmp(unit, "count") || trf_has_decimals(unit);
}

struct trf_cost {
	uint32_t path;
	uint64_t value;
} __attribute__((packed, aligned(4)));

/* One thread's self costs in one metric. Read them with TRF_EACH_COST(). */
struct trf_block {
	int64_t pid, tid;
	uint32_t metric;
	TRF_VECTOR(struct trf_cost) costs; /* A path may have several entries, which add up. */

	/* Instead of those, for a thread that has most of the first paths. It is a third smaller.
	 */
	TRF_VECTOR(uint64_t) by_path;
};

static inline size_t trf_block_size(const struct trf_block *block)
{
	return block->costs.count + block->by_path.count;
}

/* Finds the first cost from place @p *next on, and moves that past it. False if there is none. */
static inline bool trf_block_next(const struct trf_block *block, size_t *next,
				  struct trf_cost *cost)
{
	if (*next < block->costs.count) {
		*cost = block->costs.items[(*next)++];
		return true;
	}
	for (cost->value = 0; !cost->value && *next < block->by_path.count; ++*next)
		*cost = (struct trf_cost){*next, block->by_path.items[*next]};
	return cost->value;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @p cost is a declarator. */
#define TRF_EACH_COST(cost, block)                                                                 \
	for (size_t next_ = 0; !next_; next_ = 1)                                                  \
		for (struct trf_cost cost[1]; trf_block_next(block, &next_, cost);)
/* NOLINTEND(bugprone-macro-parentheses) */

struct trf_image_file {
	char *image;
	const char *path; /* In the same allocation. */
};

struct trf_profile {
	trf_wording *wording; /* That of the trace that it was made from. */
	TRF_VECTOR(struct trf_function) functions;
	struct trf_map function_index;
	struct trf_tree paths;
	TRF_VECTOR(struct trf_metric) metrics;
	TRF_VECTOR(struct trf_block) blocks;
	TRF_VECTOR(char *) comments;
	struct trf_map comment_index;
	TRF_VECTOR(struct trf_image_file) files; /* Where they are known. */
	struct trf_map file_index;
};

/* A comment that starts with this is a warning for whoever reads the saved profile. */
#define TRF_WARNING_MARK "warning: "
#define TRF_LOSS_MARK "partial: " /* The same for a warning that says what is missing. */
#define TRF_EMULATED_COMMENT "recorded under emulation"

bool trf_profile_has_comment(const struct trf_profile *profile, const char *comment);

/* NULL and false mean that memory ran out. */
struct trf_profile *trf_profile_create(void);
bool trf_profile_function(struct trf_profile *profile, const char *name, const char *image,
			  uint32_t *function);
bool trf_profile_add_metric(struct trf_profile *profile, const char *name, const char *unit);

/* Of several paths of one image, the first counts. An image without one is its own path. */
bool trf_profile_add_file(struct trf_profile *profile, const char *image, const char *path);
const char *trf_profile_file(const struct trf_profile *profile, const char *image);

/* Valid until the next block is added. */
struct trf_block *trf_profile_add_block(struct trf_profile *profile, int64_t pid, int64_t tid,
					uint32_t metric);

/* Fails if the metric's total would pass 2^63, so no sum over a profile can wrap. */
enum trf_status trf_profile_add_cost(struct trf_profile *profile, struct trf_block *block,
				     uint32_t path, uint64_t value, struct trf_error *error);

/* The same for any thread and metric. It is quickest when one thread's costs come together. */
enum trf_status trf_profile_append(struct trf_profile *profile, int64_t pid, int64_t tid,
				   uint32_t metric, uint32_t path, uint64_t value,
				   struct trf_error *error);

/* The metric with this name and unit, added if new. False if memory ran out. */
bool trf_profile_get_metric(struct trf_profile *profile, const char *name, const char *unit,
			    uint32_t *metric);

/* Turns a metric of whole counts into millionths. Any other stays as it is. */
enum trf_status trf_profile_allow_decimals(struct trf_profile *profile, uint32_t metric,
					   struct trf_error *error);

/* Adds the two texts as one comment, unless the profile has it. False if memory ran out. */
bool trf_profile_add_comment(struct trf_profile *profile, const char *mark, const char *text);

/* Passes on @p profile if @p status is TRF_OK, and frees it if not. */
enum trf_status trf_profile_hand_over(struct trf_profile *profile, enum trf_status status,
				      struct trf_profile **out);

/* A NULL @p name is the first. The error lists the metrics that there are. */
enum trf_status trf_profile_find_metric(const struct trf_profile *profile, const char *name,
					uint32_t *metric, struct trf_error *error);

/* Fails with "@p lead function 'NAME'" and the nearest names. */
enum trf_status trf_profile_refuse_function(const struct trf_profile *profile, const char *lead,
					    const char *name, struct trf_error *error);

static inline bool trf_names_metric(const struct trf_profile_options *options, const char *name)
{
	return options->metric && !strcmp(options->metric, name);
}

static inline const struct trf_function *trf_path_function(const struct trf_profile *profile,
							   uint32_t path)
{
	return &profile->functions.items[profile->paths.nodes.items[path].function];
}

#endif
