/* Random programs and paths, encoded by libipt, against the path that is known. */
#include "index/counts.h"
#include "source/pt/source.h"
#include "source/pt/walk/lanes.h"
#include "support/check.h"
#include "support/random.h"
#include "support/walk.h"

#include <intel-pt.h>

enum { SEEDS = 120, LENGTH = 20000, HEADER_ROOM = 64, ROUNDS = 100 };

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
		trace->pt->scan_flags = seed % 4 ? 0 : TRF_SCAN_PORTABLE;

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
	if (ip - walk->base >= walk->program.file.count)
		return -pte_nomap;
	size = TRF_MIN(size, walk->program.file.count - (ip - walk->base));
	memcpy(buffer, walk->program.file.items + (ip - walk->base), size);
	return (int)size;
}

typedef TRF_VECTOR(uint64_t) address_list;

/* From the PSB at @p offset, up to @p count instructions or the first error. */
static address_list decode_with_libipt(struct walk *walk, uint64_t offset, size_t count)
{
	address_list addresses = {0};
	struct pt_config config;

	pt_config_init(&config);
	config.begin = walk->packets.items + offset;
	config.end = walk->packets.items + walk->packets.count;

	struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&config);
	pt_image_set_callback(pt_insn_get_image(decoder), read_code, walk);
	for (int status = pt_insn_sync_forward(decoder); status >= 0 && addresses.count < count;) {
		struct pt_event event;
		struct pt_insn instruction;

		if (status & pts_event_pending)
			status = pt_insn_event(decoder, &event, sizeof(event));
		else if ((status = pt_insn_next(decoder, &instruction, sizeof(instruction))) >= 0)
			assert_true(TRF_PUSH(&addresses, instruction.ip));
	}
	pt_insn_free_decoder(decoder);
	return addresses;
}

/* This checks the test's own model of a CPU. */
static void libipt_reads_the_same_path(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed += 3) {
		struct walk walk;

		walk_make(&walk, seed, LENGTH / 4);

		address_list addresses = decode_with_libipt(&walk, 0, walk.steps.count);
		assert_int_equal(addresses.count, walk.steps.count);
		for (size_t i = 0; i < addresses.count; i++)
			assert_int_equal(addresses.items[i], walk.steps.items[i].address);
		free(addresses.items);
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

static void walk_carefully(struct trf_step_table *table, struct trf_pt_segment segment,
			   unsigned flags, struct trf_walk *result)
{
	struct trf_walker walker = {.table = table, .cache = calloc(1, sizeof(*walker.cache))};

	assert_true(trf_walker_start(&walker, segment, flags | TRF_SCAN_PORTABLE, result));
	while (walker.state != TRF_WALK_DONE && trf_walker_reserve(&walker, 1))
		trf_walker_advance(&walker);
	assert_false(walker.failed);
	free(walker.cache);
	trf_walker_free(&walker);
}

/* Sets a bit in @p moves for each move that it has compared. */
static void assert_walks_agree(const struct trf_walk *fast, const struct trf_walk *careful,
			       unsigned *moves)
{
	assert_int_equal(fast->items, careful->items);
	assert_int_equal(fast->marks.count, careful->marks.count);
	for (size_t i = 0; i < fast->marks.count; i++) {
		assert_int_equal(fast->marks.items[i].item, careful->marks.items[i].item);
		assert_int_equal(fast->marks.items[i].code, careful->marks.items[i].code);
		assert_int_equal(fast->marks.items[i].value, careful->marks.items[i].value);
	}
	assert_int_equal(fast->transfers.count, careful->transfers.count);
	for (size_t i = 0; i < fast->transfers.count; i++) {
		const struct trf_transfer *a = &fast->transfers.items[i],
					  *b = &careful->transfers.items[i];

		assert_int_equal(a->cost, b->cost);
		assert_int_equal(a->target, b->target);
		assert_int_equal(trf_how_move(a->how), trf_how_move(b->how));
		assert_int_equal(trf_how_link(a->how), trf_how_link(b->how));
		*moves |= 1U << trf_how_move(a->how);
	}
}

/* One lane, some and all have loops of their own. The segments go round, to fill the lanes. */
static void compare_on_lanes(struct trf_step_table *table, const struct trf_index *index,
			     size_t lanes, unsigned flags, unsigned *moves)
{
	struct trf_target_cache *cache = calloc(1, sizeof(*cache));
	struct trf_walker walkers[TRF_LANES] = {0}, *busy[TRF_LANES];
	struct trf_walk walks[TRF_LANES] = {0}, careful = {0};
	size_t started = 0, wanted = index->chunks.count + lanes;

	for (size_t i = 0; i < lanes; i++) {
		walkers[i] =
			(struct trf_walker){.table = table, .cache = cache, .state = TRF_WALK_DONE};
		busy[i] = &walkers[i];
	}
	for (size_t count = lanes; count;) {
		for (size_t i = count; i--;) {
			struct trf_walker *walker = busy[i];

			if (walker->state != TRF_WALK_DONE)
				continue;
			assert_false(walker->failed);
			if (walker->walk) {
				walk_carefully(table, walker->segment, flags, &careful);
				assert_walks_agree(walker->walk, &careful, moves);
			}
			if (started == wanted)
				busy[i] = busy[--count];
			else
				assert_true(trf_walker_start(
					walker,
					index->chunks.items[started++ % index->chunks.count]
						.segment,
					flags, &walks[walker - walkers]));
		}
		if (count)
			trf_lanes_run(busy, count, ROUNDS);
	}
	for (size_t i = 0; i < lanes; i++) {
		trf_walker_free(&walkers[i]);
		trf_walk_free(&walks[i]);
	}
	trf_walk_free(&careful);
	free(cache);
}

static void fast_and_careful_walks_agree_on_all_lanes(void **state)
{
	const enum trf_move expected[] = {TRF_MOVE_JUMP,
					  TRF_MOVE_CALL,
					  TRF_MOVE_INDIRECT_JUMP,
					  TRF_MOVE_INDIRECT_CALL,
					  TRF_MOVE_COMPRESSED_RETURN,
					  TRF_MOVE_RETURN,
					  TRF_MOVE_STOP,
					  TRF_MOVE_START,
					  TRF_MOVE_GAP};
	unsigned moves = 0;

	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		uint64_t random = seed;
		struct walk walk;

		walk_make(&walk, seed, LENGTH / 4);
		for (uint64_t round = 0; round < 2 * (seed % 3); round++)
			damage(&walk, &random, 64, walk.packets.count);

		struct trf_trace *trace = walk_open(&walk, 1);
		const struct trf_index *index = &trf_trace_thread(trace, 0)->index;
		unsigned flags = random_below(&random, 2) ? TRF_SCAN_TIMED : 0;
		assert_ok(seed % 4 ? trf_trace_follow_stacks(trace, false, NULL)
				   : trf_trace_decode(trace, NULL));
		compare_on_lanes(trace->pt->indexed_with, index, TRF_LANES, flags, &moves);
		compare_on_lanes(trace->pt->indexed_with, index, 1 + seed % (TRF_LANES - 1), flags,
				 &moves);
		trf_trace_close(trace);
		walk_free(&walk);
	}
	for (size_t i = 0; i < TRF_COUNT(expected); i++)
		assert_true(moves >> expected[i] & 1);
}

