/* Programs that were built with older and with newer headers than the library. */
#include "support/check.h"
#include "support/walk.h"

#include <string.h>

static void test_longer_options_need_a_zero_tail(void **state)
{
	struct {
		struct trf_merge_options known;
		uint64_t later[2];
	} options = {.known.size = sizeof(options)};
	struct trf_profile *sum;
	struct trf_error error;

	(void)state;
	assert_ok(trf_profile_merge(NULL, 0, &options.known, &sum, NULL));
	trf_profile_free(sum);
	options.later[1] = 1;
	assert_int_equal(trf_profile_merge(NULL, 0, &options.known, &sum, &error),
			 TRF_ERROR_ARGUMENT);
	assert_non_null(strstr(error.message, "a field at byte 24"));
	options.known.size = SIZE_MAX;
	assert_int_equal(trf_profile_merge(NULL, 0, &options.known, &sum, &error),
			 TRF_ERROR_ARGUMENT);
	assert_non_null(strstr(error.message, "size field"));
}

static void test_results_and_filters_of_other_sizes(void **state)
{
	struct {
		struct trf_thread_stats known;
		uint64_t later[8];
	} longer = {.known.size = sizeof(longer)};
	struct trf_thread_stats shorter = {.size = offsetof(struct trf_thread_stats, samples),
					   .samples = 7};
	struct trf_profile_options options = {.size = sizeof(options), .filter.reserved[3] = 1};
	struct trf_profile *profile;
	struct trf_error error;
	struct walk walk;

	(void)state;
	walk_make(&walk, 1, 1000);

	struct trf_trace *trace = walk_open(&walk, 1);
	assert_ok(trf_thread_stats(trf_trace_thread(trace, 0), &longer.known, NULL));
	assert_ok(trf_thread_stats(trf_trace_thread(trace, 0), &shorter, NULL));
	assert_int_equal(longer.known.instructions, walk.steps.count);
	assert_int_equal(longer.later[0], 0);
	assert_int_equal(shorter.instructions, walk.steps.count);
	assert_int_equal(shorter.samples, 7);

	assert_int_equal(trf_profile_from_trace(trace, &options, &profile, &error),
			 TRF_ERROR_ARGUMENT);
	assert_non_null(strstr(error.message, "struct trf_filter sets a field"));
	trf_trace_close(trace);
	walk_free(&walk);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_longer_options_need_a_zero_tail),
		cmocka_unit_test(test_results_and_filters_of_other_sizes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
