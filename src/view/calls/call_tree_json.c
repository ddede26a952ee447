/*
 * LLDB's shape: a call has traced segments, each of which may end in a nested call, and may have an
 * untraced prefix. Ids are strings. A tail call's segment has no ids, since its caller ran nothing.
 */
#include "query/calls/calls_pass.h"
#include "view/calls/call_tree.h"
#include "view/dump/item_text.h"

static void put_id(struct trf_json_out *json, const char *key, uint64_t id)
{
	trf_json_key(json, key);
	trf_out_char(json->out, '"');
	trf_out_number(json->out, id);
	trf_out_char(json->out, '"');
}

static void put_time(struct trf_call_tree *tree, const char *key, uint64_t ticks)
{
	trf_json_key(&tree->json, key);
	if (tree->clock.ns_per_tick > 0)
		trf_out_decimal(&tree->out, (double)ticks * tree->clock.ns_per_tick, 3);
	else
		trf_out_string(&tree->out, "null");
}

/* Leaves the segment open. */
static void begin_segment(struct trf_call_tree *tree, struct trf_tree_call *call, uint64_t end)
{
	if (!call->has_segments)
		trf_json_begin(&tree->json, "tracedSegments", '[');
	call->has_segments = true;
	trf_json_begin(&tree->json, NULL, '{');
	if (end > call->segment_id) {
		put_id(&tree->json, "firstInstructionId", call->segment_id);
		put_id(&tree->json, "lastInstructionId", end - 1);
	}
}

static void write_entry(struct trf_call_tree *tree, size_t depth)
{
	struct trf_tree_call *call = &tree->open.items[depth], *caller = call - (depth > 0);
	struct trf_json_out *json = &tree->json;

	if (depth && !caller->has_segments && !caller->has_prefix && caller->entry.is_unseen &&
	    call->code_before <= caller->segment_id) {
		caller->has_prefix = true;
		trf_json_begin(json, "untracedPrefixSegment", '{');
	} else if (depth) {
		begin_segment(tree, caller, call->code_before);
	}
	trf_json_begin(json, depth ? "nestedCall" : NULL, '{');
	trf_json_key(json, "name");
	trf_call_tree_name(tree, call->entry.function);
	if (!depth || call->thread != caller->thread)
		trf_json_put_signed(json, "tid", call->thread->tid);
	if (!depth && tree->calls->strand)
		trf_json_put_number(json, "strand", tree->calls->strand);
	put_time(tree, "start_ns", call->entry.ticks - tree->clock.origin_ticks);
	if (call->entry.is_unseen)
		trf_json_put_true(json, "beganEarlier");
}

static void write_exit(struct trf_call_tree *tree, size_t depth, const struct trf_call_event *exit)
{
	struct trf_tree_call *call = &tree->open.items[depth];
	struct trf_json_out *json = &tree->json;
	struct trf_values values;

	if (call->entry.code != TRF_CALL_SUSPENSION &&
	    trf_call_tree_code_end(tree, exit->id) > call->segment_id) {
		begin_segment(tree, call, trf_call_tree_code_end(tree, exit->id));
		trf_json_end(json, '}');
	}
	if (call->has_segments)
		trf_json_end(json, ']');
	put_id(json, "firstId", call->entry.id);
	put_id(json, "lastId", trf_call_tree_last_id(tree, call, exit));
	if (call->thread != tree->thread)
		trf_json_put_signed(json, "lastTid", tree->thread->tid);
	put_time(tree, "duration_ns", exit->ticks - call->entry.ticks);
	if (trf_call_tree_values(tree, depth, exit, &values))
		trf_json_put_values(json, &values);
	if (exit->is_unseen)
		trf_json_put_true(json, "noReturnSeen");
	trf_json_end(json, '}');
	if (depth) {
		trf_json_end(json, '}');
		call[-1].segment_id = exit->id;
	}
}

/* As in LLDB, an error is a call of one item. */
static void write_note(struct trf_call_tree *tree, size_t depth, const struct trf_call_event *note)
{
	struct trf_tree_call *caller = depth ? &tree->open.items[depth - 1] : NULL;
	struct trf_tree_call item = {.segment_id = note->id};
	struct trf_json_out *json = &tree->json;
	struct trf_out text = {0};

	if (caller)
		begin_segment(tree, caller, trf_call_tree_code_end(tree, note->id));
	trf_json_begin(json, caller ? "nestedCall" : NULL, '{');
	trf_out_call_note(&text, tree->calls, note);
	trf_out_char(&text, 0);
	trf_json_put_string(json, "name", note->kind == TRF_CALL_GAP ? "[gap]" : "[event]");
	trf_json_put_string(json, "text", text.failure ? NULL : text.begin);
	if (trf_out_finish(&text, NULL) != TRF_OK)
		tree->status = TRF_ERROR_MEMORY;
	begin_segment(tree, &item, note->id + 1);
	trf_json_end(json, '}');
	trf_json_end(json, ']');
	trf_json_end(json, '}');
	if (caller) {
		trf_json_end(json, '}');
		caller->segment_id = note->id;
	}
}

const struct trf_call_tree_writer trf_call_tree_json = {write_entry, write_exit, NULL, write_note};
