/*
 * A profile as a tree for people to open: callers above callees, or inverted. A branch stands for
 * many paths, and is worked out only when its parent is split, so the cost goes by what is shown.
 *
 * A recursion is one branch, with all of its frames' own costs and all of their other callees. So
 * are the start-up frames. Every figure is still the exact sum of the stacks that it stands for.
 */
#ifndef TRF_PROFILE_OUTLINE_H
#define TRF_PROFILE_OUTLINE_H

#include "profile/chains.h"
#include "profile/recursion.h"

enum { TRF_BRANCH_NAMES = 3 };

struct trf_branch {
	uint64_t cost;
	uint64_t self; /* Of the stacks that go no further. */
	uint32_t parent, depth;
	uint32_t first_child, child_count; /* Heaviest first, once it is split. */
	uint32_t first_lead, end_lead;

	/* The first few of its functions. With none, it sums up those below the threshold. */
	uint32_t functions[TRF_BRANCH_NAMES], function_count;
	uint32_t frames; /* How deep its recursion goes; or how many functions it sums up. */
	bool is_start_up;
};

/* Stacks that go on from a branch, at this path. */
struct trf_lead {
	uint32_t path, function;
	uint64_t cost;
};

/* Set the first members of a zeroed one. Branch 0 is the root, above those that are shown. */
struct trf_outline {
	const struct trf_profile *profile;
	const struct trf_weights *weights;
	const bool *outermost;
	double threshold_percent;
	uint32_t first; /* The function at which it starts, or TRF_NO_FUNCTION. */
	bool is_inverted, folds_start_up;

	TRF_VECTOR(struct trf_branch) branches;
	TRF_VECTOR(struct trf_lead) leads, spare;
	TRF_VECTOR(uint32_t) frames;
	bool *start_up;		      /* By path, or NULL. */
	bool *recurs;		      /* By function. */
	uint32_t *branch_of;	      /* By function, during a split. */
	struct trf_exit_memo *exits;  /* By path, when it is inverted. */
	struct trf_children children; /* When it is not. */
};

/* Both return false if memory ran out. Release @p outline with trf_outline_free() either way. */
bool trf_outline_start(struct trf_outline *outline);

/* Gives a branch its children, unless it has them. This may move the branches. */
bool trf_outline_split(struct trf_outline *outline, uint32_t branch);

/* Whether enough lies beyond the branch to be shown. */
bool trf_outline_goes_on(const struct trf_outline *outline, const struct trf_branch *branch);

/* Leaves it zeroed. */
void trf_outline_free(struct trf_outline *outline);

#endif
