/*
 * GNU gprof's gmon.out, for one binary: each function's own cost at its first address, and as the
 * count of a call, the cost that passed through it.
 */
#include "binary/elf/debug_file.h"
#include "binary/space/image_names.h"
#include "binary/symbols/symbols.h"
#include "view/export/export.h"

#include <errno.h>

enum { TAG_HISTOGRAM, TAG_ARC, BIN_BYTES = 2, DIMENSION_SIZE = 15 };

struct entry {
	const struct trf_symbol *symbol; /* NULL for a function of another binary. */
	uint64_t self;
};

struct arc {
	uint32_t caller, callee;
	uint64_t cost;
};

struct gmon {
	struct trf_export *export;
	const char *image;
	struct trf_binary binary, debug;
	struct trf_symbols *symbols;
	struct entry *entries; /* By function. */
	struct trf_map names, arc_index;
	TRF_VECTOR(struct arc) arcs;
	unsigned exponent; /* Costs are divided by 10 to this power, to fit gprof's ints. */
};

static uint64_t key_of(const char *name)
{
	return trf_hash_bytes(name, strlen(name), 0);
}

/* By the cost of its own functions. */
static bool choose_image(struct gmon *gmon)
{
	const struct trf_profile *profile = gmon->export->profile;
	uint64_t *costs = calloc(profile->functions.count + 1, sizeof(*costs)), most = 0;
	const char *wanted = gmon->export->options.image;
	struct trf_map first_of_image = {0};
	bool has_memory = costs;

	for (uint32_t i = 0; has_memory && i < profile->functions.count; i++) {
		const char *image = profile->functions.items[i].image;
		uint32_t first = trf_map_get(&first_of_image, key_of(image));

		if (!first)
			has_memory = trf_map_set(&first_of_image, key_of(image), first = i + 1);
		if (*image && *profile->functions.items[i].name != '[' &&
		    (!wanted || trf_image_is_called(image, wanted)))
			costs[first] += gmon->entries[i].self;
		if (costs[first] > most) {
			most = costs[first];
			gmon->image = image;
		}
	}
	free(costs);
	trf_map_free(&first_of_image);
	return has_memory;
}

static bool find_symbols(struct gmon *gmon)
{
	const struct trf_profile *profile = gmon->export->profile;
	const char *name;

	if (!trf_debug_file_open(&gmon->binary, NULL, &gmon->debug, NULL) && errno == ENOMEM)
		return false;
	gmon->symbols = trf_symbols_load(&gmon->binary, &gmon->debug, NULL, NULL);
	if (!gmon->symbols)
		return false;
	for (uint32_t i = trf_symbols_count(gmon->symbols); i--;)
		if (trf_symbols_at(gmon->symbols, i)->kind == TRF_SYMBOL_FUNCTION &&
		    trf_symbols_at(gmon->symbols, i)->owner == i &&
		    !(trf_symbols_function_name(gmon->symbols, i, &name) &&
		      trf_map_set(&gmon->names, key_of(name), i + 1)))
			return false;
	for (uint32_t i = 0; i < profile->functions.count; i++) {
		uint32_t found =
			trf_map_get(&gmon->names, key_of(profile->functions.items[i].name));

		if (found && !strcmp(profile->functions.items[i].image, gmon->image))
			gmon->entries[i].symbol = trf_symbols_at(gmon->symbols, found - 1);
	}
	return true;
}

static bool find_arcs(struct gmon *gmon)
{
	const struct trf_tree *paths = &gmon->export->profile->paths;

	for (uint32_t path = 1; path < paths->nodes.count; path++) {
		struct trf_node node = paths->nodes.items[path];
		struct arc arc = {paths->nodes.items[node.parent].function, node.function, 0};

		if (!node.parent || arc.caller == arc.callee || !gmon->entries[arc.caller].symbol ||
		    !gmon->entries[arc.callee].symbol)
			continue;

		uint32_t found = TRF_MAP_INTERN(&gmon->arc_index, trf_pair(arc.caller, arc.callee),
						&gmon->arcs, arc);
		if (!found)
			return false;
		gmon->arcs.items[found - 1].cost += gmon->export->weights.inclusive[path];
	}
	return true;
}

static uint64_t scaled(const struct gmon *gmon, uint64_t cost)
{
	for (unsigned i = 0; i < gmon->exponent; i++)
		cost = cost / 10 + (i + 1 == gmon->exponent && cost % 10 >= 5);
	return cost;
}

