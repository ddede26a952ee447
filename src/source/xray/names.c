#include "source/xray/names.h"

#include "binary/elf/section.h"
#include "binary/space/describe.h"
#include "binary/symbols/name.h"
#include "source/xray/objects.h"

#include <stdio.h>
#include <string.h>

enum { LAST_OBJECT = 255 };

enum trf_status trf_xray_open_map(struct trf_trace *trace, const char *path,
				  struct trf_xray_map *map, struct trf_error *error)
{
	map->module = trf_modules_get(&trace->modules, path, NULL, &(struct trf_build_id){0});
	if (!map->module)
		return trf_no_memory(error);
	if (map->module->state != TRF_MODULE_READY)
		TRF_TRY(trf_binary_open(path, &map->module->binary, error));
	map->module->state = TRF_MODULE_READY;
	return trf_sleds_read(&map->module->binary, &map->sleds, error);
}

static enum trf_status add_map(struct trf_xray_names *names, struct trf_trace *trace,
			       const struct trf_code *code, struct trf_error *error)
{
	uint64_t object = code->has_address ? code->address : TRF_XRAY_NO_OBJECT;

	if (!code->path || code->bytes)
		return trf_fail(error, TRF_ERROR_ARGUMENT, "an XRay map must be a file");
	if (code->has_address && object > LAST_OBJECT)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"%s: for XRay, what follows the @ is the object's number, 0 to 255",
				code->path);
	TRF_EACH(map, &names->maps)
		if (code->has_address && map->object == object)
			return trf_fail(error, TRF_ERROR_ARGUMENT, "%s and %s are both object %u",
					map->module->path, code->path, map->object);
	if (!TRF_PUSH(&names->maps, (struct trf_xray_map){.object = object}))
		return trf_no_memory(error);
	TRF_TRY(trf_xray_open_map(trace, code->path, TRF_LAST(&names->maps), error));

	Elf *elf = TRF_LAST(&names->maps)->module->binary.elf;
	if (elf && !trf_elf_is_linked(elf))
		return trf_fail(
			error, TRF_ERROR_INPUT,
			"%s is an object file, and ids are given at link time; give the program that ran",
			code->path);
	return TRF_OK;
}

enum trf_status trf_xray_names_init(struct trf_xray_names *names, struct trf_trace *trace,
				    const struct trf_open_options *options, struct trf_error *error)
{
	*names = (struct trf_xray_names){.direct = calloc(TRF_XRAY_DIRECT_IDS, sizeof(uint32_t))};
	if (!names->direct ||
	    (options->sysroot && !(trace->modules.sysroot = strdup(options->sysroot))))
		return trf_no_memory(error);
	for (size_t i = 0; options->code && i < options->code_count; i++)
		TRF_TRY(add_map(names, trace, &options->code[i], error));
	return trf_modules_tell_apart(&trace->modules) ? TRF_OK : trf_no_memory(error);
}

void trf_xray_names_free(struct trf_xray_names *names)
{
	TRF_EACH(map, &names->maps)
		trf_sleds_free(&map->sleds);
	free(names->maps.items);
	TRF_EACH(function, &names->functions)
		free(function->name);
	free(names->functions.items);
	free(names->direct);
	trf_map_free(&names->others);
}

struct trf_xray_function *trf_xray_add_function(struct trf_xray_names *names, uint32_t id)
{
	if (!TRF_PUSH(&names->functions, (struct trf_xray_function){.id = id}))
		return NULL;
	if (id < TRF_XRAY_DIRECT_IDS)
		names->direct[id] = names->functions.count;
	else if (!trf_map_set(&names->others, id, names->functions.count))
		return NULL;
	return TRF_LAST(&names->functions);
}

/* The last sled with this id, or NULL. @p *kinds gets a bit for the kind of each of them. */
static const struct trf_sled *find_sled(const struct trf_xray_map *map, uint32_t id,
					unsigned *kinds)
{
	size_t end = TRF_COUNT_UP_TO(&map->sleds, id, id), begin = end;

	for (*kinds = 0; begin && map->sleds.items[begin - 1].id == id; begin--)
		*kinds |= 1U << (map->sleds.items[begin - 1].kind & 7);
	return begin < end ? &map->sleds.items[end - 1] : NULL;
}

