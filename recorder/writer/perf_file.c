#include "perf_file.h"

#include "base/error.h"
#include "format/perf/file/emulation.h"
#include "format/perf/file/record.h"
#include "output.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

enum { HEADER_BYTES = 104, ATTR_BYTES = 128, SECTION_BYTES = 16, FIXED_FEATURE_BYTES = 512 };
enum { PT_PMU = 8, PT_ID = 1, SIDEBAND_ID = 2, EVENT_COUNT = 2 };

/* The bits of an intel_pt event's config. */
enum {
	PT_PASS_THROUGH = 1,
	PT_CYC = 1 << 1,
	PT_MTC = 1 << 9,
	PT_TSC = 1 << 10,
	PT_NORETCOMP = 1 << 11,
	PT_BRANCH = 1 << 13,
	PT_MTC_PERIOD = 15 << 14,
	PT_PSB_PERIOD_SHIFT = 24,
};

enum { BUILD_IDS = 2, ARCH = 6, CPU_DESCRIPTION = 8, AUXTRACE_INDEX = 18 };

/*
 * What perf.data has no field for goes in the CPU's description, which perf shows and keeps. perf
 * rejects an unknown record, and `perf inject` crashes on an unknown feature.
 */
static const char emulation_mark[] = TRF_PERF_EMULATION_MARK;

static void append(struct perf_file *file, trf_bytes *bytes, const void *data, size_t size)
{
	if (size && !trf_bytes_append(bytes, data, size))
		file->failure = ENOMEM;
}

