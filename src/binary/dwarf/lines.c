#include "binary/dwarf/lines.h"

#include "base/map.h"
#include "base/sort.h"
#include "binary/dwarf/dwarf_file.h"
#include "binary/dwarf/inlines.h"
#include "binary/dwarf/line_header.h"
#include "binary/symbols/go_table.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct source_file {
	char *path;
	const uint8_t *md5;
};

struct unit {
	Dwarf_Die die;
	bool is_read;
	struct trf_inlines inlines;
	struct source_file *files; /* By number, zeroed until asked for. */
	size_t file_count;
	Dwarf_Lines *rows;
	size_t row_count;
};

struct unit_range {
	uint64_t vaddr, end;
	uint32_t unit;
};

struct trf_lines {
	const struct trf_binary *binary, *debug;
	bool is_indexed;
	struct trf_dwarf_file file;
	struct trf_reader line_tables;
	struct trf_go_table go;
	struct trf_problem *problem;
	TRF_VECTOR(struct unit) units;
	TRF_VECTOR(struct unit_range) ranges;
	/* By Dwarf_CU: 1 + the index of a unit that is read only for its list of files. */
	struct trf_map declaring_units;
};

struct query {
	struct trf_lines *source;
	uint64_t vaddr;
	struct trf_source_position *position;
	size_t *next;
	const char **symbol;
};

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static Dwarf_Lines *lines_of(const struct trf_lines *source, Dwarf_Die *unit, size_t *count)
{
	Dwarf_Lines *lines = NULL;

	*count = 0;
	if (dwarf_hasattr(unit, DW_AT_stmt_list) && dwarf_getsrclines(unit, &lines, count) != 0)
		trf_problem_note(source->problem, "offset %" PRIu64 " of .debug_line: %s",
				 number_of(unit, DW_AT_stmt_list), dwarf_errmsg(-1));
	return lines;
}

static bool add_range(struct trf_lines *source, struct unit_range range)
{
	return range.vaddr >= range.end || !trf_is_code(source->binary, range.vaddr) ||
	       TRF_PUSH(&source->ranges, range);
}

static bool add_sequences(struct trf_lines *source, Dwarf_Die *die)
{
	struct unit_range range = {.unit = source->units.count};
	size_t count;
	Dwarf_Lines *lines = lines_of(source, die, &count);
	bool is_end = true;

	for (size_t i = 0; i < count; i++) {
		dwarf_lineaddr(dwarf_onesrcline(lines, i), &range.end);
		if (is_end)
			range.vaddr = range.end;
		dwarf_lineendsequence(dwarf_onesrcline(lines, i), &is_end);
		if (is_end && !add_range(source, range))
			return false;
	}
	return true;
}

/* A unit need not state its ranges. Then its line table does. */
static bool add_unit(struct trf_lines *source, Dwarf_Die *die)
{
	struct unit_range range = {.unit = source->units.count};
	size_t before = source->ranges.count;
	bool has_ranges = false;
	Dwarf_Addr base;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.vaddr, &range.end)) > 0;) {
		has_ranges = true;
		if (!add_range(source, range))
			return false;
	}
	if (!has_ranges && dwarf_tag(die) == DW_TAG_compile_unit && !add_sequences(source, die))
		return false;
	return source->ranges.count == before ||
	       TRF_PUSH(&source->units, (struct unit){.die = *die});
}

/* Each unit with a copy of an inline function can claim it. The linker kept the first one's. */
static void drop_overlaps(struct trf_lines *source)
{
	uint64_t end = 0;
	size_t kept = 0;

	TRF_EACH(range, &source->ranges) {
		if (range->end <= end)
			continue;
		range->vaddr = TRF_MAX(range->vaddr, end);
		end = range->end;
		source->ranges.items[kept++] = *range;
	}
	source->ranges.count = kept;
}

