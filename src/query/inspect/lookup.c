/* From an address to its symbol and source lines, and from a name to its addresses. */
#include "base/options.h"
#include "binary/space/describe.h"
#include "binary/space/wanted.h"
#include "query/inspect/loaded.h"

/* A binary's data lies next to its code, so only the mappings on either side can own it. */
static bool describe_data(const trf_loaded_list *list, uint64_t address,
			  struct trf_description *found)
{
	size_t past = TRF_COUNT_UP_TO(list, start, address);

	for (size_t i = past - (past > 0); i < TRF_MIN(past + 1, list->count); i++) {
		const struct trf_loaded *loaded = &list->items[i];

		if (!loaded->binary)
			continue;

		const struct trf_symbols *symbols = trf_module_symbols(loaded->module);
		if (!symbols)
			return false;

		const struct trf_symbol *symbol =
			trf_symbol_holding(symbols, address - loaded->bias);
		if (trf_loaded_constants(loaded, address) ||
		    (symbol && symbol->kind == TRF_SYMBOL_OBJECT))
			return trf_describe_vaddr(loaded->module, address - loaded->bias, found);
	}
	return true;
}

static bool describe_any(struct trf_layout layout, uint64_t address, struct trf_description *found)
{
	trf_loaded_list list = {0};
	bool has_memory = trf_describe(layout, address, found) &&
			  (found->module || (trf_loaded_list_all(layout, &list) &&
					     describe_data(&list, address, found)));

	free(list.items);
	return has_memory;
}

enum trf_status trf_thread_locate(struct trf_thread *thread, uint64_t id, uint64_t address,
				  struct trf_location *locations, size_t capacity, size_t *count,
				  struct trf_error *error)
{
	struct trf_description found;
	struct trf_layout layout;

	TRF_REQUIRE(thread && count && (locations || !capacity), error);
	*count = 0;
	TRF_TRY(trf_layout_at_item(thread, id, &layout, error));
	if (!describe_any(layout, address, &found))
		return trf_no_memory(error);
	while (found.module) {
		if (*count < capacity) {
			locations[*count] = trf_description_location(&found);
			if (*count)
				locations[*count].inlined_offset = 0;
		}
		++*count;
		if (!found.source.inlined_instance)
			break;
		if (!trf_describe_caller(&found))
			return trf_no_memory(error);
	}
	return TRF_OK;
}

struct name_search {
	struct trf_functions *functions;
	struct trf_wanted wanted;
	struct trf_map binaries; /* By module and bias: its variables have been looked at. */
	TRF_VECTOR(struct trf_symbol_info) found;
};

/* Those that return bool return false if memory ran out. */
static bool offer(struct name_search *search, const struct trf_loaded *loaded, uint32_t index)
{
	struct trf_module *module = loaded->module;
	struct trf_scope scope;

	if (!trf_scope_describe(search->functions, trf_function_of_symbol(module, index), &scope))
		return false;
	return !trf_wanted_matches(&search->wanted, scope.name, scope.image) ||
	       TRF_PUSH(&search->found,
			(struct trf_symbol_info){
				scope.name, module->path, scope.symbol->vaddr + loaded->bias,
				scope.symbol->size,
				.is_function = scope.symbol->kind != TRF_SYMBOL_OBJECT});
}

static bool search_mapping(struct name_search *search, const struct trf_loaded *loaded)
{
	const struct trf_symbols *symbols = trf_module_symbols(loaded->module);
	uint64_t key = trf_hash((uintptr_t)loaded->module) + loaded->bias;

	if (!symbols)
		return false;

	uint32_t count = trf_symbols_count(symbols);
	uint64_t end = loaded->end - loaded->bias;
	uint64_t start = loaded->start - loaded->bias;
	for (uint32_t i = TRF_PARTITION(count, at, trf_symbols_at(symbols, at)->vaddr < start);
	     i < count && trf_symbols_at(symbols, i)->vaddr < end; i++)
		if (trf_symbols_at(symbols, i)->kind != TRF_SYMBOL_OBJECT &&
		    trf_symbols_at(symbols, i)->is_entry && !offer(search, loaded, i))
			return false;
	if (!loaded->binary->elf || trf_map_get(&search->binaries, key))
		return true;
	for (uint32_t i = 0; i < count; i++)
		if (trf_symbols_at(symbols, i)->kind == TRF_SYMBOL_OBJECT &&
		    !offer(search, loaded, i))
			return false;
	return trf_map_set(&search->binaries, key, 1);
}

static int by_address(const void *left, const void *right)
{
	const struct trf_symbol_info *a = left, *b = right;

	return TRF_ORDER(a->address, b->address);
}

static bool search_layout(struct name_search *search, struct trf_layout layout)
{
	trf_loaded_list list = {0};
	bool has_memory = trf_loaded_list_all(layout, &list);

	TRF_EACH(loaded, &list)
		has_memory = has_memory && (!loaded->binary || search_mapping(search, loaded));
	free(list.items);
	TRF_SORT(&search->found, by_address);
	return has_memory;
}

enum trf_status trf_thread_find_symbols(struct trf_thread *thread, uint64_t id, const char *name,
					struct trf_symbol_info *symbols, size_t capacity,
					size_t *count, struct trf_error *error)
{
	struct trf_layout layout;

	TRF_REQUIRE(thread && name && count && (symbols || !capacity), error);
	*count = 0;
	TRF_TRY(trf_layout_at_item(thread, id, &layout, error));

	struct name_search search = {.functions = &thread->trace->functions};
	enum trf_status status =
		trf_wanted_init(&search.wanted, name, &thread->trace->modules, error);
	if (status == TRF_OK && !search_layout(&search, layout))
		status = trf_no_memory(error);
	*count = status == TRF_OK ? search.found.count : 0;
	for (size_t i = 0; i < TRF_MIN(capacity, *count); i++)
		symbols[i] = search.found.items[i];
	trf_wanted_free(&search.wanted);
	trf_map_free(&search.binaries);
	free(search.found.items);
	return status;
}
