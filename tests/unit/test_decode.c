/* Random programs and paths, encoded by libipt, against the path that is known. */
#include "pt/lanes.h"
#include "support/check.h"
#include "support/random.h"
#include "support/walk.h"
#include "trace/counts.h"

#include <intel-pt.h>

enum { SEEDS = 120, LENGTH = 20000 };

static void assert_follows_walk(const item_list *items, const struct walk *walk)
{
	size_t step = 0, sync_points = 0;

	TRF_EACH(item, items) {
		assert_int_not_equal(item->kind, TRF_ITEM_ERROR);
		assert_int_equal(item->id, item - items->items);
		sync_points += item->kind == TRF_ITEM_EVENT && item->code == TRF_EVENT_SYNC_POINT;
		if (item->kind == TRF_ITEM_INSTRUCTION) {
			assert_true(step < walk->steps.count);
			assert_int_equal(item->value, walk->steps.items[step++].address);
		}
	}
	assert_int_equal(step, walk->steps.count);
	assert_int_equal(sync_points, walk->psb_count);
}

static void decodes_the_known_path(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct walk walk;

		walk_make(&walk, seed, LENGTH);

		struct trf_trace *trace = walk_open(&walk, 1);
		trace->scan_flags = seed % 4 ? 0 : TRF_SCAN_PORTABLE;

		item_list items = read_all_items(trace);
		assert_follows_walk(&items, &walk);
		assert_null(trf_trace_warning(trace, 0));
		free(items.items);
		trf_trace_close(trace);
		walk_free(&walk);
	}
}

static int read_code(uint8_t *buffer, size_t size, const struct pt_asid *asid, uint64_t ip,
		     void *context)
{
	const struct walk *walk = context;

	(void)asid;
	size = TRF_MIN(size, walk->program.file.count - (ip - walk->base));
	memcpy(buffer, walk->program.file.items + (ip - walk->base), size);
	return (int)size;
}

/* This checks the test's own model of a CPU. */
static void libipt_reads_the_same_path(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed += 3) {
		struct pt_config config;
		struct walk walk;

		walk_make(&walk, seed, LENGTH / 4);
		pt_config_init(&config);
		config.begin = walk.packets.items;
		config.end = config.begin + walk.packets.count;

		struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&config);
		pt_image_set_callback(pt_insn_get_image(decoder), read_code, &walk);

		int status = pt_insn_sync_forward(decoder);
		TRF_EACH(step, &walk.steps) {
			struct pt_event event;
			struct pt_insn instruction;

			while (status >= 0 && status & pts_event_pending)
				status = pt_insn_event(decoder, &event, sizeof(event));
			status = pt_insn_next(decoder, &instruction, sizeof(instruction));
			assert_true(status >= 0);
			assert_int_equal(instruction.ip, step->address);
		}
		pt_insn_free_decoder(decoder);
		walk_free(&walk);
	}
}

static void spans_tasks_with_any_number_of_jobs(void **state)
{
	struct walk walk;

	(void)state;
	for (size_t length = 400000; walk_make(&walk, 5, length), walk.packets.count < 5 << 19;
	     length *= 2)
		walk_free(&walk);
	for (unsigned jobs = 1; jobs <= 4; jobs += 3) {
		struct trf_trace *trace = walk_open(&walk, jobs);
		item_list items = read_all_items(trace);

		assert_follows_walk(&items, &walk);
		free(items.items);
		trf_trace_close(trace);
	}
	walk_free(&walk);
}

static void damage(struct walk *walk, uint64_t *random, size_t from, size_t to)
{
	for (uint64_t count = 1 + random_below(random, 6); count--;)
		walk->packets.items[from + random_below(random, to - from)] =
			random_below(random, 256);
}

static void walk_segment(struct trf_trace *trace, const struct trf_portion *portion, bool is_fast,
			 struct trf_walk *result)
{
	struct trf_walker walker = {.table = trace->indexed_with,
				    .cache = calloc(1, sizeof(*walker.cache))};

	assert_true(trf_walker_start(&walker, portion->extent, is_fast ? 0 : TRF_SCAN_PORTABLE,
				     result));
	if (is_fast)
		trf_lanes_skip(&walker, UINT64_MAX);
	while (walker.state != TRF_WALK_DONE && trf_walker_reserve(&walker, 1))
		trf_walker_advance(&walker);
	assert_false(walker.failed);
	free(walker.cache);
	trf_walker_free(&walker);
}

