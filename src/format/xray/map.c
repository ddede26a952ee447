/* An instrumentation map given as the input: it can be listed, but it is no trace. */
#include "binary/elf/section.h"
#include "format/reading/format.h"
#include "source/xray/names.h"

#include <string.h>

static bool recognises(const struct trf_file *file)
{
	struct trf_section section;

	/* Mach-O is not read, but `records` then says how to get its map. */
	if (file->size >= 4 && !memcmp(file->data, "\xcf\xfa\xed\xfe", 4))
		return true;
	if (file->size < SELFMAG || memcmp(file->data, ELFMAG, SELFMAG) != 0)
		return trf_sleds_are_yaml(file);
	elf_version(EV_CURRENT);

	Elf *elf = elf_memory((char *)file->data, file->size);
	bool has_map = elf && trf_section_by_name(elf, "xray_instr_map", &section);
	elf_end(elf);
	return has_map;
}

static enum trf_status refuse(struct trf_trace *trace, const struct trf_file *file,
			      const struct trf_open_options *options, struct trf_error *error)
{
	(void)options;
	return trf_fail(
		error, TRF_ERROR_INPUT,
		"%s is a program or its XRay map, not a trace; name it with %s and give the log, or list its sleds with %s",
		file->path, TRF_WORDS(trace->modules.wording, TRF_REMEDY_BINARY_OPTION),
		TRF_WORDS(trace->modules.wording, TRF_REMEDY_SEE_SLEDS));
}

static bool list_sled(const struct trf_xray_map *map, const struct trf_sled *sled,
		      struct trf_lister *lister)
{
	const struct trf_binary *binary = &map->module->binary;
	const char *kind = trf_sled_kind_text(sled->kind);
	char *name = trf_xray_sled_name(map, sled);

	if (!name)
		return false;
	trf_lister_begin(lister, "SLED", binary->file.path, sled->file_offset, sled->file_size);
	trf_lister_number(lister, "id", sled->id);
	trf_lister_text(lister, "kind", kind ? kind : "unknown");
	trf_lister_hex(lister, "address", sled->address);
	trf_lister_hex(lister, "function", sled->function);
	trf_lister_number(lister, "always_instrument", sled->is_always_instrumented);
	trf_lister_number(lister, "version", sled->version);
	trf_lister_text(lister, "name", name);
	trf_lister_end(lister);
	free(name);
	return true;
}

static enum trf_status list(struct trf_trace *trace, const struct trf_file *file,
			    struct trf_lister *lister, struct trf_error *error)
{
	struct trf_xray_map map = {0};
	enum trf_status status = trf_xray_open_map(trace, file->path, &map, error);

	TRF_EACH(sled, &map.sleds)
		if (status == TRF_OK && trf_lister_wants(lister, -1, -1, -1) &&
		    !list_sled(&map, sled, lister))
			status = trf_no_memory(error);
	trf_sleds_free(&map.sleds);
	return status;
}

const struct trf_format trf_xray_map_format = {
	.name = "xray-map", .recognises = recognises, .read_alone = refuse, .read = list};
