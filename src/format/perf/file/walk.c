#include "format/perf/file/walk.h"

#include "base/monitor.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* There is at most one for each CPU. A higher number is a date, or the like. */
enum { MOST_PARTS = 8192 };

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
		if (!trf_report_reading(walk->monitor, before, records.input.offset, data.size))
			walk->should_stop = walk->is_called_off = true;
		walk->is_cut = next == TRF_PERF_CUT_TAIL;
		if ((next == TRF_PERF_WHOLE || walk->is_cut) && !visit(walk, &record))
			next = TRF_PERF_NO_MEMORY;
	} while (next == TRF_PERF_WHOLE);
	trf_perf_records_free(&records);
	if (next == TRF_PERF_END || next == TRF_PERF_NO_MEMORY)
		return next == TRF_PERF_END;
	return trf_trace_warn_of_loss(walk->trace,
				      "%s: offset %" PRIu64 ": %s; only what comes before is read",
				      path, record.offset, trf_perf_next_text(next));
}

/* 1 + the highest N of the files data.N beside @p main_path. */
static unsigned count_parts(const char *main_path)
{
	char path[PATH_MAX + 16], *end;
	DIR *folder = opendir(trf_path_beside(path, sizeof(path), main_path, "."));
	unsigned count = 0;

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		if (strncmp(entry->d_name, "data.", 5) != 0 ||
		    !isdigit((unsigned char)entry->d_name[5]))
			continue;

		unsigned long number = strtoul(entry->d_name + 5, &end, 10);
		if (!*end && number < MOST_PARTS)
			count = TRF_MAX(count, number + 1);
	}
	if (folder)
		closedir(folder);
	return count;
}

/* Each pass over samples comes here, and only the first has to map the file. */
static enum trf_status open_part(struct trf_trace *trace, const char *path, struct trf_file *file,
				 struct trf_error *error)
{
	TRF_EACH(known, &trace->files) {
		*file = *known;
		if (!strcmp(known->path, path))
			return TRF_OK;
	}
	return trf_trace_add_file(trace, path, file, error);
}

/* With --threads, each of the recorder's threads writes bare records to its own data.N. */
static enum trf_status walk_folder(struct trf_perf_walk *walk, const char *main_path,
				   struct trf_error *error)
{
	unsigned count = count_parts(main_path);

	for (unsigned number = 0; number < count; number++) {
		char name[16], path[PATH_MAX + 16];
		struct trf_file file;

		snprintf(name, sizeof(name), "data.%u", number);
		if (access(trf_path_beside(path, sizeof(path), main_path, name), F_OK) != 0) {
			if (!trf_trace_warn_of_loss(
				    walk->trace,
				    "%s is missing, and so are its records; copy the whole folder",
				    path))
				return trf_no_memory(error);
			continue;
		}
		TRF_TRY(open_part(walk->trace, path, &file, error));

		struct trf_reader data = {.data = file.data,
					  .size = file.size,
					  .is_big_endian = walk->header.data.is_big_endian};
		if (!walk_data(walk, file.path, data))
			return trf_no_memory(error);
	}
	if (!count &&
	    !trf_trace_warn_of_loss(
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
		return trf_trace_warn_of_loss(
			walk->trace,
			"%s: the recorder did not finish; the records up to offset %zu are read, without the list of build ids",
			file->path, file->size);
	if (header->missing_bytes)
		return trf_trace_warn_of_loss(walk->trace,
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
	if (walk->header.is_folder)
		TRF_TRY(walk_folder(walk, file->path, error));
	return walk->is_called_off ? trf_explain(error, TRF_ERROR_STOPPED) : TRF_OK;
}
