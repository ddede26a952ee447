#include "writer/draft.h"

#include "base/error.h"
#include "format/perf/file/header.h"
#include "writer/output.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_ROOM = PATH_MAX + 64 };

/* Whether it is what `perf record --kcore` makes. */
static bool is_recording_folder(const char *path)
{
	char inner[PATH_ROOM];

	return snprintf(inner, sizeof(inner), "%s/kcore_dir", path) < PATH_ROOM &&
	       !access(inner, F_OK);
}

/* Whatever else the user has put there stays, and so does the folder then. */
static void remove_recording_folder(const char *path)
{
	static const char *const files[] = {"data", "kcore_dir/kcore", "kcore_dir/kallsyms",
					    "kcore_dir/modules"};
	int folder = open(path, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (folder < 0)
		return;
	for (size_t i = 0; i < TRF_COUNT(files); i++)
		unlinkat(folder, files[i], 0);
	unlinkat(folder, "kcore_dir", AT_REMOVEDIR);
	close(folder);
	rmdir(path);
}

enum trf_status draft_begin(struct draft *draft, const char *output, struct trf_error *error)
{
	struct stat existing;
	bool exists = !stat(output, &existing);

	draft->output = exists && S_ISCHR(existing.st_mode) ? NULL : output;
	if (exists && draft->output && !S_ISREG(existing.st_mode) && !is_recording_folder(output))
		return trf_fail(error, TRF_ERROR_IO, "%s: not a regular file", output);
	snprintf(draft->folder, sizeof(draft->folder), "%s.part-XXXXXX",
		 draft->output ? output : P_tmpdir "/tracefold");
	if (!mkdtemp(draft->folder))
		return trf_fail(error, TRF_ERROR_IO, "cannot write %s: %m", output);
	snprintf(draft->path, sizeof(draft->path), "%s/perf.data", draft->folder);
	return TRF_OK;
}

static void count_record(struct draft_contents *contents, struct trf_perf_record *record)
{
	if (record->type == TRF_PERF_AUXTRACE)
		contents->trace_bytes += record->tail.size;
	if (record->type != TRF_PERF_AUX)
		return;
	trf_read_bytes(&record->body, 16); /* The offset and the size. */

	uint64_t flags = trf_read_uint(&record->body, 8);
	contents->overruns += flags & PERF_AUX_FLAG_TRUNCATED && !(flags & PERF_AUX_FLAG_OVERWRITE);
}

struct draft_contents draft_read(const struct draft *draft)
{
	struct draft_contents contents = {0};
	struct trf_perf_header header = {0};
	struct trf_file file;
	char path[PATH_ROOM];

	snprintf(path, sizeof(path), "%s%s", draft->path,
		 is_recording_folder(draft->path) ? "/data" : "");
	if (trf_file_open(path, &file, NULL) == TRF_OK && trf_perf_recognise(&file) &&
	    trf_perf_header_read(&header, &file, NULL) == TRF_OK) {
		struct trf_perf_records records = {.input = header.data};
		struct trf_perf_record record;
		enum trf_perf_next next;

		do {
			next = trf_perf_records_next(&records, &record);
			if (next == TRF_PERF_WHOLE || next == TRF_PERF_CUT_TAIL)
				count_record(&contents, &record);
		} while (next == TRF_PERF_WHOLE);
		trf_perf_records_free(&records);
	}
	trf_perf_header_free(&header);
	trf_file_close(&file);
	return contents;
}

void draft_clear(const struct draft *draft)
{
	if (unlink(draft->path))
		remove_recording_folder(draft->path);
}

void draft_discard(const struct draft *draft)
{
	draft_clear(draft);
	rmdir(draft->folder);
}

enum trf_status draft_replace_output(const struct draft *draft, struct trf_error *error)
{
	const char *output = draft->output;
	char old[PATH_ROOM];
	int claim;

	if (!output)
		return TRF_OK;
	snprintf(old, sizeof(old), "%s.old", output);
	if (!access(output, F_OK) && is_recording_folder(old))
		remove_recording_folder(old);
	if (is_recording_folder(output)) {
		unlink(old);
		if (rename(output, old))
			return trf_fail(error, TRF_ERROR_IO, "cannot keep %s as %s: %m", output,
					old);
	}
	TRF_TRY(output_claim(output, &claim, error));
	if (is_recording_folder(draft->path))
		unlink(output);

	enum trf_status status =
		rename(draft->path, output)
			? trf_fail(error, TRF_ERROR_IO, "cannot write %s: %m", output)
			: TRF_OK;
	close(claim);
	return status;
}

enum trf_status draft_publish(const struct draft *draft, struct trf_error *error)
{
	struct trf_error cause;

	if (draft_replace_output(draft, &cause) != TRF_OK)
		return trf_fail(error, TRF_ERROR_IO, "%s; the recording is %s", cause.message,
				draft->path);
	draft_discard(draft);
	return TRF_OK;
}