/* The units themselves are asked, because clang leaves its own out of .debug_aranges. */
static bool index_units(struct trf_lines *source)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	int result;

	if (!source->file.dwarf &&
	    !trf_dwarf_file_open(source->binary, &source->file, source->problem) &&
	    !(source->debug &&
	      trf_dwarf_file_open(source->debug, &source->file, source->problem))) {
		source->go = trf_go_table_open(source->binary, source->problem);
		return true;
	}
	source->line_tables = trf_dwarf_line_tables(&source->file);
	source->units.count = source->ranges.count = 0;
	while (!(result = dwarf_get_units(source->file.dwarf, unit, &unit, NULL, NULL, &die, NULL)))
		if (die.addr && !add_unit(source, &die))
			return false;
	if (result < 0)
		trf_problem_note(source->problem, ".debug_info: %s", dwarf_errmsg(-1));
	if (!TRF_SORT_BY_KEY(&source->ranges))
		return false;
	drop_overlaps(source);
	return true;
}

/* Says why split DWARF was not found. libdw has already looked for a .dwo and a .dwp file. */
static void note_missing_half(const struct trf_lines *source, Dwarf_Die *skeleton)
{
	char package[PATH_MAX + 8];
	Dwarf_Attribute name;

	if (!dwarf_attr(skeleton, DW_AT_dwo_name, &name) &&
	    !dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &name))
		return;
	snprintf(package, sizeof(package), "%s.dwp", source->binary->file.path);
	if (access(package, F_OK) != 0)
		trf_problem_note(
			source->problem,
			"%s, which has the inlined functions, is missing, unreadable or from another build",
			dwarf_formstring(&name) ? dwarf_formstring(&name) : "a .dwo file");
	else if (_ELFUTILS_PREREQ(0, 191))
		trf_problem_note(source->problem, "%s is damaged, or from another build", package);
	else
		trf_problem_note(
			source->problem,
			"%s has the inlined functions, and takes a tracefold that is built with elfutils 0.191 or later; or keep the .dwo files",
			package);
}

static bool read_unit(const struct trf_lines *source, struct unit *unit)
{
	Dwarf_Die split;
	uint8_t type;

	/* With -gsplit-dwarf the lines are here, but the functions are in a .dwo file. */
	bool is_split =
		dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
		type == DW_UT_skeleton && split.addr;
	if (!is_split)
		note_missing_half(source, &unit->die);
	unit->rows = lines_of(source, &unit->die, &unit->row_count);
	return trf_inlines_read(&unit->inlines, is_split ? &split : &unit->die, source->binary);
}

/* Removes ".", "name/.." and doubled slashes by text alone, as LLDB does. */
static void normalize(char *path)
{
	char *start = path + (path[0] == '/'), *out = start, *fixed = start;

	for (const char *in = start; *in; in += *in == '/') {
		size_t length = strcspn(in, "/");
		bool is_parent = length == 2 && in[0] == '.' && in[1] == '.';

		if (is_parent && out > fixed) {
			while (out > fixed && *--out != '/')
				;
		} else if (length > 1 || (length == 1 && in[0] != '.')) {
			if (out > start)
				*out++ = '/';
			memmove(out, in, length);
			out += length;
			if (is_parent)
				fixed = out;
		}
		in += length;
	}
	*out = '\0';
}

static char *full_path(Dwarf_Die *unit, const char *name)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	size_t length = folder ? strlen(folder) : 0;
	char *path;

	/* libdw has already put the unit's folder before some names, even if it is relative. */
	if (name[0] == '/' || length == 0 ||
	    (strncmp(name, folder, length) == 0 && name[length] == '/'))
		path = strdup(name);
	else if (asprintf(&path, "%s/%s", folder, name) < 0)
		path = NULL;
	if (path)
		normalize(path);
	return path;
}

static const uint8_t *md5_of(const struct trf_lines *source, struct unit *unit, size_t file)
{
	struct trf_reader table = source->line_tables;

	trf_read_bytes(&table, number_of(&unit->die, DW_AT_stmt_list));
	return trf_line_header_md5(table, file);
}

static bool set_path(const struct trf_lines *source, struct unit *unit, size_t number,
		     struct trf_source_position *position)
{
	Dwarf_Files *files;

