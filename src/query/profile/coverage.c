#include "query/profile/coverage.h"

#include "binary/elf/instruction.h"
#include "binary/space/describe.h"
#include "binary/symbols/name.h"

#include <string.h>

struct sweep {
	trf_coverage *coverage;
	struct trf_module *module;
	struct {
		const struct trf_address_count *items;
		size_t count;
	} counts;

	/* Of one symbol. */
	const struct trf_symbol *symbol;
	trf_coverage lines;
	struct trf_map functions; /* By inlined instance, or 0: 1 + its index in the coverage. */
	struct trf_source_position statement; /* What the instructions since its start belong to. */
};

static struct trf_address_count count_at(const struct sweep *sweep, uint64_t vaddr)
{
	size_t below = TRF_COUNT_UP_TO(&sweep->counts, vaddr, vaddr);

	return below && sweep->counts.items[below - 1].vaddr == vaddr
		       ? sweep->counts.items[below - 1]
		       : (struct trf_address_count){0};
}

static struct trf_covered record_of(const struct sweep *sweep, const struct trf_source_position *at,
				    enum trf_covered_kind kind)
{
	return (struct trf_covered){at->path,	      sweep->module,	     at->md5,
				    .line = at->line, .last_line = at->line, .kind = kind};
}

/*
 * A copy of a line ran as often as its busiest part. A statement's start may lie in another
 * function's code, and so seem a copy of its own: starts and instructions are summed apart.
 */
static bool add_lines(struct sweep *sweep)
{
	struct trf_covered sum = {0}, copy = {0};
	uint64_t starts = 0, copy_starts = 0;

	TRF_SORT(&sweep->lines, trf_covered_order);
	TRF_EACH(part, &sweep->lines) {
		uint64_t *most = !part->has_code       ? &copy_starts
				 : part->has_statement ? &copy.count
						       : &copy.loose_count;
		bool is_last = part == TRF_LAST(&sweep->lines);

		*most = TRF_MAX(*most, part->count);
		sum.has_statement |= part->has_statement;
		sum.has_code |= part->has_code;
		sum.has_jump |= part->has_jump;
		if (!is_last && !trf_covered_order(part, part + 1))
			continue;
		sum.count += copy.count;
		sum.loose_count += copy.loose_count;
		starts += copy_starts;
		copy.count = copy.loose_count = copy_starts = 0;
		if (!is_last && part->line == part[1].line && !strcmp(part->path, part[1].path))
			continue;
		part->count = TRF_MAX(sum.count, starts);
		part->loose_count = sum.loose_count;
		part->has_statement = sum.has_statement;
		part->has_code = sum.has_code;
		part->has_jump = sum.has_jump;
		if (!TRF_PUSH(sweep->coverage, *part))
			return false;
		sum = (struct trf_covered){0};
		starts = 0;
	}
	sweep->lines.count = 0;
	return true;
}

static bool add_function(struct sweep *sweep, uint64_t instance, const char *symbol,
			 const struct trf_source_position *start)
{
	struct trf_covered function = record_of(sweep, start, TRF_COVERED_FUNCTION);

	if (!symbol || !start->path || !start->line)
		return true;
	function.symbol = symbol;
	function.name_length = trf_symbol_length_without_suffix(symbol);
	function.is_inlined = instance;
	if (instance && start->inlined_vaddr - sweep->symbol->vaddr < sweep->symbol->size)
		function.loose_count = count_at(sweep, start->inlined_vaddr).count;
	return TRF_PUSH(&sweep->lines, record_of(sweep, start, TRF_COVERED_LINE)) &&
	       TRF_MAP_PUSH(&sweep->functions, instance, sweep->coverage, function);
}

/* Notes the inlined functions around a place, and how far down the file each reaches. */
static bool extend_functions(struct sweep *sweep, struct trf_description place)
{
	for (;;) {
		uint64_t instance = place.source.inlined_instance;
		struct trf_source_position start;
		const char *symbol;
		bool is_new = instance && !trf_map_get(&sweep->functions, instance);

		if (is_new && !(trf_describe_inlined(&place, &symbol, &start) &&
				add_function(sweep, instance, symbol, &start)))
			return false;

		uint32_t known = trf_map_get(&sweep->functions, instance);
		struct trf_covered *function = known ? &sweep->coverage->items[known - 1] : NULL;
		if (function && place.source.path && place.source.line > function->last_line &&
		    !strcmp(function->path, place.source.path))
			function->last_line = place.source.line;
		if (!is_new)
			return true;
		if (!trf_describe_caller(&place))
			return false;
	}
}

static bool is_same_line(const struct trf_source_position *a, const struct trf_source_position *b)
{
	return a->line == b->line && a->path == b->path;
}

