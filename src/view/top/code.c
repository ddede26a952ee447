/*
 * A function's instructions with their costs, or its source lines. A line's own cost has the code
 * that was inlined there, and its inclusive cost also the calls that were made there.
 */
#include "base/options.h"
#include "binary/elf/instruction.h"
#include "binary/space/describe.h"
#include "binary/symbols/short_name.h"
#include "query/profile/addresses.h"
#include "query/profile/call_sites.h"
#include "view/source_text.h"
#include "view/top/rows.h"

enum { CONTEXT_LINES = 3 };

/* In fewer columns, source lines have their shares alone, to leave room for the text. */
enum { WIDTH_FOR_COUNTS = 100 };

/* An instruction. Where the code cannot be decoded, only those that have a cost are known. */
struct spot {
	uint64_t vaddr, cost, callees;
	uint32_t file, line; /* The line is 0 if it is unknown. */
};

struct code {
	struct trf_top *top;
	struct trf_module *module;
	struct trf_map owners; /* The subject's symbols. A destructor has several. */
	uint64_t cost;
	uint64_t unplaced; /* Of callees whose call is not known. */
	bool as_source;
	TRF_VECTOR(struct spot) spots;
	TRF_VECTOR(struct trf_source_text) files;
};

static bool find_file(struct code *code, const struct trf_description *place, uint32_t *index)
{
	for (*index = 0; *index < code->files.count; ++*index)
		if (!strcmp(code->files.items[*index].path, place->source.path))
			return true;
	if (!TRF_PUSH(&code->files, (struct trf_source_text){0}))
		return false;
	return trf_source_text_open(TRF_LAST(&code->files), place) &&
	       trf_source_text_index(TRF_LAST(&code->files));
}

static bool is_subject(const struct code *code, struct trf_module *module, uint32_t owner,
		       bool *is_it)
{
	struct trf_scope scope;

	if (!trf_scope_describe(&code->top->options.trace->functions,
				trf_function_of_symbol(module, owner), &scope))
		return false;
	*is_it = !strcmp(scope.name, code->top->profile->functions.items[code->top->subject].name);
	return true;
}

static bool take_costs(struct code *code, const trf_address_costs *addresses, bool are_calls)
{
	const char *image = code->top->profile->functions.items[code->top->subject].image;

	TRF_EACH(address, addresses) {
		struct trf_module *module = address->module;
		bool is_it = false;

		code->unplaced += are_calls ? address->cost : 0;
		if (!module || strcmp(module->name, image) != 0)
			continue;
		if (!trf_module_symbols(module))
			return false;

		const struct trf_symbol *symbol =
			trf_symbol_holding(module->symbols, address->vaddr);
		if (symbol && !is_subject(code, module, symbol->owner, &is_it))
			return false;
		if (!is_it)
			continue;
		code->module = module;
		code->cost += address->cost;
		code->unplaced -= are_calls ? address->cost : 0;
		if (!trf_map_set(&code->owners, symbol->owner, 1) ||
		    !TRF_PUSH(&code->spots,
			      (struct spot){address->vaddr, are_calls ? 0 : address->cost,
					    .callees = are_calls ? address->cost : 0}))
			return false;
	}
	return true;
}

static bool add_instructions(struct code *code, const struct trf_symbol *symbol)
{
	const struct trf_binary *binary = &code->module->binary;
	struct trf_instruction instruction;
	size_t size = trf_binary_code(binary, symbol->vaddr).size;

	for (size_t at = 0; at < TRF_MIN(size, symbol->size); at += instruction.size) {
		trf_code_decode(trf_binary_code(binary, symbol->vaddr + at), &instruction);
		if (!TRF_PUSH(&code->spots, (struct spot){.vaddr = symbol->vaddr + at}))
			return false;
	}
	return true;
}

static int by_address(const void *left, const void *right)
{
	return TRF_ORDER(((const struct spot *)left)->vaddr, ((const struct spot *)right)->vaddr);
}