/* Replaces the packets after the header by common ones of all sizes, in a mix that the seed picks.
 */
static void mix_packets(struct walk *walk, uint64_t *random)
{
	const struct {
		uint8_t mask, value, size;
	} kinds[] = {{0xfc, 0, 1}, {0, 0, 1},	 {0, 0x2d, 3}, {0, 0x4d, 5},
		     {0, 0x6d, 7}, {0, 0x8d, 7}, {0, 0x59, 2}, {0xf8, 3, 1},
		     {0xf8, 7, 2}, {0xf8, 7, 3}, {0, 0xcd, 9}};
	uint64_t share_of_tnts = random_below(random, 65),
		 in_use = 1 + random_below(random, TRF_COUNT(kinds));
	uint8_t *bytes = walk->packets.items;

	for (size_t at = HEADER_ROOM, kind; at + 9 < walk->packets.count; at += kinds[kind].size) {
		kind = random_below(random, 64) < share_of_tnts ? 0 : random_below(random, in_use);
		for (size_t i = 0; i < kinds[kind].size; i++)
			bytes[at + i] = random_below(random, 256);
		bytes[at] = (bytes[at] & kinds[kind].mask) | kinds[kind].value |
			    (kind ? 0 : bytes[at] % 2 * 2);
		/* The lowest bit says whether a CYC goes on. */
		for (size_t i = 1; kinds[kind].value == 7 && i < kinds[kind].size; i++)
			bytes[at + i] = (bytes[at + i] & 0xfe) | (i + 1 < kinds[kind].size);
	}
}

static void assert_scans_agree(const struct trf_pt_scan *a, const struct trf_pt_scan *b)
{
	const struct trf_pt_event *event = a->events.items;

	assert_int_equal(a->events.count, b->events.count);
	assert_int_equal(a->stops.count, b->stops.count);
	for (size_t i = 0; i < a->stops.count; i++) {
		assert_int_equal(a->stops.items[i].position, b->stops.items[i].position);
		if (i != event->stop) {
			assert_int_equal(a->addresses.items[i], b->addresses.items[i]);
			continue;
		}

		const struct trf_pt_event *other = &b->events.items[event - a->events.items];
		assert_int_equal(other->stop, i);
		assert_int_equal(event->to, other->to);
		assert_int_equal(event->reading, other->reading);
		event++;
	}
	assert_memory_equal(a->bits.items, b->bits.items, (TRF_LAST(&a->stops)->position + 8) / 8);
}

