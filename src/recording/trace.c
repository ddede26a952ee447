#include "recording/trace.h"

#include "index/index.h"
#include "stack/replay/history.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct trf_trace *trf_trace_create(const char *path)
{
	struct trf_trace *trace = aligned_alloc(_Alignof(struct trf_trace), sizeof(*trace));

	if (!trace)
		return NULL;
	*trace = (struct trf_trace){.path = strdup(path), .lock = PTHREAD_MUTEX_INITIALIZER};
	trace->shared_space.modules = &trace->modules;
	trace->functions = (struct trf_functions){.modules = &trace->modules,
						  .lock = PTHREAD_MUTEX_INITIALIZER};
	if (trace->path)
		return trace;
	free(trace);
	return NULL;
}

static void free_threads(struct trf_trace *trace)
{
	TRF_EACH(thread, &trace->threads) {
		trf_index_free(&(*thread)->index);
		free(*thread);
	}
	free(trace->threads.items);
	TRF_EACH(space, &trace->spaces) {
		trf_space_free(*space);
		free(*space);
	}
	free(trace->spaces.items);
	trf_space_free(&trace->shared_space);
}

static void free_buffers(struct trf_trace *trace)
{
	TRF_EACH(buffer, &trace->buffers)
		free(buffer->parts.items);
	free(trace->buffers.items);
	TRF_EACH(schedule, &trace->schedules) {
		free((*schedule)->executions.items);
		free(*schedule);
	}
	free(trace->schedules.items);
	TRF_EACH(filter, &trace->config.filters)
		free(filter->path);
	free(trace->config.filters.items);
	TRF_EACH(block, &trace->blocks)
		free(*block);
	free(trace->blocks.items);
	TRF_EACH(file, &trace->files)
		trf_file_close(file);
	free(trace->files.items);
}

void trf_trace_close(struct trf_trace *trace)
{
	if (!trace)
		return;
	for (size_t i = 0; i < TRF_GRAINS; i++) {
		trf_history_free(trace->histories[i]);
		trf_step_table_free(&trace->tables[i]);
	}
	trf_functions_free(&trace->functions);
	if (trace->other && trace->other->free)
		trace->other->free(trace->other_state);
	free(trace->facts.items);
	trf_map_free(&trace->died_tids);
	free_threads(trace);
	trf_modules_free(&trace->modules);
	free_buffers(trace);
	TRF_EACH(warning, &trace->warnings)
		free(*warning);
	free(trace->warnings.items);
	free(trace->losses.items);
	free(trace->kernel_dir);
	free(trace->event_names);
	free(trace->path);
	free(trace);
}

enum trf_status trf_trace_add_file(struct trf_trace *trace, const char *path, struct trf_file *file,
				   struct trf_error *error)
{
	TRF_TRY(trf_file_open(path, file, error));
	if (TRF_PUSH(&trace->files, *file))
		return TRF_OK;
	trf_file_close(file);
	return trf_no_memory(error);
}

struct trf_space *trf_trace_add_space(struct trf_trace *trace)
{
	struct trf_space *space = calloc(1, sizeof(*space));

	if (!space || !TRF_PUSH(&trace->spaces, space)) {
		free(space);
		return NULL;
	}
	space->modules = &trace->modules;
	space->shared = &trace->shared_space;
	return space;
}

struct trf_thread *trf_trace_add_thread(struct trf_trace *trace, int64_t pid, int64_t tid,
					struct trf_space *space)
{
	struct trf_thread *thread = space ? calloc(1, sizeof(*thread)) : NULL;

	if (!thread || !TRF_PUSH(&trace->threads, thread)) {
		free(thread);
		return NULL;
	}
	thread->trace = trace;
	thread->number = trace->threads.count - 1;
	thread->pid = pid;
	thread->tid = tid;
	thread->space = space;
	return thread;
}

struct trf_schedule *trf_trace_add_schedule(struct trf_trace *trace, uint32_t cpu)
{
	struct trf_schedule *schedule = calloc(1, sizeof(*schedule));

