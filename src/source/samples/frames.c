#include "source/samples/frames.h"

#include "binary/space/describe.h"
#include "flow/function.h"

#include <stdio.h>

void trf_resolver_forget(struct trf_resolver *resolver)
{
	TRF_EACH(known, &resolver->layouts) {
		trf_map_free(&(*known)->frames[0]);
		trf_map_free(&(*known)->frames[1]);
		free(*known);
	}
	resolver->layouts.count = resolver->known_addresses = 0;
	resolver->last_layout = NULL;
	trf_map_free(&resolver->layout_index);
}

void trf_resolver_free(struct trf_resolver *resolver)
{
	trf_resolver_forget(resolver);
	free(resolver->layouts.items);
	free(resolver->frames.items);
	trf_map_free(&resolver->frame_of_scope);
	trf_map_free(&resolver->frame_of_function);
}

struct trf_known_layout *trf_resolver_find_layout(struct trf_resolver *resolver,
						  struct trf_layout layout)
{
	uint64_t key = trf_hash((uintptr_t)layout.space) + layout.since_tsc;
	uint32_t found = TRF_MAP_FIND(&resolver->layout_index, key, i,
				      trf_layout_equal(resolver->layouts.items[i]->layout, layout));

	if (found)
		return resolver->layouts.items[found - 1];

	struct trf_known_layout *known = calloc(1, sizeof(*known));
	if (!known || !TRF_PUSH(&resolver->layouts, known)) {
		free(known);
		return NULL;
	}
	known->layout = layout;
	known->serial = ++resolver->serials;
	return trf_map_set(&resolver->layout_index, key, resolver->layouts.count) ? known : NULL;
}

static bool name_frame(struct trf_resolver *resolver, const char *name,
		       const struct trf_module *module, struct trf_sampled_frame *frame)
{
	uint32_t function;

	if (!trf_profile_function(resolver->profile, name, module ? module->name : "", &function))
		return false;
	*frame = (struct trf_sampled_frame){.function = function, .is_mapped = module != NULL};
	return true;
}

/* Returns 1 + the index of the scope's frame. Those that it was inlined into are added after it. */
static uint32_t frame_of_scope(struct trf_resolver *resolver, uint32_t number)
{
	size_t first = resolver->frames.count;
	uint32_t known = 0;

	while (number && !(known = trf_map_get(&resolver->frame_of_scope, number))) {
		struct trf_sampled_frame frame;
		struct trf_scope scope;

		if (!trf_scope_describe(&resolver->trace->functions, number, &scope) ||
		    !name_frame(resolver, scope.name, scope.module, &frame))
			return 0;
		frame.outer = resolver->frames.count + 2;
		if (!TRF_MAP_PUSH(&resolver->frame_of_scope, number, &resolver->frames, frame))
			return 0;
		number = scope.parent;
	}
	if (first == resolver->frames.count)
		return known;
	TRF_LAST(&resolver->frames)->outer = known;
	return first + 1;
}

static uint32_t frame_of_name(struct trf_resolver *resolver, const char *name,
			      const struct trf_module *module)
{
	struct trf_sampled_frame frame;

	if (!name_frame(resolver, name, module, &frame))
		return 0;
	return TRF_MAP_INTERN(&resolver->frame_of_function, frame.function, &resolver->frames,
			      frame);
}

/* The kernel and generated code can have names without a file. Their offsets are addresses. */
static uint32_t frame_without_file(struct trf_resolver *resolver, struct trf_layout layout,
				   struct trf_place place)
{
	struct trf_module *module = place.module,
			  *lister = module->named_by ? module->named_by : module;
	struct trf_symbols *symbols = trf_module_symbols(lister);
	const char *image = module->name;
	char name[300];

	if (!symbols)
		return 0;

	struct trf_description found = {lister,
					.symbol = trf_symbol_holding(symbols, place.file_offset)};
	/*
	 * A listed name has no size, so the one before a module that is not listed would cover it.
	 */
	if (found.symbol &&
	    (lister == module || trf_layout_place(layout, found.symbol->vaddr).module == module)) {
		const char *listed;

		return trf_describe_function(&found, &listed)
			       ? frame_of_name(resolver, listed, module)
			       : 0;
	}
	module->is_sampled = true;
	snprintf(name, sizeof(name), *image == '[' ? "%s" : "[%s]", image);
	return frame_of_name(resolver, name, module);
}

static uint32_t find_frame(struct trf_resolver *resolver, struct trf_layout layout,
			   uint64_t address, bool is_return)
{
	struct trf_place place = trf_layout_place(layout, address - is_return);
	struct trf_owner owner;
	char name[32] = "[unknown]";

	if (!place.module) {
		if (!is_return || !resolver->hides_stray_callers)
			snprintf(name, sizeof(name), "0x%" PRIx64, address);
		return frame_of_name(resolver, name, NULL);
	}
	if (!trf_module_binary(place.module))
		return frame_without_file(resolver, layout, place);
	return trf_function_at(&resolver->trace->functions, place.module, place.file_offset,
			       resolver->inlines, &owner, &(uint64_t){1})
		       ? frame_of_scope(resolver, owner.scope)
		       : 0;
}

uint32_t trf_resolver_learn(struct trf_resolver *resolver, struct trf_known_layout *known,
			    uint64_t address, bool is_return)
{
	struct trf_map *frames = &known->frames[is_return];
	uint32_t found = find_frame(resolver, known->layout, address, is_return);

	resolver->known_addresses++;
	return found && trf_map_set(frames, address, found) ? found : 0;
}
