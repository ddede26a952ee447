/* A line for each call. One with calls inside opens with "{", and its figures come at the "}". */
#include "output/call_tree.h"
#include "output/item_text.h"

enum { ID_WIDTH = 11, DURATION_WIDTH = 13, MAX_INDENT = 64 };

static void write_spaces(struct trf_out *out, size_t count)
{
	memset(trf_out_room(out, count), ' ', count);
	out->at += count;
}

/* Moves what was written since @p start to the right of a column. */
static void align(struct trf_out *out, char *start, size_t width)
{
	size_t size = out->at - start;

	if (size < width) {
		memmove(start + width - size, start, size);
		memset(start, ' ', width - size);
		out->at = start + width;
	}
	*out->at++ = ' ';
}

static void write_id(struct trf_out *out, uint64_t id)
{
	char *start = trf_out_room(out, 64);

	trf_out_number(out, id);
	align(out, start, ID_WIDTH);
}

static void write_duration(struct trf_call_tree *tree, uint64_t ticks)
{
	static const char *const units[] = {" ns", " us", " ms", " s "};
	struct trf_out *out = &tree->out;
	char *start = trf_out_room(out, 96);
	double size = (double)ticks * tree->clock.ns_per_tick;
	size_t unit = 0;

	if (tree->clock.ns_per_tick > 0) {
		for (; size >= 1000 && unit + 1 < TRF_COUNT(units); unit++)
			size /= 1000;
		trf_out_decimal(out, size, 3);
		trf_out_string(out, units[unit]);
	} else {
		trf_out_number(out, ticks);
		trf_out_string(out, tree->clock.is_time ? " ticks" : " items");
	}
	align(out, start, DURATION_WIDTH);
}

static void write_indent(struct trf_out *out, size_t depth)
{
	write_spaces(out, 1 + 2 * TRF_MIN(depth, MAX_INDENT));
	if (depth > MAX_INDENT)
		trf_out_format(out, "[%zu] ", depth);
}

static void write_start(struct trf_call_tree *tree, size_t depth, uint64_t id)
{
	write_id(&tree->out, id);
	write_spaces(&tree->out, ID_WIDTH + DURATION_WIDTH + 2);
	write_indent(&tree->out, depth);
}

static void write_entry(struct trf_call_tree *tree, size_t depth)
{
	const struct trf_call_event *entry = &tree->open.items[depth].entry;

	write_start(tree, depth, entry->id);
	trf_call_tree_name(tree, entry->function);
	trf_out_string(&tree->out, entry->is_unseen ? " { (began earlier)\n" : " {\n");
}

static void write_figures(struct trf_call_tree *tree, size_t depth,
			  const struct trf_call_event *exit, const char *lead, bool began_earlier)
{
	const struct trf_call_event *entry = &tree->open.items[depth].entry;

	write_id(&tree->out, entry->id);
	write_id(&tree->out, exit->id - (exit->id > entry->id));
	write_duration(tree, exit->ticks - entry->ticks);
	write_indent(&tree->out, depth);
	trf_out_string(&tree->out, lead);
	trf_call_tree_name(tree, entry->function);
	if (began_earlier)
		trf_out_string(&tree->out, " (began earlier)");
	trf_out_string(&tree->out, exit->is_unseen ? " (no return seen)\n" : "\n");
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