static int by_line(const void *left, const void *right)
{
	const struct spot *a = left, *b = right;

	return TRF_ORDER(trf_pair(a->file, a->line), trf_pair(b->file, b->line));
}

static void merge_spots(struct code *code, int (*compare)(const void *, const void *))
{
	size_t kept = 0;

	TRF_SORT(&code->spots, compare);
	TRF_EACH(spot, &code->spots) {
		if (kept && !compare(spot, &code->spots.items[kept - 1])) {
			code->spots.items[kept - 1].cost += spot->cost;
			code->spots.items[kept - 1].callees += spot->callees;
		} else {
			code->spots.items[kept++] = *spot;
		}
	}
	code->spots.count = kept;
}

static bool find_spots(struct code *code)
{
	const struct trf_symbols *symbols = code->module->symbols;
	struct trf_description description;

	for (uint32_t i = 0;
	     trf_binary_is_decodable(&code->module->binary) && i < trf_symbols_count(symbols); i++)
		if (trf_map_get(&code->owners, trf_symbols_at(symbols, i)->owner) &&
		    !add_instructions(code, trf_symbols_at(symbols, i)))
			return false;
	merge_spots(code, by_address);
	TRF_EACH(spot, &code->spots) {
		if (!trf_describe_vaddr(code->module, spot->vaddr, &description) ||
		    (code->as_source && !trf_describe_outermost(&description)))
			return false;
		spot->line = description.source.path ? description.source.line : 0;
		if (spot->line && !find_file(code, &description, &spot->file))
			return false;
	}
	return true;
}

/* Starts a row, whose text follows in top->texts. */
static bool add_row(struct code *code, const struct spot *spot)
{
	struct trf_top *top = code->top;

	trf_out_char(&top->texts, 0);
	return TRF_PUSH(&top->entries,
			(struct trf_top_entry){.cost = spot ? spot->cost : 0,
					       .total = spot ? spot->cost + spot->callees : 0,
					       .first = trf_out_size(&top->texts)});
}

static void write_line(struct trf_out *out, const struct trf_source_text *source, uint32_t line)
{
	char text[TRF_SOURCE_LINE_SIZE];

	trf_source_text_line(source, line, text);
	trf_out_name(out, text, "");
}

static bool add_source_row(struct code *code, uint32_t file, uint32_t line, const struct spot *spot)
{
	if (!add_row(code, spot))
		return false;
	trf_out_format(&code->top->texts, "%6" PRIu32 "  ", line);
	write_line(&code->top->texts, &code->files.items[file], line);
	return true;
}

static bool add_title_row(struct code *code, const char *title, const char *note,
			  const struct spot *spot)
{
	if (!add_row(code, spot))
		return false;
	trf_out_name(&code->top->texts, title, "");
	trf_out_string(&code->top->texts, note);
	return true;
}

static void note_absence(struct code *code, const struct trf_source_text *source)
{
	if (source->change)
		trf_out_format(&code->top->texts, " (not shown: %s)", source->change);
	else if (!source->file.path)
		trf_out_string(&code->top->texts, " (not found)");
}

