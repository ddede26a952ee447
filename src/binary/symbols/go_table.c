#include "binary/symbols/go_table.h"

#include "binary/elf/section.h"

enum { GO_1_2 = 2, GO_1_16 = 16, GO_1_18 = 18, HEADER_SIZE = 8 };

/* The 32-bit fields of a function, after its address. */
enum field { NAME = 0, FILES = 4, LINES = 5, UNIT = 7 };

/* In runtime.moduledata, which starts with a pointer to the table. */
enum { MODULE_TEXT_WORD = 22 };

static struct trf_reader from(struct trf_reader whole, uint64_t offset)
{
	return trf_reader_at(whole, offset, whole.size - offset);
}

static uint64_t number_at(struct trf_reader whole, uint64_t offset, size_t size)
{
	struct trf_reader rest = from(whole, offset);

	return trf_read_uint(&rest, size);
}

static const char *string_at(struct trf_reader whole, uint64_t offset)
{
	struct trf_reader rest = from(whole, offset);
	const char *text = trf_read_string(&rest);

	return *text ? text : NULL;
}

/* 0 unless a header starts here: a number, two zeros, the sizes of an instruction and a word. */
static unsigned version_of(struct trf_reader header)
{
	uint32_t magic = trf_read_uint(&header, 4), zeros = trf_read_le(&header, 2);
	uint32_t quantum = trf_read_le(&header, 1), word = trf_read_le(&header, 1);

	if (zeros || !quantum || quantum > 4 || (word != 4 && word != 8))
		return 0;
	if (magic == 0xfffffff0 || magic == 0xfffffff1) /* Go 1.18 and Go 1.20. */
		return GO_1_18;
	return magic == 0xfffffffa ? GO_1_16 : magic == 0xfffffffb ? GO_1_2 : 0;
}

/* The system's linker leaves a position-independent program's table in no section of its own. */
static struct trf_reader find_table(const struct trf_binary *binary)
{
	struct trf_reader bytes = trf_section_bytes(binary, ".gopclntab");

	if (!bytes.size)
		bytes = trf_section_bytes(binary, ".data.rel.ro.gopclntab");
	if (bytes.size || !trf_section_bytes(binary, ".go.buildinfo").size)
		return bytes;
	bytes = trf_section_bytes(binary, ".data.rel.ro");
	while (bytes.size && !version_of(bytes))
		bytes = from(bytes, HEADER_SIZE);
	return bytes;
}

/* Reads a pointer. Some linkers store 0 there, and give the value only in a relocation. */
static uint64_t pointer_at(const struct trf_binary *binary, struct trf_reader place, size_t word)
{
	uint64_t value = number_at(place, 0, word), vaddr;
	struct trf_section section;
	GElf_Rela relocation;

	if (value || !place.size || !trf_section_by_type(binary->elf, SHT_RELA, &section) ||
	    !trf_binary_vaddr(binary, place.data - binary->file.data, &vaddr))
		return value;

	Elf_Data *data = trf_section_data(section.handle);
	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++)
		if (relocation.r_offset == vaddr)
			return relocation.r_addend;
	return 0;
}

static void read_header(struct trf_go_table *table, const struct trf_binary *binary,
			struct trf_reader whole)
{
	struct trf_reader header = from(whole, HEADER_SIZE);
	size_t word = whole.data[HEADER_SIZE - 1];

	table->quantum = whole.data[HEADER_SIZE - 2];
	table->entry_size = table->version == GO_1_18 ? 4 : word;
	table->count = trf_read_uint(&header, word);
	if (table->version == GO_1_2) {
		table->functions = table->names = table->files = table->values = whole;
		table->entries = from(header, header.offset);
		table->units =
			from(whole, number_at(table->entries, (2 * table->count + 1) * word, 4));
		return;
	}
	trf_read_uint(&header, word); /* The number of files. */
	if (table->version == GO_1_18)
		table->text = pointer_at(binary, trf_reader_take(&header, word), word);
	if (table->version == GO_1_18 && !table->text) /* Since Go 1.26. */
		table->text = pointer_at(
			binary,
			from(trf_section_bytes(binary, ".go.module"), MODULE_TEXT_WORD * word),
			word);
	table->names = from(whole, trf_read_uint(&header, word));
	table->units = from(whole, trf_read_uint(&header, word));
	table->files = from(whole, trf_read_uint(&header, word));
	table->values = from(whole, trf_read_uint(&header, word));
	table->entries = table->functions = from(whole, trf_read_uint(&header, word));
}

