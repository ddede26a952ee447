#include "binary/dwarf/line_table.h"

#include "base/sort.h"

#include <dwarf.h>
#include <stdio.h>

typedef TRF_VECTOR(struct trf_line_file) folder_list;

/* Damage of any kind is marked as an overrun of the header or of the program. */
struct reading {
	struct trf_line_table *table;
	const struct trf_line_sections *sections;
	struct trf_reader header, program;
	unsigned version, offset_size;
	unsigned instruction_size, line_range, first_special;
	int line_base;
	bool starts_as_statement;
	const uint8_t *operand_counts; /* By opcode, less 1. */
	folder_list folders;
};

struct value {
	const uint8_t *bytes;
	const char *text;
	uint64_t number;
};

static const char *string_at(struct reading *reading, struct trf_reader strings)
{
	trf_read_bytes(&strings, trf_read_uint(&reading->header, reading->offset_size));

	const char *text = trf_read_string(&strings);
	reading->header.overrun |= strings.overrun;
	return text;
}

static struct value read_value(struct reading *reading, uint64_t form)
{
	struct trf_reader *header = &reading->header;

	switch (form) {
	case DW_FORM_data1:
		return (struct value){.number = trf_read_uint(header, 1)};
	case DW_FORM_data2:
		return (struct value){.number = trf_read_uint(header, 2)};
	case DW_FORM_data4:
		return (struct value){.number = trf_read_uint(header, 4)};
	case DW_FORM_data8:
		return (struct value){.number = trf_read_uint(header, 8)};
	case DW_FORM_udata:
		return (struct value){.number = trf_read_leb128(header, false)};
	case DW_FORM_data16:
		return (struct value){.bytes = trf_read_bytes(header, TRF_MD5_SIZE)};
	case DW_FORM_string:
		return (struct value){.text = trf_read_string(header)};
	case DW_FORM_strp:
		return (struct value){.text = string_at(reading, reading->sections->strings)};
	case DW_FORM_line_strp:
		return (struct value){.text = string_at(reading, reading->sections->table_strings)};
	case DW_FORM_block:
		trf_read_bytes(header, trf_read_leb128(header, false));
		return (struct value){0};
	default:
		header->overrun = true;
		return (struct value){0};
	}
}

static const char *folder_at(struct reading *reading, uint64_t number)
{
	if (number < reading->folders.count)
		return reading->folders.items[number].name;
	reading->header.overrun = true;
	return NULL;
}

/* From DWARF 5, folders and files are both a list of columns, and then rows. */
static bool read_list(struct reading *reading, bool has_files)
{
	static const uint8_t unknown[TRF_MD5_SIZE];
	struct trf_reader *header = &reading->header;
	size_t columns = trf_read_le(header, 1);
	const struct trf_reader formats = *header;

	for (size_t i = 0; i < 2 * columns; i++)
		trf_read_leb128(header, false);
	for (uint64_t rows = trf_read_leb128(header, false); columns && rows && !header->overrun;
	     rows--) {
		struct trf_reader format = formats;
		struct trf_line_file entry = {0};

		for (size_t i = 0; i < columns; i++) {
			uint64_t content = trf_read_leb128(&format, false);
			struct value value = read_value(reading, trf_read_leb128(&format, false));

			if (content == DW_LNCT_path)
				entry.name = value.text;
			else if (content == DW_LNCT_directory_index && has_files)
				entry.folder = folder_at(reading, value.number);
			else if (content == DW_LNCT_MD5 && value.bytes &&
				 memcmp(value.bytes, unknown, TRF_MD5_SIZE) != 0)
				entry.md5 = value.bytes;
		}
		if (has_files ? !TRF_PUSH(&reading->table->files, entry)
			      : !TRF_PUSH(&reading->folders, entry))
			return false;
	}
	return true;
}

