/* Random histories of mappings, against a table of every page at every time. */
#include "binary/space/space.h"
#include "support/check.h"
#include "support/random.h"

#include <string.h>

enum { PAGE = 4096, PAGES = 48, TIMES = 150, SEEDS = 40, COPIES = 50000 };

static struct trf_module *absent_module(struct trf_modules *modules)
{
	return trf_modules_get_absent(modules, "code", &(struct trf_build_id){0}, "made up",
				      TRF_REMEDY_BINARY_OR_ROOT);
}

/* Each page holds 1 + its offset in the file, or 0. */
static void change(struct trf_space *space, uint64_t *random, uint64_t tsc, uint64_t *pages)
{
	uint64_t first = random_below(random, PAGES), offset = random_below(random, 3);
	uint64_t size = 1 + random_below(random, 4), end = TRF_MIN(first + size, PAGES);
	bool maps = !one_in(random, 4);

	/* A mapping counts from the last change, so a page at the end is replaced each time. */
	assert_true(trf_space_map(space, tsc, PAGES * PAGE, PAGE, absent_module(space->modules),
				  tsc * PAGE));
	assert_true(maps ? trf_space_map(space, tsc, first * PAGE, (end - first) * PAGE,
					 absent_module(space->modules), offset * PAGE)
			 : trf_space_unmap(space, tsc, first * PAGE, end * PAGE));
	for (uint64_t page = first; page < end; page++)
		pages[page] = maps ? 1 + (offset + page - first) * PAGE : 0;
}

static void layouts_show_what_was_mapped(void **state)
{
	static uint64_t truth[TIMES][PAGES];

	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct trf_modules modules = {0};
		struct trf_space space = {.modules = &modules};
		uint64_t random = seed, until;

		memset(truth, 0, sizeof(truth));
		for (uint64_t tsc = 0; tsc < TIMES; tsc++) {
			memmove(truth[tsc], truth[tsc - (tsc > 0)], sizeof(*truth));
			change(&space, &random, tsc, truth[tsc]);
		}
		/* Live input reads a space that is still being built. */
		assert_true(seed % 2 || trf_space_seal(&space));
		for (uint64_t at = 0; at < (uint64_t)TIMES * PAGES; at++) {
			struct trf_layout layout = trf_space_layout(&space, at / PAGES, &until);
			const struct trf_mapping *mapping =
				trf_layout_find(layout, at % PAGES * PAGE);
			struct trf_place place = trf_layout_place(layout, at % PAGES * PAGE);

			assert_int_equal(place.module ? 1 + place.file_offset : 0,
					 truth[at / PAGES][at % PAGES]);
			assert_true(!mapping || seed % 2 ||
				    trf_layout_find_image(layout, mapping->image) == mapping);
		}
		trf_space_free(&space);
		trf_modules_free(&modules);
	}
}

static void many_copies_of_one_image_stay_apart(void **state)
{
	struct trf_modules modules = {0};
	struct trf_space space = {.modules = &modules};
	struct trf_layout layout = {&space, 0};

	(void)state;
	for (uint64_t copy = COPIES; copy; copy--)
		assert_true(trf_space_map(&space, 0, 2 * copy * PAGE, PAGE, absent_module(&modules),
					  0));
	assert_int_equal(trf_space_next_start(&space, 2 * PAGE), 4 * PAGE);
	assert_int_equal(trf_space_next_start(&space, 5 * PAGE), 6 * PAGE);
	assert_int_equal(trf_space_next_start(&space, 2 * COPIES * PAGE), UINT64_MAX);
	assert_true(trf_space_seal(&space));
	for (uint64_t address = 2 * PAGE; address <= 2 * COPIES * PAGE; address += 2 * PAGE)
		assert_int_equal(
			trf_layout_find_image(layout, trf_layout_find(layout, address)->image)
				->start,
			address);
	trf_space_free(&space);
	trf_modules_free(&modules);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(layouts_show_what_was_mapped),
		cmocka_unit_test(many_copies_of_one_image_stay_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
