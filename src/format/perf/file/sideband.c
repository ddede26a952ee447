#include "format/perf/file/sideband.h"

#include "format/perf/file/feature.h"

struct trf_perf_task trf_perf_task_read(struct trf_reader *body)
{
	int32_t pid = (int32_t)trf_read_uint(body, 4);

	return (struct trf_perf_task){pid, (int32_t)trf_read_uint(body, 4)};
}

struct trf_perf_mmap trf_perf_mmap_read(struct trf_perf_record *record)
{
	struct trf_reader *body = &record->body;
	struct trf_perf_mmap map = {
		.task = trf_perf_task_read(body),
		.is_code = !(record->misc & TRF_PERF_MISC_MMAP_DATA),
		.is_kernel = (record->misc & TRF_PERF_MISC_MODE) == TRF_PERF_MODE_KERNEL,
	};

	map.start = trf_read_uint(body, 8);
	map.size = trf_read_uint(body, 8);
	map.file_offset = trf_read_uint(body, 8);
	if (record->type == TRF_PERF_MMAP2) {
		if (record->misc & TRF_PERF_MISC_MMAP_BUILD_ID) {
			unsigned id_size = trf_read_le(body, 4) & 0xff;

			map.build_id = trf_perf_build_id(trf_read_bytes(body, 20), id_size);
		} else {
			trf_read_bytes(body, 8); /* The device. */
			map.inode = trf_read_uint(body, 8);
			trf_read_bytes(body, 8); /* The inode's generation. */
		}
		trf_read_bytes(body, 8); /* The protection and the flags. */
	}
	map.path = trf_read_string(body);
	return map;
}

struct trf_perf_task trf_perf_fork_read(struct trf_reader *body, struct trf_perf_task *parent)
{
	struct trf_perf_task child;

	child.pid = (int32_t)trf_read_uint(body, 4);
	parent->pid = (int32_t)trf_read_uint(body, 4);
	child.tid = (int32_t)trf_read_uint(body, 4);
	parent->tid = (int32_t)trf_read_uint(body, 4);
	return child;
}

struct trf_perf_auxtrace trf_perf_auxtrace_read(struct trf_reader *body)
{
	struct trf_perf_auxtrace auxtrace;

	trf_read_bytes(body, 8); /* The size of the tail. */
	auxtrace.offset = trf_read_uint(body, 8);
	auxtrace.reference_tsc = trf_read_uint(body, 8);
	auxtrace.index = trf_read_uint(body, 4);
	auxtrace.tid = (int32_t)trf_read_uint(body, 4);
	auxtrace.cpu = (int32_t)trf_read_uint(body, 4);
	return auxtrace;
}
