#include "source/xray/objects.h"

#include "binary/elf/section.h"
#include "binary/space/load_order.h"

#include <stdio.h>
#include <string.h>

struct numbering {
	struct trf_xray_names *names;
	uint32_t at_start; /* How many libraries are known to register before main(). */
	char doubt[256];   /* Why the others have no number. */
};

/* The program has the function too, but defines it. */
static bool registers_itself(const struct trf_binary *binary)
{
	struct trf_section section;
	GElf_Sym symbol;

	if (!binary->elf || !trf_section_by_type(binary->elf, SHT_DYNSYM, &section))
		return false;

	struct trf_string_table strings = trf_string_table(binary->elf, section.header.sh_link);
	Elf_Data *data = trf_section_data(section.handle);
	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = trf_string_table_at(strings, symbol.st_name);

		if (symbol.st_shndx == SHN_UNDEF && name && !strcmp(name, "__xray_register_dso"))
			return true;
	}
	return false;
}

static struct trf_xray_map *map_of(const struct trf_xray_names *names, uint32_t object)
{
	TRF_EACH(map, &names->maps)
		if (map->object == object)
			return map;
	return NULL;
}

static void number_in_order(struct numbering *numbering, const struct trf_load_order *order)
{
	TRF_EACH(library, &order->libraries) {
		if (!library->binary) {
			snprintf(numbering->doubt, sizeof(numbering->doubt),
				 "the program needs %s, which was not found", library->name);
			return;
		}
	}
	if (!order->has_glibc) {
		strcpy(numbering->doubt, "only glibc's order of loading is known");
		return;
	}
	strcpy(numbering->doubt,
	       "only libraries that the program is linked with have a known order, and only as ELF files");
	TRF_EACH(index, &order->order) {
		const struct trf_binary *binary = order->libraries.items[*index].binary;

		if (!registers_itself(binary) || map_of(numbering->names, ++numbering->at_start))
			continue;
		TRF_EACH(map, &numbering->names->maps)
			if (&map->module->binary == binary && map->object == TRF_XRAY_NO_OBJECT)
				map->object = numbering->at_start;
	}
}

static bool number_linked(struct numbering *numbering, const char *sysroot)
{
	const struct trf_xray_map *program = map_of(numbering->names, 0);
	struct trf_load_order order = {.sysroot = sysroot};

	strcpy(numbering->doubt, "the order comes from the program's ELF file");
	if (!program || !program->module->binary.elf)
		return true;

	bool ok = TRF_PUSH(&order.given, &program->module->binary);
	TRF_EACH(map, &numbering->names->maps)
		if (map != program && map->module->binary.elf)
			ok = ok && TRF_PUSH(&order.given, &map->module->binary);
	if ((ok = ok && trf_load_order_find(&order)))
		number_in_order(numbering, &order);
	trf_load_order_free(&order);
	return ok;
}

/* The one object of the log that is not accounted for, or 0 if there are none or several. */
static uint32_t only_stranger(const struct numbering *numbering, bool *has_any)
{
	uint32_t stranger = 0;

	TRF_EACH(function, &numbering->names->functions) {
		uint32_t object = function->id >> TRF_XRAY_OBJECT_SHIFT;

		if (object <= numbering->at_start || object == stranger ||
		    map_of(numbering->names, object))
			continue;
		*has_any = true;
		if (stranger)
			return 0;
		stranger = object;
	}
	return stranger;
}

/* A YAML map may hold ids with their object in them. */
static bool lacks_number(const struct trf_xray_map *map)
{
	return map->object == TRF_XRAY_NO_OBJECT &&
	       !(map->sleds.count && map->sleds.items->id >> TRF_XRAY_OBJECT_SHIFT);
}

static bool settle_others(const struct numbering *numbering, struct trf_trace *trace)
{
	bool has_strangers = false;
	uint32_t stranger = only_stranger(numbering, &has_strangers);
	size_t count = 0;

	TRF_EACH(map, &numbering->names->maps)
		count += lacks_number(map);
	TRF_EACH(map, &numbering->names->maps) {
		if (!lacks_number(map) || !has_strangers)
			continue;
		if (count == 1 && stranger) {
			map->object = stranger;
			return trf_trace_warn(
				trace,
				"%s is taken for object %u, the only one without a map; to confirm that, give it as FILE@%u",
				map->module->path, stranger, stranger);
		}
		if (!trf_trace_warn(
			    trace,
			    "%s is not used, as its object's number is unknown: %s; give it as FILE@NUMBER",
			    map->module->path, numbering->doubt))
			return false;
	}
	return true;
}

bool trf_xray_number_objects(struct trf_xray_names *names, struct trf_trace *trace)
{
	struct numbering numbering = {.names = names};

	TRF_EACH(map, &names->maps)
		if (map->object == TRF_XRAY_NO_OBJECT && !map_of(names, 0) &&
		    !registers_itself(&map->module->binary))
			map->object = 0;
	return !map_of(names, TRF_XRAY_NO_OBJECT) ||
	       (number_linked(&numbering, trace->modules.sysroot) &&
		settle_others(&numbering, trace));
}