	if (!schedule || !TRF_PUSH(&trace->schedules, schedule)) {
		free(schedule);
		return NULL;
	}
	schedule->cpu = cpu;
	return TRF_PUSH(&schedule->executions, (struct trf_execution){.thread = TRF_THREAD_UNKNOWN})
		       ? schedule
		       : NULL;
}

struct trf_schedule *trf_trace_add_thread_schedule(struct trf_trace *trace,
						   const struct trf_thread *thread)
{
	struct trf_schedule *schedule = thread ? trf_trace_add_schedule(trace, TRF_NO_CPU) : NULL;

	if (schedule)
		*schedule->executions.items =
			(struct trf_execution){.thread = thread->number, .space = thread->space};
	return schedule;
}

bool trf_trace_add_part(struct trf_trace *trace, const struct trf_schedule *schedule,
			struct trf_pt_part part, bool follows_loss)
{
	struct trf_pt_buffer *last = trace->buffers.count ? TRF_LAST(&trace->buffers) : NULL;
	struct trf_pt_buffer fresh = {.config = &trace->config, .schedule = schedule};

	if (schedule->cpu == TRF_NO_CPU)
		trace->threads.items[schedule->executions.items->thread]->raw_bytes += part.size;
	if (last && last->schedule == schedule) {
		last->ends_in_loss |=
			follows_loss || (part.size && part.offset != trf_pt_buffer_end(last));
		if (!last->ends_in_loss)
			return !part.size || TRF_PUSH(&last->parts, part);
	}
	if (!part.size || (TRF_PUSH(&fresh.parts, part) && TRF_PUSH(&trace->buffers, fresh)))
		return true;
	free(fresh.parts.items);
	return false;
}

/* Returns its text, or NULL if memory ran out. */
__attribute__((format(printf, 2, 0))) static const char *
add_warning(struct trf_trace *trace, const char *format, va_list arguments)
{
	char *text;
	int length = vasprintf(&text, format, arguments);

	if (length < 0)
		return NULL;
	TRF_EACH(warning, &trace->warnings) {
		if (!strcmp(*warning, text)) {
			free(text);
			return *warning;
		}
	}
	if (TRF_PUSH(&trace->warnings, text))
		return text;
	free(text);
	return NULL;
}

bool trf_trace_warn(struct trf_trace *trace, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	bool has_memory = add_warning(trace, format, arguments);
	va_end(arguments);
	return has_memory;
}

bool trf_trace_warn_of_loss(struct trf_trace *trace, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *text = add_warning(trace, format, arguments);
	va_end(arguments);
	TRF_EACH(loss, &trace->losses)
		if (*loss == text)
			return true;
	return text && TRF_PUSH(&trace->losses, text);
}

bool trf_trace_lock_and_warn(struct trf_trace *trace, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	pthread_mutex_lock(&trace->lock);
	bool has_memory = add_warning(trace, format, arguments);
	pthread_mutex_unlock(&trace->lock);
	va_end(arguments);
	return has_memory;
}

static uint64_t first_tsc(const struct trf_pt_buffer *buffer)
{
	uint64_t end = trf_pt_buffer_end(buffer);
	uint64_t psb = trf_pt_buffer_find_psb(buffer, trf_pt_buffer_begin(buffer), end);
	struct trf_pt_header header = {0};

	if (psb < end)
		trf_pt_header_read(buffer, psb, &header);
	return header.clock.coarse;
}

bool trf_trace_seal(struct trf_trace *trace)
{
	trace->recorded_losses = trace->losses.count;
	for (size_t i = trace->buffers.count; i-- > 1;) {
		struct trf_pt_buffer *buffer = &trace->buffers.items[i];

		if (buffer[-1].schedule == buffer->schedule) {
			uint64_t tsc = first_tsc(buffer);

			buffer[-1].resume_tsc = tsc ? tsc : buffer->resume_tsc;
		}
	}
	TRF_EACH(space, &trace->spaces)
		if (!trf_space_seal(*space))
			return false;
	return trf_space_seal(&trace->shared_space) && trf_modules_tell_apart(&trace->modules);
}
