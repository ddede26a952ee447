#include "binary/dwarf/lines.h"
#include "binary/elf/debug_file.h"

#include "programs/symbols/fixture.h"

struct opened {
	struct trf_binary binary, debug;
	struct trf_lines *source;
};

static void open_source(struct opened *opened, const char *path)
{
	opened->binary = open_binary(path);

	bool has_debug = trf_debug_file_open(&opened->binary, NULL, &opened->debug, NULL);
	opened->source =
		trf_lines_open(&opened->binary, has_debug ? &opened->debug : NULL, NULL, NULL);
	assert_non_null(opened->source);
}

static void close_source(struct opened *opened)
{
	trf_lines_close(opened->source);
	trf_binary_close(&opened->debug);
	trf_binary_close(&opened->binary);
}

static struct trf_source_position find(const struct opened *opened, uint64_t vaddr)
{
	struct trf_source_position position;

	assert_true(trf_lines_find(opened->source, vaddr, &position));
	return position;
}

static void inlined_copies_are_told_apart(void **state)
{
	enum { STORE_SIZE = 6 }; /* mov %reg, sink(%rip) */
	uint64_t vaddr = nm_vaddr("shapes", "_ZN6shapes11store_twiceEii");
	struct opened opened;

	(void)state;
	open_source(&opened, "shapes");
	struct trf_source_position first = find(&opened, vaddr + 1);
	struct trf_source_position second = find(&opened, vaddr + STORE_SIZE);
	struct trf_source_position after = find(&opened, vaddr + 2 * STORE_SIZE);

	assert_int_equal(first.path[0], '/');
	assert_string_equal(trf_path_name(first.path), "shapes.cpp");
	assert_int_equal(first.line, 11);
	assert_int_equal(first.column, 7);
	assert_string_equal(first.inlined_name, "shapes::store(int)");
	assert_string_equal(second.inlined_name, "shapes::store(int)");
	assert_int_equal(first.inlined_vaddr, vaddr);
	assert_int_equal(second.inlined_vaddr, vaddr + STORE_SIZE);
	assert_int_equal(first.inlined_instance, find(&opened, vaddr).inlined_instance);
	assert_int_not_equal(first.inlined_instance, second.inlined_instance);

	assert_int_equal(after.line, 18);
	assert_null(after.inlined_name);
	assert_int_equal(after.inlined_instance, 0);
	close_source(&opened);
}

/* Compares each instruction in @p path with what addr2line says of it in @p original. */
static void assert_matches_addr2line(const char *path, const char *original)
{
	FILE *oracle = run("objdump -d -j .text --no-show-raw-insn %s | grep -vE 'nop|xchg'"
			   " | sed -n 's/^ *\\([0-9a-f]*\\):.*/\\1/p' | addr2line -aifCp -e %s"
			   " | sed ':a; s/> >/>>/; ta' | tr -d '\\n' | sed 's/0x0000/\\n&/g'",
			   original, original);
	unsigned lines = 0, inlined = 0;
	struct opened opened;
	char *text = NULL;
	size_t capacity;

	open_source(&opened, path);
	while (getline(&text, &capacity, oracle) > 0) {
		char *name, *place = strstr(text, " at /");
		uint64_t vaddr = strtoull(text, &name, 16);
		struct trf_source_position position = find(&opened, vaddr);

		assert_int_equal(position.path != NULL, place != NULL);
		if (!place)
			continue;
		lines++;
		assert_int_equal(position.line, strtoul(strchr(place, ':') + 1, NULL, 10));
		assert_int_equal(position.inlined_name != NULL, !!strstr(place, "(inlined by)"));
		*place = '\0';
		if (position.inlined_name) {
			inlined++;
			assert_string_equal(position.inlined_name, name + strlen(": "));
		}
	}
	assert_true(lines > 100 && inlined > 50);
	free(text);
	finish(oracle);
	close_source(&opened);
}

static void positions_match_addr2line(void **state)
{
	(void)state;
	assert_matches_addr2line("shapes", "shapes");
	assert_matches_addr2line("shapes-dwarf4", "shapes-dwarf4");
}

static void repackaged_dwarf_gives_the_same_positions(void **state)
{
	(void)state;
	assert_matches_addr2line("shapes-compressed", "shapes");
	assert_matches_addr2line("shapes-no-aranges", "shapes");
	assert_matches_addr2line("shapes-linked", "shapes");
}

static void assert_unknown(const char *path, uint64_t vaddr)
{
	struct opened opened;

	open_source(&opened, path);
	struct trf_source_position position = find(&opened, vaddr);
	assert_null(position.path);
	assert_int_equal(position.line, 0);
	assert_null(position.inlined_name);
	close_source(&opened);
}

static void nothing_is_known_without_dwarf(void **state)
{
	(void)state;
	assert_unknown("shapes", 0);
	assert_unknown("shapes", UINT64_MAX);
	assert_unknown("shapes-stripped", nm_vaddr("shapes", "main"));
	write_file("flat-source", "\x90\xc3", 2);
	assert_unknown("flat-source", 0);
}

static void damaged_dwarf_is_survived(void **state)
{
	struct trf_binary original = open_binary("shapes");
	uint64_t start = nm_vaddr("shapes", "main");

	(void)state;
	for (unsigned seed = 0; seed < 200; seed++) {
		struct opened opened;

		write_damaged(&original.file, seed, "damaged-source");
		open_source(&opened, "damaged-source");
		for (uint64_t vaddr = start; vaddr < start + 1024; vaddr += 5)
			find(&opened, vaddr);
		close_source(&opened);
	}
	trf_binary_close(&original);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(inlined_copies_are_told_apart),
		cmocka_unit_test(positions_match_addr2line),
		cmocka_unit_test(repackaged_dwarf_gives_the_same_positions),
		cmocka_unit_test(nothing_is_known_without_dwarf),
		cmocka_unit_test(damaged_dwarf_is_survived),
	};

	return cmocka_run_group_tests(tests, enter_fixtures, NULL);
}
