/* Opening an XRay log: its header, its threads, and the report on what it lacks. */
#include "source/xray/log.h"
#include "source/xray/bookmarks.h"

#include "base/monitor.h"
#include "format/reading/format.h"
#include "format/xray/list.h"
#include "source/xray/yaml.h"

#include <sys/mman.h>

enum { BASIC, FDR, WINDOW_SIZE = 2 << 20 };

static const struct {
	const char *label, *key, *warning;
} counts[TRF_XRAY_COUNTS] = {
	[TRF_XRAY_RECORDS] = {"Records", "recordsCount", NULL},
	[TRF_XRAY_CALLS] = {"Calls", "callsCount", NULL},
	[TRF_XRAY_EVENTS] = {"Custom and typed events", "customEventsCount", NULL},
	[TRF_XRAY_UNENTERED] =
		{"Calls with no entry", "unenteredCallsCount",
		 "calls that began before the log did (a wrapped ring, a fork or late patching), and are known by their exits alone"},
	[TRF_XRAY_LEFT_OPEN] = {"Calls left open", "openCallsCount",
				"calls still open where their thread's records end"},
	[TRF_XRAY_UNWOUND] =
		{"Calls unwound", "unwoundCallsCount",
		 "calls with no exit (an exception or longjmp), which are not timed; what ran after them may appear inside them"},
	[TRF_XRAY_STRAY_EXITS] = {"Stray exits dropped", "strayExitsCount",
				  "exits dropped because they fit no call"},
	[TRF_XRAY_EXITS_NOT_TAKEN] = {"Tail exits not taken", "untakenTailExitsCount", NULL},
	[TRF_XRAY_BACKWARD_STEPS] =
		{"Records out of time order", "backwardRecordsCount",
		 "records earlier than their thread's last, which are given its time"},
	[TRF_XRAY_DUPLICATE_BUFFERS] =
		{"Duplicate buffers dropped", "duplicateBuffersCount",
		 "buffers written twice and read once (the runtime does this in place of the buffer of a thread that is alive at the flush; join threads first)"},
	[TRF_XRAY_DUPLICATE_RECORDS] = {"Duplicate records dropped", "duplicateRecordsCount",
					"records written again after a fork, and read once"},
	[TRF_XRAY_SHORT_BUFFERS] =
		{"Buffers cut by typed events", "cutBuffersCount",
		 "buffers whose last records are lost (the runtime drops 16 bytes for each typed event; use custom events)"},
	[TRF_XRAY_BAD_BYTES] = {"Unreadable bytes", "unreadableBytesCount", NULL},
};

void trf_xray_move_window(const struct trf_xray_log *log, size_t *window, size_t offset)
{
	size_t start = *window;

	*window = offset - offset % WINDOW_SIZE;
	trf_report_reading(&log->trace->monitor, start, *window, log->file.size);
	/* A copy in memory has no file from which its pages could come back. */
	if (*window != start && start < log->file.size && log->file.inode)
		madvise((void *)(log->file.data + start),
			TRF_MIN(WINDOW_SIZE, log->file.size - start), MADV_DONTNEED);
}

struct trf_xray_thread *trf_xray_thread(struct trf_xray_log *log, int64_t pid, uint32_t tid)
{
	uint64_t key = trf_pair(pid, tid);
	uint32_t known = trf_map_get(&log->thread_index, key);

	if (known)
		return &log->threads.items[known - 1];

	struct trf_xray_thread added = {
		.thread = trf_trace_add_thread(log->trace, pid, tid, &log->trace->shared_space)};
	return added.thread && TRF_MAP_PUSH(&log->thread_index, key, &log->threads, added)
		       ? TRF_LAST(&log->threads)
		       : NULL;
}

void trf_xray_note_damage(struct trf_xray_log *log, size_t offset, size_t size, const char *problem)
{
	log->counts[TRF_XRAY_BAD_BYTES] += size;
	if (!log->first_problem || offset < log->first_problem_offset) {
		log->first_problem = problem;
		log->first_problem_offset = offset;
	}
}

static void free_log(void *state)
{
	struct trf_xray_log *log = state;

	TRF_EACH(thread, &log->threads) {
		free(thread->chunks.items);
		free(thread->seams.items);
		free(thread->callers.items);
		free(thread->survey.before.items);
		free(thread->survey.open.items);
		free(thread->survey.unentered.items);
		free(thread->survey.tail_exits.items);
		trf_map_free(&thread->survey.tail_exit_of_id);
		free(thread->oddities.items);
		trf_xray_bookmarks_free(thread->bookmarks);
	}
	free(log->threads.items);
	TRF_EACH(payload, &log->payloads)
		free((void *)payload->bytes);
	free(log->payloads.items);
	free(log->parsed.items);
	trf_map_free(&log->thread_index);
	trf_xray_names_free(&log->names);
	free(log);
}

static bool report_damage(const struct trf_xray_log *log)
{
	return !log->first_problem ||
	       trf_trace_warn_of_loss(log->trace,
				      "%s: offset %zu: %s; %" PRIu64 " bytes are left out",
				      log->file.path, log->first_problem_offset, log->first_problem,
				      log->counts[TRF_XRAY_BAD_BYTES]);
}

/*
 * Whether this count means lost records. Exits with no entry do so only in an FDR log, which wraps.
 */
