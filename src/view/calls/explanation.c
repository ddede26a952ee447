/* An explanation as text or JSON. */
#include "query/explain/explanation.h"
#include "base/options.h"
#include "binary/symbols/short_name.h"
#include "profile/recursion.h"
#include "view/abridge.h"
#include "view/duration_text.h"
#include "view/source_text.h"
#include "view/values_text.h"

#include <errno.h>

enum { NAME_WIDTH = 60, FIRST_STEPS = 3, LAST_STEPS = 5, MOST_NAMED = 3 };

struct writer {
	const struct trf_explanation *own;
	const struct trf_explanation_result *result;
	struct trf_out out;
	bool full_names;
	TRF_VECTOR(const char *) names;
	struct trf_map places; /* From a name's address to its place in names, plus 1. */
	char **short_names;
};

static bool add_name(struct writer *writer, const char *name)
{
	return TRF_MAP_INTERN(&writer->places, (uintptr_t)name, &writer->names, name);
}

static bool add_frames(struct writer *writer, const struct trf_explained_part *part)
{
	for (size_t i = 0; i < part->frame_count; i++)
		if (!add_name(writer, part->frames[i]))
			return false;
	return true;
}

static uint32_t place_of(const struct writer *writer, const char *name)
{
	return trf_map_get(&writer->places, (uintptr_t)name) - 1;
}

static bool list_names(struct writer *writer)
{
	const struct trf_explanation_result *result = writer->result;
	bool has_memory = add_name(writer, result->function);

	for (size_t i = 0; i < result->path_count; i++)
		has_memory = has_memory && add_frames(writer, &result->paths[i]);
	for (size_t i = 0; i < result->wait_count; i++)
		has_memory = has_memory && add_frames(writer, &result->waits[i]);
	writer->short_names =
		has_memory ? trf_short_names(writer->names.items, writer->names.count) : NULL;
	for (size_t i = 0; writer->short_names && i < writer->names.count; i++)
		trf_name_cut(writer->short_names[i], NAME_WIDTH);
	return writer->short_names;
}

static void write_name(struct writer *writer, uint32_t place)
{
	trf_out_name(&writer->out,
		     writer->full_names ? writer->names.items[place] : writer->short_names[place],
		     "");
}

/* Takes nine columns. */
static void write_ticks(struct writer *writer, uint64_t ticks)
{
	double ns_per_tick = writer->result->clock.ns_per_tick;

	if (ns_per_tick > 0)
		trf_out_duration(&writer->out, (double)ticks * ns_per_tick);
	else
		trf_out_format(&writer->out, "%9" PRIu64, ticks);
}

static void write_call(struct writer *writer, const char *label, unsigned side)
{
	const struct trf_explained_call *call = &writer->result->calls[side];

	trf_out_format(&writer->out, "  %-8s", label);
	write_ticks(writer, call->ticks);
	trf_out_format(&writer->out, "  tid %" PRId64 ", id %" PRIu64, call->tid, call->id);
	if (call->values) {
		trf_out_string(&writer->out, "  ");
		write_name(writer, place_of(writer, writer->result->function));
		trf_out_arguments(&writer->out, call->values);
		trf_out_result(&writer->out, call->values);
	}
	trf_out_char(&writer->out, '\n');
}

static void write_heading(struct writer *writer, const char *label)
{
	const struct trf_explanation_result *result = writer->result;
	uint64_t median = result->calls[TRF_MEDIAN_CALL].ticks;

	write_name(writer, place_of(writer, result->function));
	trf_out_format(&writer->out, ": %" PRIu64 " call%s", result->call_count,
		       result->call_count == 1 ? "" : "s");
	if (result->call_count > 1 && median)
		trf_out_format(&writer->out, "; the %s took %.1f times as long as the %s",
			       writer->own->options.has_id ? "chosen one" : label,
			       (double)result->calls[TRF_CHOSEN_CALL].ticks / (double)median,
			       result->call_count == 2 ? "other" : "median");
	if (result->clock.ns_per_tick <= 0)
		trf_out_format(&writer->out, " (in %s)", result->clock.is_time ? "ticks" : "items");
	trf_out_char(&writer->out, '\n');
	write_call(writer, label, TRF_CHOSEN_CALL);
	if (result->call_count > 1)
		write_call(writer, result->call_count == 2 ? "other" : "median", TRF_MEDIAN_CALL);
	if (result->has_gap)
		trf_out_string(&writer->out, "  Part of one of them is in a gap.\n");
}

/* One frame, or a recursion in the form that `top` gives it: even|odd{x500}. */
static void write_step(struct writer *writer, const struct trf_recursion *step)
{
	for (unsigned i = 0; i < TRF_MIN(step->count, MOST_NAMED); i++) {
		trf_out_string(&writer->out, i ? "|" : "");
		write_name(writer, step->functions[i]);
	}
	if (step->count > MOST_NAMED)
		trf_out_format(&writer->out, "|+%u", step->count - MOST_NAMED);
	if (step->length > 1)
		trf_out_format(&writer->out, "{x%zu}", step->length);
}