static void assert_walks_agree(struct trf_trace *trace, const struct trf_portion *portion)
{
	struct trf_walk fast = {0}, careful = {0};

	walk_segment(trace, portion, true, &fast);
	walk_segment(trace, portion, false, &careful);
	assert_int_equal(fast.items, careful.items);
	assert_int_equal(fast.marks.count, careful.marks.count);
	for (size_t i = 0; i < fast.marks.count; i++) {
		assert_int_equal(fast.marks.items[i].item, careful.marks.items[i].item);
		assert_int_equal(fast.marks.items[i].code, careful.marks.items[i].code);
		assert_int_equal(fast.marks.items[i].value, careful.marks.items[i].value);
	}
	assert_int_equal(fast.transfers.count, careful.transfers.count);
	for (size_t i = 0; i < fast.transfers.count; i++) {
		assert_int_equal(fast.transfers.items[i].cost, careful.transfers.items[i].cost);
		assert_int_equal(fast.transfers.items[i].target, careful.transfers.items[i].target);
	}
	trf_walk_free(&fast);
	trf_walk_free(&careful);
}

static void fast_and_careful_walks_agree_on_damage(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		uint64_t random = seed;
		struct walk walk;

		walk_make(&walk, seed, LENGTH / 4);
		for (int round = 0; round < 4; round++)
			damage(&walk, &random, 64, walk.packets.count);

		struct trf_trace *trace = walk_open(&walk, 1);
		assert_ok(seed % 2 ? trf_trace_decode(trace, NULL)
				   : trf_trace_follow_stacks(trace, false, NULL));
		TRF_EACH(portion, &trf_trace_thread(trace, 0)->index.portions)
			assert_walks_agree(trace, portion);
		trf_trace_close(trace);
		walk_free(&walk);
	}
}

static size_t find_sync_point(const item_list *items, uint64_t offset)
{
	size_t at = 0;

	while (at < items->count &&
	       !(items->items[at].kind == TRF_ITEM_EVENT &&
		 items->items[at].code == TRF_EVENT_SYNC_POINT && items->items[at].value >= offset))
		at++;
	return at;
}

static void damage_stays_in_its_segment(void **state)
{
	size_t compared = 0;

	(void)state;
	for (uint64_t seed = 0; seed < SEEDS / 2; seed++) {
		uint64_t random = seed;
		struct walk walk;

		walk_make(&walk, seed, LENGTH / 2);

		size_t middle = walk.packets.count / 2;
		struct trf_trace *sound = walk_open(&walk, 1);
		damage(&walk, &random, 64, middle);

		struct trf_trace *damaged = walk_open(&walk, 1);
		item_list before = read_all_items(sound), after = read_all_items(damaged);
		size_t first = find_sync_point(&before, middle + 16),
		       second = find_sync_point(&after, middle + 16);
		assert_int_equal(before.count - first, after.count - second);
		for (; first < before.count; first++, second++, compared++)
			assert_int_equal(before.items[first].value, after.items[second].value);
		free(before.items);
		free(after.items);
		trf_trace_close(sound);
		trf_trace_close(damaged);
		walk_free(&walk);
	}
	assert_true(compared > LENGTH);
}

static void counts_each_address(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed += 4) {
		trf_address_counts counts = {0};
		struct walk walk;

		walk_make(&walk, seed, LENGTH);

		uint64_t *expected = calloc(walk.program.file.count, sizeof(*expected)), total = 0;
		struct trf_trace *trace = walk_open(&walk, 1);
		TRF_EACH(step, &walk.steps)
			expected[step->address - walk.base]++;
		assert_ok(trf_trace_address_counts(trace, NULL, &counts, NULL));
		TRF_EACH(entry, &counts) {
			assert_int_equal(entry->count, expected[entry->vaddr]);
			assert_true(entry->taken <= entry->count);
			total += entry->count;
		}
		assert_int_equal(total, LENGTH);
		free(expected);
		free(counts.items);
		trf_trace_close(trace);
		walk_free(&walk);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(libipt_reads_the_same_path),
		cmocka_unit_test(decodes_the_known_path),
		cmocka_unit_test(spans_tasks_with_any_number_of_jobs),
		cmocka_unit_test(fast_and_careful_walks_agree_on_damage),
		cmocka_unit_test(damage_stays_in_its_segment),
		cmocka_unit_test(counts_each_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
