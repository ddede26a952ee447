/* A line for each call. One with calls inside opens with "{", and its figures come at the "}". */
#include "recording/trace.h"
#include "view/calls/call_tree.h"
#include "view/dump/item_text.h"

enum { ID_WIDTH = 11, DURATION_WIDTH = 13, MAX_INDENT = 64 };

/* Right-aligns @p size characters in @p width. A memset() of fixed size is inlined. */
static inline void pad(struct trf_out *out, size_t size, size_t width)
{
	memset(trf_out_room(out, 32), ' ', 32);
	out->at += width - TRF_MIN(size, width);
}

static inline void write_id(struct trf_out *out, uint64_t id)
{
	pad(out, trf_digit_count(id), ID_WIDTH);
	trf_out_number(out, id);
	trf_out_char(out, ' ');
}

static void write_duration(struct trf_call_tree *tree, uint64_t ticks)
{
	static const char units[][4] = {" ns ", " us ", " ms ", " s  "};
	struct trf_out *out = &tree->out;
	double size = (double)ticks * tree->clock.ns_per_tick;
	size_t unit = 0;

	if (!(tree->clock.ns_per_tick > 0)) {
		pad(out, trf_digit_count(ticks) + strlen(" items"), DURATION_WIDTH);
		trf_out_number(out, ticks);
		trf_out_string(out, tree->clock.is_time ? " ticks " : " items ");
		return;
	}
	for (; size >= 1000 && unit + 1 < TRF_COUNT(units); unit++)
		size /= 1000;
	pad(out, trf_digit_count((int64_t)TRF_MIN(size + 0.0005, 0x1p62)) + strlen(".000 ns"),
	    DURATION_WIDTH);
	trf_out_decimal(out, size, 3);
	trf_out_bytes(out, units[unit], sizeof(*units));
}

static void write_indent(struct trf_out *out, size_t depth)
{
	trf_out_spaces(out, 1 + 2 * TRF_MIN(depth, MAX_INDENT));
	if (depth <= MAX_INDENT)
		return;
	trf_out_char(out, '[');
	trf_out_number(out, depth);
	trf_out_string(out, "] ");
}

static void write_start(struct trf_call_tree *tree, size_t depth, uint64_t id)
{
	if (!tree->has_heading)
		trf_call_tree_heading(tree);
	write_id(&tree->out, id);
	pad(&tree->out, 0, ID_WIDTH + DURATION_WIDTH + 2);
	write_indent(&tree->out, depth);
}

static void write_entry(struct trf_call_tree *tree, size_t depth)
{
	const struct trf_call_event *entry = &tree->open.items[depth].entry;
	struct trf_values values;

	write_start(tree, depth, entry->id);
	trf_call_tree_name(tree, entry->function);
	if (trf_call_tree_values(tree, depth, NULL, &values))
		trf_out_arguments(&tree->out, &values);
	trf_out_string(&tree->out, " {");
	if (entry->is_unseen)
		trf_out_string(&tree->out, " (began earlier)");
	trf_out_char(&tree->out, '\n');
}

/* Ids are a thread's, and the heading names only the strand's first. */
static void write_threads(struct trf_call_tree *tree, const struct trf_thread *first)
{
	trf_out_format(&tree->out, " (tid %" PRId64, first->tid);
	if (first != tree->thread)
		trf_out_format(&tree->out, " to %" PRId64, tree->thread->tid);
	trf_out_char(&tree->out, ')');
}

static inline void write_figures(struct trf_call_tree *tree, size_t depth,
				 const struct trf_call_event *exit, const char *lead,
				 bool began_earlier)
{
	const struct trf_call_event *entry = &tree->open.items[depth].entry;
	struct trf_values values;

	if (!tree->has_heading)
		trf_call_tree_heading(tree);
	write_id(&tree->out, entry->id);
	write_id(&tree->out, trf_call_tree_last_id(tree, &tree->open.items[depth], exit));
	write_duration(tree, exit->ticks - entry->ticks);
	write_indent(&tree->out, depth);
	trf_out_string(&tree->out, lead);
	trf_call_tree_name(tree, entry->function);
	if (trf_call_tree_values(tree, depth, exit, &values)) {
		trf_out_arguments(&tree->out, &values);
		trf_out_result(&tree->out, &values);
	}
	if (began_earlier)
		trf_out_string(&tree->out, " (began earlier)");
	if (exit->is_unseen)
		trf_out_string(&tree->out, " (no return seen)");
	if (tree->thread != tree->first_thread || tree->thread != tree->open.items[depth].thread)
		write_threads(tree, tree->open.items[depth].thread);
	trf_out_char(&tree->out, '\n');
}

static void write_exit(struct trf_call_tree *tree, size_t depth, const struct trf_call_event *exit)
{
	write_figures(tree, depth, exit, "} ", false);
}

static void write_whole(struct trf_call_tree *tree, size_t depth, const struct trf_call_event *exit)
{
	write_figures(tree, depth, exit, "", tree->open.items[depth].entry.is_unseen);
}

static void write_note(struct trf_call_tree *tree, size_t depth, const struct trf_call_event *note)
{
	write_start(tree, depth, note->id);
	trf_out_call_note(&tree->out, tree->calls, note);
	trf_out_char(&tree->out, '\n');
}

const struct trf_call_tree_writer trf_call_tree_text = {write_entry, write_exit, write_whole,
							write_note};
