/*
 * query_times TRACE: for each kind of query on a prepared trace, a line with its name and its
 * seconds over the whole, over 100,000 items, and over those while another thread makes profiles.
 */
#include "clock.h"

#include <tracefold/tracefold.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS = 100000, TRIALS = 20 };

static struct trf_trace *trace;

static void run(const char *kind, struct trf_filter filter)
{
	struct trf_profile_options part = {sizeof(part), kind, .filter = filter};
	struct trf_account_options calls = {sizeof(calls), .filter = filter};
	struct trf_search_options within = {sizeof(within), .filter = filter};
	const struct trf_query query = {sizeof(query), TRF_QUERY_FUNCTION, .text = "_start"};
	struct trf_profile *profile = NULL;
	struct trf_account *account = NULL;
	struct trf_search *search = NULL;
	enum trf_status status =
		!strcmp(kind, "account") ? trf_account_from_trace(trace, &calls, &account, NULL)
		: !strcmp(kind, "search")
			? trf_search_open_any(trace, &(const struct trf_query *){&query}, 1,
					      &within, &search, NULL)
			: trf_profile_from_trace(trace, &part, &profile, NULL);

	if (status != TRF_OK)
		abort();
	trf_profile_free(profile);
	trf_account_free(account);
	trf_search_close(search);
}

static double time_ranges(const char *kind, uint64_t items)
{
	double start = now();

	for (uint64_t trial = 0; trial < TRIALS; trial++) {
		uint64_t from = items / TRIALS * trial;

		run(kind, (struct trf_filter){.from = {TRF_POINT_ID, .id = from},
					      .to = {TRF_POINT_ID, .id = from + ITEMS - 1}});
	}
	return (now() - start) / TRIALS;
}

static void *keep_busy(void *monitor)
{
	struct trf_profile_options whole = {sizeof(whole), .monitor = monitor};
	struct trf_profile *profile;

	while (trf_profile_from_trace(trace, &whole, &profile, NULL) == TRF_OK)
		trf_profile_free(profile);
	return NULL;
}

static void time_kind(const char *kind, uint64_t items)
{
	struct trf_monitor *monitor;
	pthread_t other;
	double start = now();

	run(kind, (struct trf_filter){0});

	double whole = now() - start, alone = time_ranges(kind, items);
	if (trf_monitor_new(NULL, &monitor, NULL) != TRF_OK ||
	    pthread_create(&other, NULL, keep_busy, monitor))
		abort();
	printf("%s %.6f %.6f %.6f\n", kind, whole, alone, time_ranges(kind, items));
	trf_monitor_stop(monitor);
	pthread_join(other, NULL);
	trf_monitor_free(monitor);
}

int main(int argc, char **argv)
{
	static const char *const kinds[] = {"instructions", "time", "account", "search"};
	struct trf_error error = {.message = "usage: query_times TRACE"};
	struct trf_thread_stats stats = {.size = sizeof(stats)};

	if (argc != 2 || trf_trace_open(argv[1], NULL, &trace, &error) != TRF_OK ||
	    trf_trace_follow_stacks(trace, false, &error) != TRF_OK ||
	    trf_thread_stats(trf_trace_thread(trace, 0), &stats, &error) != TRF_OK) {
		fprintf(stderr, "%s\n", error.message);
		return EXIT_FAILURE;
	}
	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
		time_kind(kinds[i], stats.items);
	trf_trace_close(trace);
	return EXIT_SUCCESS;
}