static bool add_old_file(struct reading *reading, const char *name, struct trf_reader *rest)
{
	struct trf_line_file file = {.name = name,
				     .folder = folder_at(reading, trf_read_leb128(rest, false))};

	trf_read_leb128(rest, false); /* Its time, */
	trf_read_leb128(rest, false); /* and its size. */
	return TRF_PUSH(&reading->table->files, file);
}

/* Before DWARF 5, each list counts from 1 and ends with an empty name. */
static bool read_old_lists(struct reading *reading)
{
	bool ok = TRF_PUSH(&reading->folders, (struct trf_line_file){0}) &&
		  TRF_PUSH(&reading->table->files, (struct trf_line_file){0});

	for (const char *name; ok && *(name = trf_read_string(&reading->header));)
		ok = TRF_PUSH(&reading->folders, (struct trf_line_file){.name = name});
	for (const char *name; ok && *(name = trf_read_string(&reading->header));)
		ok = add_old_file(reading, name, &reading->header);
	return ok;
}

static bool read_header(struct reading *reading, uint64_t offset)
{
	struct trf_reader all = reading->sections->tables, *header = &reading->header;

	trf_read_bytes(&all, offset);
	uint64_t size = trf_read_uint(&all, 4);
	reading->offset_size = size == UINT32_MAX ? 8 : 4;
	reading->program =
		trf_reader_take(&all, size == UINT32_MAX ? trf_read_uint(&all, 8) : size);
	reading->version = trf_read_uint(&reading->program, 2);
	/* DWARF 5 has the sizes of an address and of a segment here. */
	trf_read_bytes(&reading->program, reading->version >= 5 ? 2 : 0);
	*header = trf_reader_take(&reading->program,
				  trf_read_uint(&reading->program, reading->offset_size));
	reading->instruction_size = trf_read_le(header, 1);
	trf_read_bytes(header, reading->version >= 4); /* Operations in a VLIW instruction. */
	reading->starts_as_statement = trf_read_le(header, 1);
	reading->line_base = (int)(trf_read_le(header, 1) ^ 0x80) - 0x80;
	reading->line_range = trf_read_le(header, 1);
	reading->first_special = trf_read_le(header, 1);
	reading->operand_counts = trf_read_bytes(header, (uint64_t)reading->first_special - 1);
	header->overrun |= reading->version < 2 || reading->version > 5 || !reading->line_range;
	return reading->version < 5 ? read_old_lists(reading)
				    : read_list(reading, false) && read_list(reading, true);
}

static struct trf_line_row first_row(const struct reading *reading)
{
	return (struct trf_line_row){
		.line = 1, .file = 1, .is_statement = reading->starts_as_statement};
}

static bool run_extended(struct reading *reading, struct trf_line_row *row)
{
	struct trf_reader rest =
		trf_reader_take(&reading->program, trf_read_leb128(&reading->program, false));
	uint64_t opcode = trf_read_le(&rest, 1), vaddr = row->vaddr;
	size_t size = trf_reader_left(&rest);

	if (opcode == DW_LNE_end_sequence) {
		*row = first_row(reading);
		return TRF_PUSH(&reading->table->ends, vaddr);
	}
	if (opcode == DW_LNE_define_file)
		return add_old_file(reading, trf_read_string(&rest), &rest);
	if (opcode == DW_LNE_set_address && size >= 1 && size <= 8)
		row->vaddr = trf_read_uint(&rest, size);
	else if (opcode == DW_LNE_set_address)
		reading->program.overrun = true;
	return true;
}

