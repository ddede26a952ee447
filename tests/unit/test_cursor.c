/*
 * The cursor: every way of reaching an item agrees with reading forwards, and misuse is an error.
 */
#include "support/check.h"
#include "support/random.h"
#include "support/walk.h"

#include <math.h>

struct fixture {
	struct walk walk;
	struct trf_trace *trace;
	struct trf_cursor *cursor;
	item_list items;
	uint64_t random;
};

static void with_seeds(void (*check)(struct fixture *fixture), uint64_t seeds)
{
	for (uint64_t seed = 0; seed < seeds; seed++) {
		struct fixture fixture = {.random = seed};

		walk_make(&fixture.walk, 1000 + seed, 20000);
		fixture.trace = walk_open(&fixture.walk, 0);
		fixture.items = read_all_items(fixture.trace);
		assert_ok(
			trf_cursor_open(trf_trace_thread(fixture.trace, 0), &fixture.cursor, NULL));
		check(&fixture);
		free(fixture.items.items);
		trf_cursor_close(fixture.cursor);
		trf_trace_close(fixture.trace);
		walk_free(&fixture.walk);
	}
}

static void assert_on(const struct fixture *fixture, uint64_t id)
{
	struct trf_item item;

	assert_ok(trf_cursor_item(fixture->cursor, &item));
	assert_memory_equal(&item, &fixture->items.items[id], sizeof(item));
}

static void check_backwards(struct fixture *fixture)
{
	struct trf_item batch[777];
	size_t id = fixture->items.count, count;

	assert_false(trf_cursor_is_forwards(fixture->cursor));
	do
		assert_on(fixture, --id);
	while (trf_cursor_next(fixture->cursor));
	assert_int_equal(id, 0);
	assert_int_equal(trf_cursor_position(fixture->cursor), -1);

	assert_ok(trf_cursor_seek(fixture->cursor, 0, TRF_SEEK_END));
	for (id = fixture->items.count;
	     trf_cursor_read(fixture->cursor, batch, 777, &count) == TRF_OK && count;)
		for (size_t i = 0; i < count; i++)
			assert_memory_equal(&batch[i], &fixture->items.items[--id], sizeof(*batch));
	assert_int_equal(id, 0);
}

static void check_seeks(struct fixture *fixture)
{
	int64_t last = (int64_t)fixture->items.count - 1;

	for (int round = 0; round < 300; round++) {
		int64_t id = (int64_t)random_below(&fixture->random, last + 1);
		const int64_t offsets[] = {id, id - trf_cursor_position(fixture->cursor),
					   id - last};

		trf_cursor_set_forwards(fixture->cursor, one_in(&fixture->random, 2));
		assert_ok(round % 4 < 3
				  ? trf_cursor_seek(fixture->cursor, offsets[round % 4], round % 4)
				  : trf_cursor_go_to_id(fixture->cursor, id));
		for (int steps = 3; steps-- && trf_cursor_has_item(fixture->cursor);
		     trf_cursor_next(fixture->cursor))
			assert_on(fixture, trf_cursor_position(fixture->cursor));
	}
}

static void check_times(struct fixture *fixture)
{
	size_t count = fixture->items.count;
	double *times = calloc(count, sizeof(*times));
	uint64_t tick = 0, tsc;

	for (size_t id = 0; id < count; id++) {
		const struct trf_item *item = &fixture->items.items[id];

		assert_ok(trf_cursor_go_to_id(fixture->cursor, id));
		assert_ok(trf_cursor_time(fixture->cursor, &times[id]));
		assert_true(times[id] >= (id ? times[id - 1] : 0));
		if (item->kind == TRF_ITEM_EVENT && item->code == TRF_EVENT_CLOCK_TICK) {
			tick = item->value;
			assert_true(times[id] == (double)(tick - fixture->items.items->value));
		}
		assert_ok(trf_cursor_hardware_clock(fixture->cursor, &tsc));
		assert_int_equal(tsc, tick);
	}
	for (int round = 0; round < 100; round++) {
		double wanted = times[random_below(&fixture->random, count)] - (round % 2) * 0.01;

		assert_ok(trf_cursor_go_to_time(fixture->cursor, wanted));

		int64_t id = trf_cursor_position(fixture->cursor);
		assert_true(times[id] >= wanted && (!id || times[id - 1] < wanted));
	}
	assert_int_equal(trf_cursor_go_to_time(fixture->cursor, times[count - 1] + 1),
			 TRF_ERROR_NO_ITEM);
	assert_int_equal(trf_cursor_go_to_time(fixture->cursor, NAN), TRF_ERROR_ARGUMENT);
	free(times);
}

