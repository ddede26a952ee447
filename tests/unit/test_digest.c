/*
 * The worked example of docs/stacks.md: its transfers, their pieces, and what the join makes of
 * them.
 */
#include "stack/join/stacks.h"
#include "support/check.h"

#include <stdio.h>

enum { MAIN = TRF_FIRST_FUNCTION, PARSE, NEXT, REFILL, EMIT, LONGJMP, REPORT, FUNCTIONS };

/* A function's entry is the run of the same number. These are places in the middle of one. */
enum { MAIN_1 = FUNCTIONS, MAIN_2, MAIN_3, MAIN_4, PARSE_1, PARSE_2, PARSE_3, EMIT_1, RUNS };

static const char *const names[FUNCTIONS] = {[MAIN] = "main", "parse",	 "next",  "refill",
					     "emit",	      "longjmp", "report"};
static const uint32_t functions[RUNS] = {[MAIN_1] = MAIN, MAIN,	 MAIN,	MAIN,
					 PARSE,		  PARSE, PARSE, EMIT};

static const struct {
	uint64_t cost;
	enum trf_move move;
	uint32_t target, link;
} example[] = {
	{0, TRF_MOVE_START, PARSE_1, 0},      {4, TRF_MOVE_CALL, NEXT, PARSE_2},
	{7, TRF_MOVE_RETURN, PARSE_2, 0},     {9, TRF_MOVE_CALL, NEXT, PARSE_3},
	{11, TRF_MOVE_JUMP, REFILL, 0},	      {16, TRF_MOVE_RETURN, PARSE_3, 0},
	{18, TRF_MOVE_RETURN, MAIN_1, 0},     {20, TRF_MOVE_CALL, EMIT, MAIN_2},
	{23, TRF_MOVE_CALL, LONGJMP, EMIT_1}, {29, TRF_MOVE_INDIRECT_JUMP, MAIN_3, 0},
	{31, TRF_MOVE_CALL, REPORT, MAIN_4},  {34, TRF_MOVE_STOP, TRF_NO_RUN, 0},
};

static void digest_example(const struct trf_owner *owners, struct trf_digest *digest)
{
	struct trf_digester *digester = trf_digester_create(owners, TRF_COSTS_INSTRUCTIONS);
	struct trf_transfer transfers[TRF_COUNT(example)];

	for (size_t i = 0; i < TRF_COUNT(example); i++)
		transfers[i] = (struct trf_transfer){example[i].cost, example[i].target,
						     trf_how(example[i].move, example[i].link)};
	assert_true(trf_digest_add(digester, digest, transfers, TRF_COUNT(example)));
	assert_true(trf_digest_end(digester, digest));
	trf_digester_free(digester);
}

static void write_piece(FILE *out, const struct trf_owner *owners, const struct trf_digest *digest,
			struct trf_digest_place at)
{
	const struct trf_piece *piece = &digest->pieces.items[at.piece];

	for (size_t i = at.node; i < at.node + piece->node_count; i++)
		fprintf(out, "%s %d, ", names[digest->nodes.items[i].scope],
			(int)digest->nodes.items[i].cost);
	fputs("leaves", out);
	for (size_t i = at.frame; i < at.frame + piece->frame_count; i++)
		fprintf(out, " %s", names[owners[digest->frames.items[i].run].function]);
	fprintf(out, ", ends at %u:", piece->at + 1);
}

static void write_stack(FILE *out, const struct trf_frames *frames, uint32_t top)
{
	for (; trf_frame_exists(frames, top); top = trf_frame_parent(frames, top))
		fprintf(out, " %s", names[trf_frame(frames, top)->owner.function]);
	fputc('\n', out);
}

static void write_charges(FILE *out, const struct trf_charges *charges)
{
	const struct trf_node *nodes = charges->paths.nodes.items;

	for (uint32_t node = 1; node < charges->costs.count; node++) {
		if (!charges->costs.items[node])
			continue;
		for (uint32_t at = node; at; at = nodes[at].parent)
			if (nodes[at].function != TRF_BLANK)
				fprintf(out, "%s ", names[nodes[at].function]);
		fprintf(out, "%d\n", (int)charges->costs.items[node]);
	}
}

static void digests_and_joins_the_worked_example(void **state)
{
	struct trf_owner owners[RUNS] = {0};
	struct trf_run runs[RUNS] = {0};
	struct trf_image images[RUNS] = {0};
	struct trf_thread thread = {0}, *threads = &thread;
	struct trf_trace trace = {.threads = {&threads, 1, 1},
				  .modules.images = {images, RUNS, RUNS}};
	struct trf_graph graph = {.modules = &trace.modules, .runs = runs, .owners = owners};
	struct trf_digest digest = {0};
	struct trf_charges charges = {0};
	struct trf_all_stacks all;
	uint64_t waits_until = 0;
	char text[1024];
	FILE *out = fmemopen(text, sizeof(text), "w");

	(void)state;
	/* With each run in an image of its own, no binary is asked for landing pads. */
	for (uint32_t run = MAIN; run < RUNS; run++) {
		uint32_t function = run < FUNCTIONS ? run : functions[run];

		owners[run] = (struct trf_owner){function, function, .is_entry = run < FUNCTIONS};
		runs[run].offset = runs[run].image = run;
	}
	owners[LONGJMP].role = TRF_ROLE_UNWINDS;
	digest_example(owners, &digest);

	assert_true(trf_all_stacks_init(&all, &trace, &graph));
	all.threads->charges = &charges;
	for (struct trf_digest_place at = {0}; at.piece < digest.pieces.count;) {
		write_piece(out, owners, &digest, at);
		assert_true(trf_stacks_join(all.threads, NULL, &digest, &at, &waits_until));
		write_stack(out, &all.frames, all.threads->top);
	}
	assert_true(trf_all_stacks_end(&all) && trf_charges_finish(&charges, &all.frames));
	write_charges(out, &charges);
	fclose(out);
	assert_string_equal(
		text, "leaves, ends at 1: parse\n"
		      "parse 8, next 5, refill 5, leaves parse, ends at 7: main\n"
		      "main 2, emit 3, longjmp 6, leaves main emit longjmp, ends at 10: main\n"
		      "main 2, report 3, leaves main report, ends at 12: report main\n"
		      "parse main 8\n"
		      "next parse main 5\n"
		      "refill parse main 5\n"
		      "main 4\n"
		      "emit main 3\n"
		      "longjmp emit main 6\n"
		      "report main 3\n");
	trf_charges_free(&charges);
	trf_all_stacks_free(&all);
	trf_digest_free(&digest);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(digests_and_joins_the_worked_example)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
