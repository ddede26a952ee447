#include "query/values.h"

#include "index/index.h"
#include "query/items/cursor.h"

#include <string.h>

/* An inlined call may begin or end at the very id of a real one. */
static bool is_real_call(const struct trf_thread *thread, uint32_t function)
{
	struct trf_scope scope;

	/* Only the name can fail for lack of memory, and it is not needed. */
	trf_scope_describe(&thread->trace->functions, function, &scope);
	return function != TRF_FUNCTION_SUSPENDED && !scope.parent;
}

const struct trf_kept_value *trf_values_find(const struct trf_thread *thread,
					     const struct trf_call_event *event)
{
	const struct trf_kept_values *kept = &thread->index.values;
	bool is_entry = event->kind == TRF_CALL_ENTER;

	if (event->kind == TRF_CALL_EVENT)
		return trf_event_has_values(event->code) ? trf_kept_value_at(kept, event->id)
							 : NULL;
	if (event->kind > TRF_CALL_EXIT || event->is_unseen)
		return NULL;
	if (trf_is_system_call(event->function))
		return is_entry ? trf_kept_value_at(kept, event->id) : NULL;

	const struct trf_kept_value *found = trf_kept_value_after(
		kept, event->id, is_entry ? TRF_VALUES_ARGUMENTS : TRF_VALUES_RESULT);
	return found && (is_entry || !found->partner) && is_real_call(thread, event->function)
		       ? found
		       : NULL;
}

static void add_raw(struct trf_values *values, struct trf_raw_values raw)
{
	size_t first = 0;

	if (raw.kind == TRF_VALUES_RESULT) {
		values->has_result = true;
		values->result = raw.all[0];
		return;
	}
	if (raw.kind != TRF_VALUES_ARGUMENTS) {
		values->is_system_call = true;
		values->number = raw.all[first++];
		values->name = trf_system_call_name(values->number);
	}
	if (raw.kind == TRF_VALUES_SYSTEM_CALL) {
		values->has_result = true;
		values->duration_ns = raw.all[first++];
		values->result = raw.all[first++];
		values->error = trf_system_call_error(values->result);
	}
	_Static_assert((int)TRF_MAX_ARGUMENTS >= (int)TRF_MOST_VALUES, "all values must fit");
	values->has_arguments = true;
	values->argument_count = raw.count - first;
	memcpy(values->arguments, raw.all + first, values->argument_count * sizeof(*raw.all));
}

void trf_values_add(struct trf_values *values, struct trf_values_place place)
{
	if (!place.kept)
		return;

	const struct trf_kept_values *kept = &place.thread->index.values;
	add_raw(values, trf_kept_value_read(kept, place.kept));
	if (place.kept->partner)
		add_raw(values, trf_kept_value_read(kept, trf_kept_partner(place.kept)));
}

bool trf_values_function(struct trf_values_place place, struct trf_scope *function)
{
	const struct trf_index *index = &place.thread->index;
	struct trf_functions *functions = &place.thread->trace->functions;
	const struct trf_kept_value *arguments =
		place.kept->kind == TRF_VALUES_RESULT ? trf_kept_partner(place.kept) : place.kept;
	uint64_t limit = UINT64_MAX;
	struct trf_owner owner;

	*function = (struct trf_scope){0};
	if (!arguments || arguments->kind != TRF_VALUES_ARGUMENTS)
		return true;

	struct trf_place code =
		trf_layout_place(trf_index_find(index, arguments->id)->layout,
				 trf_kept_value_read(&index->values, arguments).address);
	if (!code.module || !trf_module_binary(code.module))
		return true;
	return trf_function_at(functions, code.module, code.file_offset, false, &owner, &limit) &&
	       trf_scope_describe(functions, owner.function, function);
}

bool trf_values_describe(struct trf_values_place place, struct trf_values *values)
{
	struct trf_scope function;

	*values = (struct trf_values){0};
	trf_values_add(values, place);
	if (!trf_values_function(place, &function))
		return false;
	if (function.name)
		values->name = function.name;
	return true;
}

enum trf_status trf_cursor_values(struct trf_cursor *cursor, struct trf_values *values)
{
	if (!cursor || !values)
		return TRF_ERROR_ARGUMENT;
	if (!trf_cursor_has_item(cursor))
		return TRF_ERROR_NO_ITEM;

	struct trf_values_place place = trf_values_of_item(cursor->thread, cursor->position);
	if (!place.kept)
		return TRF_ERROR_WRONG_KIND;
	return trf_values_describe(place, values) ? TRF_OK : TRF_ERROR_MEMORY;
}

enum trf_status trf_calls_values(struct trf_calls *calls, const struct trf_call_event *event,
				 struct trf_values *values)
{
	if (!calls || !event || !values)
		return TRF_ERROR_ARGUMENT;

	struct trf_values_place place = trf_values_of_event(calls->thread, event);
	if (!place.kept)
		return TRF_ERROR_UNAVAILABLE;
	return trf_values_describe(place, values) ? TRF_OK : TRF_ERROR_MEMORY;
}
