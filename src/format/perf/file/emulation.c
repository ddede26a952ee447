#include "format/perf/file/emulation.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { MAX_SIGNAL_WARNINGS = 5 };

static bool is_ordinary_end(const char *signal)
{
	return !strcmp(signal, "SIGPIPE") || !strcmp(signal, "SIGINT") ||
	       !strcmp(signal, "SIGTERM");
}

static bool warn_of_signal(struct trf_trace *trace, const char *tid, const char *signal,
			   bool is_fault, const char *address)
{
	if (is_fault)
		return trf_trace_warn_of_loss(
			trace,
			"thread %s died of %s at %s; that instruction faulted, so the "
			"thread's trace ends with the one before it",
			tid, signal, address);
	return trf_trace_warn_of_loss(
		trace,
		"thread %s died of %s; its trace ends with the last instruction "
		"that ran, and the next would have been at %s",
		tid, signal, address);
}

static bool warn_of_part(struct trf_trace *trace, const char *cause)
{
	static const char *const meanings[][2] = {
		{"limit", "it stopped at its size limit, before the program did"},
		{"last", "it holds only the end of the run"},
		{"instructions", "it stopped at its count of instructions, before the program did"},
		{"unrecorded", "a child process ran unrecorded"},
		{"outlived", "threads outlived the command"},
		{"failed", "the recorder gave up on a process"},
		{"signal", "the command died of a signal"},
	};

	for (size_t i = 0; i < TRF_COUNT(meanings); i++)
		if (!strcmp(cause, meanings[i][0]))
			cause = meanings[i][1];
	return trf_trace_warn_of_loss(trace, "%s is a partial recording: %s", trace->path, cause);
}

bool trf_perf_emulation_take(struct trf_trace *trace, const char *cpu_description)
{
	unsigned count = 0;

	trace->is_emulated =
		cpu_description && trf_text_after(cpu_description, TRF_PERF_EMULATION_MARK);
	for (const char *note = cpu_description;
	     trace->is_emulated && (note = strchr(note + 1, ';'));) {
		char tid[16], signal[16], place[8], address[24], cause[128];

		if (TRF_STARTS_WITH(note, "; repeatable: ", "; region: ") &&
		    !trf_trace_add_condition(trace, note + 2, strcspn(note + 2, ";")))
			return false;
		/* A warning that names the thread and its signal has said more already. */
		if (sscanf(note, "; partial: %127[^;]", cause) == 1 &&
		    !(count && !strcmp(cause, "signal")) && !warn_of_part(trace, cause))
			return false;
		if (sscanf(note, "; thread %15[0-9]: %15s %7s %23[0-9a-fx]", tid, signal, place,
			   address) != 4 ||
		    is_ordinary_end(signal))
			continue;
		if (!trf_map_set(&trace->died_tids, strtoull(tid, NULL, 10), 1))
			return false;
		if (count++ < MAX_SIGNAL_WARNINGS &&
		    !warn_of_signal(trace, tid, signal, !strcmp(place, "at"), address))
			return false;
	}
	return count <= MAX_SIGNAL_WARNINGS ||
	       trf_trace_warn(
		       trace,
		       "more threads died of signals; `perf report --header-only` lists them all");
}

bool trf_perf_emulation_keeps_maps(const char *cpu_description)
{
	return cpu_description && strstr(cpu_description, "; jitdumps: ");
}