/* A path of many steps loses its middle. */
static void write_path(struct writer *writer, const struct trf_explained_part *part)
{
	size_t count = part->frame_count;
	struct trf_abridgement path = {0, FIRST_STEPS, LAST_STEPS};
	uint32_t *places = calloc(count + 1, sizeof(*places));
	struct trf_recursion step;

	if (!places) {
		trf_out_give_up(&writer->out, ENOMEM);
		return;
	}
	for (size_t i = 0; i < count; i++)
		places[i] = place_of(writer, part->frames[i]);
	for (size_t at = 0; at < count; at += step.length, path.count++)
		trf_recursion_find(places + at, count - at, &step);
	for (size_t at = 0, number = 0; at < count; at += step.length, number++) {
		trf_recursion_find(places + at, count - at, &step);
		if (trf_out_before_step(&writer->out, " > ", path, number))
			write_step(writer, &step);
	}
	free(places);
}

static void write_parts(struct writer *writer, const char *title, const char *label,
			const struct trf_explained_part *parts, size_t count)
{
	if (count)
		trf_out_format(&writer->out, "\n%s\n  %9s %9s %15s\n", title, label,
			       writer->result->call_count == 2 ? "other" : "median", "calls");
	for (const struct trf_explained_part *part = parts; part && part < parts + count; part++) {
		char calls[64] = "";

		for (unsigned side = 0; side < TRF_SIDES; side++) {
			trf_out_spaces(&writer->out, side ? 1 : 2);
			write_ticks(writer, part->ticks[side]);
		}
		if (part->calls[0] || part->calls[1])
			snprintf(calls, sizeof(calls), "%" PRIu64 " vs %" PRIu64, part->calls[0],
				 part->calls[1]);
		trf_out_format(&writer->out, " %15s  ", calls);
		write_path(writer, part);
		trf_out_char(&writer->out, '\n');
	}
}

static bool write_place(struct writer *writer, const struct trf_description *place)
{
	char line[TRF_SOURCE_LINE_SIZE] = "";
	struct trf_source_text source;

	trf_out_string(&writer->out, "  ");
	if (!place->source.path) {
		trf_out_name(&writer->out, place->module ? place->module->name : "", "");
		trf_out_format(&writer->out, "+0x%" PRIx64 " (no source line)\n", place->vaddr);
		return true;
	}

	bool has_memory = trf_source_text_open(&source, place) && trf_source_text_index(&source);
	if (has_memory)
		trf_source_text_line(&source, place->source.line, line);
	trf_source_text_close(&source);
	trf_out_name(&writer->out, trf_path_name(place->source.path), "");
	trf_out_format(&writer->out, ":%" PRIu32 "%s", place->source.line, *line ? ":  " : "");
	trf_out_name(&writer->out, line + strspn(line, " "), "");
	trf_out_char(&writer->out, '\n');
	return has_memory;
}

static bool is_one_line(const struct trf_source_position *a, const struct trf_source_position *b)
{
	return a->path && b->path && a->line == b->line && !strcmp(a->path, b->path);
}

static bool write_parting(struct writer *writer)
{
	const struct trf_parting *parting = &writer->result->parting;
	unsigned slower = trf_slower_side(writer->own);

	if (parting->kind == TRF_PARTING_NONE)
		return true;
	trf_out_char(&writer->out, '\n');
	if (parting->kind == TRF_PARTING_BRANCH)
		trf_out_format(&writer->out, "They part at this branch (id %" PRIu64 "):\n",
			       parting->id);
	else if (parting->kind == TRF_PARTING_LOOP)
		trf_out_format(&writer->out,
			       "They part at this loop (id %" PRIu64
			       "), which goes round %s%" PRIu64 " times against %" PRIu64 ":\n",
			       parting->id, parting->is_cut ? "at least " : "",
			       parting->counts[slower], parting->counts[!slower]);
	else
		trf_out_string(
			&writer->out,
			"They run the same code, so the slower one waited: for memory, a page or a CPU. Most of it is here:\n");
	if (!write_place(writer, &writer->own->from))
		return false;
	if (parting->kind != TRF_PARTING_BRANCH ||
	    is_one_line(&writer->own->from.source, &writer->own->to.source))
		return true;
	trf_out_string(&writer->out, "Only the slower one goes on from there to:\n");
	return write_place(writer, &writer->own->to);
}

static bool write_text(struct writer *writer)
{
	const struct trf_explanation_result *result = writer->result;
	const char *label = writer->own->options.has_id ? "chosen" : "slowest";

	if (!list_names(writer))
		return false;
	write_heading(writer, label);
	if (!result->path_count)
		trf_out_string(&writer->out,
			       result->call_count > 1
				       ? "\nThey do not differ in cost.\n"
				       : "\nThere is no other call to compare it with.\n");
	write_parts(writer, "Paths that make the difference:", label, result->paths,
		    result->path_count);
	if (!write_parting(writer))
		return false;
	write_parts(writer, "In system calls or off the CPU:", label, result->waits,
		    result->wait_count);
	return true;
}