	if (dwarf_getsrcfiles(&unit->die, &files, &unit->file_count) != 0 ||
	    number >= unit->file_count)
		return true;
	if (!unit->files && !(unit->files = calloc(unit->file_count, sizeof(*unit->files))))
		return false;

	const char *name = dwarf_filesrc(files, number, NULL, NULL);
	struct source_file *file = &unit->files[number];
	if (name && !file->path)
		*file = (struct source_file){full_path(&unit->die, name),
					     md5_of(source, unit, number)};
	position->path = file->path;
	position->md5 = file->md5;
	return position->path || !name;
}

static bool read_row(const struct trf_lines *source, struct unit *unit, Dwarf_Line *row,
		     struct trf_source_position *position)
{
	int line = 0, column = 0;
	Dwarf_Files *files;
	size_t file;

	if (!row || dwarf_line_file(row, &files, &file) != 0)
		return true;
	dwarf_lineno(row, &line);
	dwarf_linecol(row, &column);
	position->line = line;
	position->column = column;
	return set_path(source, unit, file, position);
}

static bool find(void *context)
{
	const struct query *query = context;
	struct trf_lines *source = query->source;
	struct trf_source_position *position = query->position;
	uint64_t vaddr = query->vaddr;

	if (!source->is_indexed && !index_units(source))
		return false;
	source->is_indexed = true;
	if (source->go.count)
		position->path = trf_go_find_line(&source->go, vaddr, &position->line);

	size_t count = TRF_COUNT_UP_TO(&source->ranges, vaddr, vaddr);
	position->inlined_end =
		count < source->ranges.count ? source->ranges.items[count].vaddr : UINT64_MAX;
	if (count == 0 || vaddr >= source->ranges.items[count - 1].end)
		return true;

	uint64_t index = source->ranges.items[count - 1].unit;
	struct unit *unit = &source->units.items[index];
	if (!unit->is_read && !read_unit(source, unit))
		return false;
	unit->is_read = true;

	const struct trf_inline_range *range = trf_inlines_find(&unit->inlines, vaddr);
	position->inlined_end =
		TRF_MIN(position->inlined_end, trf_inlines_next(&unit->inlines, vaddr));
	if (range) {
		position->inlined_end = TRF_MIN(position->inlined_end, range->end);
		position->inlined_vaddr = range->vaddr;
		position->inlined_instance = index << 32 | (range->call + 1);
		if (!trf_inlines_name(&unit->inlines, range->call, &position->inlined_name))
			return false;
	}
	return read_row(source, unit, dwarf_getsrc_die(&unit->die, vaddr), position);
}

struct trf_lines *trf_lines_open(const struct trf_binary *binary, const struct trf_binary *debug,
				 struct trf_problem *problem)
{
	struct trf_lines *source = calloc(1, sizeof(*source));

	if (source) {
		source->binary = binary;
		source->debug = debug;
		source->problem = problem;
	}
	return source;
}

void trf_lines_close(struct trf_lines *source)
{
	if (!source)
		return;
	TRF_EACH(unit, &source->units) {
		for (size_t i = 0; unit->files && i < unit->file_count; i++)
			free(unit->files[i].path);
		free(unit->files);
		trf_inlines_free(&unit->inlines);
	}
	free(source->units.items);
	free(source->ranges.items);
	trf_map_free(&source->declaring_units);
	trf_dwarf_file_close(&source->file);
	free(source);
}

bool trf_lines_find(struct trf_lines *source, uint64_t vaddr, struct trf_source_position *position)
{
	*position = (struct trf_source_position){0};
	return trf_dwarf_guard(find, &(struct query){source, vaddr, .position = position});
}

static bool step_out(void *context)
{
	const struct query *query = context;
	struct trf_source_position *position = query->position;
	uint32_t index = position->inlined_instance >> 32;
	struct unit *unit = &query->source->units.items[index];
	struct trf_inline_call *call =
		&unit->inlines.calls.items[(uint32_t)position->inlined_instance - 1];

	position->path = position->inlined_name = NULL;
	position->line = number_of(&call->die, DW_AT_call_line);
	position->column = number_of(&call->die, DW_AT_call_column);
	position->inlined_instance = call->caller ? (uint64_t)index << 32 | call->caller : 0;
	return (!position->line ||
		set_path(query->source, unit, number_of(&call->die, DW_AT_call_file), position)) &&
	       (!call->caller ||
		trf_inlines_name(&unit->inlines, call->caller - 1, &position->inlined_name));
}