static bool run_standard(struct reading *reading, unsigned opcode, struct trf_line_row *row)
{
	struct trf_reader *program = &reading->program;

	switch (opcode) {
	case DW_LNS_copy:
		return TRF_PUSH(&reading->table->rows, *row);
	case DW_LNS_advance_pc:
		row->vaddr += reading->instruction_size * trf_read_leb128(program, false);
		break;
	case DW_LNS_advance_line:
		row->line += trf_read_leb128(program, true);
		break;
	case DW_LNS_set_file:
		row->file = trf_read_leb128(program, false);
		break;
	case DW_LNS_set_column:
		row->column = trf_read_leb128(program, false);
		break;
	case DW_LNS_negate_stmt:
		row->is_statement = !row->is_statement;
		break;
	case DW_LNS_const_add_pc:
		row->vaddr += (uint64_t)reading->instruction_size *
			      ((UINT8_MAX - reading->first_special) / reading->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		row->vaddr += trf_read_uint(program, 2);
		break;
	default:
		for (unsigned i = 0; i < reading->operand_counts[opcode - 1]; i++)
			trf_read_leb128(program, false);
	}
	return true;
}

static bool run_program(struct reading *reading)
{
	struct trf_line_row row = first_row(reading);
	bool ok = true;

	while (ok && trf_reader_left(&reading->program) && !reading->program.overrun) {
		unsigned opcode = trf_read_le(&reading->program, 1);

		if (opcode >= reading->first_special) {
			unsigned both = opcode - reading->first_special;

			row.vaddr +=
				(uint64_t)reading->instruction_size * (both / reading->line_range);
			row.line += reading->line_base + both % reading->line_range;
			ok = TRF_PUSH(&reading->table->rows, row);
		} else {
			ok = opcode ? run_standard(reading, opcode, &row)
				    : run_extended(reading, &row);
		}
	}
	return ok;
}

static bool put_in_order(struct trf_line_table *table)
{
	size_t sorted = 1;

	while (sorted < table->rows.count &&
	       table->rows.items[sorted - 1].vaddr <= table->rows.items[sorted].vaddr)
		sorted++;
	if ((sorted < table->rows.count && !TRF_SORT_BY_KEY(&table->rows)) ||
	    !TRF_SORT_BY_KEY(&table->ends))
		return false;
	/* A last row that nothing ends would cover all the code above it. */
	if (table->rows.count &&
	    (!table->ends.count || TRF_LAST(&table->rows)->vaddr >= *TRF_LAST(&table->ends)))
		return TRF_PUSH(&table->ends, TRF_LAST(&table->rows)->vaddr);
	return true;
}

bool trf_line_table_read(struct trf_line_table *table, const struct trf_line_sections *sections,
			 uint64_t offset)
{
	struct reading reading = {.table = table, .sections = sections};
	bool ok = read_header(&reading, offset) &&
		  (reading.header.overrun || run_program(&reading)) && put_in_order(table);
	bool is_damaged = reading.header.overrun || reading.program.overrun;

	free(reading.folders.items);
	if (!ok || is_damaged)
		trf_line_table_free(table);
	table->is_damaged = ok && is_damaged;
	return ok;
}

void trf_line_table_free(struct trf_line_table *table)
{
	free(table->files.items);
	free(table->rows.items);
	free(table->ends.items);
	*table = (struct trf_line_table){0};
}

const struct trf_line_row *trf_line_table_find(const struct trf_line_table *table, uint64_t vaddr)
{
	size_t rows = TRF_COUNT_UP_TO(&table->rows, vaddr, vaddr);
	size_t ends = TRF_PARTITION(table->ends.count, i, table->ends.items[i] <= vaddr);

	if (!rows || ends == table->ends.count ||
	    (ends && table->ends.items[ends - 1] > table->rows.items[rows - 1].vaddr))
		return NULL;
	return &table->rows.items[rows - 1];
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

char *trf_line_file_path(const struct trf_line_file *file, const char *base)
{
	const char *folder = file->name[0] == '/' || !file->folder ? "" : file->folder;
	const char *first = *folder ? folder : file->name;
	size_t length = base ? strlen(base) : 0;
	char *path;

	/* Some folders already start with the unit's, even if that is relative. */
	if (!length || first[0] == '/' ||
	    (*folder && strncmp(folder, base, length) == 0 && strchr("/", folder[length])))
		base = "";
	if (asprintf(&path, "%s%s%s%s%s", base, *base ? "/" : "", folder, *folder ? "/" : "",
		     file->name) < 0)
		return NULL;
	normalize(path);
	return path;
}
