#include "collector.h"

#include "base/error.h"
#include "binary/elf/section.h"
#include "binary/symbols/nearest.h"

static const char *const role_words[] = {"function", "start", "stop", "trigger", "args"};

enum trf_status watched_begin(struct collector *collector, struct trf_error *error)
{
	const struct recording *recording = collector->recording;
	struct lookup *lookup = &collector->lookup;
	struct hooks *hooks = &collector->session->hooks;

	for (unsigned i = 0; i < recording->watches.count; i++) {
		const struct watched *watched = &recording->watches.all[i];

		TRF_TRY(trf_wanted_init(&lookup->wanted[i], watched->name, &lookup->modules,
					error));
		hooks->is_used = true;
		hooks->masks[watched->role] |= 1U << i;
		hooks->argument_counts[i] = watched->argument_count;
	}
	hooks->has_regions = has_regions(&recording->watches);
	hooks->counts = recording->slower_than.kind == TRF_POINT_ID;
	collector->session->counts |= hooks->counts;
	return TRF_OK;
}

void watched_set_trigger(struct collector *collector)
{
	const struct trf_point *limit = &collector->recording->slower_than;
	double ticks = limit->time_ns * 0x1p32 / (double)collector->clock.scale;

	if (limit->kind != TRF_POINT_NONE)
		collector->session->hooks.shortest_trigger =
			1 + (limit->kind == TRF_POINT_ID ? TRF_MIN(limit->id, INT64_MAX)
							 : (uint64_t)TRF_MIN(ticks, 0x1p62));
}

/* NULL for a symbol at which no call arrives. */
static const char *entry_name(struct trf_symbols *symbols, uint32_t index)
{
	const struct trf_symbol *symbol = trf_symbols_at(symbols, index);
	const char *name = NULL;

	if (symbol->kind == TRF_SYMBOL_FUNCTION && symbol->is_entry)
		trf_symbols_function_name(symbols, index, &name);
	return name;
}

static void add_hook(struct collector *collector, uint64_t key, struct hook hook)
{
	struct lookup *lookup = &collector->lookup;
	struct hooks *hooks = &collector->session->hooks;

	if (lookup->hook_count++ >= MAX_HOOKS)
		return;

	struct hook_place *place = hook_place_of(hooks, key);
	lookup->found |= hook.mask;
	place->hook = hook;
	place->key = key;
}

static void look_in(struct collector *collector, uint32_t number, const char *path)
{
	struct lookup *lookup = &collector->lookup;
	struct trf_symbols *symbols;
	struct trf_module *module;

	if (trf_modules_open(&lookup->modules, path, &module, NULL) != TRF_OK ||
	    !(symbols = trf_module_symbols(module)))
		return;

	const struct trf_binary *binary = &module->binary;
	bool is_go = trf_section_bytes(binary, ".go.buildinfo").size;
	collector->session->hooks.has_go |= is_go;
	for (uint32_t i = 0; i < trf_symbols_count(symbols); i++) {
		const char *name = entry_name(symbols, i);
		/* Go's names have their packages, which tells them from those of C code beside it.
		 */
		struct hook hook = {.is_go = is_go && name && strchr(name, '.')};
		size_t size;

		for (unsigned at = 0; name && at < collector->recording->watches.count; at++)
			hook.mask |= (uint32_t)trf_wanted_matches(&lookup->wanted[at], name,
								  module->name)
				     << at;

		const uint8_t *code =
			hook.mask
				? trf_binary_bytes(binary, trf_symbols_at(symbols, i)->vaddr, &size)
				: NULL;
		if (code)
			add_hook(collector, hook_key(number, code - binary->file.data), hook);
	}
}

void watched_look_up(struct collector *collector)
{
	const struct keeper *keeper = &collector->keeper;
	uint32_t *searched = &collector->lookup.binary_count;

	for (; collector->recording->watches.count && *searched < keeper->binaries.count;
	     ++*searched)
		look_in(collector, *searched + 1, keeper->binaries.items[*searched].source);
}

static void warn_of_no_call(struct collector *collector, unsigned index)
{
	const struct watched *watched = &collector->recording->watches.all[index];
	struct trf_nearest nearest = {.wanted = watched->name};
	bool is_found = collector->lookup.found >> index & 1;

	TRF_EACH(module, &collector->lookup.modules.modules) {
		struct trf_symbols *symbols = is_found ? NULL : (*module)->symbols;

		for (uint32_t i = 0; symbols && i < trf_symbols_count(symbols); i++)
			if (entry_name(symbols, i))
				trf_nearest_offer(&nearest, entry_name(symbols, i));
	}
	collector->recording->say(
		"warning: --%s %s: %s%s", role_words[watched->role], watched->name,
		is_found ? "it was never called, or only where it is inlined"
			 : "no binary that ran has such a function; ",
		is_found	     ? ""
		: nearest.best->name ? trf_nearest_advice(&nearest)
				     : "it may be inlined everywhere, stripped or generated");
}

static int by_role_and_name(const void *left, const void *right)
{
	const struct watched *a = left, *b = right;

	return a->role != b->role ? TRF_ORDER(a->role, b->role) : strcmp(a->name, b->name);
}

/* The order of the options must not tell two recordings of one region apart. */
static void note_regions(struct collector *collector)
{
	struct watched_list sorted = collector->recording->watches;

	qsort(sorted.all, sorted.count, sizeof(*sorted.all), by_role_and_name);
	for (struct watched *at = sorted.all; at < sorted.all + sorted.count; at++) {
		for (char *sign; (sign = strchr(at->name, ';'));)
			*sign = '?';
		if (at->role != WATCH_ARGUMENTS)
			perf_file_add_note(&collector->file, "region: %s %s", role_words[at->role],
					   at->name);
	}
}

void watched_sum_up(struct collector *collector)
{
	const struct recording *recording = collector->recording;

	for (unsigned i = 0; i < recording->watches.count; i++)
		if (!(collector->session->hooks.called >> i & 1))
			warn_of_no_call(collector, i);
	if (collector->lookup.hook_count > MAX_HOOKS) {
		recording->say("warning: the names match %u functions, and only %d can be watched",
			       collector->lookup.hook_count, MAX_HOOKS);
		collector->is_partial[PARTIAL_UNRECORDED] = true;
	}
	note_regions(collector);
}

void watched_free(struct lookup *lookup)
{
	for (size_t i = 0; i < MAX_WATCHES; i++)
		trf_wanted_free(&lookup->wanted[i]);
	trf_modules_free(&lookup->modules);
}
