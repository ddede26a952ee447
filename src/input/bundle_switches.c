#include "input/bundle_switches.h"

#include "base/reader.h"
#include "trace/switches.h"

#include <linux/perf_event.h>

enum { HEADER_SIZE = 8 };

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
		size_t offset = reader.offset;
		uint32_t type = trf_read_le(&reader, 4), misc = trf_read_le(&reader, 2);
		struct trf_reader body =
			trf_reader_take(&reader, trf_read_le(&reader, 2) - HEADER_SIZE);

		if (type == PERF_RECORD_SWITCH_CPU_WIDE) {
			trf_read_bytes(&body, 8); /* The other task. */

			uint32_t pid = trf_read_le(&body, 4), tid = trf_read_le(&body, 4);
			uint64_t time_ns = trf_read_le(&body, 8);
			if (!body.overrun &&
			    !take_switch(&switches, tasks, misc & PERF_RECORD_MISC_SWITCH_OUT, pid,
					 tid, time_ns))
				return false;
		}
		if (type == PERF_RECORD_LOST || body.overrun)
			trf_switches_lose(&switches);
		if (body.overrun)
			return trf_switches_finish(&switches) &&
			       trf_trace_warn(
				       trace,
				       "%s: offset %zu: the record's size is wrong, or the file is cut; later switches are unknown",
				       file->path, offset);
	}
	return trf_switches_finish(&switches);
}
