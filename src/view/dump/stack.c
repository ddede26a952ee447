/* A backtrace, innermost first, as a debugger prints it. */
#include "base/file.h"
#include "base/options.h"
#include "base/output/json.h"
#include "binary/symbols/short_name.h"
#include "profile/recursion.h"
#include "query/items/cursor.h"

#include <errno.h>

#include <tracefold/write.h>

enum { USUAL_DEPTH = 256, FEWEST_FOLDED = 4, MOST_NAMED = 4 };

static void write_frame(struct trf_out *out, size_t number, const struct trf_stack_frame *frame)
{
	trf_out_format(out, "  #%-3zu ", number);
	trf_out_format(out, frame->address ? "0x%016" PRIx64 " " : "                   ",
		       frame->address);
	if (*frame->image) {
		trf_out_name(out, frame->image, "");
		trf_out_char(out, '`');
	}
	trf_out_name(out, frame->function, "");
	if (frame->source && frame->line) {
		trf_out_string(out, " at ");
		trf_out_name(out, trf_path_name(frame->source), "");
		trf_out_format(out, frame->column ? ":%u:%u" : ":%u", frame->line, frame->column);
	}
	trf_out_string(out, frame->is_inlined	? " [inlined]\n"
			    : frame->is_handler ? " [handler]\n"
						: "\n");
}

static bool is_same_function(const struct trf_stack_frame *a, const struct trf_stack_frame *b)
{
	return !strcmp(a->function, b->function) && !strcmp(a->image, b->image);
}

/* Gives each frame the number of the first that is in its function. False if memory ran out. */
static bool number_functions(const struct trf_stack_frame *frames, size_t count,
			     uint32_t *functions)
{
	struct trf_map seen = {0};
	bool has_memory = true;

	for (size_t i = 0; has_memory && i < count; i++) {
		uint64_t key = trf_hash_text(frames[i].function, 0);
		uint32_t found = TRF_MAP_FIND(&seen, key, other,
					      is_same_function(&frames[other], &frames[i]));

		functions[i] = found ? found - 1 : i;
		has_memory = found || trf_map_set(&seen, key, i + 1);
	}
	trf_map_free(&seen);
	return has_memory;
}

/* The frames of a recursion before the first that repeats one of them. */
static size_t first_round(const struct trf_stack_frame *frames, size_t length)
{
	for (size_t i = 1; i < length; i++)
		for (size_t j = 0; j < i; j++)
			if (frames[i].address == frames[j].address &&
			    is_same_function(&frames[i], &frames[j]))
				return i;
	return length;
}

static void write_recursion(struct trf_out *out, const struct trf_stack_frame *frames,
			    const struct trf_recursion *recursion, size_t first, size_t end)
{
	trf_out_format(out, "  #%zu to #%zu: %zu more frames of ", first, end - 1, end - first);
	for (size_t i = 0; i < TRF_MIN(recursion->count, MOST_NAMED); i++) {
		char *name =
			trf_name_at_detail(frames[recursion->functions[i]].function, TRF_NAME_BARE);

		trf_out_string(out, i ? ", " : "");
		if (name)
			trf_out_name(out, name, "");
		else
			trf_out_give_up(out, ENOMEM);
		free(name);
	}
	if (recursion->count > MOST_NAMED)
		trf_out_format(out, " and %u more", recursion->count - MOST_NAMED);
	trf_out_char(out, '\n');
}

/* A recursion shows its first round, with its source lines, and one line for the rest. */
static void write_text(struct trf_out *out, const struct trf_stack_frame *frames, size_t count)
{
	uint32_t *functions = calloc(count + 1, sizeof(*functions));
	struct trf_recursion recursion;

	if (!functions || !number_functions(frames, count, functions)) {
		trf_out_give_up(out, ENOMEM);
		count = 0;
	}
	for (size_t at = 0; at < count; at += recursion.length) {
		trf_recursion_find(functions + at, count - at, &recursion);

		size_t shown = first_round(frames + at, recursion.length);
		if (recursion.length - shown < FEWEST_FOLDED)
			shown = recursion.length;
		for (size_t i = at; i < at + shown; i++)
			write_frame(out, i, &frames[i]);
		if (shown < recursion.length)
			write_recursion(out, frames, &recursion, at + shown, at + recursion.length);
	}
	free(functions);
}

static void put_frame(struct trf_json_out *json, const struct trf_stack_frame *frame)
{
	trf_json_begin(json, NULL, '{');
	trf_json_put_string(json, "function", frame->function);
	trf_json_put_string(json, "module", *frame->image ? frame->image : NULL);
	trf_json_put_format(json, "address", frame->address ? "\"0x%" PRIx64 "\"" : "null",
			    frame->address);
	if (frame->source && frame->line) {
		trf_json_put_string(json, "source", frame->source);
		trf_json_put_number(json, "line", frame->line);
		trf_json_put_number(json, "column", frame->column);
	}
	if (frame->is_inlined)
		trf_json_put_true(json, "inlined");
	if (frame->is_handler)
		trf_json_put_true(json, "handler");
	trf_json_end(json, '}');
}

static void write_frames(struct trf_out *out, struct trf_cursor *cursor, bool is_json,
			 const struct trf_stack_frame *frames, size_t count)
{
	struct trf_json_out json = {.out = out, .pretty = true};
	double time_ns;
	enum trf_status timed = trf_cursor_time(cursor, &time_ns);
	bool has_time = timed == TRF_OK;

	if (timed == TRF_ERROR_MEMORY)
		trf_out_give_up(out, ENOMEM);

	if (!is_json) {
		trf_out_format(out, "thread: tid = %" PRId64 ", id = %" PRId64, cursor->thread->tid,
			       cursor->position);
		trf_out_format(out, has_time ? ", time = %.3f ns\n" : "\n", has_time ? time_ns : 0);
		write_text(out, frames, count);
		return;
	}
	trf_json_begin(&json, NULL, '{');
	trf_json_put_signed(&json, "tid", cursor->thread->tid);
	trf_json_put_signed(&json, "id", cursor->position);
	trf_json_put_format(&json, "time_ns", has_time ? "%.3f" : "null", has_time ? time_ns : 0);
	trf_json_begin(&json, "frames", '[');
	for (size_t i = 0; i < count; i++)
		put_frame(&json, &frames[i]);
	trf_json_end(&json, ']');
	trf_json_end(&json, '}');
}

enum trf_status trf_write_stack(struct trf_cursor *cursor, const struct trf_stack_options *options,
				FILE *stream, struct trf_error *error)
{
	TRF_VECTOR(struct trf_stack_frame) frames = {.count = USUAL_DEPTH};
	struct trf_out out = {.stream = stream};
	struct trf_stack_options own;
	enum trf_status status = TRF_OK;

	TRF_REQUIRE(cursor && stream, error);
	TRF_TAKE_OPTIONS(&own, options, error);
	while (status == TRF_OK && frames.count > frames.capacity)
		status = TRF_RESERVE(&frames, frames.count)
				 ? trf_cursor_stack(cursor, own.inlines, frames.items,
						    frames.capacity, &frames.count, error)
				 : trf_no_memory(error);
	if (status == TRF_OK)
		write_frames(&out, cursor, own.json, frames.items, frames.count);
	free(frames.items);
	return status == TRF_OK ? trf_out_finish(&out, error) : status;
}