static void put_pair(struct trf_json_out *json, const char *key, const uint64_t pair[TRF_SIDES])
{
	trf_json_begin(json, key, '{');
	trf_json_put_number(json, "chosen", pair[TRF_CHOSEN_CALL]);
	trf_json_put_number(json, "median", pair[TRF_MEDIAN_CALL]);
	trf_json_end(json, '}');
}

static void put_call(struct trf_json_out *json, const char *key,
		     const struct trf_explained_call *call)
{
	trf_json_begin(json, key, '{');
	trf_json_put_signed(json, "pid", call->pid);
	trf_json_put_signed(json, "tid", call->tid);
	trf_json_put_number(json, "id", call->id);
	if (call->end_id)
		trf_json_put_number(json, "endId", call->end_id);
	trf_json_put_number(json, "startTicks", call->start_ticks);
	trf_json_put_number(json, "ticks", call->ticks);
	if (call->values)
		trf_json_put_values(json, call->values);
	trf_json_end(json, '}');
}

static void put_parts(struct trf_json_out *json, const char *key,
		      const struct trf_explained_part *parts, size_t count)
{
	trf_json_begin(json, key, '[');
	for (const struct trf_explained_part *part = parts; part && part < parts + count; part++) {
		trf_json_begin(json, NULL, '{');
		trf_json_begin(json, "frames", '[');
		for (size_t i = 0; i < part->frame_count; i++)
			trf_json_put_string(json, NULL, part->frames[i]);
		trf_json_end(json, ']');
		put_pair(json, "ticks", part->ticks);
		put_pair(json, "calls", part->calls);
		trf_json_end(json, '}');
	}
	trf_json_end(json, ']');
}

static void put_location(struct trf_json_out *json, const char *key,
			 const struct trf_location *location)
{
	trf_json_begin(json, key, '{');
	trf_json_put_string(json, "module", location->module);
	trf_json_put_string(json, "symbol", location->symbol);
	trf_json_put_string(json, "source", location->source);
	trf_json_put_number(json, "line", location->line);
	trf_json_end(json, '}');
}

static void put_parting(struct trf_json_out *json, const struct trf_parting *parting)
{
	static const char *const kinds[] = {NULL, "branch", "loop", "same"};

	trf_json_begin(json, "parting", '{');
	trf_json_put_string(json, "kind", kinds[parting->kind]);
	trf_json_put_signed(json, "tid", parting->tid);
	trf_json_put_number(json, "id", parting->id);
	put_pair(json, "counts", parting->counts);
	put_location(json, "from", &parting->from);
	if (parting->kind == TRF_PARTING_BRANCH) {
		put_location(json, "to", &parting->to);
		trf_json_put_number(json, "ticks", parting->ticks);
	}
	if (parting->is_cut)
		trf_json_put_true(json, "isCut");
	trf_json_end(json, '}');
}

static void write_json(struct trf_out *out, const struct trf_explanation_result *result)
{
	struct trf_json_out json = {.out = out, .pretty = true};

	trf_json_begin(&json, NULL, '{');
	trf_json_put_string(&json, "function", result->function);
	trf_json_put_number(&json, "callsCount", result->call_count);
	trf_json_put_string(&json, "unit", result->clock.is_time ? "ticks" : "ids");
	trf_json_put_format(&json, "nsPerTick", "%.17g", result->clock.ns_per_tick);
	if (result->has_gap)
		trf_json_put_true(&json, "hasGap");
	put_call(&json, "chosen", &result->calls[TRF_CHOSEN_CALL]);
	put_call(&json, "median", &result->calls[TRF_MEDIAN_CALL]);
	put_parts(&json, "paths", result->paths, result->path_count);
	if (result->parting.kind != TRF_PARTING_NONE)
		put_parting(&json, &result->parting);
	put_parts(&json, "waits", result->waits, result->wait_count);
	trf_json_end(&json, '}');
}

enum trf_status trf_write_explanation(const struct trf_explanation *explanation,
				      const struct trf_explanation_view *view, FILE *stream,
				      struct trf_error *error)
{
	struct trf_explanation_view own;

	TRF_REQUIRE(explanation && stream, error);
	TRF_TAKE_OPTIONS(&own, view, error);

	struct writer writer = {explanation, &explanation->result, .out.stream = stream,
				.full_names = own.full_names};
	bool has_memory = true;
	if (own.json)
		write_json(&writer.out, writer.result);
	else
		has_memory = write_text(&writer);
	free(writer.names.items);
	trf_map_free(&writer.places);
	free(writer.short_names);
	TRF_TRY(trf_out_finish(&writer.out, error));
	return has_memory ? TRF_OK : trf_no_memory(error);
}
