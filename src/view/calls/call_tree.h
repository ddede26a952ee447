/* Choosing the calls that are shown, as they stream by. Text and JSON share it. */
#ifndef TRF_VIEW_CALLS_CALL_TREE_H
#define TRF_VIEW_CALLS_CALL_TREE_H

#include "base/output/json.h"
#include "base/vector.h"
#include "binary/space/wanted.h"
#include "view/values_text.h"

#include <tracefold/write.h>

struct trf_tree_call {
	struct trf_call_event entry;
	const struct trf_thread *thread; /* The thread that the entry's id belongs to. */
	uint64_t segment_id;		 /* The id at which its own code last began or resumed. */
	uint64_t code_before;		 /* One past its caller's last instruction before it. */
	bool has_segments, has_prefix;
};

struct trf_tree_name {
	uint32_t offset, size; /* In the text of all names. The size is 0 until it is needed. */
	bool is_chosen;
};

struct trf_call_tree;

/* Calls come in pairs that nest. Each is at index depth of tree->open. */
struct trf_call_tree_writer {
	void (*enter)(struct trf_call_tree *tree, size_t depth);
	void (*exit)(struct trf_call_tree *tree, size_t depth, const struct trf_call_event *exit);

	/* A call with nothing shown inside. May be NULL. */
	void (*whole)(struct trf_call_tree *tree, size_t depth, const struct trf_call_event *exit);
	void (*note)(struct trf_call_tree *tree, size_t depth, const struct trf_call_event *note);
};

struct trf_call_tree {
	struct trf_call_tree_options options;
	struct trf_wanted function;
	const struct trf_call_tree_writer *writer;
	struct trf_out out;
	struct trf_json_out json;
	struct trf_calls *calls;
	struct trf_calls_clock clock;
	enum trf_status status;

	/* A strand may move between threads. It gets a heading only if it has something to show. */
	const struct trf_thread *first_thread, *thread;
	bool has_heading;

	TRF_VECTOR(struct trf_tree_call) open; /* Those that the depth and function let through. */
	size_t announced;		       /* How many of them have been written. */
	size_t hidden;			       /* Open calls below the deepest level shown. */
	uint64_t min_ticks;

	/* The last stretch of ids that are events or errors, and so in no call's own code. */
	uint64_t marks_from, marks_to;

	TRF_VECTOR(struct trf_tree_name) names; /* By function. */
	struct trf_out name_text;
};

/* One past the last instruction before @p id, which is the latest event's. */
static inline uint64_t trf_call_tree_code_end(const struct trf_call_tree *tree, uint64_t id)
{
	return id > tree->marks_from && id <= tree->marks_to ? tree->marks_from : id;
}

static inline uint64_t trf_call_tree_last_id(const struct trf_call_tree *tree,
					     const struct trf_tree_call *call,
					     const struct trf_call_event *exit)
{
	return exit->id - (exit->id > (call->thread == tree->thread ? call->entry.id : 0));
}

/* False if it has none. @p exit is NULL while the call is open. */
static inline bool trf_call_tree_values(const struct trf_call_tree *tree, size_t depth,
					const struct trf_call_event *exit,
					struct trf_values *values)
{
	const struct trf_tree_call *call = &tree->open.items[depth];
	struct trf_values_place first = trf_values_of_event(call->thread, &call->entry);
	struct trf_values_place last =
		exit ? trf_values_of_event(tree->thread, exit) : (struct trf_values_place){0};

	if (first.kept || last.kept)
		*values = trf_values_between(first, last);
	return first.kept || last.kept;
}

void trf_call_tree_heading(struct trf_call_tree *tree);

/* Writes the name as the style wants it. */
void trf_call_tree_name(struct trf_call_tree *tree, uint32_t function);

extern const struct trf_call_tree_writer trf_call_tree_text, trf_call_tree_json;

#endif
