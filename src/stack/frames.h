/*
 * Every stack that the threads have had, as one tree of frames. A stack is the number of its top
 * frame, so keeping one costs nothing, and equal stacks have equal numbers.
 *
 * What lies under a stack is often learnt later. Such a stack stands on a floor, which turns into
 * its caller when a return shows who that was, or into an alias of a frame of another stack.
 */
#ifndef TRF_STACK_FRAMES_H
#define TRF_STACK_FRAMES_H

#include "base/map.h"
#include "base/vector.h"
#include "flow/graph.h"

enum { TRF_ROOT_FRAME = 0 };

enum trf_frame_kind {
	TRF_FRAME_CALL,
	TRF_FRAME_HANDLER,  /* Of a signal or an interrupt. Its link is where that struck. */
	TRF_FRAME_RESTORER, /* What a signal handler returns to. */
	TRF_FRAME_LABEL,    /* [gap] or [unknown], for any number of frames. */
	TRF_FRAME_FLOOR,    /* Callers that are not known yet. */
	TRF_FRAME_ALIAS,    /* No frame: it stands for its parent. */
	TRF_FRAME_BET,	    /* An alias that becomes a label if the frames on it prove wrong. */
};

struct trf_frame {
	uint32_t parent;
	uint32_t link;	     /* The run that it returns to, or TRF_NO_RUN if that was not known. */
	uint32_t child_link; /* For what was a floor: the link of the frames on it. */
	struct trf_owner owner;
	uint8_t kind; /* enum trf_frame_kind */
	bool called_setjmp;
};

/* Running out of memory sets failed; calls then return the root. */
struct trf_frames {
	const struct trf_graph *graph; /* Of the links. */
	TRF_VECTOR(struct trf_frame) frames;
	struct trf_map index;
	bool failed;
};

bool trf_frames_init(struct trf_frames *all, const struct trf_graph *graph);
void trf_frames_free(struct trf_frames *all);

uint32_t trf_frames_push(struct trf_frames *all, uint32_t parent, struct trf_owner owner,
			 uint32_t link, enum trf_frame_kind kind);

/* @p label is TRF_FUNCTION_GAP or TRF_FUNCTION_UNKNOWN. */
uint32_t trf_frames_push_label(struct trf_frames *all, uint32_t parent, uint32_t label);

/* The same stack, with another function in its top frame. */
uint32_t trf_frames_replace(struct trf_frames *all, uint32_t frame, struct trf_owner owner);
uint32_t trf_frames_note_setjmp(struct trf_frames *all, uint32_t frame);
uint32_t trf_frames_add_floor(struct trf_frames *all);

/* Makes @p floor the caller that @p link is in, on a new floor. */
void trf_frames_fill(struct trf_frames *all, uint32_t floor, struct trf_owner owner, uint32_t link);

/*
 * Gives the frame on @p floor the parent and the link of @p like, by making the floor an alias.
 * Returns what stack @p top, which is on that floor, now is.
 */
uint32_t trf_frames_graft(struct trf_frames *all, uint32_t floor, struct trf_frame like,
			  uint32_t top);

/* Returns stack @p top again, with a bet under its frame @p outermost unless it has one there. */
uint32_t trf_frames_bet(struct trf_frames *all, uint32_t outermost, uint32_t top);

/* Turns each bet in a stack into [unknown]. */
void trf_frames_lose_bets(struct trf_frames *all, uint32_t top);

/* The innermost frame that two stacks share. */
uint32_t trf_frames_shared(const struct trf_frames *all, uint32_t a, uint32_t b);

/* By frame: how many frames its stack has. The caller frees it. NULL if memory ran out. */
uint32_t *trf_frames_depths(const struct trf_frames *all);

static inline const struct trf_frame *trf_frame(const struct trf_frames *all, uint32_t frame)
{
	return &all->frames.items[frame];
}

static inline uint32_t trf_frame_parent(const struct trf_frames *all, uint32_t frame)
{
	do
		frame = trf_frame(all, frame)->parent;
	while (trf_frame(all, frame)->kind >= TRF_FRAME_ALIAS);
	return frame;
}

static inline uint32_t trf_frame_link(const struct trf_frames *all, uint32_t frame)
{
	uint32_t link = trf_frame(all, frame)->link;

	while (!link && frame) {
		frame = trf_frame(all, frame)->parent;
		link = trf_frame(all, frame)->child_link;
		if (trf_frame(all, frame)->kind < TRF_FRAME_ALIAS)
			break;
	}
	return link;
}

static inline bool trf_frame_returns_to(const struct trf_frames *all, uint32_t frame, uint32_t run)
{
	return trf_graph_is_same_place(all->graph, trf_frame_link(all, frame), run);
}

/* Whether two calls of one function can be the same, as far as their links are known. */
static inline bool trf_links_agree(const struct trf_frames *all, uint32_t a, uint32_t b)
{
	return a == b || !a || !b || trf_graph_is_same_place(all->graph, a, b);
}

/* False for the root and for a floor, where a stack ends. */
static inline bool trf_frame_exists(const struct trf_frames *all, uint32_t frame)
{
	return frame != TRF_ROOT_FRAME && trf_frame(all, frame)->kind != TRF_FRAME_FLOOR;
}

#endif