/* Lines without code are shown where they lie near lines that have some. */
static bool list_source(struct code *code)
{
	bool has_memory = true;
	struct spot last = {0};

	merge_spots(code, by_line);
	for (size_t i = 0; has_memory && i < code->spots.count; i++) {
		struct spot spot = code->spots.items[i];

		if (!spot.line) {
			has_memory = !(spot.cost + spot.callees) ||
				     add_title_row(code, "(no line)", "", &spot);
			continue;
		}

		const struct trf_source_text *source = &code->files.items[spot.file];
		uint32_t first = spot.line - TRF_MIN(spot.line - 1, CONTEXT_LINES);
		if (!last.line || last.file != spot.file) {
			has_memory = add_title_row(code, source->path, "", NULL);
			note_absence(code, source);
		} else if (first <= last.line + CONTEXT_LINES + 1) {
			first = last.line + 1;
		} else {
			has_memory = add_title_row(code, "   ...", "", NULL);
		}
		for (; has_memory && first < spot.line && first <= source->starts.count; first++)
			has_memory = add_source_row(code, spot.file, first, NULL);
		has_memory = has_memory && add_source_row(code, spot.file, spot.line, &spot);
		last = spot;
	}
	if (has_memory && code->unplaced)
		return add_title_row(code, "(calls from an unknown line)", "",
				     &(struct spot){.callees = code->unplaced});
	return has_memory &&
	       (code->top->has_call_sites ||
		add_title_row(code, "(live input: the lines do not include their calls)", "",
			      NULL));
}

static bool write_instruction(struct code *code, uint64_t vaddr)
{
	const struct trf_binary *binary = &code->module->binary;
	struct trf_out *out = &code->top->texts;
	struct trf_description target;
	struct trf_instruction_text text;

	trf_out_format(out, "  %8" PRIx64 ":", vaddr);
	if (!trf_code_format(trf_binary_code(binary, vaddr), false, &text))
		return true;
	trf_out_format(out, *text.operands ? "  %-7s %s" : "  %s", text.mnemonic, text.operands);
	if (!text.has_reference)
		return true;
	if (!trf_describe_vaddr(code->module, text.reference, &target))
		return false;
	if (target.name && vaddr - target.symbol->vaddr >= target.symbol->size) {
		trf_out_string(out, "  ; ");
		trf_out_name(out, target.name, "");
	}
	return true;
}

static bool list_instructions(struct code *code)
{
	const char *subject = code->top->profile->functions.items[code->top->subject].name;
	struct spot last = {0};
	const struct trf_symbol *symbol = NULL;
	struct trf_description place;

	TRF_EACH(spot, &code->spots) {
		if (!trf_describe_vaddr(code->module, spot->vaddr, &place))
			return false;
		/* A clone or a fragment shows its symbol. */
		if (place.name && place.symbol != symbol &&
		    (symbol || strcmp(place.name, subject) != 0) &&
		    !add_title_row(code, place.name, ":", NULL))
			return false;
		symbol = place.symbol;
		if (spot->line && by_line(spot, &last)) {
			const struct trf_source_text *source = &code->files.items[spot->file];

			if (!add_title_row(code, trf_path_name(source->path), "", NULL))
				return false;
			trf_out_format(&code->top->texts, ":%" PRIu32 "  ", spot->line);
			write_line(&code->top->texts, source, spot->line);
			if (source->change && (!last.line || last.file != spot->file))
				note_absence(code, source);
		}
		if (!add_row(code, spot) || !write_instruction(code, spot->vaddr))
			return false;
		last = *spot;
	}
	return true;
}

static enum trf_status load_addresses(struct trf_top *top, struct trf_error *error)
{
	const struct trf_function *subject = &top->profile->functions.items[top->subject];
	struct trf_profile_options options;

	TRF_TAKE_OPTIONS(&options, top->options.made_with, error);
	options.metric = top->weights.metric->name;
	if (top->filter.has_pid || top->filter.has_tid) {
		options.filter.has_pid = top->filter.has_pid;
		options.filter.has_tid = top->filter.has_tid;
		options.filter.pid = top->filter.pid;
		options.filter.tid = top->filter.tid;
	}
	if (!top->has_addresses) {
		top->addresses.count = 0;
		TRF_TRY(trf_trace_address_costs(top->options.trace, &options, &top->addresses,
						error));
		top->has_addresses = true;
	}
	if (top->options.view != TRF_TOP_SOURCE ||
	    (top->has_call_sites && top->caller == top->subject))
		return TRF_OK;
	top->call_sites.count = 0;
	top->caller = top->subject;

