/* Numbers as text, against printf. */
#include "base/output/digits.h"
#include "support/check.h"
#include "support/random.h"

#include <inttypes.h>
#include <stdio.h>

static void check(uint64_t number)
{
	char ours[TRF_NUMBER_ROOM + 1], expected[32];

	*trf_write_digits(ours, number) = 0;
	assert_int_equal(trf_digit_count(number),
			 snprintf(expected, sizeof(expected), "%" PRIu64, number));
	assert_string_equal(ours, expected);
	*trf_write_hex(ours, number, 1 + number % 16) = 0;
	snprintf(expected, sizeof(expected), "%0*" PRIx64, (int)(1 + number % 16), number);
	assert_string_equal(ours, expected);
}

static void digits_are_printfs(void **state)
{
	uint64_t random = 1;

	(void)state;
	check(UINT64_MAX);
	for (unsigned exponent = 0; exponent < 20; exponent++) {
		check(trf_power_of_ten(exponent));
		check(trf_power_of_ten(exponent) - 1);
	}
	for (uint64_t number = 0; number < 10000; number++)
		check(number * 10001);
	for (unsigned i = 0; i < 100000; i++)
		check(random_below(&random, UINT64_MAX) >> i % 64);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(digits_are_printfs)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
