#include "flow/function.h"

#include "binary/symbols/name.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct {
	const char *name;
	enum trf_role role;
} roles[] = {
	{"setjmp", TRF_ROLE_SETS_JUMP},
	{"sigsetjmp", TRF_ROLE_SETS_JUMP},
	{"getcontext", TRF_ROLE_SETS_JUMP},
	{"swapcontext", TRF_ROLE_SWITCHES},
	{"setcontext", TRF_ROLE_SWITCHES},
	{"jump_fcontext", TRF_ROLE_SWITCHES},
	{"ontop_fcontext", TRF_ROLE_SWITCHES},
	{"coro_transfer", TRF_ROLE_SWITCHES},
	{"coroutine_transfer", TRF_ROLE_SWITCHES},
	{"gogo", TRF_ROLE_SWITCHES},
	{"longjmp", TRF_ROLE_UNWINDS},
	{"siglongjmp", TRF_ROLE_UNWINDS},
	{"longjmp_chk", TRF_ROLE_UNWINDS},
	{"Unwind_RaiseException", TRF_ROLE_UNWINDS},
	{"Unwind_Resume", TRF_ROLE_UNWINDS},
	{"Unwind_ForcedUnwind", TRF_ROLE_UNWINDS},
	{"runtime.mcall", TRF_ROLE_PARKS},
	{"runtime.morestack", TRF_ROLE_PARKS},
	{"runtime.morestack.abi0", TRF_ROLE_PARKS},
	{"runtime.newstack", TRF_ROLE_RESUMES},
	{"runtime.newstack.abi0", TRF_ROLE_RESUMES},
	{"runtime.recovery", TRF_ROLE_RESUMES},
	{"ZN2v88internal37Runtime_UnwindAndFindExceptionHandlerEiPmPNS0_7IsolateE",
	 TRF_ROLE_THROWS},
	{"Builtins_JSEntry", TRF_ROLE_CATCHES_ALL},
	{"Builtins_JSConstructEntry", TRF_ROLE_CATCHES_ALL},
	{"Builtins_JSRunMicrotasksEntry", TRF_ROLE_CATCHES_ALL},
	{"Builtins_NotifyDeoptimized", TRF_ROLE_DEOPTIMIZED},
	{"Builtins_InterpreterEnterAtBytecode", TRF_ROLE_INTERPRETS},
	{"Builtins_InterpreterEnterAtNextBytecode", TRF_ROLE_INTERPRETS},
};

static enum trf_role role_of(const char *name)
{
	name += strspn(name, "_");
	for (size_t i = 0; i < TRF_COUNT(roles); i++)
		if (*name == *roles[i].name && !strcmp(name, roles[i].name))
			return roles[i].role;
	return TRF_ROLE_NONE;
}

void trf_functions_free(struct trf_functions *functions)
{
	TRF_EACH(name, &functions->made_up)
		free(*name);
	free(functions->made_up.items);
	free(functions->numbered.items);
	free(functions->inlined.items);
	trf_map_free(&functions->made_up_index);
	trf_map_free(&functions->inlined_index);
}

/* Returns 0 if memory ran out. */
static uint32_t number_inlined(struct trf_functions *functions, struct trf_inlined inlined,
			       uint64_t instance)
{
	/* An instance's number is unique in its module, and so under one parent. */
	uint64_t key = trf_hash(instance) + inlined.parent;

	pthread_mutex_lock(&functions->lock);
	inlined.scope = trf_map_get(&functions->inlined_index, key);
	if (!inlined.scope) {
		inlined.scope = TRF_FIRST_FUNCTION + functions->modules->function_count++;
		if (!TRF_PUSH(&functions->inlined, inlined) ||
		    !trf_map_set(&functions->inlined_index, key, inlined.scope))
			inlined.scope = 0;
	}
	pthread_mutex_unlock(&functions->lock);
	return inlined.scope;
}

static bool enter_inlines(struct trf_functions *functions, struct trf_module *module,
			  uint64_t vaddr, uint32_t *scope, uint64_t *limit)
{
	struct trf_lines *source = trf_module_lines(module);
	TRF_VECTOR(struct trf_source_position) chain = {0};
	struct trf_source_position position = {0};

	pthread_mutex_lock(&module->lock);
	bool has_memory = source && trf_lines_find(source, vaddr, &position);
	while (has_memory && position.inlined_instance)
		has_memory = TRF_PUSH(&chain, position) && trf_lines_step_out(source, &position);
	pthread_mutex_unlock(&module->lock);
	if (position.inlined_end > vaddr)
		*limit = TRF_MIN(*limit, position.inlined_end - vaddr);
	while (has_memory && chain.count) {
		position = chain.items[--chain.count];
		*scope = number_inlined(
			functions, (struct trf_inlined){0, *scope, position.inlined_name, module},
			position.inlined_instance);
		has_memory = *scope;
	}
	free(chain.items);
	return has_memory;
}

bool trf_function_at(struct trf_functions *functions, struct trf_module *module,
		     uint64_t file_offset, bool inlines, struct trf_owner *owner, uint64_t *limit)
{
	const struct trf_symbols *symbols = trf_module_symbols(module);
	uint64_t vaddr = 0, end = 1;
	uint32_t index = TRF_NO_SYMBOL;

	if (!symbols)
		return false;
	if (trf_binary_vaddr(&module->binary, file_offset, &vaddr))
		index = trf_symbols_find(symbols, vaddr, &end);
	if (end > vaddr)
		*limit = TRF_MIN(*limit, end - vaddr);

	uint32_t first = trf_function_of_symbol(module, 0);
	*owner = (struct trf_owner){.function = first + trf_symbols_count(symbols),
				    .is_nameless = true};
	if (index != TRF_NO_SYMBOL) {
		const struct trf_symbol *symbol = trf_symbols_at(symbols, index);

		owner->function = first + symbol->owner;
		owner->is_entry = symbol->is_entry && symbol->vaddr == vaddr;

		const char *name = symbol->kind == TRF_SYMBOL_FUNCTION
					   ? trf_symbols_raw_name(symbols, symbol->owner)
					   : "";
		owner->role = role_of(name);
		owner->is_nameless = !strcmp(name, TRF_GENERATED_NAME);
	}
	owner->scope = owner->function;
	return !inlines || enter_inlines(functions, module, vaddr, &owner->scope, limit);
}

