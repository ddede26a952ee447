#include "query/items/targets.h"

#include "base/options.h"
#include "binary/space/describe.h"
#include "binary/symbols/name.h"

#include <stdio.h>

static bool starts_function(struct trf_targets *targets, struct trf_target *target,
			    struct trf_module *module, uint64_t vaddr)
{
	struct trf_symbols *symbols = trf_module_symbols(module);
	uint64_t end;
	uint32_t index = symbols ? trf_symbols_find(symbols, vaddr, &end) : TRF_NO_SYMBOL;
	struct trf_scope scope;

	targets->failed |= !symbols;
	if (index == TRF_NO_SYMBOL || trf_symbols_at(symbols, index)->vaddr != vaddr ||
	    !trf_symbols_at(symbols, index)->is_entry)
		return false;
	if (!trf_scope_describe(&targets->trace->functions, trf_function_of_symbol(module, index),
				&scope)) {
		targets->failed = true;
		return false;
	}
	return trf_wanted_matches(&target->function, scope.name, scope.image);
}

static bool is_wanted_code(struct trf_targets *targets, struct trf_target *target,
			   struct trf_place place)
{
	struct trf_description found;
	uint64_t vaddr;

	if ((target->kind != TRF_QUERY_FUNCTION && target->kind != TRF_QUERY_LINE) ||
	    target->has_value ||
	    !trf_binary_vaddr(&place.module->binary, place.file_offset, &vaddr))
		return false;
	if (target->kind == TRF_QUERY_FUNCTION)
		return starts_function(targets, target, place.module, vaddr);
	targets->failed |= !trf_describe_vaddr(place.module, vaddr, &found);
	return found.source.line == target->number &&
	       trf_path_matches(found.source.path, target->text);
}

static bool is_watched(struct trf_watch *watch, uint32_t number, uint64_t offset)
{
	struct trf_targets *targets = (struct trf_targets *)watch;
	const struct trf_image *image = &targets->trace->modules.images.items[number];
	struct trf_place place = {image->module, image->file_offset + offset};
	bool is_any = trf_map_get(&targets->places, trf_hash(number) + offset);

	TRF_EACH(target, &targets->all) {
		if (is_wanted_code(targets, target, place)) {
			trf_module_expect_lines(place.module);
			target->is_seen = true;
			is_any = true;
		}
	}
	return is_any;
}

bool trf_target_has_address(struct trf_targets *targets, struct trf_target *target,
			    struct trf_layout layout, uint64_t address)
{
	return target->kind == TRF_QUERY_ADDRESS
		       ? address == target->number
		       : is_wanted_code(targets, target, trf_layout_place(layout, address));
}

/* An int leaves the upper half of its register 0, even if it is negative. */
static bool is_value(uint64_t found, uint64_t wanted)
{
	return found == wanted || ((int64_t)wanted == (int32_t)wanted && found == (uint32_t)wanted);
}

static bool has_value(const struct trf_values *values, uint64_t wanted, bool in_arguments,
		      bool in_result)
{
	for (size_t i = 0; in_arguments && i < values->argument_count; i++)
		if (is_value(values->arguments[i], wanted))
			return true;
	return in_result && values->has_result && is_value(values->result, wanted);
}

static bool is_wanted_function(struct trf_targets *targets, struct trf_target *target,
			       struct trf_values_place place)
{
	struct trf_scope function;

	targets->failed |= !trf_values_function(place, &function);
	return function.name &&
	       trf_wanted_matches(&target->function, function.name, function.image);
}

bool trf_target_has_values(struct trf_targets *targets, struct trf_target *target,
			   struct trf_values_place place)
{
	struct trf_values values = {0};
	bool is_result = place.kept->kind == TRF_VALUES_RESULT;

	if (!trf_target_needs_values(target))
		return false;
	trf_values_add(&values, place);
	if (target->kind == TRF_QUERY_EVENT && values.is_system_call)
		return (target->codes[TRF_EVENT_SYSTEM_CALL] ||
			(target->names_system_call && values.number == target->number)) &&
		       (!target->has_value || has_value(&values, target->value, true, true));
	if (target->kind == TRF_QUERY_EVENT)
		return target->has_value &&
		       target->codes[is_result ? TRF_EVENT_RESULT : TRF_EVENT_ARGUMENTS] &&
		       has_value(&values, target->value, !is_result, is_result);

