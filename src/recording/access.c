/* What the public API tells of an open trace and its threads. */
#include "base/options.h"
#include "index/index.h"
#include "recording/report.h"
#include "recording/trace.h"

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
	return file->path && file->device == facts->st_dev && file->inode == facts->st_ino;
}

bool trf_trace_reads_file(const struct trf_trace *trace, const char *path)
{
	struct stat facts;

	if (!trace || !path || stat(path, &facts) != 0)
		return false;
	TRF_EACH(file, &trace->files)
		if (is_same_file(file, &facts))
			return true;
	TRF_EACH(module, &trace->modules.modules)
		if ((*module)->state == TRF_MODULE_READY &&
		    (is_same_file(&(*module)->binary.file, &facts) ||
		     is_same_file(&(*module)->debug.file, &facts)))
			return true;
	return false;
}

const char *trf_trace_warning(struct trf_trace *trace, size_t index)
{
	if (!trace)
		return NULL;
	pthread_mutex_lock(&trace->lock);
	if (index == trace->warnings.count && !trf_report_debug_data(trace))
		trace->modules.lacks_memory = true;

	const char *warning = index < trace->warnings.count ? trace->warnings.items[index] : NULL;
	pthread_mutex_unlock(&trace->lock);
	return warning;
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

enum trf_status trf_thread_stats(struct trf_thread *thread, struct trf_thread_stats *stats,
				 struct trf_error *error)
{
	struct trf_thread_stats own;

	TRF_REQUIRE(thread && stats, error);
	TRF_TAKE_OPTIONS(&own, stats, error);
	TRF_TRY(trf_trace_decode(thread->trace, error));

	const struct trf_index *index = &thread->index;
	own = (struct trf_thread_stats){
		.size = stats->size,
		.items = index->items,
		.instructions = index->instructions,
		.samples = thread->samples,
		.raw_bytes = thread->raw_bytes,
		.index_bytes = trf_index_bytes(index),
		.executions = thread->executions,
	};
	memcpy(own.events, index->events, sizeof(index->events));
	memcpy(own.gaps, index->gaps, sizeof(index->gaps));
	memcpy(stats, &own, TRF_MIN(own.size, sizeof(own)));
	return TRF_OK;
}
