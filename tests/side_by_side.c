/*
 * side_by_side FILE: many threads query one recording at once, starting before it is decoded. Each
 * result must equal that of the same query alone. Prints how many queries the input answered.
 */
#include <tracefold/tracefold.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 8, BATCH = 512 };

struct result {
	enum trf_status status;
	char *bytes;
	size_t size;
};

struct query {
	enum { EXPORT, CALLS, ACCOUNT, DUMP, FIND, STACK, RECORDS, VIEW } kind;
	bool inlines, has_range;
	const char *format, *metric, *question;
};

static const struct query queries[] = {
	{EXPORT, .format = "folded"},
	{EXPORT, .format = "folded", .metric = "time", .inlines = true},
	{EXPORT, .format = "folded", .has_range = true},
	{EXPORT, .format = "folded", .metric = "time", .has_range = true},
	{EXPORT, .format = "lcov"},
	{EXPORT, .format = "bolt"},
	{EXPORT, .format = "chrome", .has_range = true},
	{CALLS, .inlines = true, .has_range = true},
	{.kind = ACCOUNT},
	{DUMP, .has_range = true},
	{.kind = FIND},
	{FIND, .has_range = true},
	{STACK, .inlines = true},
	{.kind = RECORDS},
	{VIEW, .question = "flame", .has_range = true},
	{VIEW, .question = "latencies"},
	{VIEW, .question = "source", .has_range = true},
};

enum { QUERIES = sizeof(queries) / sizeof(*queries) };

static struct trf_trace *shared;
static struct trf_viewer *own_viewer, *shared_viewer;
static struct result alone[QUERIES];

static enum trf_status write_account(struct trf_trace *trace, struct trf_monitor *monitor,
				     FILE *out)
{
	struct trf_account_options options = {.size = sizeof(options), .monitor = monitor};
	struct trf_account *account;
	enum trf_status status = trf_account_from_trace(trace, &options, &account, NULL);

	if (status == TRF_OK)
		status = trf_write_account(account, NULL, out, NULL);
	trf_account_free(account);
	return status;
}

static enum trf_status write_items(struct trf_trace *trace, const struct query *query,
				   struct trf_dump_options options, FILE *out)
{
	const struct trf_query function = {sizeof(function), TRF_QUERY_FUNCTION, .text = "compare"};
	const struct trf_search_options part = {sizeof(part), options.filter, options.monitor};
	const struct trf_stack_options stack = {sizeof(stack), .inlines = query->inlines};
	struct trf_thread *last = trf_trace_thread(trace, trf_trace_thread_count(trace) - 1);
	struct trf_cursor *cursor = NULL;
	enum trf_status status = TRF_OK;

	if (query->kind == FIND)
		status = trf_search_open_any(trace, &(const struct trf_query *){&function}, 1,
					     &part, &options.search, NULL);
	if (status == TRF_OK)
		status = trf_cursor_open(last, &cursor, NULL);
	if (status == TRF_OK)
		status = query->kind == STACK ? trf_write_stack(cursor, &stack, out, NULL)
					      : trf_write_dump(cursor, &options, out, NULL);
	trf_cursor_close(cursor);
	trf_search_close(options.search);
	return status;
}

static bool write_record(void *out, const struct trf_record *record)
{
	return fputs(record->type, out) >= 0 && ftell(out) < BATCH;
}

static bool stop_midway(void *context, const char *stage, uint64_t done, uint64_t total)
{
	(void)context;
	(void)total;
	return !done && strcmp(stage, "waiting") != 0;
}

/* The question is first asked and given up, which must do no harm to those who wait for it. */
static enum trf_status write_view(struct trf_viewer *viewer, const struct query *query, FILE *out)
{
	const struct trf_parameter range[] = {{"axis", "items"}, {"from", "2"}, {"to", "40000"}};
	size_t count = query->has_range ? sizeof(range) / sizeof(*range) : 0;
	struct trf_monitor *monitor;

	if (trf_monitor_new(&(struct trf_progress){.report = stop_midway}, &monitor, NULL) !=
	    TRF_OK)
		abort();

