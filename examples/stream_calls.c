/* stream_calls TRACE FUNCTION: how often the first thread called it, and how deep at most. */
#include <tracefold/tracefold.h>

#include <inttypes.h>
#include <string.h>

enum { BATCH = 1024 };

static enum trf_status count_calls(struct trf_calls *calls, const char *name,
				   struct trf_error *error)
{
	struct trf_call_event events[BATCH];
	struct trf_function_info function;
	enum trf_status status;
	uint64_t total = 0;
	uint32_t deepest = 0;
	size_t count;

	while ((status = trf_calls_read(calls, events, BATCH, &count, error)) == TRF_OK && count) {
		for (const struct trf_call_event *event = events; event < events + count; event++) {
			if (event->kind != TRF_CALL_ENTER || event->is_unseen ||
			    trf_calls_function(calls, event->function, &function) != TRF_OK ||
			    strcmp(function.name, name) != 0)
				continue;
			total++;
			deepest = event->depth > deepest ? event->depth : deepest;
		}
	}
	if (status == TRF_OK)
		printf("%" PRIu64 " calls, at most %" PRIu32 " deep\n", total, deepest);
	return status;
}

int main(int argc, char **argv)
{
	struct trf_error error = {.message = "usage: stream_calls TRACE FUNCTION"};
	struct trf_trace *trace = NULL;
	struct trf_calls *calls = NULL;
	bool failed = argc != 3 || trf_trace_open(argv[1], NULL, &trace, &error) ||
		      trf_calls_open(trf_trace_thread(trace, 0), NULL, &calls, &error) ||
		      count_calls(calls, argv[2], &error);

	if (failed) {
		trf_write_text(error.message, stderr);
		fputc('\n', stderr);
	}
	trf_calls_close(calls);
	trf_trace_close(trace);
	return failed;
}
