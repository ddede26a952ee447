/*
 * The rules for plain transfers, which need no frame but the top one: a call pushes a frame, a
 * return to the top frame's link pops it, and a jump stays in it. The digest and the replay both
 * follow them from here. All other transfers are for stack/join/stacks.h. See docs/stacks.md.
 */
#ifndef TRF_STACK_PLAIN_H
#define TRF_STACK_PLAIN_H

#include "flow/function.h"
#include "flow/transfer.h"

/* Masks are all ones or none, so that applying a rule takes no branch. */
struct trf_plain_rule {
	int32_t depth;
	uint32_t checks_link;	/* It must go to the top frame's link. */
	uint32_t checks_target; /* It must stay in its function, or go to the entry of one. */
	uint32_t is_never_plain;
};

#define TRF_PLAIN_RULE(move)                                                                       \
	{TRF_MOVE_DEPTH(move), -(TRF_MOVE_DEPTH(move) < 0), -((move) == TRF_MOVE_INDIRECT_JUMP),   \
	 -((move) == TRF_MOVE_HINTED || (move) >= TRF_BRANCH_MOVES)}
#define TRF_PLAIN_RULES(first)                                                                     \
	TRF_PLAIN_RULE(first), TRF_PLAIN_RULE((first) + 1), TRF_PLAIN_RULE((first) + 2),           \
		TRF_PLAIN_RULE((first) + 3)

static inline const struct trf_plain_rule *trf_plain_rule(uint32_t how)
{
	static const struct trf_plain_rule rules[TRF_MOVES] = {
		TRF_PLAIN_RULES(0), TRF_PLAIN_RULES(4), TRF_PLAIN_RULES(8), TRF_PLAIN_RULES(12)};

	return &rules[trf_how_move(how)];
}

/* The top frame has @p link, and is in @p function. @p to is the owner of the target. */
static inline bool trf_is_plain(struct trf_transfer transfer, uint32_t link, uint32_t function,
				const struct trf_owner *to)
{
	const struct trf_plain_rule *rule = trf_plain_rule(transfer.how);

	return !(rule->is_never_plain | ((link ^ transfer.target) & rule->checks_link) |
		 ((function ^ to->function) & rule->checks_target & (to->is_entry - 1U)));
}

/*
 * Follows a plain transfer, and gives the frame in which its target runs. @p top points into an
 * array of any struct that has a link, with room for one more. The link is stored whether or not
 * there is a push, since a branch here could not be predicted.
 */
#define TRF_PLAIN_FOLLOW(top, how)                                                                 \
	((top)[1].link = trf_how_link(how), (top) + trf_plain_rule(how)->depth)

#endif
