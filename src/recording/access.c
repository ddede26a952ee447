/* What the public API tells of an open trace and its threads. */
#include "recording/report.h"
#include "recording/trace.h"

#include <string.h>
#include <sys/stat.h>

const char *trf_trace_format(const struct trf_trace *trace)
{
	return trace ? trace->format : NULL;
}

bool trf_trace_is_emulated(const struct trf_trace *trace)
{
	return trace && trace->is_emulated;
}

static bool is_same_file(const struct trf_file *file, const struct stat *facts)
{
	return file->inode && file->device == facts->st_dev && file->inode == facts->st_ino;
}

bool trf_trace_note_listed(struct trf_trace *trace, const struct trf_trace *listing)
{
	bool has_memory = true;

	pthread_mutex_lock(&trace->listed_lock);
	TRF_EACH(file, &listing->files)
		has_memory &= TRF_PUSH(&trace->listed, (struct trf_file){.device = file->device,
									 .inode = file->inode});
	pthread_mutex_unlock(&trace->listed_lock);
	return has_memory;
}

static bool is_listed(struct trf_trace *trace, const struct stat *facts)
{
	bool is_found = false;

	pthread_mutex_lock(&trace->listed_lock);
	TRF_EACH(file, &trace->listed)
		is_found |= is_same_file(file, facts);
	pthread_mutex_unlock(&trace->listed_lock);
	return is_found;
}

bool trf_trace_reads_file(const struct trf_trace *trace, const char *path)
{
	struct stat facts;

	if (!trace || !path || stat(path, &facts) != 0)
		return false;
	TRF_EACH(file, &trace->files)
		if (is_same_file(file, &facts))
			return true;
	TRF_EACH(module, &trace->modules.modules) {
		pthread_mutex_lock(&(*module)->lock);
		bool is_read = (*module)->state == TRF_MODULE_READY &&
			       (is_same_file(&(*module)->binary.file, &facts) ||
				is_same_file(&(*module)->debug.file, &facts));
		pthread_mutex_unlock(&(*module)->lock);
		if (is_read)
			return true;
	}
	return is_listed((struct trf_trace *)trace, &facts);
}

const struct trf_source *trf_source_with(const struct trf_trace *trace, enum trf_stream stream)
{
	for (size_t i = 0; trace && i < trace->source_count; i++)
		if (trace->sources[i].finest && trace->sources[i].finest <= stream)
			return &trace->sources[i];
	return NULL;
}

bool trf_trace_has_stream(const struct trf_trace *trace, enum trf_stream stream)
{
	return trf_source_with(trace, stream);
}

enum trf_status trf_trace_need_items(const struct trf_trace *trace, struct trf_error *error)
{
	if (trf_trace_has_stream(trace, TRF_STREAM_ITEMS))
		return TRF_OK;
	return trf_fail(error, TRF_ERROR_UNAVAILABLE, "%s holds no instructions", trace->path);
}

/* Where samples lie beside a finer source, only naming them or their event chooses them. */
const struct trf_source *trf_source_of_metric(const struct trf_trace *trace,
					      const struct trf_profile_options *options)
{
	const struct trf_source *finest = trf_source_with(trace, TRF_STREAM_PATHS);

	return !finest || options->event || (options->metric && !strcmp(options->metric, "samples"))
		       ? &trace->sources[trace->source_count - 1]
		       : finest;
}

const char *trf_trace_warning(struct trf_trace *trace, size_t index)
{
	if (!trace)
		return NULL;
	if (!trf_monitor_warning(&trace->monitor, index) && !trf_report_debug_data(trace))
		trace->modules.lacks_memory = true;
	return trf_monitor_warning(&trace->monitor, index);
}

const char *trf_query_warning(struct trf_trace *trace, struct trf_monitor *monitor, size_t index)
{
	const char *text = trf_trace_warning(trace, index);
	size_t count = 0;

	if (text || monitor == &trace->monitor)
		return text;
	while (trf_monitor_warning(&trace->monitor, count))
		count++;
	return trf_monitor_warning(monitor, index - count);
}

size_t trf_trace_thread_count(const struct trf_trace *trace)
{
	return trace ? trace->threads.count : 0;
}

struct trf_thread *trf_trace_thread(const struct trf_trace *trace, size_t index)
{
	return index < trf_trace_thread_count(trace) ? trace->threads.items[index] : NULL;
}

int64_t trf_thread_pid(const struct trf_thread *thread)
{
	return thread ? thread->pid : -1;
}

int64_t trf_thread_tid(const struct trf_thread *thread)
{
	return thread ? thread->tid : -1;
}

const char *trf_thread_name(const struct trf_thread *thread)
{
	return thread ? thread->name : "";
}

bool trf_thread_died(const struct trf_thread *thread)
{
	return thread && thread->tid > 0 && trf_map_get(&thread->trace->died_tids, thread->tid);
}
