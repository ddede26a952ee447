/* The laws of profiles, on random ones, through the public API alone. */
#include "support/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <tracefold/tracefold.h>

#include <cmocka.h>

enum { ROUNDS = 60, DEPTH = 5, MAX_PATHS = 512 };

#define OK(call) assert_int_equal(call, TRF_OK)

static const struct trf_frame_name FRAMES[] = {{"main", "prog"},
					       {"f(int)", "prog"},
					       {"f(int)", "lib.so"},
					       {"[gap]", ""},
					       {"a;\n\xff", "x"}};
static const struct trf_metric_name METRICS[] = {
	{"calls", "count"}, {"time", "nanoseconds"}, {"time", "ticks"}};
static const char *const METRIC_NAMES[] = {"calls", "time/nanoseconds", "time/ticks"};
static const struct trf_thread_id THREADS[] = {{-1, -1}, {0, 0}, {7, 7}, {7, 8}, {9, 8}};

#define PICK(seed, array) (array)[random_below(seed, sizeof(array) / sizeof(*(array)))]

static size_t random_path(uint64_t *seed, struct trf_frame_name *frames)
{
	size_t count = 1 + random_below(seed, DEPTH);

	for (size_t i = 0; i < count; i++)
		frames[i] = PICK(seed, FRAMES);
	return count;
}

static struct trf_profile *random_profile(uint64_t seed, bool drops_threads)
{
	struct trf_frame_name frames[DEPTH];
	struct trf_profile *profile;
	uint32_t path;

	OK(trf_profile_new(&profile, NULL));
	for (size_t left = 1 + random_below(&seed, 25); left; left--) {
		struct trf_thread_id thread = PICK(&seed, THREADS);
		struct trf_metric_name metric = PICK(&seed, METRICS);

		OK(trf_profile_intern_path(profile, frames, random_path(&seed, frames), &path,
					   NULL));
		OK(trf_profile_add(profile, drops_threads ? THREADS[0] : thread, metric, path,
				   random_below(&seed, (uint64_t)1 << 50), NULL));
	}
	return profile;
}

static struct trf_profile *merge(struct trf_profile *a, struct trf_profile *b, bool by_stack)
{
	struct trf_merge_options options = {.size = sizeof(options), .by_stack = by_stack};
	struct trf_profile *sum;

	OK(trf_profile_merge((const struct trf_profile *[]){a, b}, 2, &options, &sum, NULL));
	trf_profile_free(a);
	trf_profile_free(b);
	return sum;
}

/* By the numbers that the paths have in @p names. */
static void read_costs(const struct trf_profile *profile, const char *metric,
		       struct trf_thread_id thread, struct trf_profile *names, uint64_t *costs)
{
	struct trf_filter filter = {
		.has_pid = true, .has_tid = true, .pid = thread.pid, .tid = thread.tid};
	struct trf_frame_name frames[DEPTH];
	uint64_t own[MAX_PATHS] = {0};
	size_t count;

	trf_profile_self_costs(profile, metric, &filter, own, NULL);
	for (uint32_t path = 1, same; path < trf_profile_path_count(profile); path++) {
		OK(trf_profile_expand_path(profile, path, frames, DEPTH, &count));
		OK(trf_profile_intern_path(names, frames, count, &same, NULL));
		costs[same] += own[path];
	}
}

/* Frees both. */
static void assert_same(struct trf_profile *a, struct trf_profile *b)
{
	struct trf_profile *names;

	OK(trf_profile_new(&names, NULL));
	for (size_t metric = 0; metric < sizeof(METRICS) / sizeof(*METRICS); metric++) {
		for (size_t thread = 0; thread < sizeof(THREADS) / sizeof(*THREADS); thread++) {
			uint64_t left[MAX_PATHS] = {0}, right[MAX_PATHS] = {0};

			read_costs(a, METRIC_NAMES[metric], THREADS[thread], names, left);
			read_costs(b, METRIC_NAMES[metric], THREADS[thread], names, right);
			assert_memory_equal(left, right, sizeof(left));
		}
	}
	trf_profile_free(names);
	trf_profile_free(a);
	trf_profile_free(b);
}

#define P(n) random_profile(3 * round + (n), false)

