#include "binary/elf/debug_file.h"
#include "binary/symbols/symbols.h"

#include "programs/symbols/fixture.h"

struct loaded {
	struct trf_binary binary, debug;
	struct trf_symbols *symbols;
};

static void assert_well_formed(struct trf_symbols *symbols)
{
	uint64_t previous_end = 0, end;

	for (uint32_t i = 0; i < trf_symbols_count(symbols); i++) {
		const struct trf_symbol *symbol = trf_symbols_at(symbols, i);

		assert_true(symbol->vaddr >= previous_end);
		if (symbol->vaddr > previous_end) {
			assert_int_equal(trf_symbols_find(symbols, previous_end, &end),
					 TRF_NO_SYMBOL);
			assert_int_equal(end, symbol->vaddr);
		}
		previous_end = symbol->vaddr + symbol->size;
		assert_int_equal(trf_symbols_find(symbols, symbol->vaddr, &end), i);
		assert_int_equal(end, previous_end);
		assert_true(symbol->owner < trf_symbols_count(symbols));
		assert_int_equal(trf_symbols_at(symbols, symbol->owner)->owner, symbol->owner);
		const char *name;

		assert_true(trf_symbols_name(symbols, i, &name));
		assert_int_equal(!name, symbol->kind == TRF_SYMBOL_UNNAMED);
	}
	assert_int_equal(trf_symbols_find(symbols, previous_end, &end), TRF_NO_SYMBOL);
	assert_int_equal(end, UINT64_MAX);
}

static void load(struct loaded *loaded, const char *path)
{
	loaded->binary = open_binary(path);

	bool has_debug = trf_debug_file_open(&loaded->binary, NULL, &loaded->debug, NULL);
	loaded->symbols =
		trf_symbols_load(&loaded->binary, has_debug ? &loaded->debug : NULL, NULL, NULL);
	assert_non_null(loaded->symbols);
	assert_well_formed(loaded->symbols);
}

static void unload(struct loaded *loaded)
{
	trf_symbols_free(loaded->symbols);
	trf_binary_close(&loaded->debug);
	trf_binary_close(&loaded->binary);
}

static uint32_t index_at(const struct loaded *loaded, uint64_t vaddr)
{
	uint64_t end;
	uint32_t index = trf_symbols_find(loaded->symbols, vaddr, &end);

	assert_int_not_equal(index, TRF_NO_SYMBOL);
	assert_int_equal(trf_symbols_at(loaded->symbols, index)->vaddr, vaddr);
	return index;
}

static const char *name_of(const struct loaded *loaded, uint32_t index)
{
	const char *name;
	assert_true(trf_symbols_name(loaded->symbols, index, &name));

	return name ? name : "?";
}

/* The whole table as "name:size", with "&" before an object and ">owner:size" after a part. */
static void assert_table(const char *path, const char *expected)
{
	struct loaded loaded;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	load(&loaded, path);
	for (uint32_t i = 0; i < trf_symbols_count(loaded.symbols); i++) {
		const struct trf_symbol *symbol = trf_symbols_at(loaded.symbols, i);

		fprintf(out, "%s%s:%" PRIu64, symbol->kind == TRF_SYMBOL_OBJECT ? "&" : "",
			name_of(&loaded, i), symbol->size);
		if (symbol->owner != i)
			fprintf(out, ">%s:%" PRIu64, name_of(&loaded, symbol->owner),
				trf_symbols_at(loaded.symbols, symbol->owner)->size);
		fputc(' ', out);
	}
	fclose(out);
	assert_string_equal(text, expected);
	free(text);
	unload(&loaded);
}

static void labels_aliases_and_cold_parts(void **state)
{
	(void)state;
	assert_table("layout", "helper.cold:1>helper:10 __lib_take.cold.12:2>take:6 orphan.cold:3 "
			       "give.colder:4 helper.cold:2>helper:20 "
			       "_start:3 up_to_frame:5 ?:7 with_label:8 "
			       "outer:2 nested:3 outer:4>outer:2 take:6 give:6 helper:10 "
			       "core::fmt::write:1 helper:20 &table:16 &up_to_section_end:24 ");
}

static void unlinked_and_flat_files_have_no_symbols(void **state)
{
	(void)state;
	assert_table("layout.o", "");
	write_file("flat", "\x90\xc3", 2);
	assert_table("flat", "");
}