/* In the binary's byte order. A size of 0 is that of its addresses. */
static void put(struct gmon *gmon, uint64_t value, size_t size)
{
	const char *identity = elf_getident(gmon->binary.elf, NULL);

	if (!size)
		size = identity[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	for (size_t i = 0; i < size; i++)
		trf_out_char(
			&gmon->export->out,
			(char)(value >> 8 * (identity[EI_DATA] == ELFDATA2MSB ? size - 1 - i : i)));
}

/* A bin holds 16 bits, and gprof adds up the records of one range. */
static void write_histogram(struct gmon *gmon, uint64_t vaddr, uint64_t cost)
{
	char dimension[DIMENSION_SIZE + 1] = "";
	uint64_t start = vaddr + vaddr % BIN_BYTES;

	if (gmon->exponent)
		snprintf(dimension, sizeof(dimension), "1e%u ", gmon->exponent);
	strncat(dimension, gmon->export->weights.metric->name, DIMENSION_SIZE - strlen(dimension));
	for (uint64_t part; cost; cost -= part) {
		part = TRF_MIN(cost, UINT16_MAX);
		put(gmon, TAG_HISTOGRAM, 1);
		put(gmon, start, 0);
		put(gmon, start + BIN_BYTES, 0);
		put(gmon, 1, 4); /* Bins. */
		put(gmon, 1, 4); /* Counts for each unit. */
		trf_out_bytes(&gmon->export->out, dimension, DIMENSION_SIZE);
		put(gmon, 'u', 1);
		put(gmon, part, 2);
	}
}

static void write_file(struct gmon *gmon)
{
	while (scaled(gmon, gmon->export->weights.inclusive[TRF_ROOT_PATH]) > INT32_MAX)
		gmon->exponent += 3;
	trf_out_string(&gmon->export->out, "gmon");
	for (int word = 0; word < 4; word++)
		put(gmon, word == 0, 4); /* The version, and three spare words. */
	for (size_t i = 0; i < gmon->export->profile->functions.count; i++)
		if (gmon->entries[i].symbol)
			write_histogram(gmon, gmon->entries[i].symbol->vaddr,
					scaled(gmon, gmon->entries[i].self));
	TRF_EACH(arc, &gmon->arcs) {
		if (!arc->cost)
			continue;
		put(gmon, TAG_ARC, 1);
		put(gmon, gmon->entries[arc->caller].symbol->vaddr, 0);
		put(gmon, gmon->entries[arc->callee].symbol->vaddr, 0);
		put(gmon, TRF_MIN(TRF_MAX(scaled(gmon, arc->cost), 1), UINT32_MAX), 4);
	}
}

static enum trf_status build(struct gmon *gmon, struct trf_error *error)
{
	const struct trf_profile *profile = gmon->export->profile;
	bool has_costs = false;
	struct trf_error cause;

	for (uint32_t path = 1; path < profile->paths.nodes.count; path++)
		gmon->entries[profile->paths.nodes.items[path].function].self +=
			gmon->export->weights.self[path];
	if (!choose_image(gmon))
		return trf_no_memory(error);
	if (!gmon->image)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"gprof needs a binary, and no cost lies in a function of one");
	if (trf_binary_open(trf_profile_file(profile, gmon->image), &gmon->binary, &cause) !=
	    TRF_OK)
		return trf_fail(error,
				cause.status == TRF_ERROR_MEMORY ? TRF_ERROR_MEMORY
								 : TRF_ERROR_UNAVAILABLE,
				"gprof needs the binary: %s", cause.message);
	if (!find_symbols(gmon) || !find_arcs(gmon))
		return trf_no_memory(error);
	for (size_t i = 0; i < profile->functions.count; i++)
		has_costs |= gmon->entries[i].symbol && gmon->entries[i].self;
	if (!has_costs)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"no cost lies in a function that %s has a symbol for",
				gmon->binary.file.path);
	write_file(gmon);
	return TRF_OK;
}

enum trf_status trf_export_gprof(struct trf_export *export, struct trf_error *error)
{
	struct gmon gmon = {
		.export = export,
		.image = export->options.image ? trf_path_name(export->options.image) : NULL,
		.entries = calloc(export->profile->functions.count + 1, sizeof(struct entry)),
	};
	enum trf_status status = gmon.entries ? build(&gmon, error) : trf_no_memory(error);

	trf_symbols_free(gmon.symbols);
	trf_binary_close(&gmon.debug);
	trf_binary_close(&gmon.binary);
	free(gmon.entries);
	free(gmon.arcs.items);
	trf_map_free(&gmon.names);
	trf_map_free(&gmon.arc_index);
	return status;
}