static void check_values(struct fixture *fixture)
{
	struct trf_cursor *cursor = fixture->cursor;
	char text[TRF_ERROR_TEXT_SIZE];
	struct trf_location location;
	enum trf_event event;
	uint64_t value = 1;
	uint32_t cpu;

	assert_ok(trf_cursor_go_to_id(cursor, 1));
	assert_ok(trf_cursor_event(cursor, &event));
	assert_int_equal(event, TRF_EVENT_SYNC_POINT);
	assert_ok(trf_cursor_sync_offset(cursor, &value));
	assert_ptr_equal(fixture->walk.packets.items + value,
			 memmem(fixture->walk.packets.items, 64, "\x02\x82\x02\x82", 4));
	assert_int_equal(trf_cursor_address(cursor, &value), TRF_ERROR_WRONG_KIND);
	assert_int_equal(trf_cursor_location(cursor, &location), TRF_ERROR_WRONG_KIND);

	assert_ok(trf_cursor_go_to_id(cursor, 2));
	assert_ok(trf_cursor_address(cursor, &value));
	assert_int_equal(value, fixture->walk.base + CODE_OFFSET);
	assert_ok(trf_cursor_location(cursor, &location));
	assert_string_equal(location.symbol, "f0");
	assert_string_equal(location.module, "random");
	assert_int_equal(trf_cursor_event(cursor, &event), TRF_ERROR_WRONG_KIND);
	assert_int_equal(trf_cursor_error(cursor, text), TRF_ERROR_WRONG_KIND);
	assert_int_equal(trf_cursor_sync_offset(cursor, &value), TRF_ERROR_WRONG_KIND);
	assert_int_equal(trf_cursor_cpu(cursor, &cpu), TRF_ERROR_UNAVAILABLE);
}

static void check_misuse(struct fixture *fixture)
{
	struct trf_cursor *cursor = fixture->cursor, *none;
	int64_t count = (int64_t)fixture->items.count;
	struct trf_trace *trace;
	struct trf_error error;
	struct trf_item item;
	size_t read = 1;
	double time_ns;

	assert_true(trf_cursor_has_id(cursor, count - 1));
	assert_false(trf_cursor_has_id(cursor, count));
	assert_int_equal(trf_cursor_go_to_id(cursor, count), TRF_ERROR_NO_ITEM);
	assert_int_equal(trf_cursor_position(cursor), count - 1);
	assert_int_equal(trf_cursor_seek(cursor, INT64_MAX, TRF_SEEK_HERE), TRF_ERROR_ARGUMENT);
	assert_int_equal(trf_cursor_seek(cursor, 0, 3), TRF_ERROR_ARGUMENT);

	assert_int_equal(trf_cursor_seek(cursor, 5, TRF_SEEK_END), TRF_ERROR_NO_ITEM);
	assert_int_equal(trf_cursor_item(cursor, &item), TRF_ERROR_NO_ITEM);
	assert_int_equal(trf_cursor_time(cursor, &time_ns), TRF_ERROR_NO_ITEM);
	assert_ok(trf_cursor_read(cursor, &item, 1, &read));
	assert_int_equal(read, 0);
	assert_ok(trf_cursor_seek(cursor, -6, TRF_SEEK_HERE));
	assert_on(fixture, count - 2);

	assert_int_equal(trf_cursor_item(cursor, NULL), TRF_ERROR_ARGUMENT);
	assert_int_equal(trf_cursor_item(NULL, &item), TRF_ERROR_ARGUMENT);
	assert_int_equal(trf_cursor_read(cursor, NULL, 1, &read), TRF_ERROR_ARGUMENT);
	assert_int_equal(trf_cursor_open(trf_trace_thread(fixture->trace, 1), &none, &error),
			 TRF_ERROR_ARGUMENT);
	assert_null(none);
	assert_int_equal(trf_trace_open("x", &(struct trf_open_options){0}, &trace, &error),
			 TRF_ERROR_ARGUMENT);
	assert_non_null(strstr(error.message, "size field"));
}

#define SEEDED_TEST(name, check, seeds)                                                            \
	static void name(void **state)                                                             \
	{                                                                                          \
		(void)state;                                                                       \
		with_seeds(check, seeds);                                                          \
	}

SEEDED_TEST(runs_backwards, check_backwards, 20)
SEEDED_TEST(seeks_anywhere, check_seeks, 20)
SEEDED_TEST(time_never_falls_and_can_be_sought, check_times, 20)
SEEDED_TEST(gives_each_kind_its_values, check_values, 1)
SEEDED_TEST(refuses_misuse, check_misuse, 1)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(runs_backwards),
		cmocka_unit_test(seeks_anywhere),
		cmocka_unit_test(time_never_falls_and_can_be_sought),
		cmocka_unit_test(gives_each_kind_its_values),
		cmocka_unit_test(refuses_misuse),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
