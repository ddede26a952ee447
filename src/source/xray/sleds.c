#include "source/xray/sleds.h"

#include "binary/elf/section.h"
#include "source/xray/yaml.h"

enum { FIRST_RELATIVE_VERSION = 2 };

static const char *const KINDS[] = {
	"function-enter", "function-exit", "tail-exit", "log-args-enter",
	"custom-event",	  "typed-event",   NULL};

const char *trf_sled_kind_text(unsigned kind)
{
	return kind < TRF_COUNT(KINDS) ? KINDS[kind] : NULL;
}

void trf_sleds_free(trf_sleds *sleds)
{
	TRF_EACH(sled, sleds)
		free(sled->name);
	free(sleds->items);
	*sleds = (trf_sleds){0};
}

/* One section of sleds. An entry is four words: two addresses, then bytes. */
struct table {
	Elf *elf;
	struct trf_section section;
	size_t word;
	struct trf_sled *sleds;
};

/* Old position-independent programs, and object files, leave the addresses to relocations. */
static void relocate(const struct table *table, const struct trf_section *relocations)
{
	const GElf_Shdr *header = &table->section.header;
	Elf_Data *data = trf_section_data(relocations->handle), *symbols = NULL;
	bool is_linked = trf_elf_is_linked(table->elf);
	GElf_Rela relocation;

	if (!is_linked && relocations->header.sh_info != elf_ndxscn(table->section.handle))
		return;
	if (!is_linked)
		symbols = trf_section_data(elf_getscn(table->elf, relocations->header.sh_link));
	for (int i = 0; trf_section_relocation(data, i, &relocation); i++) {
		uint64_t offset = relocation.r_offset - header->sh_addr;
		uint64_t field = offset % (4 * table->word);
		GElf_Sym symbol = {0};

		if (offset >= header->sh_size || (field && field != table->word))
			continue;

		struct trf_sled *sled = &table->sleds[offset / (4 * table->word)];
		uint64_t *address = field ? &sled->function : &sled->address;
		if (symbols)
			gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol);
		/* Without an addend of its own, the relocation's is what the field held. */
		if (data->d_type == ELF_T_REL)
			relocation.r_addend =
				*address -
				(sled->version >= FIRST_RELATIVE_VERSION ? relocation.r_offset : 0);
		if (!is_linked || !*address)
			*address = symbol.st_value + relocation.r_addend;
	}
}

static bool read_entries(const struct table *table, struct trf_reader reader, trf_sleds *sleds)
{
	const GElf_Shdr *header = &table->section.header;
	uint64_t mask = table->word == 8 ? UINT64_MAX : UINT32_MAX;

	while (trf_reader_left(&reader)) {
		uint64_t vaddr = header->sh_addr + reader.offset;
		struct trf_sled sled = {.file_offset = header->sh_offset + reader.offset,
					.file_size = 4 * table->word};
		struct trf_reader entry = trf_reader_take(&reader, 4 * table->word);

		sled.address = trf_read_uint(&entry, table->word);
		sled.function = trf_read_uint(&entry, table->word);
		sled.kind = trf_read_le(&entry, 1);
		sled.is_always_instrumented = trf_read_le(&entry, 1);
		sled.version = trf_read_le(&entry, 1);
		if (sled.version >= FIRST_RELATIVE_VERSION) {
			sled.address = (vaddr + sled.address) & mask;
			sled.function = (vaddr + table->word + sled.function) & mask;
		}
		if (!TRF_PUSH(sleds, sled))
			return false;
	}
	return true;
}

static enum trf_status read_table(const struct trf_file *file, struct table *table,
				  trf_sleds *sleds, struct trf_error *error)
{
	const GElf_Shdr *header = &table->section.header;
	struct trf_reader whole = {.data = file->data, .size = file->size};
	struct trf_reader reader = trf_reader_at(whole, header->sh_offset, header->sh_size);
	size_t first = sleds->count;

	if (reader.overrun || reader.size % (4 * table->word))
		return trf_bad_input(error, file->path, header->sh_offset,
				     "xray_instr_map does not hold whole entries of %zu bytes",
				     4 * table->word);
	reader.is_big_endian = trf_elf_is_big_endian(table->elf);
	if (!read_entries(table, reader, sleds))
		return trf_no_memory(error);
	table->sleds = sleds->items + first;
	for (struct trf_section other = {0}; trf_section_next(table->elf, &other);)
		if (other.header.sh_type == SHT_RELA || other.header.sh_type == SHT_REL)
			relocate(table, &other);
	for (size_t i = first; i < sleds->count; i++) {
		struct trf_sled *sled = &sleds->items[i];

		sled->id =
			i ? sled[-1].id + (i == first || sled->function != sled[-1].function) : 1;
	}
	return TRF_OK;
}