/* Each function that nm finds in shapes must be in @p path too. */
static void assert_functions_of_shapes(const char *path, bool named)
{
	FILE *nm = run("nm -SC shapes | grep -E '^\\w+ \\w+ [TtW] ' | sed ':a; s/> >/>>/; ta'");
	struct loaded loaded;
	uint64_t vaddr, size;
	char name[2048];
	int count = 0;

	load(&loaded, path);
	for (; fscanf(nm, "%" SCNx64 " %" SCNx64 " %*c %2047[^\n]", &vaddr, &size, name) == 3;
	     count++) {
		uint32_t index = index_at(&loaded, vaddr);

		assert_int_equal(trf_symbols_at(loaded.symbols, index)->size, size);
		assert_string_equal(name_of(&loaded, index), named ? name : "?");
	}
	assert_true(count >= 6);
	finish(nm);
	unload(&loaded);
}

static void functions_match_nm(void **state)
{
	(void)state;
	assert_functions_of_shapes("shapes", true);
	assert_functions_of_shapes("shapes-linked", true);
}

static void stripped_code_is_split_by_frames(void **state)
{
	struct trf_binary binary = open_binary("shapes-stripped");
	Elf64_Ehdr *header = malloc(binary.file.size);

	(void)state;
	assert_functions_of_shapes("shapes-stripped", false);

	assert_non_null(header);
	memcpy(header, binary.file.data, binary.file.size);
	header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	write_file("shapes-no-sections", header, binary.file.size);
	assert_functions_of_shapes("shapes-no-sections", false);
	free(header);
	trf_binary_close(&binary);
}

static void mangled_cold_part_has_its_owner(void **state)
{
	struct loaded loaded;

	(void)state;
	load(&loaded, "shapes");
	uint32_t cold = index_at(&loaded, nm_vaddr("shapes", "_ZN6shapes4areaEii.cold"));
	assert_string_equal(name_of(&loaded, trf_symbols_at(loaded.symbols, cold)->owner),
			    "shapes::area(int, int)");
	unload(&loaded);
}

/* The calls in stubs.c go to stubs with these names, and no stub is left over. */
static void assert_stubs(const char *path, const char *expected, unsigned lazy_halves)
{
	FILE *calls = run("objdump -d --disassemble=caller %s | grep -v get_pc_thunk"
			  " | sed -n 's/.*call *\\([0-9a-f]*\\) .*/\\1/p'",
			  path);
	struct loaded loaded;
	char names[256] = "";
	unsigned unreached = 0;
	uint64_t vaddr;

	load(&loaded, path);
	for (uint32_t i = 0; i < trf_symbols_count(loaded.symbols); i++) {
		const struct trf_symbol *symbol = trf_symbols_at(loaded.symbols, i);

		unreached += symbol->kind == TRF_SYMBOL_STUB;
		assert_string_equal(name_of(&loaded, i), name_of(&loaded, symbol->owner));
	}
	for (; fscanf(calls, "%" SCNx64, &vaddr) == 1; unreached--) {
		uint32_t index = index_at(&loaded, vaddr);
		size_t used = strlen(names);

		assert_int_equal(trf_symbols_at(loaded.symbols, index)->kind, TRF_SYMBOL_STUB);
		assert_int_equal(trf_symbols_at(loaded.symbols, index)->owner, index);
		snprintf(names + used, sizeof(names) - used, "%s ", name_of(&loaded, index));
	}
	assert_string_equal(names, expected);
	assert_int_equal(unreached, lazy_halves);
	for (uint32_t i = 0; i < trf_symbols_count(loaded.symbols); i++)
		unreached -= trf_symbols_at(loaded.symbols, i)->owner != i;
	assert_int_equal(unreached, 0);
	finish(calls);
	unload(&loaded);
}

static void stubs_are_named_after_their_targets(void **state)
{
	const char *all = "pick pick_again first second address_taken ";

	(void)state;
	assert_stubs("stubs", all, 0);
	assert_stubs("stubs-ibt", all, 4);
	assert_stubs("stubs-i386", all, 0);
	assert_stubs("stubs-i386-ibt", all, 4);
	assert_stubs("stubs-static", "pick pick_again ", 0);
	assert_stubs("stubs-i386-static", "pick pick_again ", 0);
}

