#include "collector.h"

#include "base/error.h"
#include "binary/symbols/nearest.h"
#include "call_entries.h"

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

/* The symbol of an indirect function, such as memcpy, is only the code that picks the real one. */
static void warn_of_indirect(struct collector *collector, const struct trf_module *module)
{
	struct lookup *lookup = &collector->lookup;
	struct trf_section section;
	Elf *elf = module->binary.elf;
	GElf_Sym symbol;

	if (!elf || (!trf_section_by_type(elf, SHT_SYMTAB, &section) &&
		     !trf_section_by_type(elf, SHT_DYNSYM, &section)))
		return;

	struct trf_string_table names = trf_string_table(elf, section.header.sh_link);
	Elf_Data *data = trf_section_data(section.handle);
	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = trf_string_table_at(names, symbol.st_name);

		if (GELF_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC)
			continue;
		for (unsigned at = 0; at < collector->recording->watches.count; at++) {
			const struct watched *watched = &collector->recording->watches.all[at];

			if (lookup->indirect >> at & 1 || lookup->wanted[at].is_pattern ||
			    !trf_wanted_matches(&lookup->wanted[at], name, module->name))
				continue;
			lookup->indirect |= 1U << at;
			collector->recording->say(
				"warning: --%s %s: %s binds that name to another function, whose calls "
				"are not caught; name that one, as `tracefold top` shows it for a whole "
				"recording",
				role_words[watched->role], watched->name, module->name);
		}
	}
}

static void look_in(struct collector *collector, uint32_t number, const char *path)
{
	struct lookup *lookup = &collector->lookup;
	struct trf_symbols *symbols;
	struct trf_module *module;

	if (trf_modules_open(&lookup->modules, path, &module, NULL) != TRF_OK ||
	    !(symbols = trf_module_symbols(module)))
		return;

	warn_of_indirect(collector, module);
	for (uint32_t i = 0; i < trf_symbols_count(symbols); i++) {
		struct call_entry entry = call_entry_at(module, i);
		struct hook hook = {0};

		for (unsigned at = 0; entry.name && at < collector->recording->watches.count; at++)
			if (trf_wanted_matches(&lookup->wanted[at], entry.name, module->name))
				hook.mask |= 1U << at;
		if (!hook.mask)
			continue;
		hook.is_go = is_go_function(module, entry.name);
		collector->session->hooks.has_go |= hook.is_go;
		add_hook(collector, hook_key(number, entry.file_offset), hook);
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
			if (call_entry_at(*module, i).name)
				trf_nearest_offer(&nearest, call_entry_at(*module, i).name);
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
