/* A backtrace, innermost first, as a debugger prints it. */
#include "base/file.h"
#include "base/options.h"
#include "base/output/json.h"
#include "query/items/cursor.h"

#include <errno.h>

#include <tracefold/write.h>

enum { USUAL_DEPTH = 256 };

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

static void put_frame(struct trf_json_out *json, const struct trf_stack_frame *frame)
{
	trf_json_begin(json, NULL, '{');
	trf_json_put_string(json, "function", frame->function);
	trf_json_put_string(json, "module", *frame->image ? frame->image : NULL);
	trf_json_key(json, "address");
	trf_out_format(json->out, frame->address ? "\"0x%" PRIx64 "\"" : "null", frame->address);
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
		for (size_t i = 0; i < count; i++)
			write_frame(out, i, &frames[i]);
		return;
	}
	trf_json_begin(&json, NULL, '{');
	trf_json_put_signed(&json, "tid", cursor->thread->tid);
	trf_json_put_signed(&json, "id", cursor->position);
	trf_json_key(&json, "time_ns");
	trf_out_format(out, has_time ? "%.3f" : "null", has_time ? time_ns : 0);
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
