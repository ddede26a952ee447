#include "format/bundle/switches.h"

#include "format/perf/file/list.h"
#include "format/perf/file/sample.h"
#include "format/perf/file/sideband.h"
#include "recording/switches.h"

struct trf_thread *trf_bundle_thread(struct trf_trace *trace, struct trf_bundle_tasks *tasks,
				     uint32_t pid, uint32_t tid)
{
	uint32_t known = trf_map_get(&tasks->threads, trf_pair(pid, tid));

	if (known)
		return trace->threads.items[known - 1];

	struct trf_space *space = trace->spaces.items[trf_map_get(&tasks->spaces, pid) - 1];
	struct trf_thread *thread = trf_trace_add_thread(trace, pid, tid, space);
	return thread && trf_map_set(&tasks->threads, trf_pair(pid, tid), thread->number + 1)
		       ? thread
		       : NULL;
}

static bool take_switch(struct trf_switches *switches, struct trf_bundle_tasks *tasks, bool is_out,
			uint32_t pid, uint32_t tid, uint64_t time_ns)
{
	uint64_t tsc = trf_ns_to_tsc(&switches->trace->timebase, time_ns);
	uint32_t number = TRF_THREAD_FOREIGN;

	if (trf_map_get(&tasks->spaces, pid)) {
		const struct trf_thread *thread =
			trf_bundle_thread(switches->trace, tasks, pid, tid);

		if (!thread)
			return false;
		number = thread->number;
	}
	return is_out ? trf_switches_out(switches, tsc, number)
		      : trf_switches_in(switches, tsc, number);
}

static bool is_padding(const struct trf_file *file, size_t offset)
{
	while (offset < file->size && !file->data[offset])
		offset++;
	return offset == file->size;
}

bool trf_bundle_read_switches(struct trf_trace *trace, struct trf_bundle_tasks *tasks,
			      const struct trf_file *file, struct trf_schedule *schedule)
{
	struct trf_switches switches = {.trace = trace, .schedule = schedule};
	struct trf_reader reader = {.data = file->data, .size = file->size};

	while (!is_padding(file, reader.offset)) {
		struct trf_perf_record record;
		bool is_whole = trf_perf_record_read(&reader, &record) == TRF_PERF_WHOLE;

		if (is_whole && record.type == TRF_PERF_SWITCH_CPU_WIDE) {
			trf_read_bytes(&record.body, 8); /* The other task. */

			struct trf_perf_task task = trf_perf_task_read(&record.body);
			uint64_t time_ns = trf_read_le(&record.body, 8);
			is_whole = !record.body.overrun;
			if (is_whole &&
			    !take_switch(&switches, tasks, record.misc & TRF_PERF_MISC_SWITCH_OUT,
					 task.pid, task.tid, time_ns))
				return false;
		}
		if (!is_whole || record.type == TRF_PERF_LOST)
			trf_switches_lose(&switches);
		if (!is_whole)
			return trf_switches_finish(&switches) &&
			       trf_trace_warn_of_loss(
				       trace,
				       "%s: offset %" PRIu64
				       ": the record's size is wrong, or the file is cut; later switches are unknown",
				       file->path, record.offset);
	}
	return trf_switches_finish(&switches);
}

void trf_bundle_list_switches(struct trf_lister *lister, const struct trf_file *file, uint32_t cpu)
{
	/* The event that LLDB opens. */
	struct trf_perf_event event = {.sample_type = TRF_SAMPLE_TID | TRF_SAMPLE_TIME,
				       .flags = TRF_PERF_SAMPLE_ID_ALL};
	const struct trf_perf_header header = {.events = {&event, 1, 1}};
	struct trf_reader reader = {.data = file->data, .size = file->size};
	struct trf_perf_record record;

	while (trf_perf_record_read(&reader, &record) == TRF_PERF_WHOLE)
		trf_perf_list_record(lister, &header, file->path, record, (int32_t)cpu);
}