static void libc_has_its_familiar_names(void **state)
{
	static const char *const names[] = {"malloc", "free", "puts", "strchr", "open"};
	FILE *output = run("gcc -print-file-name=libc.so.6");
	char path[256], pattern[64];
	struct loaded loaded;

	(void)state;
	assert_int_equal(fscanf(output, "%255s", path), 1);
	finish(output);
	load(&loaded, path);
	for (size_t i = 0; i < TRF_COUNT(names); i++) {
		char dynamic[300];

		snprintf(dynamic, sizeof(dynamic), "-D %s", path);
		snprintf(pattern, sizeof(pattern), "%s@@.*", names[i]);
		assert_string_equal(name_of(&loaded, index_at(&loaded, nm_vaddr(dynamic, pattern))),
				    names[i]);
	}
	unload(&loaded);
}

static bool finds_debug_file(const char *path, const char *sysroot)
{
	struct trf_binary binary = open_binary(path), debug;
	bool found = trf_debug_file_open(&binary, sysroot, &debug, NULL);

	assert_int_equal(found, debug.elf != NULL);
	trf_binary_close(&debug);
	trf_binary_close(&binary);
	return found;
}

static void debug_file_is_found_under_a_sysroot(void **state)
{
	struct trf_binary binary = open_binary("shapes");
	struct trf_build_id_text id = trf_build_id_text(&binary.build_id);

	(void)state;
	finish(run("rm -rf root && mkdir -p root/bin root/usr/lib/debug/bin"
		   " && cp shapes-dwarf4-linked root/bin"
		   " && cp shapes-dwarf4.debug root/usr/lib/debug/bin"
		   " && install -D shapes.debug root/usr/lib/debug/.build-id/%.2s/%s.debug",
		   id.hex, id.hex + 2));
	assert_true(finds_debug_file("shapes-stripped", "root"));
	assert_false(finds_debug_file("shapes-stripped", NULL));
	assert_true(finds_debug_file("root/bin/shapes-dwarf4-linked", "root/"));
	assert_false(finds_debug_file("root/bin/shapes-dwarf4-linked", NULL));
	trf_binary_close(&binary);
}

static void debug_file_of_another_build_is_passed_over(void **state)
{
	(void)state;
	finish(run("rm -rf stale && mkdir -p stale/.debug && cp shapes*-linked stale"
		   " && cp stubs stale/shapes.debug && cp stubs stale/shapes-dwarf4.debug"));
	assert_false(finds_debug_file("stale/shapes-linked", NULL));
	assert_false(finds_debug_file("stale/shapes-dwarf4-linked", NULL));

	finish(run("cp shapes*.debug stale/.debug"));
	assert_true(finds_debug_file("stale/shapes-linked", NULL));
	assert_true(finds_debug_file("stale/shapes-dwarf4-linked", NULL));
}

static void damaged_tables_give_a_well_formed_result(void **state)
{
	static const char *const paths[] = {"layout", "stubs-ibt", "stubs-i386", "shapes-linked"};

	(void)state;
	for (unsigned seed = 0; seed < 400; seed++) {
		struct trf_binary original = open_binary(paths[seed % TRF_COUNT(paths)]), probe;
		struct trf_error error;
		struct loaded loaded;

		write_damaged(&original.file, seed, "damaged-symbols");
		trf_binary_close(&original);
		if (trf_binary_open("damaged-symbols", &probe, &error) != TRF_OK)
			continue;
		trf_binary_close(&probe);
		load(&loaded, "damaged-symbols");
		unload(&loaded);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(labels_aliases_and_cold_parts),
		cmocka_unit_test(unlinked_and_flat_files_have_no_symbols),
		cmocka_unit_test(functions_match_nm),
		cmocka_unit_test(stripped_code_is_split_by_frames),
		cmocka_unit_test(mangled_cold_part_has_its_owner),
		cmocka_unit_test(stubs_are_named_after_their_targets),
		cmocka_unit_test(libc_has_its_familiar_names),
		cmocka_unit_test(debug_file_is_found_under_a_sysroot),
		cmocka_unit_test(debug_file_of_another_build_is_passed_over),
		cmocka_unit_test(damaged_tables_give_a_well_formed_result),
	};

	return cmocka_run_group_tests(tests, enter_fixtures, NULL);
}