	enum trf_status status = trf_trace_call_site_costs(
		top->options.trace, &options,
		(struct trf_frame_name){subject->name, subject->image}, &top->call_sites, error);
	top->has_call_sites = status == TRF_OK;
	return status == TRF_ERROR_UNAVAILABLE ? TRF_OK : status;
}

static bool has_counts(const struct trf_top *top)
{
	return !top->options.width || top->options.width >= WIDTH_FOR_COUNTS;
}

static bool write_titles(struct trf_top *top, const char *name)
{
	char *shown =
		trf_name_at_detail(name, top->options.full_names ? TRF_NAME_FULL : TRF_NAME_BARE);

	if (!shown)
		return false;
	if (top->options.view == TRF_TOP_SOURCE)
		trf_out_format(&top->titles, "%s SOURCE OF ",
			       has_counts(top) ? "         SELF    INCLUSIVE" : "");
	trf_out_name(&top->titles, shown, "");
	free(shown);
	return true;
}

static enum trf_status annotate(struct code *code, struct trf_error *error)
{
	struct trf_top *top = code->top;
	const char *name = top->profile->functions.items[top->subject].name;
	bool as_source = code->as_source;

	if (!top->options.trace)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE, "code is shown only with its trace");
	TRF_TRY(load_addresses(top, error));
	if (!take_costs(code, &top->addresses, false) ||
	    (as_source && !take_costs(code, &top->call_sites, true)) ||
	    (code->module && !find_spots(code)))
		return trf_no_memory(error);
	if (!code->module)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has no cost of its own, or no symbol in a binary that is here",
				name);
	if (as_source && !code->files.count)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has no line table for %s; the assembly view needs none",
				code->module->path, name);
	top->code_total = code->cost + code->unplaced;
	if (!write_titles(top, name) || !(as_source ? list_source(code) : list_instructions(code)))
		return trf_no_memory(error);
	trf_out_char(&top->texts, 0);
	return TRF_OK;
}

static enum trf_status arrange(struct trf_top *top, struct trf_error *error)
{
	struct code code = {.top = top, .as_source = top->options.view == TRF_TOP_SOURCE};
	enum trf_status status = annotate(&code, error);

	TRF_EACH(source, &code.files)
		trf_source_text_close(source);
	trf_map_free(&code.owners);
	free(code.files.items);
	free(code.spots.items);
	return status;
}

static double share(const struct trf_top *top, uint64_t cost)
{
	return cost ? 100 * (double)cost / (double)top->code_total : 0;
}

static void write_figures(struct trf_top *top, const struct trf_top_entry *entry)
{
	struct trf_out *out = &top->spelling;

	if (top->options.view == TRF_TOP_ASSEMBLY) {
		trf_out_format(out, "%5.1f %12" PRIu64, share(top, entry->cost), entry->cost);
		return;
	}
	trf_out_format(out, "%5.1f %5.1f", share(top, entry->cost), share(top, entry->total));
	if (has_counts(top))
		trf_out_format(out, " %12" PRIu64 " %12" PRIu64, entry->cost, entry->total);
}

static bool spell(struct trf_top *top, size_t row)
{
	const struct trf_top_entry *entry = &top->entries.items[row];
	double percent = share(top, entry->total);

	write_figures(top, entry);
	if (!entry->total && !top->spelling.failure)
		memset(top->spelling.begin, ' ', trf_out_size(&top->spelling));
	if (!trf_top_end_word(top, percent, TRF_NO_FUNCTION))
		return false;
	trf_out_string(&top->spelling, top->texts.begin + entry->first);
	return trf_top_end_word(top, percent, TRF_NO_FUNCTION);
}

const struct trf_top_view_kind trf_top_source = {"%SELF %INCL", 2, arrange, spell};
const struct trf_top_view_kind trf_top_assembly = {"%FUNC         COST INSTRUCTIONS OF ", 2,
						   arrange, spell};