static int by_first(const void *left, const void *right)
{
	const struct trf_numbered_module *a = left, *b = right;

	return TRF_ORDER(a->first, b->first);
}

static const struct trf_numbered_module *known_module(const struct trf_functions *functions,
						      uint32_t number)
{
	size_t count = TRF_COUNT_UP_TO(&functions->numbered, first, number);
	const struct trf_numbered_module *entry =
		count ? &functions->numbered.items[count - 1] : NULL;

	return entry && number - entry->first <= trf_symbols_count(entry->module->symbols) ? entry
											   : NULL;
}

/* Modules get their numbers as they are needed, so the list may be behind. */
static const struct trf_numbered_module *module_of(struct trf_functions *functions, uint32_t number)
{
	if (known_module(functions, number))
		return known_module(functions, number);
	functions->numbered.count = 0;
	TRF_EACH(module, &functions->modules->modules)
		if ((*module)->symbols &&
		    !TRF_PUSH(&functions->numbered,
			      (struct trf_numbered_module){trf_function_of_symbol(*module, 0),
							   *module}))
			break;
	TRF_SORT(&functions->numbered, by_first);
	return known_module(functions, number);
}

static const char *make_up_name(struct trf_functions *functions, uint32_t number,
				const struct trf_scope *scope)
{
	uint32_t known = trf_map_get(&functions->made_up_index, number);
	char *name;
	int length;

	if (known)
		return functions->made_up.items[known - 1];
	if (scope->name)
		length = asprintf(&name, "%s@plt", scope->name);
	else if (scope->symbol)
		length = asprintf(&name, "%s+0x%" PRIx64, scope->image, scope->symbol->vaddr);
	else
		length = asprintf(&name, *scope->image == '[' ? "%s" : "[%s]", scope->image);
	if (length < 0)
		return NULL;
	if (TRF_PUSH(&functions->made_up, name))
		return trf_map_set(&functions->made_up_index, number, functions->made_up.count)
			       ? name
			       : NULL;
	free(name);
	return NULL;
}

static void describe(struct trf_functions *functions, uint32_t number, struct trf_scope *scope)
{
	size_t count = TRF_COUNT_UP_TO(&functions->inlined, scope, number);

	if (count && functions->inlined.items[count - 1].scope == number) {
		const struct trf_inlined *inlined = &functions->inlined.items[count - 1];

		*scope = (struct trf_scope){inlined->name ? inlined->name : "[inlined]",
					    inlined->module->name, inlined->parent, inlined->module,
					    NULL};
		return;
	}

	const struct trf_numbered_module *entry = module_of(functions, number);
	if (!entry)
		return;
	scope->module = entry->module;
	scope->image = entry->module->name;
	if (number - entry->first < trf_symbols_count(entry->module->symbols)) {
		scope->symbol = trf_symbols_at(entry->module->symbols, number - entry->first);
		pthread_mutex_lock(&entry->module->lock);
		bool has_memory = trf_symbols_function_name(entry->module->symbols,
							    number - entry->first, &scope->name);
		pthread_mutex_unlock(&entry->module->lock);
		if (!has_memory)
			return;
	}
	if (!scope->name || scope->symbol->kind == TRF_SYMBOL_STUB)
		scope->name = make_up_name(functions, number, scope);
}

bool trf_scope_describe(struct trf_functions *functions, uint32_t number, struct trf_scope *scope)
{
	static const char *const placeholders[] = {"[unknown]", "[gap]", "[untraced]",
						   "[suspended]"};

	*scope = (struct trf_scope){.image = ""};
	if (trf_is_system_call(number)) {
		const char *label = trf_system_call_label(number - TRF_FUNCTION_SYSTEM_CALLS);

		scope->name = label ? label : TRF_SYSTEM_CALL_PREFIX "unknown";
		return true;
	}
	if (number < TRF_FIRST_FUNCTION) {
		scope->name = placeholders[number];
		return true;
	}
	pthread_mutex_lock(&functions->lock);
	describe(functions, number, scope);
	pthread_mutex_unlock(&functions->lock);
	return scope->name;
}

bool trf_inline_chain_list(struct trf_inline_chain *chain, struct trf_functions *functions,
			   uint32_t scope)
{
	if (!chain->parents) {
		chain->parent_count = trf_functions_count(functions);
		chain->parents = calloc(chain->parent_count, sizeof(*chain->parents));
	}
	chain->scopes.count = 0;
	do {
		struct trf_scope described;

		if (!chain->parents || scope >= chain->parent_count ||
		    !TRF_PUSH(&chain->scopes, scope))
			return false;
		if (!chain->parents[scope]) {
			if (!trf_scope_describe(functions, scope, &described))
				return false;
			chain->parents[scope] = 1 + described.parent;
		}
		scope = chain->parents[scope] - 1;
	} while (scope);
	return true;
}

void trf_inline_chain_free(struct trf_inline_chain *chain)
{
	free(chain->scopes.items);
	free(chain->parents);
}
