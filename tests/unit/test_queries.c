/* Queries are independent of each other. No test here is timed. */
#include "support/check.h"
#include "support/random.h"
#include "support/walk.h"

#include <pthread.h>
#include <semaphore.h>

enum { LENGTH = 30000, SEEDS = 4, TARGETS = 4 };

struct held_query {
	struct trf_trace *trace;
	struct trf_monitor *monitor;
	sem_t is_held, may_go_on;
	bool was_held;
	enum trf_status status;
};

static bool hold(void *context, const char *stage, uint64_t done, uint64_t total)
{
	struct held_query *query = context;

	(void)stage, (void)done, (void)total;
	if (!query->was_held) {
		query->was_held = true;
		sem_post(&query->is_held);
		sem_wait(&query->may_go_on);
	}
	return true;
}

static enum trf_status make_profile(struct trf_trace *trace, struct trf_monitor *monitor)
{
	struct trf_profile_options options = {.size = sizeof(options), .monitor = monitor};
	struct trf_profile *profile;
	enum trf_status status = trf_profile_from_trace(trace, &options, &profile, NULL);

	trf_profile_free(profile);
	return status;
}

static void *run_held(void *context)
{
	struct held_query *query = context;

	query->status = make_profile(query->trace, query->monitor);
	return NULL;
}

static pthread_t start_held(struct held_query *query)
{
	struct trf_progress progress = {.report = hold, .context = query};
	pthread_t thread;

	sem_init(&query->is_held, 0, 0);
	sem_init(&query->may_go_on, 0, 0);
	assert_ok(trf_monitor_new(&progress, &query->monitor, NULL));
	assert_ok(pthread_create(&thread, NULL, run_held, query));
	sem_wait(&query->is_held);
	return thread;
}

static enum trf_status end_held(struct held_query *query, pthread_t thread)
{
	sem_post(&query->may_go_on);
	pthread_join(thread, NULL);
	trf_monitor_free(query->monitor);
	return query->status;
}

static void others_go_on_while_one_query_stands_still(void **state)
{
	struct walk walk;

	(void)state;
	walk_make(&walk, 1, LENGTH);

	struct held_query query = {.trace = walk_open(&walk, 2)};
	assert_ok(trf_trace_decode(query.trace, NULL));

	pthread_t thread = start_held(&query);
	item_list items = read_all_items(query.trace);
	assert_true(items.count >= walk.steps.count);
	assert_ok(trf_trace_follow_stacks(query.trace, false, NULL));
	assert_ok(make_profile(query.trace, NULL));
	assert_null(trf_trace_warning(query.trace, 0));
	assert_ok(end_held(&query, thread));
	free(items.items);
	trf_trace_close(query.trace);
	walk_free(&walk);
}

static void a_query_that_waits_for_the_index_can_be_stopped(void **state)
{
	struct trf_monitor *stopped;
	struct walk walk;

	(void)state;
	walk_make(&walk, 2, LENGTH);
	assert_ok(trf_monitor_new(NULL, &stopped, NULL));
	trf_monitor_stop(stopped);

	struct held_query query = {.trace = walk_open(&walk, 2)};
	assert_int_equal(make_profile(query.trace, stopped), TRF_ERROR_STOPPED);

	pthread_t thread = start_held(&query);
	assert_int_equal(make_profile(query.trace, stopped), TRF_ERROR_STOPPED);
	assert_ok(end_held(&query, thread));
	trf_monitor_free(stopped);
	trf_trace_close(query.trace);
	walk_free(&walk);
}

static void a_query_keeps_its_own_warnings(void **state)
{
	struct trf_account_options options = {.size = sizeof(options), .function = "absent"};
	struct trf_account *account;
	struct walk walk;

	(void)state;
	walk_make(&walk, 3, LENGTH);

	struct trf_trace *trace = walk_open(&walk, 1);
	assert_ok(trf_monitor_new(NULL, &options.monitor, NULL));
	assert_ok(trf_account_from_trace(trace, &options, &account, NULL));
	assert_non_null(strstr(trf_monitor_warning(options.monitor, 0), "no function 'absent'"));
	assert_null(trf_trace_warning(trace, 0));
	trf_account_free(account);
	trf_monitor_free(options.monitor);
	trf_trace_close(trace);
	walk_free(&walk);
}

/* Sets a bit for each query in the mask of each item that it matches. */
static void find_all(struct trf_trace *trace, const struct trf_query *const *queries, size_t count,
		     struct trf_filter filter, uint8_t *masks, unsigned first_bit)
{
	struct trf_search_options options = {.size = sizeof(options), .filter = filter};
	struct trf_search *search;

	assert_ok(trf_search_open_any(trace, queries, count, &options, &search, NULL));

	struct trf_cursor *cursor = open_forwards(trace);
	if (count > 1) {
		trf_cursor_set_forwards(cursor, false);
		trf_cursor_seek(cursor, 0, TRF_SEEK_END);
	}
	for (; trf_search_next(search, cursor) == TRF_OK; trf_cursor_next(cursor))
		for (size_t i = 0; i < count; i++)
			masks[trf_cursor_position(cursor)] |= trf_search_matched(search, i)
							      << (first_bit + i);
	trf_cursor_close(cursor);
	trf_search_close(search);
}

static void check_search(const struct walk *walk, uint64_t *random)
{
	const struct trf_query each[TARGETS] = {
		{sizeof(*each), TRF_QUERY_FUNCTION, .text = "f1"},
		{sizeof(*each), TRF_QUERY_ADDRESS, .number = walk->steps.items[LENGTH / 2].address},
		{sizeof(*each), TRF_QUERY_ADDRESS, .number = walk->steps.items[LENGTH / 3].address},
		{sizeof(*each), TRF_QUERY_EVENT, .text = "synchronization"},
	};
	const struct trf_query *const queries[] = {each, each + 1, each + 2, each + 3};
	struct trf_trace *trace = walk_open(walk, 2);
	item_list items = read_all_items(trace);
	uint8_t *apart = calloc(items.count, 2), *together = apart + items.count;
	uint64_t from = random_below(random, LENGTH / 2),
		 to = LENGTH - random_below(random, LENGTH / 3);

	assert_true(apart);
	for (unsigned i = 0; i < TARGETS; i++)
		find_all(trace, queries + i, 1, (struct trf_filter){0}, apart, i);
	find_all(trace, queries, TARGETS,
		 (struct trf_filter){.from = {TRF_POINT_ID, .id = from},
				     .to = {TRF_POINT_ID, .id = to}},
		 together, 0);
	TRF_EACH(item, &items) {
		assert_int_equal(together[item->id],
				 item->id >= from && item->id <= to ? apart[item->id] : 0);
		assert_int_equal(apart[item->id] >> 1 & 1, item->kind == TRF_ITEM_INSTRUCTION &&
								   item->value == each[1].number);
	}
	free(apart);
	free(items.items);
	trf_trace_close(trace);
}

static void one_search_of_a_range_finds_what_several_of_the_whole_do(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		uint64_t random = seed;
		struct walk walk;

		walk_make(&walk, seed, LENGTH);
		check_search(&walk, &random);
		walk_free(&walk);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(others_go_on_while_one_query_stands_still),
		cmocka_unit_test(a_query_that_waits_for_the_index_can_be_stopped),
		cmocka_unit_test(a_query_keeps_its_own_warnings),
		cmocka_unit_test(one_search_of_a_range_finds_what_several_of_the_whole_do),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
