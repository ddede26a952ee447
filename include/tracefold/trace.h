/*
 * A recording and its threads.
 *
 * Opening reads only what describes the recording. The first call that needs the instructions
 * decodes all threads, on all cores, and keeps a small index. Calls on one trace may come from
 * several threads at once, except trf_trace_close(). They run side by side and share the cores.
 */
#ifndef TRACEFOLD_TRACE_H
#define TRACEFOLD_TRACE_H

#include <tracefold/item.h>
#include <tracefold/monitor.h>
#include <tracefold/remedy.h>

struct trf_trace;
struct trf_thread;

/** Code that the caller supplies: an ELF file, a file of flat code, or bytes in memory. */
struct trf_code {
	const char *path;  /* With bytes, only a name to show. */
	const void *bytes; /* NULL for a file. Copied. */
	size_t size;

	/*
	 * Where the lowest segment ran. Without it, the file stands in for the recording's module
	 * of the same build id or name; in a raw trace, it lies where it was linked.
	 */
	bool has_address;
	uint64_t address;
	TRF_SPARE_ROOM;
};

/** For raw traces and bundles, which say little or nothing of this. 0 keeps what they do say. */
struct trf_pt_settings {
	unsigned cpu_family, cpu_model; /* For errata. */
	uint32_t tsc_ticks, ctc_ticks;	/* CPUID leaf 0x15: EBX and EAX. With these, MTC is used. */
	unsigned mtc_period;
	unsigned nominal_ratio; /* The TSC's frequency over 100 MHz. With it, CYC is used. */
	uint64_t tsc_hz;	/* With it, items have times. */
	bool no_branches;	/* Recorded with branch=0. */

	/* Address filters: start and end, exclusive, of each traced range. */
	const uint64_t (*ranges)[2];
	size_t range_count;
	uint64_t reserved[8];
};

struct trf_open_options {
	size_t size;   /* sizeof this struct, so that fields can be added */
	unsigned jobs; /* 0 uses all cores. No result depends on it. */
	const struct trf_code *code;
	size_t code_count;
	const char *sysroot; /* Where the traced machine's files are, or NULL. */
	const struct trf_pt_settings *pt;
	const char *kernel_dir;	      /* hwpmc: where the kernel and its modules are, or NULL. */
	const char *event_names;      /* hwpmc: "OLD=NEW,...", as its logs have only numbers. */
	struct trf_progress progress; /* In use until the trace is closed. */

	/* For the messages of the trace and of its profiles. NULL keeps the library's words. */
	trf_wording *wording;
};

/**
 * Open any input: Intel PT, an XRay log, samples or a stored profile, told apart by content. "-" is
 * standard input. @p options may be NULL, and is not kept. The files must not change while the
 * trace is open.
 *
 * On success, release @p *out with trf_trace_close(). On failure, @p *out is NULL.
 */
TRF_API enum trf_status trf_trace_open(const char *path, const struct trf_open_options *options,
				       struct trf_trace **out, struct trf_error *error);

/** Accepts NULL. Its cursors, streams of calls and searches must be closed first. */
TRF_API void trf_trace_close(struct trf_trace *trace);

/** The kind of input, such as "perf.data", "lldb-bundle", "xray-fdr", "hwpmc" or "pprof". */
TRF_API const char *trf_trace_format(const struct trf_trace *trace);

/** Whether it was recorded under emulation, so that its times are the emulator's. */
TRF_API bool trf_trace_is_emulated(const struct trf_trace *trace);

/** Whether the file at @p path is one that the trace reads, so that writing to it would harm it. */
TRF_API bool trf_trace_reads_file(const struct trf_trace *trace, const char *path);

/** What a recording can give. One with items has calls, and one with calls has paths. */
enum trf_stream {
	TRF_STREAM_ITEMS = 1, /* For cursors, searches and stacks. */
	TRF_STREAM_CALLS = 2,
	TRF_STREAM_PATHS = 4, /* For profiles. */
};

TRF_API bool trf_trace_has_stream(const struct trf_trace *trace, enum trf_stream stream);

struct trf_prepare_options {
	size_t size;	      /* sizeof this struct, so that fields can be added */
	bool stacks, inlines; /* As trf_trace_follow_stacks() does, with these inlines. */
	struct trf_monitor *monitor;
};

/**
 * Do now the work that all queries share, which otherwise falls to the first that needs it. With
 * stacks, every later query of a range costs only that range. @p options may be NULL.
 */
TRF_API enum trf_status trf_trace_prepare(struct trf_trace *trace,
					  const struct trf_prepare_options *options,
					  struct trf_error *error);

/** Decode now, if that has not happened yet. Gaps in the trace are items, not failures. */
TRF_API enum trf_status trf_trace_decode(struct trf_trace *trace, struct trf_error *error);

/**
 * What a user should know before trusting a result: how much is missing, why, and what to do.
 * Decoding adds to the list. NULL past its end. The texts live as long as the trace.
 */
TRF_API const char *trf_trace_warning(struct trf_trace *trace, size_t index);

TRF_API size_t trf_trace_thread_count(const struct trf_trace *trace);

/** NULL past the last one. A thread lives as long as its trace. */
TRF_API struct trf_thread *trf_trace_thread(const struct trf_trace *trace, size_t index);

/** -1 where the recording does not say. */
TRF_API int64_t trf_thread_pid(const struct trf_thread *thread);
TRF_API int64_t trf_thread_tid(const struct trf_thread *thread);

/** "" where the recording does not say. */
TRF_API const char *trf_thread_name(const struct trf_thread *thread);

/** Whether the recording says that a signal of this thread's ended its process, as a crash does. */
TRF_API bool trf_thread_died(const struct trf_thread *thread);

struct trf_thread_stats {
	size_t size; /* The caller sets this to sizeof this struct. */
	uint64_t items, instructions, samples;
	uint64_t raw_bytes;   /* Of its own buffer; 0 where buffers are per CPU. */
	uint64_t index_bytes; /* The memory that is held for this thread alone. */
	uint64_t executions;  /* Its turns on a CPU, where buffers are per CPU. */
	uint64_t events[32];  /* By enum trf_event. */
	uint64_t gaps[32];    /* By enum trf_gap. */
};

/** Decodes the trace if need be. */
TRF_API enum trf_status trf_thread_stats(struct trf_thread *thread, struct trf_thread_stats *stats,
					 struct trf_error *error);

#endif
