#include "input/perf/walk.h"

#include "base/progress.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static bool visit(struct trf_perf_walk *walk, struct trf_perf_record *record)
{
	return (record->type < TRF_PERF_FIRST_USER_TYPE ||
		trf_perf_header_take(&walk->header, record)) &&
	       walk->visit(walk->context, record);
}

static bool walk_data(struct trf_perf_walk *walk, const char *path, struct trf_reader data)
{
	struct trf_perf_records records = {.input = data};
	struct trf_perf_record record;
	enum trf_perf_next next;

	walk->path = path;
	do {
		size_t before = records.input.offset;

		next = walk->should_stop ? TRF_PERF_END : trf_perf_records_next(&records, &record);
		trf_stage_report_bytes(&walk->trace->progress, before, records.input.offset,
				       data.size);
		walk->is_cut = next == TRF_PERF_CUT_TAIL;
		if ((next == TRF_PERF_WHOLE || walk->is_cut) && !visit(walk, &record))
			next = TRF_PERF_NO_MEMORY;
	} while (next == TRF_PERF_WHOLE);
	trf_perf_records_free(&records);
	if (next == TRF_PERF_END || next == TRF_PERF_NO_MEMORY)
		return next == TRF_PERF_END;
	return trf_trace_warn(walk->trace,
			      "%s: offset %" PRIu64 ": %s; only what comes before is read", path,
			      record.offset, trf_perf_next_text(next));
}

/* With --threads, each of the recorder's threads writes bare records to its own data.N. */
static enum trf_status walk_folder(struct trf_perf_walk *walk, const char *main_path,
				   struct trf_error *error)
{
	unsigned count = 0;

	for (char path[PATH_MAX + 16];; count++) {
		struct trf_file file;

		snprintf(path, sizeof(path), "%.*sdata.%u",
			 (int)(trf_path_name(main_path) - main_path), main_path, count);
		if (access(path, F_OK) != 0)
			break;
		TRF_TRY(trf_trace_add_file(walk->trace, path, &file, error));

		struct trf_reader data = {.data = file.data,
					  .size = file.size,
					  .is_big_endian = walk->header.data.is_big_endian};
		if (!walk_data(walk, file.path, data))
			return trf_no_memory(error);
	}
	if (!count &&
	    !trf_trace_warn(
		    walk->trace,
		    "%s: the files data.0 and on are not beside it, so most records are missing; copy the whole folder",
		    main_path))
		return trf_no_memory(error);
	return TRF_OK;
}

static bool warn_of_header(const struct trf_perf_walk *walk, const struct trf_file *file)
{
	const struct trf_perf_header *header = &walk->header;

	if (header->is_unfinished)
		return trf_trace_warn(
			walk->trace,
			"%s: the recorder did not finish; the records up to offset %zu are read, without the list of build ids",
			file->path, file->size);
	if (header->missing_bytes)
		return trf_trace_warn(walk->trace,
				      "%s: offset %zu: the file is cut, and lacks %" PRIu64
				      " bytes of records and the list of build ids",
				      file->path, file->size, header->missing_bytes);
	return !header->damaged_offset ||
	       trf_trace_warn(
		       walk->trace,
		       "%s: offset %" PRIu64
		       ": a part of the header is damaged or cut; build ids, events or the CPU model may be missing",
		       file->path, header->damaged_offset);
}

enum trf_status trf_perf_walk(struct trf_perf_walk *walk, const struct trf_file *file,
			      struct trf_error *error)
{
	TRF_TRY(trf_perf_header_read(&walk->header, file, error));
	if (!walk_data(walk, file->path, walk->header.data) || !warn_of_header(walk, file))
		return trf_no_memory(error);
	return walk->header.is_folder ? walk_folder(walk, file->path, error) : TRF_OK;
}