bool trf_lines_step_out(struct trf_lines *source, struct trf_source_position *position)
{
	return trf_dwarf_guard(step_out, &(struct query){source, .position = position});
}

/* The declaration may lie in another unit, whose files have other numbers. */
static bool find_declaration(void *context)
{
	const struct query *query = context;
	struct trf_lines *source = query->source;
	struct trf_source_position *start = query->position;
	struct unit *unit = &source->units.items[start->inlined_instance >> 32];
	uint32_t call = (uint32_t)start->inlined_instance - 1;
	Dwarf_Die line = trf_inlines_declaration(&unit->inlines, call, DW_AT_decl_line);
	Dwarf_Die file = trf_inlines_declaration(&unit->inlines, call, DW_AT_decl_file), owner;

	if (dwarf_entrypc(&unit->inlines.calls.items[call].die, &start->inlined_vaddr) != 0)
		dwarf_ranges(&unit->inlines.calls.items[call].die, 0, &(Dwarf_Addr){0},
			     &start->inlined_vaddr, &(Dwarf_Addr){0});
	*query->symbol = trf_inlines_symbol(&unit->inlines, call);
	start->line = number_of(&line, DW_AT_decl_line);
	if (file.cu != unit->inlines.calls.items[call].die.cu) {
		uint32_t known = trf_map_get(&source->declaring_units, (uintptr_t)file.cu);

		if (!known && !dwarf_diecu(&file, &owner, NULL, NULL))
			return true;
		if (!known && !(known = TRF_MAP_PUSH(&source->declaring_units, (uintptr_t)file.cu,
						     &source->units, (struct unit){.die = owner})))
			return false;
		unit = &source->units.items[known - 1];
	}
	return !dwarf_hasattr(&file, DW_AT_decl_file) ||
	       set_path(source, unit, number_of(&file, DW_AT_decl_file), start);
}

bool trf_lines_inlined(struct trf_lines *source, const struct trf_source_position *position,
		       const char **symbol, struct trf_source_position *start)
{
	*start = (struct trf_source_position){.inlined_instance = position->inlined_instance};
	return trf_dwarf_guard(find_declaration,
			       &(struct query){source, .position = start, .symbol = symbol});
}

static uint64_t address_of(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr vaddr = UINT64_MAX;

	dwarf_lineaddr(dwarf_onesrcline(rows, index), &vaddr);
	return vaddr;
}

static bool find_statement(void *context)
{
	const struct query *query = context;
	struct trf_lines *source = query->source;
	size_t below = TRF_COUNT_UP_TO(&source->ranges, vaddr, query->vaddr);

	if (source->go.count && !(*query->next)++)
		query->position->path =
			trf_go_find_line(&source->go, query->vaddr, &query->position->line);
	if (!below || query->vaddr >= source->ranges.items[below - 1].end)
		return true;

	struct unit *unit = &source->units.items[source->ranges.items[below - 1].unit];
	Dwarf_Lines *rows = unit->rows;
	size_t count = unit->row_count;
	if (!*query->next)
		*query->next = TRF_PARTITION(count, i, address_of(rows, i) < query->vaddr);
	while (*query->next < count && address_of(rows, *query->next) == query->vaddr) {
		Dwarf_Line *row = dwarf_onesrcline(rows, (*query->next)++);
		bool is_statement = false, is_end = false;

		dwarf_linebeginstatement(row, &is_statement);
		dwarf_lineendsequence(row, &is_end);
		if (is_statement && !is_end)
			return read_row(source, unit, row, query->position);
	}
	return true;
}

bool trf_lines_statement(struct trf_lines *source, uint64_t vaddr, size_t *next,
			 struct trf_source_position *start)
{
	*start = (struct trf_source_position){0};
	return trf_dwarf_guard(find_statement, &(struct query){source, vaddr, start, .next = next});
}
