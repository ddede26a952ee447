/* Events come back from the spool as they went in, from memory and from its file. */
#include "query/calls/spool.h"
#include "support/check.h"
#include "support/random.h"

#include <string.h>

enum { PARTS = 3000, MOST_IN_A_PART = 2000 };

static uint64_t of_any_size(uint64_t *random)
{
	return random_below(random, UINT64_MAX) >> random_below(random, 64) >> 1;
}

static size_t make_part(uint64_t seed, struct trf_call_event *events)
{
	size_t count = 1 + random_below(&seed, MOST_IN_A_PART);

	for (size_t i = 0; i < count; i++) {
		struct trf_call_event *event = &events[i];

		*event = (struct trf_call_event){0};
		event->id = of_any_size(&seed);
		event->ticks = of_any_size(&seed);
		event->value = ~of_any_size(&seed);
		event->function = of_any_size(&seed);
		event->depth = of_any_size(&seed);
		event->kind = random_below(&seed, 2) ? TRF_CALL_SIFTED : TRF_CALL_EXIT;
		event->code = random_below(&seed, 256);
		event->is_unseen = random_below(&seed, 2);
	}
	return count;
}

static void parts_come_back_in_any_order(void **state)
{
	static struct trf_call_event events[MOST_IN_A_PART], read[MOST_IN_A_PART];
	static struct trf_spool_place starts[PARTS + 1];
	struct trf_spool spool = {0};

	(void)state;
	for (size_t part = 0; part < PARTS; part++) {
		assert_ok(trf_spool_add(&spool, events, make_part(part, events), NULL));
		starts[part + 1] = spool.end;
	}
	assert_true(spool.written && spool.newest.count);
	/* The end that is given lies further on, so that for one part it is past the file. */
	for (size_t part = PARTS - 1; part--;) {
		struct trf_spool_place place = starts[part];
		size_t wanted = make_part(part, events);

		for (size_t done = 0, count; done < wanted; done += count) {
			count = wanted - done;
			assert_ok(trf_spool_read(&spool, &place, starts[part + 2].offset,
						 read + done, &count, NULL));
			assert_true(count > 0);
		}
		assert_int_equal(memcmp(read, events, wanted * sizeof(*events)), 0);
		assert_int_equal(place.offset, starts[part + 1].offset);
	}
	trf_spool_free(&spool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(parts_come_back_in_any_order)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