	enum trf_status status =
		trf_viewer_answer(viewer, query->question, range, count, monitor, out, NULL);
	trf_monitor_free(monitor);
	return status == TRF_ERROR_STOPPED
		       ? trf_viewer_answer(viewer, query->question, range, count, NULL, out, NULL)
		       : status;
}

static enum trf_status write_query(struct trf_trace *trace, const struct query *query,
				   struct trf_monitor *monitor, FILE *out)
{
	struct trf_filter filter = {0};

	if (query->has_range)
		filter = (struct trf_filter){.from = {TRF_POINT_ID, .id = 2},
					     .to = {TRF_POINT_ID, .id = 40000}};

	const struct trf_profile_options part = {sizeof(part), query->metric,
						 .inlines = query->inlines, .filter = filter,
						 .monitor = monitor};
	const struct trf_export_options export = {sizeof(export), .format = query->format};
	const struct trf_call_tree_options calls = {sizeof(calls), .inlines = query->inlines,
						    .filter = filter, .monitor = monitor};
	const struct trf_dump_options dump = {sizeof(dump), .count = BATCH, .filter = filter,
					      .monitor = monitor};
	switch (query->kind) {
	case EXPORT:
		return trf_export_trace(trace, &part, &export, out, NULL);
	case CALLS:
		return trf_write_call_tree(trace, &calls, out, NULL);
	case ACCOUNT:
		return write_account(trace, monitor, out);
	case RECORDS:
		return trf_records_visit(trace, NULL, write_record, out, NULL);
	case VIEW:
		return write_view(trace == shared ? shared_viewer : own_viewer, query, out);
	default:
		return write_items(trace, query, dump, out);
	}
}

/* The query's own warnings are a part of its result. */
static struct result answer(struct trf_trace *trace, const struct query *query)
{
	struct result result = {0};
	struct trf_monitor *monitor;
	FILE *out = open_memstream(&result.bytes, &result.size);
	const char *warning;

	if (!out || trf_monitor_new(NULL, &monitor, NULL) != TRF_OK)
		abort();
	result.status = write_query(trace, query, monitor, out);
	for (size_t i = 0; (warning = trf_monitor_warning(monitor, i)); i++)
		fputs(warning, out);
	trf_monitor_free(monitor);
	fclose(out);
	return result;
}

static void *ask(void *first)
{
	for (size_t i = 0; i < QUERIES / 2; i++) {
		size_t which = (*(size_t *)first + i) % QUERIES;
		struct result result = answer(shared, &queries[which]);

		if (result.status != alone[which].status || result.size != alone[which].size ||
		    memcmp(result.bytes, alone[which].bytes, result.size) != 0) {
			fprintf(stderr, "query %zu differs beside others\n", which);
			abort();
		}
		free(result.bytes);
		for (size_t at = 0; trf_trace_warning(shared, at);)
			at++;
		if (trf_trace_reads_file(shared, "/"))
			abort();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	const struct trf_open_options options = {.size = sizeof(options), .jobs = 4};
	struct trf_trace *own;
	pthread_t threads[THREADS];
	size_t firsts[THREADS], answered = 0;

	if (argc != 2 || trf_trace_open(argv[1], &options, &own, NULL) != TRF_OK ||
	    trf_trace_open(argv[1], &options, &shared, NULL) != TRF_OK ||
	    trf_viewer_open(own, NULL, &own_viewer, NULL) != TRF_OK ||
	    trf_viewer_open(shared, NULL, &shared_viewer, NULL) != TRF_OK)
		return EXIT_FAILURE;
	for (size_t i = 0; i < QUERIES; i++) {
		alone[i] = answer(own, &queries[i]);
		answered += alone[i].status == TRF_OK && alone[i].size;
	}
	for (size_t i = 0; i < THREADS; i++) {
		firsts[i] = i * QUERIES / THREADS;
		if (pthread_create(&threads[i], NULL, ask, &firsts[i]))
			abort();
	}
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	trf_viewer_close(own_viewer);
	trf_viewer_close(shared_viewer);
	trf_trace_close(own);
	trf_trace_close(shared);
	return printf("%zu of %d\n", answered, QUERIES) < 0;
}
