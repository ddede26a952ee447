#include "binary/dwarf/lines.h"

#include "base/map.h"
#include "base/sort.h"
#include "binary/dwarf/dwarf_file.h"
#include "binary/dwarf/inlines.h"
#include "binary/dwarf/line_table.h"
#include "binary/elf/section.h"
#include "binary/symbols/go_table.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct unit {
	Dwarf_Die die;
	bool is_read, has_table;
	struct trf_inlines inlines;
	struct trf_line_table table;
	char **paths; /* By the file's number, NULL until asked for. */
};

struct unit_range {
	uint64_t vaddr, end;
	uint32_t unit;
};

struct trf_lines {
	const struct trf_binary *binary, *debug;
	bool is_indexed;
	struct trf_dwarf_file file;
	struct trf_go_table go;
	struct trf_problem *problem;
	TRF_VECTOR(struct unit) units;
	TRF_VECTOR(struct unit_range) ranges;
	/* By Dwarf_CU: 1 + the index of a unit that is read only for its list of files. */
	struct trf_map declaring_units;

	struct trf_pool *pool;
	pthread_t reader; /* While it reads ahead, it alone touches the rest. */
	bool is_reading_ahead;
	const struct trf_binary *read_ahead;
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

static bool read_table(const struct trf_lines *source, struct unit *unit)
{
	const struct trf_dwarf_file *file = &source->file;
	uint64_t offset = number_of(&unit->die, DW_AT_stmt_list);
	bool is_shared = dwarf_cu_getdwarf(unit->die.cu) == file->shared_dwarf;

	if (unit->has_table || !dwarf_hasattr(&unit->die, DW_AT_stmt_list))
		return true;
	unit->has_table = trf_line_table_read(
		&unit->table, is_shared ? &file->shared_lines : &file->lines, offset);
	if (unit->table.is_damaged)
		trf_problem_note(source->problem,
				 "offset %" PRIu64 " of .debug_line: the table is damaged", offset);
	return unit->has_table;
}

static bool add_range(struct trf_lines *source, struct unit_range range)
{
	return range.vaddr >= range.end || !trf_is_code(source->binary, range.vaddr) ||
	       TRF_PUSH(&source->ranges, range);
}

static bool add_sequences(struct trf_lines *source, Dwarf_Die *die)
{
	struct unit unit = {.die = *die};
	bool ok = read_table(source, &unit);
	const struct trf_line_row *rows = unit.table.rows.items;
	size_t row = 0;

	TRF_EACH(end, &unit.table.ends) {
		if (row < unit.table.rows.count)
			ok = ok && add_range(source, (struct unit_range){rows[row].vaddr, *end,
									 source->units.count});
		while (row < unit.table.rows.count && rows[row].vaddr < *end)
			row++;
	}
	trf_line_table_free(&unit.table);
	return ok;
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

static bool open_and_index(struct trf_lines *source)
{
	if (source->file.dwarf ||
	    trf_dwarf_file_open(source->binary, source->pool, &source->file, source->problem) ||
	    (source->debug &&
	     trf_dwarf_file_open(source->debug, source->pool, &source->file, source->problem)))
		return index_units(source);
	source->go = trf_go_table_open(source->binary, source->problem);
	return true;
}

struct ahead {
	struct trf_lines *source;
	struct trf_binary own; /* A handle of libelf serves one thread at a time. */
};

static bool index_ahead(void *context)
{
	struct ahead *ahead = context;
	struct trf_lines *source = ahead->source;
	const struct trf_file *file = &source->read_ahead->file;

	return trf_binary_open(file->path, &ahead->own, NULL) == TRF_OK &&
	       ahead->own.file.device == file->device && ahead->own.file.inode == file->inode &&
	       trf_dwarf_file_open(&ahead->own, source->pool, &source->file, source->problem) &&
	       index_units(source);
}

/* After any problem the work is dropped, so that it is reported only if a line is asked for. */
static void *read_ahead(void *context)
{
	struct ahead ahead = {.source = context};
	struct trf_lines *source = context;
	struct trf_problem own_problem = {0}, *problem = source->problem;

	source->problem = &own_problem;
	source->is_indexed = trf_dwarf_guard(index_ahead, &ahead) && !*own_problem.text;
	source->problem = source->file.problem = problem;
	if (!source->is_indexed) {
		trf_dwarf_file_close(&source->file);
		source->units.count = source->ranges.count = 0;
	}
	trf_binary_close(&ahead.own);
	return NULL;
}

bool trf_lines_read_ahead(struct trf_lines *source, size_t most_bytes)
{
	struct trf_section section;

	if (source->is_reading_ahead || source->is_indexed)
		return false;
	source->read_ahead = trf_dwarf_file_is_in(source->binary) ? source->binary : source->debug;
	return source->is_reading_ahead =
		       source->read_ahead && trf_dwarf_file_is_in(source->read_ahead) &&
		       source->read_ahead->file.size <= most_bytes &&
		       trf_section_by_name(source->read_ahead->elf, ".debug_info", &section) &&
		       section.header.sh_flags & SHF_COMPRESSED &&
		       pthread_create(&source->reader, NULL, read_ahead, source) == 0;
}

static void wait_for_reader(struct trf_lines *source)
{
	if (source->is_reading_ahead)
		pthread_join(source->reader, NULL);
	source->is_reading_ahead = false;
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
	return read_table(source, unit) &&
	       trf_inlines_read(&unit->inlines, is_split ? &split : &unit->die, source->binary);
}

static bool set_path(const struct trf_lines *source, struct unit *unit, size_t number,
		     struct trf_source_position *position)
{
	if (!read_table(source, unit))
		return false;
	if (number >= unit->table.files.count || !unit->table.files.items[number].name)
		return true;
	if (!unit->paths && !(unit->paths = calloc(unit->table.files.count, sizeof(char *))))
		return false;
	if (!unit->paths[number])
		unit->paths[number] =
			trf_line_file_path(&unit->table.files.items[number],
					   dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir,
								       &(Dwarf_Attribute){0})));
	position->path = unit->paths[number];
	position->md5 = unit->table.files.items[number].md5;
	return position->path;
}

