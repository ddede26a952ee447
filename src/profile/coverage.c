#include "profile/coverage.h"

#include "code/describe.h"
#include "code/x86.h"

#include <string.h>

struct sweep {
	trf_coverage *coverage;
	struct trf_module *module;
	struct {
		const struct trf_address_count *items;
		size_t count;
	} counts;
	trf_coverage lines; /* Of one symbol. */
};

static struct trf_address_count count_at(const struct sweep *sweep, uint64_t vaddr)
{
	size_t below = TRF_COUNT_UP_TO(&sweep->counts, vaddr, vaddr);

	return below && sweep->counts.items[below - 1].vaddr == vaddr
		       ? sweep->counts.items[below - 1]
		       : (struct trf_address_count){0};
}

static int by_source(const struct trf_covered *a, const struct trf_covered *b)
{
	int order = a->path == b->path ? 0 : strcmp(a->path, b->path);

	if (!order)
		order = TRF_ORDER(trf_pair(a->kind, a->line), trf_pair(b->kind, b->line));
	return order || !a->name ? order : strcmp(a->name, b->name);
}

static int by_place(const void *left, const void *right)
{
	const struct trf_covered *a = left, *b = right;
	int order = by_source(a, b);

	return order ? order : TRF_ORDER(a->place, b->place);
}

/* A copy of a line ran as often as its busiest instruction. */
static bool add_lines(struct sweep *sweep)
{
	TRF_SORT(&sweep->lines, by_place);
	TRF_EACH(line, &sweep->lines) {
		if (line > sweep->lines.items && !by_place(line, line - 1))
			TRF_LAST(sweep->coverage)->count =
				TRF_MAX(TRF_LAST(sweep->coverage)->count, line->count);
		else if (!TRF_PUSH(sweep->coverage, *line))
			return false;
	}
	sweep->lines.count = 0;
	return true;
}

static bool add_instruction(struct sweep *sweep, uint64_t vaddr, bool is_branch,
			    struct trf_address_count ran)
{
	struct trf_description place;

	if (!trf_describe_vaddr(sweep->module, vaddr, &place))
		return false;
	if (!place.source.path || !place.source.line)
		return true;

	struct trf_covered line = {.path = place.source.path,
				   .line = place.source.line,
				   .kind = TRF_COVERED_LINE,
				   .count = ran.count,
				   .place = place.source.inlined_instance};
	struct trf_covered branch = line;

	branch.kind = TRF_COVERED_BRANCH;
	branch.taken = ran.taken;
	branch.place = vaddr;
	return TRF_PUSH(&sweep->lines, line) && (!is_branch || TRF_PUSH(sweep->coverage, branch));
}

static bool add_function(struct sweep *sweep, uint32_t index, uint64_t calls)
{
	const struct trf_symbol *symbol = trf_symbols_at(sweep->module->symbols, index);
	const char *name = trf_symbols_raw_name(sweep->module->symbols, index);
	struct trf_description start;

	if (!name || symbol->owner != index)
		return true;
	if (!trf_describe_vaddr(sweep->module, symbol->vaddr, &start) ||
	    !trf_describe_outermost(&start))
		return false;
	return !start.source.path || !start.source.line ||
	       TRF_PUSH(sweep->coverage,
			(struct trf_covered){start.source.path, name, start.source.line,
					     TRF_COVERED_FUNCTION, .count = calls});
}

static bool add_symbol(struct sweep *sweep, uint32_t index)
{
	const struct trf_symbol *symbol = trf_symbols_at(sweep->module->symbols, index);
	const struct trf_binary *binary = &sweep->module->binary;
	uint64_t calls = count_at(sweep, symbol->vaddr).count;
	struct trf_x86_instruction instruction;
	size_t size = 0;
	const uint8_t *bytes = trf_binary_bytes(binary, symbol->vaddr, &size);

	for (size_t at = 0; bytes && at < TRF_MIN(size, symbol->size); at += instruction.size) {
		struct trf_address_count ran = count_at(sweep, symbol->vaddr + at);

		if (!trf_x86_decode(bytes + at, size - at,
				    binary->is_32_bit ? TRF_X86_32 : TRF_X86_64, &instruction))
			instruction = (struct trf_x86_instruction){.size = 1};

		/* A loop that starts at the entry does not call the function again. */
		bool is_branch = instruction.flow == TRF_X86_CONDITIONAL;
		if ((is_branch || instruction.flow == TRF_X86_JUMP) &&
		    (int64_t)(at + instruction.size) + instruction.displacement == 0)
			calls -= TRF_MIN(calls, is_branch ? ran.taken : ran.count);
		if (!add_instruction(sweep, symbol->vaddr + at, is_branch, ran))
			return false;
	}
	return add_lines(sweep) && add_function(sweep, index, calls);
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
	free(sweep.lines.items);
	return has_memory;
}

void trf_coverage_end(trf_coverage *coverage)
{
	size_t kept = 0;

	TRF_SORT(coverage, by_place);
	TRF_EACH(item, coverage) {
		if (kept && item->kind != TRF_COVERED_BRANCH &&
		    !by_source(item, &coverage->items[kept - 1]))
			coverage->items[kept - 1].count += item->count;
		else
			coverage->items[kept++] = *item;
	}
	coverage->count = kept;
}