static void vector_scans_agree_with_the_portable_one(void **state)
{
	struct trf_pt_scan portable = {0}, vector = {0};

	(void)state;
	for (uint64_t seed = 0; seed < 2 * SEEDS; seed++) {
		uint64_t random = seed;
		struct walk walk;

		walk_make(&walk, seed, LENGTH / 4);
		if (seed % 4)
			mix_packets(&walk, &random);
		if (seed % 3 == 0)
			damage(&walk, &random, HEADER_ROOM, walk.packets.count);

		struct trf_trace *trace = walk_open(&walk, 1);
		unsigned flags = random_below(&random, 3) ? 0 : TRF_SCAN_TIMED;
		assert_ok(trf_trace_decode(trace, NULL));
		TRF_EACH(chunk, &trf_trace_thread(trace, 0)->index.chunks) {
			assert_true(trf_pt_scan_segment(&portable, chunk->segment, NULL, NULL,
							flags | TRF_SCAN_PORTABLE));
			for (unsigned width = 0; width <= TRF_SCAN_NO_AVX512;
			     width += TRF_SCAN_NO_AVX512) {
				assert_true(trf_pt_scan_segment(&vector, chunk->segment, NULL, NULL,
								flags | width));
				assert_scans_agree(&portable, &vector);
			}
		}
		trf_trace_close(trace);
		walk_free(&walk);
	}
	trf_pt_scan_free(&portable);
	trf_pt_scan_free(&vector);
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

static void assert_same_values(const struct trf_item *a, const struct trf_item *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		assert_int_equal(a[i].value, b[i].value);
}

/* Damage that leaves a path which the code can take is invisible to any decoder. True if so. */
static bool is_sound_to_libipt(struct walk *walk, const struct trf_item *item,
			       const struct trf_item *end)
{
	address_list theirs = decode_with_libipt(walk, item->value, end - item);
	bool agrees = true;

	for (size_t count = 0; agrees && item < end; item++)
		if (item->kind == TRF_ITEM_INSTRUCTION)
			agrees = count < theirs.count && theirs.items[count++] == item->value;
	free(theirs.items);
	return agrees;
}

static void damage_stays_in_its_segment_and_is_reported(void **state)
{
	size_t reported = 0, tried = 0;

	(void)state;
	for (uint64_t seed = 0; seed < 4 * SEEDS; seed++) {
		uint64_t random = seed;
		struct walk walk;

		walk_make(&walk, seed, LENGTH / 4);

		struct trf_trace *sound = walk_open(&walk, 1);
		item_list before = read_all_items(sound);
		size_t first =
			find_sync_point(&before, random_below(&random, walk.packets.count / 2));
		size_t end = first < before.count
				     ? find_sync_point(&before, before.items[first].value + 1)
				     : first;

		/* Its PSB+ is spared, as that also ends the segment before. */
		if (end < before.count &&
		    before.items[first].value + HEADER_ROOM < before.items[end].value) {
			damage(&walk, &random, before.items[first].value + HEADER_ROOM,
			       before.items[end].value);

			struct trf_trace *damaged = walk_open(&walk, 1);
			item_list after = read_all_items(damaged);
			size_t new_end = find_sync_point(&after, before.items[end].value);
			assert_same_values(before.items, after.items, first + 1);
			assert_int_equal(before.count - end, after.count - new_end);
			assert_same_values(before.items + end, after.items + new_end,
					   before.count - end);
			tried++;
			if (trf_trace_warning(damaged, 0))
				reported++;
			else
				assert_true(is_sound_to_libipt(&walk, after.items + first,
							       after.items + new_end));
			free(after.items);
			trf_trace_close(damaged);
		}
		free(before.items);
		trf_trace_close(sound);
		walk_free(&walk);
	}
	assert_true(tried > SEEDS && reported > tried * 3 / 4);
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
		assert_ok(trf_count_instructions(trace, &(struct trf_profile_options){0}, NULL,
						 &counts, NULL, NULL));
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
		cmocka_unit_test(fast_and_careful_walks_agree_on_all_lanes),
		cmocka_unit_test(vector_scans_agree_with_the_portable_one),
		cmocka_unit_test(damage_stays_in_its_segment_and_is_reported),
		cmocka_unit_test(counts_each_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