/* The file has the host's byte order, as perf's do. */
#define APPEND(file, bytes, type, ...)                                                             \
	append(file, bytes, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define PUT32(file, ...) APPEND(file, &(file)->record, uint32_t, __VA_ARGS__)
#define PUT64(file, ...) APPEND(file, &(file)->record, uint64_t, __VA_ARGS__)

static const uint8_t zeros[8];

static size_t padded_size(const char *text)
{
	return (strlen(text) / 8 + 1) * 8;
}

static void append_text(struct perf_file *file, trf_bytes *bytes, const char *text)
{
	append(file, bytes, text, strlen(text));
	append(file, bytes, zeros, padded_size(text) - strlen(text));
}

static void write_bytes(struct perf_file *file, const void *bytes, size_t size)
{
	if (size && !file->failure && fwrite(bytes, size, 1, file->file) != 1)
		file->failure = errno;
	file->size += size;
}

static void write_fields(struct perf_file *file)
{
	write_bytes(file, file->record.items, file->record.count);
	file->record.count = 0;
}

static void write_record(struct perf_file *file, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = {type, misc, sizeof(header) + file->record.count};

	write_bytes(file, &header, sizeof(header));
	write_fields(file);
}

static void write_sideband(struct perf_file *file, uint32_t type, uint16_t misc, struct task task)
{
	PUT32(file, task.pid, task.tid);
	PUT64(file, task.time_ns, type == PERF_RECORD_ITRACE_START ? PT_ID : SIDEBAND_ID);
	write_record(file, type, misc);
}

static void write_header(struct perf_file *file, uint64_t data_size, const uint64_t features[4])
{
	uint64_t entry_size = ATTR_BYTES + SECTION_BYTES;

	append(file, &file->record, "PERFILE2", 8);
	PUT64(file, HEADER_BYTES, entry_size, HEADER_BYTES + 8 * EVENT_COUNT,
	      entry_size * EVENT_COUNT, file->data_offset, data_size, 0, 0);
	append(file, &file->record, features, 4 * sizeof(*features));
	write_fields(file);
}

static void write_event(struct perf_file *file, struct perf_event_attr attr, unsigned id)
{
	uint8_t bytes[ATTR_BYTES] = {0};

	attr.size = ATTR_BYTES;
	attr.sample_period = 1;
	attr.sample_type =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_IDENTIFIER;
	attr.exclude_kernel = attr.exclude_hv = attr.sample_id_all = attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	memcpy(bytes, &attr, TRF_MIN(sizeof(attr), sizeof(bytes)));
	write_bytes(file, bytes, sizeof(bytes));
	PUT64(file, HEADER_BYTES + 8 * (id - PT_ID), 8);
	write_fields(file);
}

static void write_preamble(struct perf_file *file)
{
	const struct recording *recording = file->recording;
	uint64_t config = PT_PASS_THROUGH | PT_BRANCH | PT_TSC |
			  (recording->no_return_compression ? PT_NORETCOMP : 0) |
			  __builtin_ctzll(recording->psb_period / MIN_PSB_PERIOD)
				  << PT_PSB_PERIOD_SHIFT;

	file->data_offset = HEADER_BYTES + EVENT_COUNT * (8 + ATTR_BYTES + SECTION_BYTES);
	write_header(file, 0, (uint64_t[4]){0});
	PUT64(file, PT_ID, SIDEBAND_ID);
	write_fields(file);
	write_event(file, (struct perf_event_attr){.type = PT_PMU, .config = config}, PT_ID);
	write_event(file,
		    (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
					     .config = PERF_COUNT_SW_DUMMY,
					     .mmap = 1,
					     .mmap2 = 1,
					     .build_id = 1,
					     .comm = 1,
					     .comm_exec = 1,
					     .task = 1},
		    SIDEBAND_ID);

	PUT64(file, 0, 1, 0); /* Shift, multiplier and zero: a tick is a nanosecond. */
	write_record(file, TRF_PERF_TIME_CONV, 0);
	PUT32(file, 1, 0); /* Intel PT. */
	PUT64(file, PT_PMU, 0, 1, 0, true, PT_TSC, PT_NORETCOMP);
	PUT64(file, false, false, false); /* No switches, no snapshots, no per-CPU buffers. */
	PUT64(file, PT_MTC, PT_MTC_PERIOD, 0, 0, PT_CYC, 0, 0); /* No clock ratios, no filter. */
	write_record(file, TRF_PERF_AUXTRACE_INFO, 0);
}

enum trf_status perf_file_create(struct perf_file *file, const struct recording *recording,
				 const char *path, struct trf_error *error)
{
	struct stat facts;
	int descriptor;

	TRF_TRY(output_claim(path, &descriptor, error));
	*file = (struct perf_file){.recording = recording,
				   .is_device =
					   !fstat(descriptor, &facts) && S_ISCHR(facts.st_mode)};
	file->file = fdopen(descriptor, "w");
	if (!file->file)
		return trf_fail(error, TRF_ERROR_IO, "cannot write %s: %m", recording->output);
	append(file, &file->description, emulation_mark, strlen(emulation_mark));
	write_preamble(file);
	return TRF_OK;
}

void perf_file_add_name(struct perf_file *file, struct task task, const char *name, bool is_exec)
{
	PUT32(file, task.pid, task.tid);
	append_text(file, &file->record, name);
	write_sideband(file, PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0, task);
}

static void write_task(struct perf_file *file, uint32_t type, struct task task, struct task parent)
{
	PUT32(file, task.pid, parent.pid, task.tid, parent.tid);
	PUT64(file, task.time_ns);
	write_sideband(file, type, 0, task);
}

void perf_file_add_fork(struct perf_file *file, struct task task, struct task parent)
{
	write_task(file, PERF_RECORD_FORK, task, parent);
}

void perf_file_add_exit(struct perf_file *file, struct task task)
{
	write_task(file, PERF_RECORD_EXIT, task, task);
}

void perf_file_add_trace_start(struct perf_file *file, struct task task)
{
	PUT32(file, task.pid, task.tid);
	write_sideband(file, PERF_RECORD_ITRACE_START, 0, task);
}

void perf_file_add_mapping(struct perf_file *file, struct task task, const struct mapping *mapping)
{
	uint16_t misc = mapping->id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0;

	PUT32(file, task.pid, task.tid);
	PUT64(file, mapping->address, mapping->size, mapping->offset);
	APPEND(file, &file->record, uint8_t, mapping->id.size, 0, 0, 0);
	append(file, &file->record, mapping->id.bytes, BUILD_ID_BYTES);
	PUT32(file, PROT_READ | PROT_EXEC, MAP_PRIVATE);
	append_text(file, &file->record, mapping->path);
	write_sideband(file, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | misc, task);
}

void perf_file_add_build_id(struct perf_file *file, const char *path, const struct build_id *id)
{
	struct perf_event_header header = {
		.misc = PERF_RECORD_MISC_USER | TRF_PERF_MISC_BUILD_ID_SIZE,
		.size = sizeof(header) + 4 + BUILD_ID_BYTES + 4 + padded_size(path),
	};

	append(file, &file->build_ids, &header, sizeof(header));
	APPEND(file, &file->build_ids, int32_t, -1); /* The host, not a guest. */
	append(file, &file->build_ids, id->bytes, BUILD_ID_BYTES);
	APPEND(file, &file->build_ids, uint8_t, id->size, 0, 0, 0);
	append_text(file, &file->build_ids, path);
}

void perf_file_add_packets(struct perf_file *file, struct stream *stream, const uint8_t *packets,
			   size_t size)
{
	uint64_t padding = -size % 8, start = file->size;

	PUT64(file, size + padding, stream->offset, stream->task.time_ns);
	PUT32(file, stream->number, stream->task.tid, -1, 0);
	write_record(file, TRF_PERF_AUXTRACE, 0);
	APPEND(file, &file->index, uint64_t, start, file->size - start);
	write_bytes(file, packets, size);
	write_bytes(file, zeros, padding);
	stream->offset += size + padding;
	file->packet_bytes += size;
}

void perf_file_add_note(struct perf_file *file, const char *format, ...)
{
	char text[WATCHED_NAME_BYTES + 96] = "; ";
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text + 2, sizeof(text) - 2, format, arguments);
	va_end(arguments);
	append(file, &file->description, text, strlen(text));
}