static enum trf_status read_elf(const struct trf_binary *binary, trf_sleds *sleds,
				struct trf_error *error)
{
	struct table table = {.elf = binary->elf,
			      .word = gelf_getclass(binary->elf) == ELFCLASS32 ? 4 : 8};

	while (trf_section_next(binary->elf, &table.section))
		if (!strcmp(table.section.name, "xray_instr_map") &&
		    table.section.header.sh_type != SHT_NOBITS && table.section.header.sh_size)
			TRF_TRY(read_table(&binary->file, &table, sleds, error));
	if (sleds->count)
		return TRF_OK;
	return trf_fail(
		error, TRF_ERROR_INPUT,
		"%s has no XRay instrumentation map; give the program that was built with -fxray-instrument",
		binary->file.path);
}

static enum trf_status read_sled_field(struct trf_yaml *yaml, const char *key, void *target)
{
	struct trf_sled *sled = target;
	uint64_t number = 0;

	if (!strcmp(key, "address"))
		return trf_yaml_number(yaml, UINT64_MAX, &sled->address);
	if (!strcmp(key, "function"))
		return trf_yaml_number(yaml, UINT64_MAX, &sled->function);
	if (!strcmp(key, "function-name"))
		return trf_yaml_copy(yaml, &sled->name, NULL);
	if (!strcmp(key, "kind"))
		return trf_yaml_choice(yaml, KINDS, &sled->kind);
	if (!strcmp(key, "always-instrument"))
		return trf_yaml_flag(yaml, &sled->is_always_instrumented);
	if (!strcmp(key, "id")) {
		TRF_TRY(trf_yaml_number(yaml, UINT32_MAX, &number));
		sled->id = number;
	} else if (!strcmp(key, "version")) {
		TRF_TRY(trf_yaml_number(yaml, UINT8_MAX, &number));
		sled->version = number;
	}
	return trf_yaml_skip(yaml);
}

static enum trf_status read_sled(struct trf_yaml *yaml, void *target)
{
	trf_sleds *sleds = target;

	if (!TRF_PUSH(sleds, (struct trf_sled){
				     .file_offset = trf_yaml_offset(yaml, yaml->event.start_mark)}))
		return trf_no_memory(yaml->error);
	TRF_TRY(trf_yaml_mapping(yaml, read_sled_field, TRF_LAST(sleds)));
	TRF_LAST(sleds)->file_size =
		trf_yaml_offset(yaml, yaml->event.end_mark) - TRF_LAST(sleds)->file_offset;
	return TRF_LAST(sleds)->id ? TRF_OK : trf_yaml_expected(yaml, "an id from 1 up");
}

static enum trf_status read_sleds(struct trf_yaml *yaml, void *sleds)
{
	return trf_yaml_sequence(yaml, read_sled, sleds);
}

static int by_id(const void *left, const void *right)
{
	const struct trf_sled *a = left, *b = right;

	return a->id != b->id ? TRF_ORDER(a->id, b->id) : TRF_ORDER(a->file_offset, b->file_offset);
}

bool trf_sleds_are_yaml(const struct trf_file *file)
{
	return trf_yaml_starts_with(file, "- {") || trf_yaml_starts_with(file, "- id:");
}

enum trf_status trf_sleds_read(const struct trf_binary *binary, trf_sleds *sleds,
			       struct trf_error *error)
{
	*sleds = (trf_sleds){0};
	if (binary->elf)
		return read_elf(binary, sleds, error);
	if (!trf_sleds_are_yaml(&binary->file) && !trf_yaml_starts_with(&binary->file, "- "))
		return trf_fail(
			error, TRF_ERROR_INPUT,
			"%s is neither an ELF file nor a YAML map; `llvm-xray extract -s` makes one from other kinds of program",
			binary->file.path);
	TRF_TRY(trf_yaml_read(&binary->file, read_sleds, sleds, error));
	TRF_SORT(sleds, by_id);
	return TRF_OK;
}
