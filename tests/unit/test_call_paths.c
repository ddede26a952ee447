/*
 * Profiles, calls, backtraces and searches of random programs, against the stacks that are known.
 */
#include "support/check.h"
#include "support/random.h"
#include "support/walk.h"

enum { SEEDS = 40, LENGTH = 20000, MAX_FRAMES = 1024 };

static uint32_t number_of(const char *function)
{
	assert_int_equal(*function, 'f');
	return strtoul(function + 1, NULL, 10);
}

static uint32_t true_child(const struct walk *walk, uint32_t parent, const char *function)
{
	size_t count = walk->paths.nodes.count;
	uint32_t path =
		trf_tree_child((struct trf_tree *)&walk->paths, parent, number_of(function));

	assert_in_range(path, 1, count - 1);
	return path;
}

static void with_seeds(void (*check)(const struct walk *walk, struct trf_trace *trace))
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct walk walk;

		walk_make(&walk, 2000 + seed, seed ? LENGTH : 40 * LENGTH);

		struct trf_trace *trace = walk_open(&walk, 0);
		check(&walk, trace);
		trf_trace_close(trace);
		walk_free(&walk);
	}
}

static void check_profile(const struct walk *walk, struct trf_trace *trace)
{
	struct trf_profile *profile;

	assert_ok(trf_profile_from_trace(trace, NULL, &profile, NULL));

	uint32_t count = trf_profile_path_count(profile);
	uint64_t *costs = calloc(count, sizeof(*costs)),
		 *expected = calloc(walk->paths.nodes.count, sizeof(*expected));
	uint32_t *true_paths = calloc(count, sizeof(*true_paths));
	uint64_t total = 0;

	TRF_EACH(step, &walk->steps)
		expected[step->path]++;
	assert_ok(trf_profile_self_costs(profile, NULL, NULL, costs, NULL));
	for (uint32_t path = 1; path < count; path++) {
		struct trf_path_end end;

		assert_ok(trf_profile_path_end(profile, path, &end));
		true_paths[path] = true_child(walk, true_paths[end.parent], end.function);
		assert_int_equal(costs[path], expected[true_paths[path]]);
		total += costs[path];
	}
	assert_int_equal(total, walk->steps.count);
	free(costs);
	free(expected);
	free(true_paths);
	trf_profile_free(profile);
}

/* The true path at each id; 0 for an item that is no instruction. */
static uint32_t *paths_by_id(const struct walk *walk, struct trf_trace *trace, size_t *count)
{
	item_list items = read_all_items(trace);
	uint32_t *paths = calloc(items.count + 1, sizeof(*paths));
	const struct true_step *step = walk->steps.items;

	TRF_EACH(item, &items)
		if (item->kind == TRF_ITEM_INSTRUCTION)
			paths[item->id] = step++->path;
	*count = items.count;
	free(items.items);
	return paths;
}

static void check_stream(const struct walk *walk, struct trf_trace *trace, const uint32_t *paths,
			 struct trf_calls_options options)
{
	uint64_t id = options.from_id, ticks = 0;
	struct trf_call_event events[100];
	struct trf_function_info function;
	uint32_t path = 0, depth = 0;
	struct trf_calls *calls;
	size_t count;

	assert_ok(trf_calls_open(trf_trace_thread(trace, 0), &options, &calls, NULL));
	while (trf_calls_read(calls, events, TRF_COUNT(events), &count, NULL) == TRF_OK && count) {
		for (const struct trf_call_event *event = events; event < events + count; event++) {
			assert_true(event->ticks >= ticks && event->id >= id);
			for (ticks = event->ticks; id < event->id; id++)
				assert_true(!paths[id] || paths[id] == path);
			if (event->kind == TRF_CALL_ENTER) {
				assert_ok(trf_calls_function(calls, event->function, &function));
				assert_int_equal(event->depth, depth++);
				path = true_child(walk, path, function.name);
			} else if (event->kind == TRF_CALL_EXIT) {
				assert_int_equal(event->depth, --depth);
				path = walk->paths.nodes.items[path].parent;
			}
		}
	}
	assert_int_equal(id, options.to_id);
	assert_int_equal(depth, 0);
	trf_calls_close(calls);
}

static void check_calls(const struct walk *walk, struct trf_trace *trace)
{
	uint64_t random = walk->packets.count;
	size_t count;
	uint32_t *paths = paths_by_id(walk, trace, &count);
	struct trf_calls_options options = {.size = sizeof(options), .to_id = count};

	for (int round = 0; round < 4; round++) {
		options.untimed = round % 2;
		check_stream(walk, trace, paths, options);
		options.from_id = 3 + random_below(&random, count - 3);
		options.to_id =
			options.from_id + 1 + random_below(&random, count - options.from_id);
	}
	free(paths);
}

static void check_backtraces(const struct walk *walk, struct trf_trace *trace)
{
	static struct trf_stack_frame frames[MAX_FRAMES];
	uint64_t random = walk->packets.count;
	size_t count, depth;
	uint32_t *paths = paths_by_id(walk, trace, &count);
	struct trf_cursor *cursor = open_forwards(trace);

	for (int round = 0; round < 100; round++) {
		uint64_t id = random_below(&random, count);
		uint32_t path = 0;

		assert_ok(trf_cursor_go_to_id(cursor, id));
		assert_ok(trf_cursor_stack(cursor, false, frames, MAX_FRAMES, &depth, NULL));
		assert_true(depth <= MAX_FRAMES);
		while (depth--)
			path = true_child(walk, path, frames[depth].function);
		assert_true(!paths[id] || paths[id] == path);
	}
	trf_cursor_close(cursor);
	free(paths);
}

static void check_search(const struct walk *walk, struct trf_trace *trace)
{
	uint64_t address = walk->steps.items[walk->steps.count / 2].address;
	struct trf_query query = {
		.size = sizeof(query), .kind = TRF_QUERY_ADDRESS, .number = address};
	struct trf_search *search;

	assert_ok(trf_search_open(trace, &query, &search, NULL));

	item_list items = read_all_items(trace);
	struct trf_cursor *cursor = open_forwards(trace);
	bool forwards = walk->packets.count % 2;

	trf_cursor_set_forwards(cursor, forwards);
	assert_ok(trf_cursor_seek(cursor, 0, forwards ? TRF_SEEK_START : TRF_SEEK_END));
	for (size_t i = 0; i < items.count; i++) {
		const struct trf_item *item = &items.items[forwards ? i : items.count - 1 - i];

		if (item->kind == TRF_ITEM_INSTRUCTION && item->value == address) {
			assert_ok(trf_search_next(search, cursor));
			assert_int_equal(trf_cursor_position(cursor), item->id);
			trf_cursor_next(cursor);
		}
	}
	assert_int_equal(trf_search_next(search, cursor), TRF_ERROR_NO_ITEM);
	free(items.items);
	trf_cursor_close(cursor);
	trf_search_close(search);
}

static void run_check(void **state)
{
	void (**check)(const struct walk *, struct trf_trace *) = *state;

	with_seeds(*check);
}

int main(void)
{
	void (*checks[])(const struct walk *, struct trf_trace *) = {
		check_profile, check_calls, check_backtraces, check_search};
	const struct CMUnitTest tests[] = {
		{"self costs by path", run_check, NULL, NULL, &checks[0]},
		{"the stream of calls", run_check, NULL, NULL, &checks[1]},
		{"backtraces", run_check, NULL, NULL, &checks[2]},
		{"searches", run_check, NULL, NULL, &checks[3]},
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