/* The map that should have @p id, or NULL. A YAML map may hold ids with their object in them. */
static struct trf_xray_map *find_map(const struct trf_xray_names *names, uint32_t id,
				     const struct trf_sled **sled, unsigned *kinds)
{
	TRF_EACH(map, &names->maps)
		if (id >> TRF_XRAY_OBJECT_SHIFT && (*sled = find_sled(map, id, kinds)))
			return map;
	TRF_EACH(map, &names->maps) {
		if (map->object == id >> TRF_XRAY_OBJECT_SHIFT) {
			*sled = find_sled(map, id & ((1U << TRF_XRAY_OBJECT_SHIFT) - 1), kinds);
			return map;
		}
	}
	return NULL;
}

static bool check_fit(const struct trf_xray_names *names, struct trf_trace *trace,
		      const struct trf_xray_function *function, bool *lacks_map)
{
	const struct trf_sled *sled;
	unsigned kinds;
	struct trf_xray_map *map = find_map(names, function->id, &sled, &kinds);

	if (!map && !*lacks_map) {
		*lacks_map = true;
		return trf_trace_warn(trace, "%s has functions of object %u; name them with %s",
				      trace->path, function->id >> TRF_XRAY_OBJECT_SHIFT,
				      TRF_WORDS(trace->modules.wording, TRF_REMEDY_XRAY_OBJECT,
						.object = function->id >> TRF_XRAY_OBJECT_SHIFT));
	}
	/* A map that was written by hand often lists only the entries. */
	bool is_elf = map && map->module->binary.elf;
	if (!map || map->is_wrong || (sled && !(is_elf && function->kinds & ~kinds)))
		return true;
	map->is_wrong = true;
	return trf_trace_warn(trace, "%s cannot be the map of %s: it has no %s #%u, so %s",
			      map->module->path, trace->path,
			      sled ? "sled for the tail exit or arguments of" : "function",
			      function->id,
			      is_elf ? "its names are not used; give the very binary that ran"
				     : "the names that it gives may be wrong");
}

static char *format_name(const char *format, uint64_t number)
{
	char *name;

	return asprintf(&name, format, number) < 0 ? NULL : name;
}

char *trf_xray_sled_name(const struct trf_xray_map *map, const struct trf_sled *sled)
{
	if (sled->name && *sled->name)
		return trf_function_name(sled->name);
	if (map->module->binary.elf) {
		struct trf_symbols *symbols = trf_module_symbols(map->module);

		if (!symbols)
			return NULL;

		const struct trf_symbol *symbol = trf_symbol_holding(symbols, sled->function);
		const char *name = NULL;
		if (symbol && !trf_symbols_function_name(symbols, symbol->owner, &name))
			return NULL;
		if (name)
			return strdup(name);
	}
	return format_name("@(%" PRIx64 ")", sled->function);
}

static bool name_function(const struct trf_xray_names *names, struct trf_xray_function *function)
{
	const struct trf_sled *sled = NULL;
	unsigned kinds;
	const struct trf_xray_map *map = find_map(names, function->id, &sled, &kinds);
	bool is_elf = map && map->module->binary.elf;

	if (map && sled && !(is_elf && map->is_wrong)) {
		free(function->name);
		function->name = trf_xray_sled_name(map, sled);
		function->module = is_elf ? map->module : NULL;
		function->vaddr = sled->function;
	} else if (!function->name) {
		function->name = format_name("#%" PRIu64, function->id);
	}
	return function->name;
}

bool trf_xray_names_resolve(struct trf_xray_names *names, struct trf_trace *trace)
{
	bool lacks_map = !names->maps.count;

	if (!trf_xray_number_objects(names, trace))
		return false;
	TRF_EACH(function, &names->functions)
		if (!check_fit(names, trace, function, &lacks_map))
			return false;
	TRF_EACH(function, &names->functions)
		if (!name_function(names, function))
			return false;
	return true;
}

enum trf_status trf_xray_describe(const struct trf_xray_names *names, uint32_t number,
				  struct trf_function_info *info)
{
	struct trf_description description = {0};

	if (number >= names->functions.count)
		return TRF_ERROR_ARGUMENT;

	const struct trf_xray_function *function = &names->functions.items[number];
	if (function->module &&
	    !trf_describe_vaddr(function->module, function->vaddr, &description))
		return TRF_ERROR_MEMORY;
	*info = (struct trf_function_info){
		.name = function->name,
		.image = function->module ? function->module->name : NULL,
		.source = description.source.path,
		.line = description.source.line,
		.column = description.source.column,
		.xray_id = function->id,
	};
	return TRF_OK;
}