static uint64_t start_of(const struct trf_go_table *table, size_t index)
{
	return table->text +
	       number_at(table->entries, 2 * index * table->entry_size, table->entry_size);
}

/* Where the 32-bit fields of a function start. */
static struct trf_reader fields_of(const struct trf_go_table *table, size_t index)
{
	size_t size = table->entry_size;
	uint64_t offset = number_at(table->entries, (2 * index + 1) * size, size);

	return from(from(table->functions, offset), size);
}

/* A field that is cut off would read as 0, which is the first function's name. */
static bool is_whole(const struct trf_go_table *table)
{
	size_t needed = (size_t)4 * ((table->version == GO_1_2 ? LINES : UNIT) + 1);

	if (table->count >= table->entries.size / 2 / table->entry_size)
		return false;
	for (size_t i = 0; i < table->count; i++)
		if (fields_of(table, i).size < needed)
			return false;
	return true;
}

struct trf_go_table trf_go_table_open(const struct trf_binary *binary, struct trf_problem *problem)
{
	struct trf_reader whole = find_table(binary);
	struct trf_go_table table = {.version = version_of(whole)};

	if (!whole.size)
		return table;
	if (table.version)
		read_header(&table, binary, whole);
	if (table.version && is_whole(&table) && trf_is_code(binary, start_of(&table, 0)))
		return table;
	trf_problem_note(problem, "offset %zu: Go's table of functions is %s",
			 (size_t)(whole.data - binary->file.data),
			 table.version ? "damaged" : "of an unknown version");
	return (struct trf_go_table){0};
}

static uint32_t field_of(const struct trf_go_table *table, size_t index, enum field field)
{
	return number_at(fields_of(table, index), (size_t)4 * field, 4);
}

struct trf_go_function trf_go_function_at(const struct trf_go_table *table, size_t index)
{
	return (struct trf_go_function){start_of(table, index), start_of(table, index + 1),
					string_at(table->names, field_of(table, index, NAME))};
}

/* Pairs of a change in the value, with its sign in the lowest bit, and how far it holds. Or -1. */
static int32_t value_at(const struct trf_go_table *table, size_t index, enum field field,
			uint64_t vaddr)
{
	uint32_t offset = field_of(table, index, field), value = UINT32_MAX;
	struct trf_reader pairs = from(table->values, offset);

	for (uint64_t end = start_of(table, index); offset;) {
		uint32_t change = trf_read_leb128(&pairs, false);

		if (pairs.overrun || (!change && pairs.offset > 1))
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += trf_read_leb128(&pairs, false) * table->quantum;
		if (vaddr < end)
			return (int32_t)value;
	}
	return -1;
}

const char *trf_go_find_line(const struct trf_go_table *table, uint64_t vaddr, uint32_t *line)
{
	size_t index = TRF_PARTITION(table->count, i, start_of(table, i) <= vaddr);

	if (!index || vaddr >= start_of(table, index--))
		return NULL;

	int64_t file = value_at(table, index, FILES, vaddr);
	int32_t number = value_at(table, index, LINES, vaddr);
	if (file < 0 || number < 0)
		return NULL;
	if (table->version != GO_1_2)
		file += field_of(table, index, UNIT);

	struct trf_reader place = from(table->units, 4 * file);
	uint32_t offset = trf_read_uint(&place, 4);
	*line = number;
	return place.overrun ? NULL : string_at(table->files, offset);
}
