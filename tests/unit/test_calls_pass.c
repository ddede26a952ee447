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
	uint64_t print; /* A sum that tells one set of calls from another. */
};

typedef TRF_VECTOR(struct trf_whole_call) whole_calls;

static void count_call(struct totals *totals, const struct trf_whole_call *call)
{
	totals->calls++;
	totals->ticks += call->ticks;
	totals->self_ticks += call->ticks - call->callee_ticks;
	totals->print += trf_hash(trf_hash(trf_hash(call->id) + call->end_id) + call->function);
}

struct reading {
	trf_call_events events;
	struct totals sifted;
	bool was_early;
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
	(void)context, (void)calls;
	for (size_t i = 0; i < count; i++)
		if (!TRF_PUSH((whole_calls *)state, whole[i]))
			return false;
	return true;
}

static enum trf_status join(void *context, void *state, struct trf_calls *calls,
			    struct trf_error *error)
{
	struct reading *reading = context;

	(void)error;
	reading->was_early |= calls->residue != NULL;
	TRF_EACH(call, (whole_calls *)state) {
		call->end_id += trf_settled_id(calls, call->id) - call->id;
		call->id = trf_settled_id(calls, call->id);
		count_call(&reading->sifted, call);
	}
	return TRF_OK;
}

static void release(void *state)
{
	free(((whole_calls *)state)->items);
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

/* Adds the calls of at least @p least_ticks, and returns how many others there were, sifted or not.
 */
static uint64_t add_up(const trf_call_events *events, uint64_t least_ticks, struct totals *totals)
{
	whole_calls open = {0};
	uint64_t others = 0;

	assert_true(TRF_PUSH(&open, (struct trf_whole_call){0}));
	TRF_EACH(event, events) {
		if (event->kind == TRF_CALL_ENTER) {
			assert_true(TRF_PUSH(&open,
					     (struct trf_whole_call){event->id, event->ticks,
								     .function = event->function}));
		} else if (event->kind == TRF_CALL_SIFTED) {
			TRF_LAST(&open)->callee_ticks += event->value;
			others += event->id;
		} else if (event->kind == TRF_CALL_EXIT) {
			struct trf_whole_call call = open.items[--open.count];

			call.ticks = event->ticks - call.start_ticks;
			call.end_id = event->id;
			TRF_LAST(&open)->callee_ticks += call.ticks;
			if (call.ticks >= least_ticks)
				count_call(totals, &call);
			else
				others++;
		}
	}
	assert_int_equal(open.count, 1);
	free(open.items);
	return others;
}

/* Returns whether the calls were sifted early. */
static bool check_sifting_all(struct trf_calls_pass pass, const trf_call_events *expected)
{
	struct reading reading = {0};
	struct totals all = {0};

	pass.context = &reading;
	pass.sieve = &(struct trf_sieve){.below_ticks = UINT64_MAX};
	pass.sift = sift;
	assert_ok(trf_calls_pass_run(&pass, NULL));
	assert_true(reading.sifted.calls > 0);

	uint64_t sifted = reading.sifted.calls;
	uint64_t announced = add_up(&reading.events, 0, &reading.sifted);
	assert_true(reading.was_early || announced == sifted);
	add_up(expected, 0, &all);
	assert_memory_equal(&reading.sifted, &all, sizeof(all));
	free(reading.events.items);
	return reading.was_early;
}

static void check_sifting_short(struct trf_calls_pass pass, const trf_call_events *expected)
{
	const uint64_t BELOW_TICKS = 50;
	struct reading reading = {0};
	struct totals all = {0}, kept = {0};

	pass.context = &reading;
	pass.sieve = &(struct trf_sieve){.below_ticks = BELOW_TICKS};
	assert_ok(trf_calls_pass_run(&pass, NULL));
	assert_true(reading.events.count < expected->count);
	assert_int_equal(add_up(&reading.events, BELOW_TICKS, &kept),
			 add_up(expected, BELOW_TICKS, &all));
	assert_int_equal(kept.ticks, all.ticks);
	assert_int_equal(kept.print, all.print);
	free(reading.events.items);
}

/* @p fresh is the same trace, not yet read, or NULL. */
static void check_range(struct trf_trace *trace, struct trf_calls_options options,
			struct trf_trace *fresh)
{
	const struct trf_filter filter = {.from = {TRF_POINT_ID, options.from_id, 0},
					  .to = {TRF_POINT_ID, options.to_id - 1, 0}};
	struct reading whole = {0};
	struct trf_calls_pass pass = {trace,
				      &filter,
				      .options = options,
				      .sifts_early = true,
				      .context = &whole,
				      .state_size = sizeof(whole_calls),
				      .take = take,
				      .join = join,
				      .release = release};
	trf_call_events expected = read_stream(trace, options);

	assert_ok(trf_calls_pass_run(&pass, NULL));
	assert_int_equal(whole.events.count, expected.count);
	assert_memory_equal(whole.events.items, expected.items,
			    expected.count * sizeof(*expected.items));
	assert_false(check_sifting_all(pass, &expected));
	check_sifting_short(pass, &expected);
	pass.trace = fresh;
	pass.filter = &(struct trf_filter){0};
	if (fresh)
		assert_true(check_sifting_all(pass, &expected) || !options.untimed);
	free(expected.items);
	free(whole.events.items);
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

		struct trf_trace *trace = walk_open(&walk, 1 + seed), *fresh = walk_open(&walk, 2);
		struct trf_calls_options options = {.size = sizeof(options), .to_id = UINT64_MAX};
		check_stopping(trace);
		options.untimed = seed % 2;
		check_range(trace, options, fresh);
		options.untimed = !options.untimed;
		options.from_id = random_below(&random, LENGTH / 8);
		options.to_id = LENGTH - random_below(&random, LENGTH / 8);
		check_range(trace, options, NULL);
		trf_trace_close(fresh);
		trf_trace_close(trace);
		walk_free(&walk);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(slices_give_the_stream)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