static void merging_is_a_commutative_monoid(void **state)
{
	struct trf_profile *empty;

	(void)state;
	for (uint64_t round = 0; round < ROUNDS; round++) {
		bool by_stack = round % 2;

		assert_same(merge(P(0), P(1), by_stack), merge(P(1), P(0), by_stack));
		assert_same(merge(merge(P(0), P(1), by_stack), P(2), by_stack),
			    merge(P(0), merge(P(1), P(2), by_stack), by_stack));
		OK(trf_profile_merge(NULL, 0, NULL, &empty, NULL));
		assert_same(merge(empty, P(0), false), P(0));
	}
}

static void by_stack_is_by_thread_without_threads(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < ROUNDS; round++)
		assert_same(merge(P(0), P(1), true),
			    merge(random_profile(3 * round, true),
				  random_profile(3 * round + 1, true), false));
}

static void expand_undoes_intern(void **state)
{
	struct trf_profile *profile = random_profile(1, false);
	struct trf_frame_name given[DEPTH], got[DEPTH];
	uint64_t seed = 1;
	uint32_t path, again;
	size_t count;

	(void)state;
	for (int round = 0; round < 10 * ROUNDS; round++) {
		size_t depth = random_path(&seed, given);

		OK(trf_profile_intern_path(profile, given, depth, &path, NULL));
		OK(trf_profile_intern_path(profile, given, depth, &again, NULL));
		OK(trf_profile_expand_path(profile, path, got, DEPTH, &count));
		assert_int_equal(path, again);
		assert_int_equal(count, depth);
		for (size_t i = 0; i < depth; i++) {
			assert_string_equal(got[i].function, given[i].function);
			assert_string_equal(got[i].image, given[i].image);
		}
	}
	assert_int_equal(trf_profile_expand_path(profile, trf_profile_path_count(profile), got,
						 DEPTH, &count),
			 TRF_ERROR_ARGUMENT);
	trf_profile_free(profile);
}

static void saving_and_loading_lose_nothing(void **state)
{
	const struct trf_export_options pprof = {.size = sizeof(pprof), .format = "pprof"};

	(void)state;
	for (uint64_t round = 0; round < ROUNDS; round++) {
		struct trf_profile *profile = round ? P(0) : NULL, *loaded;
		FILE *file = tmpfile();
		char bytes[4096];

		if (!profile)
			OK(trf_profile_new(&profile, NULL));
		OK(trf_write_export(profile, &pprof, file, NULL));
		rewind(file);
		if (round % 2)
			OK(trf_profile_load_descriptor(fileno(file), NULL, &loaded, NULL));
		else
			OK(trf_profile_load_memory(bytes, fread(bytes, 1, sizeof(bytes), file),
						   NULL, &loaded, NULL));
		fclose(file);
		assert_same(loaded, profile);
	}
}

static void blocks_keep_self_and_inclusive_time_apart(void **state)
{
	struct trf_block_entry entries[2] = {{.count = 1, .self_time = 10},
					     {.count = 3, .self_time = 5}};
	struct trf_thread_id thread;
	struct trf_profile *profile;
	size_t count;

	(void)state;
	OK(trf_profile_new(&profile, NULL));
	OK(trf_profile_intern_path(profile, FRAMES + 1, 1, &entries[0].path, NULL));
	OK(trf_profile_intern_path(profile, FRAMES, 2, &entries[1].path, NULL));
	for (int twice = 0; twice < 2; twice++)
		OK(trf_profile_add_entries(profile, THREADS[3], "ticks", entries, 2, NULL));
	assert_int_equal(trf_profile_add(profile, THREADS[2], METRICS[2], 1, INT64_MAX, NULL),
			 TRF_ERROR_INPUT);
	OK(trf_profile_threads(profile, &thread, 1, &count, NULL));
	assert_true(count == 1 && thread.tid == THREADS[3].tid);
	OK(trf_profile_entries(profile, thread, entries, 2, &count, NULL));
	assert_true(count == 2 && entries[0].self_time == 20 && entries[0].inclusive_time == 30);
	assert_true(entries[1].count == 6 && entries[1].inclusive_time == 10);
	trf_profile_free(profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merging_is_a_commutative_monoid),
		cmocka_unit_test(by_stack_is_by_thread_without_threads),
		cmocka_unit_test(expand_undoes_intern),
		cmocka_unit_test(saving_and_loading_lose_nothing),
		cmocka_unit_test(blocks_keep_self_and_inclusive_time_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