static bool read_row(const struct trf_lines *source, struct unit *unit,
		     const struct trf_line_row *row, struct trf_source_position *position)
{
	if (!row || row->file >= unit->table.files.count)
		return true;
	position->line = row->line;
	position->column = row->column;
	return set_path(source, unit, row->file, position);
}

static bool find(void *context)
{
	const struct query *query = context;
	struct trf_lines *source = query->source;
	struct trf_source_position *position = query->position;
	uint64_t vaddr = query->vaddr;

	wait_for_reader(source);
	if (!source->is_indexed && !open_and_index(source))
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
	return read_row(source, unit, trf_line_table_find(&unit->table, vaddr), position);
}

struct trf_lines *trf_lines_open(const struct trf_binary *binary, const struct trf_binary *debug,
				 struct trf_pool *pool, struct trf_problem *problem)
{
	struct trf_lines *source = calloc(1, sizeof(*source));

	if (source) {
		source->binary = binary;
		source->debug = debug;
		source->pool = pool;
		source->problem = problem;
	}
	return source;
}

void trf_lines_close(struct trf_lines *source)
{
	if (!source)
		return;
	wait_for_reader(source);
	TRF_EACH(unit, &source->units) {
		for (size_t i = 0; unit->paths && i < unit->table.files.count; i++)
			free(unit->paths[i]);
		free(unit->paths);
		trf_line_table_free(&unit->table);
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

/* The unit that lists the files of @p die. For a split unit, that is its skeleton. */
static bool find_owner(Dwarf_Die *die, Dwarf_Die *owner)
{
	Dwarf_Die skeleton;
	uint8_t type;

	if (dwarf_cu_info(die->cu, NULL, &type, owner, &skeleton, NULL, NULL, NULL) != 0)
		return false;
	if (type == DW_UT_split_compile)
		*owner = skeleton;
	return owner->addr && type != DW_UT_split_type;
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

		if (!known && !find_owner(&file, &owner))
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
	const struct trf_line_row *rows = unit->table.rows.items;
	size_t count = unit->table.rows.count;
	if (!*query->next)
		*query->next = TRF_PARTITION(count, i, rows[i].vaddr < query->vaddr);
	while (*query->next < count && rows[*query->next].vaddr == query->vaddr) {
		const struct trf_line_row *row = &rows[(*query->next)++];

		if (row->is_statement)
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
