/* Entries and exits come back from a transcript with their times and functions. */
#include "support/check.h"
#include "support/random.h"
#include "view/timeline/transcript.h"

enum { EVENTS = 100000 };

static void functions_and_waits_of_any_size_come_back(void **state)
{
	static struct trf_call_event events[EVENTS], read[EVENTS + 1];
	struct trf_transcript transcript = {0};
	uint64_t seed = 1, ticks = 0;

	(void)state;
	for (size_t i = 0; i < EVENTS; i++) {
		ticks += random_below(&seed, UINT32_MAX) >> random_below(&seed, 32);
		events[i].ticks = ticks;
		events[i].function = random_below(&seed, INT32_MAX) >> random_below(&seed, 31);
		events[i].kind = random_below(&seed, 2) ? TRF_CALL_ENTER : TRF_CALL_EXIT;
	}
	trf_transcript_add(&transcript, &(struct trf_calls){0}, events, EVENTS, true);
	assert_int_equal(trf_transcript_read(&transcript, transcript.parts.items,
					     &(struct trf_transcript_place){0}, read, EVENTS + 1),
			 EVENTS);
	for (size_t i = 0; i < EVENTS; i++) {
		assert_int_equal(read[i].kind, events[i].kind);
		assert_int_equal(read[i].ticks, events[i].ticks);
		if (events[i].kind == TRF_CALL_ENTER)
			assert_int_equal(read[i].function, events[i].function);
	}
	trf_transcript_free(&transcript);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(functions_and_waits_of_any_size_come_back)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
