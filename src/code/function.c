#include "code/function.h"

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
	{"runtime.morestack.abi0", TRF_ROLE_PARKS},
};

static enum trf_role role_of(const char *name)
{
	name += strspn(name, "_");
	for (size_t i = 0; i < TRF_COUNT(roles); i++)
		if (*name == *roles[i].name && !strcmp(name, roles[i].name))
			return roles[i].role;
	return TRF_ROLE_NONE;
}

bool trf_function_at(struct trf_module *module, uint64_t file_offset, struct trf_owner *owner,
		     uint64_t *limit)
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

	uint32_t first = TRF_FIRST_FUNCTION + module->first_function;
	*owner = (struct trf_owner){.function = first + trf_symbols_count(symbols)};
	if (index != TRF_NO_SYMBOL) {
		const struct trf_symbol *symbol = trf_symbols_at(symbols, index);

		owner->function = first + symbol->owner;
		owner->is_entry = symbol->owner == index && symbol->vaddr == vaddr;
		if (symbol->kind == TRF_SYMBOL_FUNCTION)
			owner->role = role_of(trf_symbols_raw_name(symbols, symbol->owner));
	}
	owner->scope = owner->function;
	return true;
}

static int by_first(const void *left, const void *right)
{
	const struct trf_numbered_module *a = left, *b = right;

	return TRF_ORDER(a->first, b->first);
}

bool trf_function_names_init(struct trf_function_names *names, const struct trf_modules *all)
{
	*names = (struct trf_function_names){0};
	TRF_EACH(module, &all->modules) {
		if (!(*module)->symbols)
			continue;

		struct trf_numbered_module entry = {TRF_FIRST_FUNCTION + (*module)->first_function,
						    *module};
		if (!TRF_PUSH(&names->modules, entry))
			return false;
	}
	TRF_SORT(&names->modules, by_first);
	return true;
}

void trf_function_names_free(struct trf_function_names *names)
{
	free(names->modules.items);
	free(names->made_up);
}

static const char *symbol_name(struct trf_function_names *names, struct trf_module *module,
			       uint32_t index, const char *image)
{
	struct trf_symbols *symbols = module->symbols;
	const struct trf_symbol *symbol =
		index < trf_symbols_count(symbols) ? trf_symbols_at(symbols, index) : NULL;
	const char *name = symbol ? trf_symbols_name(symbols, index) : NULL;
	int length;

	if (name && symbol->kind != TRF_SYMBOL_STUB)
		return name;
	free(names->made_up);
	if (name)
		length = asprintf(&names->made_up, "%s@plt", name);
	else if (symbol)
		length = asprintf(&names->made_up, "%s+0x%" PRIx64, image, symbol->vaddr);
	else
		length = asprintf(&names->made_up, *image == '[' ? "%s" : "[%s]", image);
	if (length < 0)
		names->made_up = NULL;
	return names->made_up;
}

const char *trf_function_name(struct trf_function_names *names, uint32_t function,
			      const char **image)
{
	static const char *const placeholders[] = {"[unknown]", "[gap]", "[untraced]"};

	*image = "";
	if (function < TRF_FIRST_FUNCTION)
		return placeholders[function];

	const struct trf_numbered_module *entry =
		&names->modules.items[TRF_COUNT_UP_TO(&names->modules, first, function) - 1];
	*image = trf_path_name(entry->module->path);
	pthread_mutex_lock(&entry->module->lock);
	const char *name = symbol_name(names, entry->module, function - entry->first, *image);
	pthread_mutex_unlock(&entry->module->lock);
	return name;
}
