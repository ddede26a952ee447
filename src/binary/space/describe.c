#include "binary/space/describe.h"

bool trf_describe_vaddr(struct trf_module *module, uint64_t vaddr,
			struct trf_description *description)
{
	struct trf_symbols *symbols = trf_module_symbols(module);
	struct trf_lines *source = trf_module_lines(module);
	uint64_t end;

	*description = (struct trf_description){.module = module, .vaddr = vaddr};
	if (!symbols || !source)
		return false;

	uint32_t index = trf_symbols_find(symbols, vaddr, &end);
	pthread_mutex_lock(&module->lock);
	if (index != TRF_NO_SYMBOL)
		description->symbol = trf_symbols_at(symbols, index);

	bool found =
		(!description->symbol || trf_symbols_name(symbols, index, &description->name)) &&
		trf_lines_find(source, vaddr, &description->source);
	pthread_mutex_unlock(&module->lock);
	return found;
}

bool trf_describe(struct trf_layout layout, uint64_t address, struct trf_description *description)
{
	struct trf_place place = trf_layout_place(layout, address);
	const struct trf_binary *binary = place.module ? trf_module_binary(place.module) : NULL;
	uint64_t vaddr;

	if (binary && trf_binary_vaddr(binary, place.file_offset, &vaddr))
		return trf_describe_vaddr(place.module, vaddr, description);
	*description = (struct trf_description){.module = place.module};
	return true;
}

struct trf_location trf_description_location(const struct trf_description *found)
{
	return (struct trf_location){
		.module = found->module ? found->module->path : NULL,
		.symbol = found->name,
		.inlined = found->source.inlined_name,
		.source = found->source.path,
		.symbol_offset = found->symbol ? found->vaddr - found->symbol->vaddr : 0,
		.inlined_offset =
			found->source.inlined_name ? found->vaddr - found->source.inlined_vaddr : 0,
		.line = found->source.line,
		.column = found->source.column,
	};
}

bool trf_describe_function(const struct trf_description *description, const char **name)
{
	struct trf_module *module = description->module;

	*name = NULL;
	if (!description->symbol)
		return true;
	pthread_mutex_lock(&module->lock);
	bool found = trf_symbols_function_name(module->symbols, description->symbol->owner, name);
	pthread_mutex_unlock(&module->lock);
	return found;
}

bool trf_describe_caller(struct trf_description *description)
{
	struct trf_module *module = description->module;

	pthread_mutex_lock(&module->lock);
	bool found = trf_lines_step_out(module->lines, &description->source);
	pthread_mutex_unlock(&module->lock);
	return found;
}

bool trf_describe_outermost(struct trf_description *description)
{
	while (description->source.inlined_instance)
		if (!trf_describe_caller(description))
			return false;
	return true;
}

bool trf_describe_inlined(const struct trf_description *description, const char **symbol,
			  struct trf_source_position *start)
{
	struct trf_module *module = description->module;

	pthread_mutex_lock(&module->lock);
	bool found = trf_lines_inlined(module->lines, &description->source, symbol, start);
	pthread_mutex_unlock(&module->lock);
	return found;
}

bool trf_describe_statement(const struct trf_description *description, size_t *next,
			    struct trf_source_position *start)
{
	struct trf_module *module = description->module;

	pthread_mutex_lock(&module->lock);
	bool found = trf_lines_statement(module->lines, description->vaddr, next, start);
	pthread_mutex_unlock(&module->lock);
	return found;
}