/* Several may begin at one address, when all but the last have no code left there. */
static bool add_statements(struct sweep *sweep, const struct trf_description *place, uint64_t count)
{
	struct trf_source_position start;

	if (place->source.line && !is_same_line(&sweep->statement, &place->source))
		sweep->statement.line = 0;
	for (size_t next = 0; trf_describe_statement(place, &next, &start);) {
		struct trf_covered line = record_of(sweep, &start, TRF_COVERED_LINE);

		if (!start.path)
			return true;
		if (is_same_line(&start, &place->source))
			sweep->statement = start;
		line.count = count;
		line.place = place->source.inlined_instance;
		line.has_statement = true;
		if (start.line && !TRF_PUSH(&sweep->lines, line))
			return false;
	}
	return false;
}

static bool add_instruction(struct sweep *sweep, uint64_t vaddr, enum trf_flow flow,
			    struct trf_address_count ran)
{
	struct trf_description place;

	if (!trf_describe_vaddr(sweep->module, vaddr, &place) ||
	    !add_statements(sweep, &place, ran.count))
		return false;
	if (!place.source.path || !place.source.line)
		return true;

	struct trf_covered line = record_of(sweep, &place.source, TRF_COVERED_LINE);
	line.place = place.source.inlined_instance;
	line.has_code = true;
	line.has_jump = flow != TRF_FLOW_PLAIN;
	line.has_statement = is_same_line(&sweep->statement, &place.source);
	line.count = ran.count;

	struct trf_covered branch = record_of(sweep, &place.source, TRF_COVERED_BRANCH);
	branch.count = ran.count;
	branch.taken = ran.taken;
	branch.place = vaddr;
	return TRF_PUSH(&sweep->lines, line) && extend_functions(sweep, place) &&
	       (flow != TRF_FLOW_CONDITIONAL || TRF_PUSH(sweep->coverage, branch));
}

/* A clone or a piece adds to its function. */
static bool begin_symbol(struct sweep *sweep, const struct trf_symbol *symbol)
{
	const struct trf_symbols *symbols = sweep->module->symbols;
	struct trf_source_position first;
	struct trf_description start;

	trf_map_free(&sweep->functions);
	sweep->symbol = symbol;
	sweep->statement.line = 0;
	if (!trf_describe_vaddr(sweep->module, trf_symbols_at(symbols, symbol->owner)->vaddr,
				&start) ||
	    !trf_describe_outermost(&start) ||
	    !trf_describe_statement(&start, &(size_t){0}, &first))
		return false;
	/* The first statement is the heading, even if the first instruction comes from further
	 * down. */
	return add_function(sweep, 0, trf_symbols_raw_name(symbols, symbol->owner),
			    first.path == start.source.path && first.line ? &first : &start.source);
}

/* gcc calls f.part.0 from the start of f, which has been counted. */
static bool is_later_part(const char *symbol)
{
	return symbol && strstr(symbol + trf_symbol_length_without_suffix(symbol), ".part.");
}

static bool add_symbol(struct sweep *sweep, uint32_t index)
{
	const struct trf_symbol *symbol = trf_symbols_at(sweep->module->symbols, index);
	const struct trf_binary *binary = &sweep->module->binary;
	uint64_t calls = count_at(sweep, symbol->vaddr).count;
	struct trf_instruction instruction;
	size_t size = trf_binary_code(binary, symbol->vaddr).size;

	if (!begin_symbol(sweep, symbol))
		return false;
	for (size_t at = 0; at < TRF_MIN(size, symbol->size); at += instruction.size) {
		struct trf_address_count ran = count_at(sweep, symbol->vaddr + at);

		trf_code_decode(trf_binary_code(binary, symbol->vaddr + at), &instruction);

		/* A loop that starts at the entry does not call the function again. */
		bool is_branch = instruction.flow == TRF_FLOW_CONDITIONAL;
		if ((is_branch || instruction.flow == TRF_FLOW_JUMP) &&
		    instruction.target == symbol->vaddr)
			calls -= TRF_MIN(calls, is_branch ? ran.taken : ran.count);
		if (!add_instruction(sweep, symbol->vaddr + at, instruction.flow, ran))
			return false;
	}

	uint32_t function = trf_map_get(&sweep->functions, 0);
	if (function && symbol->is_entry &&
	    !is_later_part(trf_symbols_raw_name(sweep->module->symbols, index)))
		sweep->coverage->items[function - 1].count = calls;
	return add_lines(sweep);
}

bool trf_coverage_add(trf_coverage *coverage, const struct trf_address_count *counts, size_t count)
{
	struct sweep sweep = {coverage, counts->module, .counts = {counts, count}};
	const struct trf_symbols *symbols = trf_module_symbols(sweep.module);
	bool has_memory = symbols;

	for (uint32_t i = 0; has_memory && i < trf_symbols_count(symbols); i++) {
		const struct trf_symbol *symbol = trf_symbols_at(symbols, i);

		if (symbol->kind != TRF_SYMBOL_OBJECT && symbol->kind != TRF_SYMBOL_STUB &&
		    trf_is_code(&sweep.module->binary, symbol->vaddr))
			has_memory = add_symbol(&sweep, i);
	}
	trf_map_free(&sweep.functions);
	free(sweep.lines.items);
	return has_memory;
}
