/* walk_cursor TRACE: the last ten instructions of the first thread, newest first. */
#include <tracefold/tracefold.h>

#include <inttypes.h>

static void print_last(struct trf_cursor *cursor, int left)
{
	struct trf_item item;
	struct trf_location location;

	for (; left && trf_cursor_item(cursor, &item) == TRF_OK; trf_cursor_next(cursor)) {
		if (trf_cursor_location(cursor, &location) != TRF_OK)
			continue; /* An event or an error. */
		printf("%" PRIu64 " %#" PRIx64 " ", item.id, item.value);
		trf_write_text(location.symbol ? location.symbol : "?", stdout);
		putchar('\n');
		left--;
	}
}

int main(int argc, char **argv)
{
	struct trf_error error = {.message = "usage: walk_cursor TRACE"};
	struct trf_trace *trace = NULL;
	struct trf_cursor *cursor = NULL;
	bool failed = argc != 2 || trf_trace_open(argv[1], NULL, &trace, &error) ||
		      trf_cursor_open(trf_trace_thread(trace, 0), &cursor, &error);

	if (failed) {
		trf_write_text(error.message, stderr);
		fputc('\n', stderr);
	} else {
		print_last(cursor, 10);
	}
	trf_cursor_close(cursor);
	trf_trace_close(trace);
	return failed;
}
