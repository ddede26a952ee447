/*
 * Times the C API on a trace's first thread.
 *   cursor_times seek|stack TRACE   the mean and the 99th percentile, in seconds, at random ids
 *   cursor_times read TRACE         the instructions and their hash, in batches
 *   cursor_times count TRACE        the items, read in batches and not looked at
 */
#include "clock.h"

#include <tracefold/tracefold.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { TRIALS = 1000, BATCH = 1024, FRAMES = 256 };

static int ascending(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

static bool time_seeks(struct trf_cursor *cursor, bool with_stack)
{
	static struct trf_stack_frame frames[FRAMES];
	uint64_t items = trf_cursor_position(cursor) + 1;
	double times[TRIALS], total = 0;
	struct trf_item item;
	size_t depth;

	for (uint64_t trial = 0; trial < TRIALS; trial++) {
		double start = now();

		if (trf_cursor_go_to_id(cursor, (trial + 1) * 0x9e3779b97f4a7c15U % items) !=
			    TRF_OK ||
		    trf_cursor_item(cursor, &item) != TRF_OK ||
		    (with_stack &&
		     trf_cursor_stack(cursor, false, frames, FRAMES, &depth, NULL) != TRF_OK))
			return false;
		total += times[trial] = now() - start;
	}
	qsort(times, TRIALS, sizeof(*times), ascending);
	return printf("%.9f %.9f\n", total / TRIALS, times[TRIALS * 99 / 100]) > 0;
}

static bool read_all(struct trf_cursor *cursor, bool hashes)
{
	static struct trf_item items[BATCH];
	uint64_t total = 0, instructions = 0, hash = 0;
	size_t count;

	trf_cursor_set_forwards(cursor, true);
	trf_cursor_seek(cursor, 0, TRF_SEEK_START);
	for (; trf_cursor_read(cursor, items, BATCH, &count) == TRF_OK && count; total += count) {
		for (size_t i = 0; hashes && i < count; i++) {
			if (items[i].kind == TRF_ITEM_INSTRUCTION) {
				hash = hash * 1099511628211U + items[i].value;
				instructions++;
			}
		}
	}
	return (hashes ? printf("%" PRIu64 " %016" PRIx64 "\n", instructions, hash)
		       : printf("%" PRIu64 "\n", total)) > 0;
}

int main(int argc, char **argv)
{
	struct trf_error error = {.message = "usage: cursor_times seek|stack|read|count TRACE"};
	bool with_stack = argc > 1 && !strcmp(argv[1], "stack");
	struct trf_trace *trace;
	struct trf_cursor *cursor;

	if (argc != 3 || trf_trace_open(argv[2], NULL, &trace, &error) != TRF_OK ||
	    (with_stack && trf_trace_follow_stacks(trace, false, &error) != TRF_OK) ||
	    trf_cursor_open(trf_trace_thread(trace, 0), &cursor, &error) != TRF_OK) {
		fprintf(stderr, "%s\n", error.message);
		return EXIT_FAILURE;
	}

	bool succeeded = !strcmp(argv[1], "read")    ? read_all(cursor, true)
			 : !strcmp(argv[1], "count") ? read_all(cursor, false)
						     : time_seeks(cursor, with_stack);
	trf_cursor_close(cursor);
	trf_trace_close(trace);
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
