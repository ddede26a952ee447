/* Copying a tree with few look-ups gives the paths, and the numbers, that looking all up gives. */
#include "query/profile/path_maker.h"
#include "support/check.h"
#include "support/random.h"

enum { NODES = 4000, SCOPES = 40, NAMESAKE = SCOPES - 1, SEEDS = 60 };

/* The last scope has the name of the first. Blanks are aliases, or repeat any function. */
static void copy_random_tree(uint64_t random, unsigned blank_odds)
{
	struct trf_tree source, plain, made;
	struct trf_path_maker maker;
	uint32_t paths[NODES] = {0};

	assert_true(trf_tree_init(&source) && trf_tree_init(&plain) && trf_tree_init(&made));
	trf_path_maker_init(&maker, &made, NODES);
	while (source.nodes.count < NODES) {
		size_t count = source.nodes.count;
		uint32_t parent = random_below(&random, 1 + random_below(&random, count));
		uint32_t scope = random_below(&random, SCOPES), function = scope % NAMESAKE;
		bool is_blank = !random_below(&random, blank_odds);
		uint32_t node = is_blank ? trf_tree_add_blank(&source)
					 : trf_tree_child(&source, parent, scope);

		if (node < count)
			continue;
		paths[node] = paths[parent];
		assert_true(!is_blank || trf_path_maker_share(&maker, paths[parent]));
		if (is_blank && random_below(&random, 2))
			continue;
		paths[node] = trf_path_maker_child(&maker, paths[parent], function, !function);
		assert_int_equal(paths[node], trf_tree_child(&plain, paths[parent], function));
	}
	assert_true(plain.nodes.count < NODES);
	trf_path_maker_free(&maker);
	trf_tree_free(&source);
	trf_tree_free(&plain);
	trf_tree_free(&made);
}

static void paths_are_those_of_plain_look_ups(void **state)
{
	(void)state;
	for (unsigned seed = 1; seed <= SEEDS; seed++)
		copy_random_tree(seed, 2 + seed * seed / 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(paths_are_those_of_plain_look_ups)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