void perf_file_add_fatal_signal(struct perf_file *file, struct task task, int signal,
				uint64_t address, bool is_fault)
{
	const char *name = sigabbrev_np(signal);

	perf_file_add_note(file, "thread %d: SIG%s %s 0x%" PRIx64, task.tid, name ? name : "RT",
			   is_fault ? "at" : "before", address);
}

uint64_t perf_file_overhead(const struct perf_file *file)
{
	return file->size - file->packet_bytes + file->build_ids.count + file->index.count +
	       file->description.count + FIXED_FEATURE_BYTES;
}

static void put_string(struct perf_file *file, const char *text)
{
	PUT32(file, padded_size(text));
	append_text(file, &file->record, text);
}

static void put_feature(struct perf_file *file, unsigned feature)
{
	if (feature == BUILD_IDS) {
		append(file, &file->record, file->build_ids.items, file->build_ids.count);
	} else if (feature == ARCH) {
		put_string(file, "x86_64");
	} else if (feature == CPU_DESCRIPTION) {
		append(file, &file->description, "", 1);
		put_string(file, file->failure ? "" : (const char *)file->description.items);
	} else {
		PUT64(file, file->index.count / SECTION_BYTES);
		append(file, &file->record, file->index.items, file->index.count);
	}
}

static void write_features(struct perf_file *file, uint64_t bits[4])
{
	static const unsigned features[] = {BUILD_IDS, ARCH, CPU_DESCRIPTION, AUXTRACE_INDEX};
	uint64_t sections[TRF_COUNT(features)][2];

	for (size_t i = 0; i < TRF_COUNT(features); i++) {
		size_t start = file->record.count;

		put_feature(file, features[i]);
		sections[i][0] = file->size + sizeof(sections) + start;
		sections[i][1] = file->record.count - start;
		bits[features[i] / 64] |= UINT64_C(1) << features[i] % 64;
	}
	write_bytes(file, sections, sizeof(sections));
	write_fields(file);
}

enum trf_status perf_file_close(struct perf_file *file, struct trf_error *error)
{
	uint64_t features[4] = {0};

	write_record(file, TRF_PERF_FINISHED_ROUND, 0);

	uint64_t data_size = file->size - file->data_offset;
	write_features(file, features);
	if (!file->failure && fseek(file->file, 0, SEEK_SET))
		file->failure = errno;
	write_header(file, data_size, features);
	file->size -= HEADER_BYTES;
	if (fclose(file->file) && !file->failure)
		file->failure = errno;
	free(file->record.items);
	free(file->build_ids.items);
	free(file->index.items);
	free(file->description.items);
	if (file->failure)
		return trf_fail(error, TRF_ERROR_IO, "cannot write %s: %s", file->recording->output,
				strerror(file->failure));
	return TRF_OK;
}