	/* A call matches once, as early as the trace knows of it. */
	bool matches = !(is_result && values.has_arguments) &&
		       has_value(&values, target->value, true, true);
	if (target->kind != TRF_QUERY_FUNCTION || (!matches && target->is_seen))
		return matches;
	if (!is_wanted_function(targets, target, place))
		return false;
	target->is_seen = true;
	return matches;
}

static bool note_places(struct trf_targets *targets, uint64_t address,
			const struct trf_space *space)
{
	TRF_EACH(mapping, &space->mappings)
		if (address >= mapping->start && address < mapping->end &&
		    !trf_map_set(&targets->places,
				 trf_hash(mapping->image) + (address - mapping->start), 1))
			return false;
	return true;
}

static enum trf_status choose_codes(struct trf_target *target, struct trf_error *error)
{
	bool is_event = target->kind == TRF_QUERY_EVENT, has_any = false;
	char known[768] = "";
	const char *text;

	for (int code = 0; (text = is_event ? trf_event_text(code) : trf_gap_text(code)); code++) {
		target->codes[code] = strcasestr(text, target->text);
		has_any |= target->codes[code];
		snprintf(known + strlen(known), sizeof(known) - strlen(known), "%s%s",
			 code ? "; " : "", text);
	}
	for (uint64_t number = 0; is_event && number < TRF_SYSTEM_CALL_LIMIT; number++) {
		if ((text = trf_system_call_name(number)) && !strcmp(text, target->text)) {
			has_any = target->names_system_call = true;
			target->number = number;
		}
	}
	return has_any ? TRF_OK
		       : trf_fail(error, TRF_ERROR_ARGUMENT, "'%s' is %sin none of these texts: %s",
				  target->text, is_event ? "no system call, and is " : "", known);
}

static enum trf_status add_target(struct trf_targets *targets, const struct trf_query *given,
				  struct trf_error *error)
{
	struct trf_trace *trace = targets->trace;
	struct trf_query query;

	if (!TRF_PUSH(&targets->all, (struct trf_target){0}))
		return trf_no_memory(error);

	struct trf_target *target = TRF_LAST(&targets->all);
	TRF_REQUIRE(given, error);
	TRF_TAKE_OPTIONS(&query, given, error);
	target->kind = query.kind;
	target->number = query.number;
	target->text = strdup(query.text ? query.text : "");
	if (!target->text)
		return trf_no_memory(error);
	target->value = query.value;
	target->has_value = query.has_value || query.kind == TRF_QUERY_VALUE;
	if (query.kind == TRF_QUERY_VALUE)
		return TRF_OK;
	if (query.has_value && query.kind != TRF_QUERY_FUNCTION && query.kind != TRF_QUERY_EVENT)
		return trf_fail(error, TRF_ERROR_ARGUMENT, "only functions and events have values");
	if (query.kind == TRF_QUERY_EVENT || query.kind == TRF_QUERY_ERROR)
		return choose_codes(target, error);
	if ((unsigned)query.kind > TRF_QUERY_ERROR ||
	    (!*target->text && query.kind != TRF_QUERY_ADDRESS))
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"the query has no name, or is of no known kind");
	targets->has_code |= !target->has_value;
	if (query.kind == TRF_QUERY_FUNCTION)
		return trf_wanted_init(&target->function, target->text, &trace->modules, error);
	for (size_t i = 0; query.kind == TRF_QUERY_ADDRESS && i <= trace->spaces.count; i++)
		if (!note_places(targets, query.number,
				 i ? trace->spaces.items[i - 1] : &trace->shared_space))
			return trf_no_memory(error);
	return TRF_OK;
}

enum trf_status trf_targets_init(struct trf_targets *targets,
				 const struct trf_query *const *queries, size_t count,
				 struct trf_error *error)
{
	targets->watch.is_watched = is_watched;
	if (!TRF_RESERVE(&targets->all, count)) /* A compiled pattern must not move. */
		return trf_no_memory(error);
	for (size_t i = 0; i < count; i++)
		TRF_TRY(add_target(targets, queries[i], error));
	return TRF_OK;
}

void trf_targets_free(struct trf_targets *targets)
{
	TRF_EACH(target, &targets->all) {
		trf_wanted_free(&target->function);
		free(target->text);
	}
	free(targets->all.items);
	trf_map_free(&targets->places);
}