static bool is_loss(const struct trf_xray_log *log, size_t count)
{
	return count == TRF_XRAY_DUPLICATE_BUFFERS || count == TRF_XRAY_SHORT_BUFFERS ||
	       (count == TRF_XRAY_UNENTERED &&
		!strcmp(log->trace->format, trf_xray_fdr_format.name));
}

static bool report(const struct trf_xray_log *log)
{
	struct trf_trace *trace = log->trace;

	if (!TRF_PUSH(&trace->facts, (struct trf_fact){"Version", "version", log->version}) ||
	    !TRF_PUSH(&trace->facts,
		      (struct trf_fact){"Ticks a second", "ticksPerSecond", log->ticks_per_second}))
		return false;
	for (size_t i = 0; i < TRF_XRAY_COUNTS; i++) {
		struct trf_fact fact = {counts[i].label, counts[i].key, log->counts[i]};

		if (!TRF_PUSH(&trace->facts, fact) ||
		    (fact.value && counts[i].warning &&
		     !(is_loss(log, i) ? trf_trace_warn_of_loss
				       : trf_trace_warn)(trace, "%s: %s: %" PRIu64, trace->path,
							 counts[i].warning, fact.value)))
			return false;
	}
	return log->first_problem || log->counts[TRF_XRAY_RECORDS] ||
	       trf_trace_warn(
		       trace,
		       "%s has no records; the runtime erases calls under 5 us unless func_duration_threshold_us=0, and writes nothing at _exit",
		       trace->path);
}

static bool has_header(const struct trf_file *file, unsigned type, unsigned last_version)
{
	struct trf_reader reader = {
		.data = file->data, .size = file->size, .is_big_endian = !*file->data};
	unsigned version = trf_read_uint(&reader, 2);

	return trf_read_uint(&reader, 2) == type && !reader.overrun && version &&
	       version <= last_version;
}

/* A ring of Intel PT that has wrapped can start with the same four bytes. */
static bool is_basic(const struct trf_file *file)
{
	struct trf_file start = {.data = file->data, .size = TRF_MIN(file->size, 1 << 20)};

	return has_header(file, BASIC, 3) && !trf_raw_format.recognises(&start);
}

static bool is_fdr(const struct trf_file *file)
{
	return has_header(file, FDR, 5);
}

static bool is_yaml(const struct trf_file *file)
{
	return trf_yaml_starts_with(file, "header:") || trf_yaml_starts_with(file, "records:");
}

static enum trf_status read_records(struct trf_xray_log *log, struct trf_error *error)
{
	const struct trf_file *file = &log->file;
	struct trf_reader reader = {.data = file->data, .size = file->size};

	if (!is_basic(file) && !is_fdr(file))
		return trf_xray_read_yaml(log, error);
	log->is_big_endian = reader.is_big_endian = !*file->data;
	log->version = trf_read_uint(&reader, 2);
	trf_read_bytes(&reader, 6);
	log->ticks_per_second = trf_read_uint(&reader, 8);
	log->buffer_size = trf_read_uint(&reader, 8);
	if (file->size < TRF_XRAY_HEADER_SIZE)
		return trf_bad_input(error, file->path, file->size,
				     "the file ends inside the header of an XRay log");
	if (!log->lister)
		return (is_basic(file) ? trf_xray_read_basic : trf_xray_read_fdr)(log, error);
	(is_basic(file) ? trf_xray_list_basic : trf_xray_list_fdr)(log);
	return TRF_OK;
}

static enum trf_status begin(struct trf_trace *trace, const struct trf_file *file,
			     const struct trf_open_options *options, struct trf_lister *lister,
			     struct trf_error *error)
{
	static const struct trf_source_kind kind = {.open_calls = trf_xray_open_calls,
						    .free = free_log};
	struct trf_xray_log *log = calloc(1, sizeof(*log));

	if (!log)
		return trf_no_memory(error);
	*log = (struct trf_xray_log){
		.trace = trace, .file = *file, .lister = lister, .origin_ticks = UINT64_MAX};
	trf_trace_add_source(trace, &kind, log, TRF_STREAM_CALLS);
	TRF_TRY(trf_xray_names_init(&log->names, trace, options, error));
	TRF_TRY(read_records(log, error));
	trf_xray_move_window(log, &log->window, SIZE_MAX);
	return report_damage(log) ? TRF_OK : trf_no_memory(error);
}

static enum trf_status read_log(struct trf_trace *trace, const struct trf_file *file,
				const struct trf_open_options *options, struct trf_error *error)
{
	TRF_TRY(begin(trace, file, options, NULL, error));

	struct trf_xray_log *log = trf_source_with(trace, TRF_STREAM_CALLS)->state;
	TRF_EACH(thread, &log->threads)
		if (!trf_xray_end_survey(log, thread))
			return trf_no_memory(error);
	return report(log) && trf_xray_names_resolve(&log->names, trace) ? TRF_OK
									 : trf_no_memory(error);
}

static enum trf_status list(struct trf_trace *trace, const struct trf_file *file,
			    struct trf_lister *lister, struct trf_error *error)
{
	return begin(trace, file, &(struct trf_open_options){0}, lister, error);
}

const struct trf_format trf_xray_basic_format = {
	.name = "xray-basic", .recognises = is_basic, .read_alone = read_log, .read = list};
const struct trf_format trf_xray_fdr_format = {
	.name = "xray-fdr", .recognises = is_fdr, .read_alone = read_log, .read = list};
const struct trf_format trf_xray_yaml_format = {
	.name = "xray-yaml", .recognises = is_yaml, .read_alone = read_log, .read = list};
