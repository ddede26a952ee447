#include "recording/trace.h"

#include "binary/space/placements.h"
#include <string.h>

struct trf_trace *trf_trace_create(const char *path)
{
	struct trf_trace *trace = aligned_alloc(_Alignof(struct trf_trace), sizeof(*trace));

	if (!trace)
		return NULL;
	*trace = (struct trf_trace){.path = strdup(path)};
	trace->modules.pool = &trace->pool;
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
	TRF_EACH(thread, &trace->threads)
		free(*thread);
	free(trace->threads.items);
	TRF_EACH(space, &trace->spaces) {
		trf_space_free(*space);
		free(*space);
	}
	free(trace->spaces.items);
	trf_space_free(&trace->shared_space);
	TRF_EACH(schedule, &trace->schedules) {
		free((*schedule)->executions.items);
		free(*schedule);
	}
	free(trace->schedules.items);
}

void trf_trace_close(struct trf_trace *trace)
{
	if (!trace)
		return;
	for (size_t i = 0; i < TRF_GRAINS; i++)
		trf_once_free(&trace->histories[i]);
	trf_once_free(&trace->indexed);
	for (size_t i = trace->source_count; i--;)
		if (trace->sources[i].kind->free)
			trace->sources[i].kind->free(trace->sources[i].state);
	trf_functions_free(&trace->functions);
	free(trace->facts.items);
	TRF_EACH(condition, &trace->conditions)
		free(*condition);
	free(trace->conditions.items);
	trf_map_free(&trace->died_tids);
	free_threads(trace);
	trf_modules_free(&trace->modules);
	trf_pool_free(&trace->pool);
	TRF_EACH(file, &trace->files)
		trf_file_close(file);
	free(trace->files.items);
	free(trace->listed.items);
	trf_monitor_clear(&trace->monitor);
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

bool trf_trace_add_condition(struct trf_trace *trace, const char *text, size_t max_length)
{
	char *condition = strndup(text, max_length);

	if (condition && TRF_PUSH(&trace->conditions, condition))
		return true;
	free(condition);
	return false;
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

void trf_trace_add_source(struct trf_trace *trace, const struct trf_source_kind *kind, void *state,
			  enum trf_stream finest)
{
	trace->sources[trace->source_count++] = (struct trf_source){kind, state, finest};
}

bool trf_trace_warn(struct trf_trace *trace, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	bool has_memory = trf_monitor_warn(&trace->monitor, false, format, arguments);
	va_end(arguments);
	return has_memory;
}

bool trf_trace_warn_of_loss(struct trf_trace *trace, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	bool has_memory = trf_monitor_warn(&trace->monitor, true, format, arguments);
	va_end(arguments);
	return has_memory;
}

bool trf_query_warn(struct trf_trace *trace, struct trf_monitor *monitor, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	bool has_memory =
		trf_monitor_warn(trf_monitor_of(trace, monitor), false, format, arguments);
	va_end(arguments);
	return has_memory;
}

static bool place_images(struct trf_trace *trace)
{
	const struct trf_space *all = &trace->shared_space;

	TRF_EACH(space, &trace->spaces) {
		if ((*space)->is_layer || *space == all->shared)
			continue;
		for (const struct trf_space *part = *space; part && part != all;
		     part = part->shared)
			if (!trf_placements_add(&trace->modules, *space, part))
				return false;
	}
	for (; all; all = all->shared)
		if (!trf_placements_add(&trace->modules, NULL, all))
			return false;
	return true;
}

bool trf_trace_seal(struct trf_trace *trace)
{
	trace->recorded_losses = trace->monitor.losses.count;
	TRF_EACH(space, &trace->spaces)
		if (!trf_space_seal(*space))
			return false;
	return trf_space_seal(&trace->shared_space) && place_images(trace) &&
	       trf_modules_tell_apart(&trace->modules);
}
