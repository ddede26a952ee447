/* The pass over slices, on several cores, against the plain stream of calls. */
#include "query/calls/events.h"
#include "support/check.h"
#include "support/random.h"
#include "support/walk.h"

#include <stdatomic.h>

/* With a byte of packets for each instruction, this makes several slices. */
enum { LENGTH = 2400000, TRIAL_LENGTH = 10000, SEEDS = 3 };

struct totals {
	uint64_t calls, ticks, self_ticks;
};

struct reading {
	trf_call_events events;
	atomic_uint_fast64_t sifted_calls, sifted_ticks, sifted_self_ticks;
	atomic_uint reports;
	unsigned stop_at;
};

static bool take(void *context, void *state, struct trf_calls *calls,
		 const struct trf_call_event *events, size_t count)
{
	struct reading *reading = context;

	(void)state, (void)calls;
	for (size_t i = 0; i < count; i++)
		if (!TRF_PUSH(&reading->events, events[i]))
			return false;
	return true;
}

static bool sift(void *context, void *state, struct trf_calls *calls,
		 const struct trf_whole_call *whole, size_t count)
{
	struct reading *reading = context;
	uint64_t ticks = 0, callee_ticks = 0;

	(void)state, (void)calls;
	for (size_t i = 0; i < count; i++) {
		ticks += whole[i].ticks;
		callee_ticks += whole[i].callee_ticks;
	}
	reading->sifted_calls += count;
	reading->sifted_ticks += ticks;
	reading->sifted_self_ticks += ticks - callee_ticks;
	return true;
}

static trf_call_events read_stream(struct trf_trace *trace, struct trf_calls_options options)
{
	struct reading reading = {0};
	struct trf_call_event events[500];
	struct trf_calls *calls;

	assert_ok(trf_calls_open(trf_trace_thread(trace, 0), &options, &calls, NULL));
	for (size_t count = 1; count;) {
		assert_ok(trf_calls_read(calls, events, TRF_COUNT(events), &count, NULL));
		assert_true(take(&reading, NULL, calls, events, count));
	}
	trf_calls_close(calls);
	return reading.events;
}

static struct totals add_up(const trf_call_events *events, uint64_t *sifted_calls)
{
	TRF_VECTOR(struct trf_whole_call) open = {0};
	struct totals totals = {0};

	assert_true(TRF_PUSH(&open, (struct trf_whole_call){0}));
	TRF_EACH(event, events) {
		if (event->kind == TRF_CALL_ENTER) {
			assert_true(TRF_PUSH(&open,
					     (struct trf_whole_call){.start_ticks = event->ticks}));
		} else if (event->kind == TRF_CALL_SIFTED) {
			TRF_LAST(&open)->callee_ticks += event->value;
			*sifted_calls += event->id;
		} else if (event->kind == TRF_CALL_EXIT) {
			struct trf_whole_call call = open.items[--open.count];
			uint64_t ticks = event->ticks - call.start_ticks;

			TRF_LAST(&open)->callee_ticks += ticks;
			totals.calls++;
			totals.ticks += ticks;
			totals.self_ticks += ticks - call.callee_ticks;
		}
	}
	assert_int_equal(open.count, 1);
	free(open.items);
	return totals;
}

static void check_range(struct trf_trace *trace, struct trf_calls_options options,
			uint64_t below_ticks)
{
	const struct trf_filter filter = {.from = {TRF_POINT_ID, options.from_id, 0},
					  .to = {TRF_POINT_ID, options.to_id - 1, 0}};
	struct reading whole = {0}, sifted = {0};
	struct trf_calls_pass pass = {trace, &filter, options, .context = &whole, .take = take};
	trf_call_events expected = read_stream(trace, options);
	uint64_t announced = 0;

	assert_ok(trf_calls_pass_run(&pass, NULL));
	assert_int_equal(whole.events.count, expected.count);
	assert_memory_equal(whole.events.items, expected.items,
			    expected.count * sizeof(*expected.items));

	pass.context = &sifted;
	pass.sieve = &(struct trf_sieve){.below_ticks = below_ticks};
	pass.sift = sift;
	assert_ok(trf_calls_pass_run(&pass, NULL));

	struct totals all = add_up(&expected, &announced),
		      kept = add_up(&sifted.events, &announced);
	assert_true(announced > 0);
	assert_int_equal(announced, sifted.sifted_calls);
	assert_int_equal(all.calls, kept.calls + sifted.sifted_calls);
	assert_int_equal(all.ticks, kept.ticks + sifted.sifted_ticks);
	assert_int_equal(all.self_ticks, kept.self_ticks + sifted.sifted_self_ticks);
	free(expected.items);
	free(whole.events.items);
	free(sifted.events.items);
}

static bool count_report(void *context, const char *stage, uint64_t done, uint64_t total)
{
	struct reading *reading = context;

	(void)stage;
	return ++reading->reports != reading->stop_at && done <= total;
}

/* Also shows that there is more than one slice. */
static void check_stopping(struct trf_trace *trace)
{
	struct reading reading = {.stop_at = 1};
	struct trf_account *account;

	trace->monitor.progress = (struct trf_progress){count_report, &reading};
	assert_int_equal(trf_trace_follow_stacks(trace, false, NULL), TRF_ERROR_STOPPED);
	assert_ok(trf_trace_follow_stacks(trace, false, NULL));
	reading.stop_at = reading.reports + 2;
	assert_int_equal(trf_account_from_trace(trace, NULL, &account, NULL), TRF_ERROR_STOPPED);
	trace->monitor.progress = (struct trf_progress){0};
}

static void slices_give_the_stream(void **state)
{
	(void)state;
	for (uint64_t seed = 0, dense = 0; seed < SEEDS; seed++) {
		uint64_t random = seed;
		struct walk walk;

		for (size_t size = 0; size < TRIAL_LENGTH; walk_free(&walk)) {
			walk_make(&walk, ++dense, TRIAL_LENGTH);
			size = walk.packets.count;
		}
		walk_make(&walk, dense, LENGTH);

		struct trf_trace *trace = walk_open(&walk, 1 + seed);
		struct trf_calls_options options = {.size = sizeof(options), .to_id = UINT64_MAX};
		check_stopping(trace);
		check_range(trace, options, UINT64_MAX);
		options.untimed = seed % 2;
		options.from_id = random_below(&random, LENGTH / 8);
		options.to_id = LENGTH - random_below(&random, LENGTH / 8);
		check_range(trace, options, 50);
		trf_trace_close(trace);
		walk_free(&walk);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(slices_give_the_stream)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
