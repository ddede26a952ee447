#include "view/dump/listing.h"

#include "base/output/json.h"
#include "binary/elf/instruction.h"

enum { MOST_KEPT_BYTES = 32 << 20 };
enum {
	KIND_WIDTH = 12,
	MNEMONIC_WIDTH = 7,
	OPERANDS_WIDTH = 25,
	PLT_ENTRY_SIZE = 16,
	NAME_SIZE = 4096
};

struct instruction {
	uint64_t address;
	struct trf_description place;
	struct trf_instruction_text text;
	const char *kind;
};

static const char *kind_of(enum trf_flow flow)
{
	static const char *const kinds[] = {
		[TRF_FLOW_PLAIN] = "other",
		[TRF_FLOW_CONDITIONAL] = "cond jump",
		[TRF_FLOW_JUMP] = "jump",
		[TRF_FLOW_CALL] = "call",
		[TRF_FLOW_INDIRECT_JUMP] = "jump",
		[TRF_FLOW_INDIRECT_CALL] = "call",
		[TRF_FLOW_RETURN] = "return",
		[TRF_FLOW_FAR_CALL] = "far call",
		[TRF_FLOW_FAR_RETURN] = "far return",
		[TRF_FLOW_FAR_JUMP] = "far jump",
		[TRF_FLOW_TRACED] = "other",
	};

	return kinds[flow];
}

/* Where there is DWARF, LLDB names a compiler's clone after its original. */
static const char *without_clone(const char *name, char copy[NAME_SIZE])
{
	static const char *const marks[] = {" [clone .isra", " [clone .part", " [clone .constprop",
					    ".isra.",	     ".part.",	      ".constprop."};
	size_t length = strlen(name);

	for (size_t i = 0; i < TRF_COUNT(marks); i++) {
		const char *mark = strstr(name, marks[i]);

		length = mark ? TRF_MIN(length, (size_t)(mark - name)) : length;
	}
	if (!name[length] || length >= NAME_SIZE)
		return name;
	*(char *)mempcpy(copy, name, length) = 0;
	return copy;
}

/* LLDB makes up a name for each function that has none, but not for the head of the PLT. */
static const char *symbol_name(const struct trf_description *place, char made_up[NAME_SIZE])
{
	const struct trf_symbol *symbol = place->symbol;
	uint64_t end;

	if (!symbol || place->name)
		return place->name && place->source.path ? without_clone(place->name, made_up)
							 : place->name;

	const struct trf_symbols *symbols = place->module->symbols;
	uint32_t next = trf_symbols_find(symbols, symbol->vaddr + PLT_ENTRY_SIZE, &end);
	if (next != TRF_NO_SYMBOL && trf_symbols_at(symbols, next)->kind == TRF_SYMBOL_STUB)
		return NULL;
	snprintf(made_up, NAME_SIZE, "___lldb_unnamed_symbol_%" PRIx64, symbol->vaddr);
	return made_up;
}

static void write_offset(struct trf_out *out, uint64_t offset)
{
	if (offset) {
		trf_out_string(out, " + ");
		trf_out_number(out, offset);
	}
}

static void write_source(struct trf_out *out, const struct trf_description *place)
{
	const struct trf_source_position *source = &place->source;

	if (source->inlined_name) {
		trf_out_string(out, " [inlined] ");
		trf_out_name(out, source->inlined_name, "");
		write_offset(out, place->vaddr - source->inlined_vaddr);
	}
	if (!source->path)
		return;
	trf_out_string(out, " at ");
	trf_out_name(out, trf_path_name(source->path), "");
	if (source->line)
		trf_out_format(out, source->column ? ":%u:%u" : ":%u", source->line,
			       source->column);
}

static void write_place(struct trf_out *out, const struct trf_description *place, const char *name)
{
	if (place->symbol->kind == TRF_SYMBOL_STUB)
		trf_out_string(out, "symbol stub for: ");
	trf_out_name(out, name, "");
	write_offset(out, place->vaddr - place->symbol->vaddr);
	write_source(out, place);
}

static void write_context(struct trf_out *out, const struct trf_description *place)
{
	char made_up[NAME_SIZE];
	const char *name = symbol_name(place, made_up);

	if (place->module) {
		trf_out_name(out, trf_path_name(place->module->path), "");
		trf_out_char(out, '`');
	}
	if (name)
		write_place(out, place, name);
	else
		trf_out_string(out, "(none)");
}

/* LLVM repeats an immediate that does not fit a byte, unsigned and no wider than it needs. */
static bool comment_on_immediate(const char *operands, char comment[32])
{
	const char *sign = strchr(operands, '$');
	int64_t value = sign ? (int64_t)strtoull(sign + 1, NULL, 16) : 0;

	if (value >= -256 && value <= 255)
		return false;
	snprintf(comment, 32, "imm = 0x%" PRIX64 " ",
		 value == (int16_t)value   ? (uint16_t)value
		 : value == (int32_t)value ? (uint32_t)value
					   : (uint64_t)value);
	return true;
}

static bool write_operands(struct trf_out *out, const struct instruction *instruction)
{
	const struct trf_description *here = &instruction->place;
	const struct trf_instruction_text *text = &instruction->text;
	struct trf_description target = {0};
	char made_up[NAME_SIZE];

	if (text->has_reference &&
	    !trf_describe_vaddr(here->module,
				here->vaddr + (text->reference - instruction->address), &target))
		return false;

	const char *name = symbol_name(&target, made_up);
	char immediate[32] = "";
	bool has_comment = comment_on_immediate(text->operands, immediate) || name;
	trf_out_format(out, "%-*s %-*s%s%s", MNEMONIC_WIDTH - 1, text->mnemonic,
		       has_comment ? OPERANDS_WIDTH : 0, text->operands, has_comment ? " ; " : "",
		       immediate);
	if (name && *immediate)
		trf_out_string(out, ", ");
	if (name && target.symbol == here->symbol) {
		trf_out_format(out, "<+%" PRIu64 ">", target.vaddr - target.symbol->vaddr);
		write_source(out, &target);
	} else if (name) {
		write_place(out, &target, name);
	}
	return true;
}

static void write_json(struct trf_listing *listing, const struct instruction *instruction)
{
	const struct trf_description *place = &instruction->place;
	struct trf_json_out json = {&listing->text, listing->options->style == TRF_DUMP_PRETTY_JSON,
				    true, 2};
	char made_up[NAME_SIZE];

	trf_json_put_string(&json, "module", trf_path_name(place->module->path));
	trf_json_put_string(&json, "symbol",
			    place->source.inlined_name ? place->source.inlined_name
						       : symbol_name(place, made_up));
	trf_json_put_string(&json, "mnemonic", instruction->text.mnemonic);
	trf_json_put_string(&json, "operands", instruction->text.operands);
	if (listing->options->kind)
		trf_json_put_string(&json, "controlFlowKind", instruction->kind);
	if (place->source.path && place->source.line) {
		trf_json_put_string(&json, "source", place->source.path);
		trf_json_put_number(&json, "line", place->source.line);
		trf_json_put_number(&json, "column", place->source.column);
	}
}

static uint64_t context_of(const struct trf_description *place)
{
	const struct trf_source_position *source = &place->source;
	const uint64_t parts[] = {(uintptr_t)place->module, (uintptr_t)place->symbol,
				  source->inlined_instance, trf_pair(source->line, source->column)};

	return trf_hash_bytes(source->path, source->path ? strlen(source->path) : 0,
			      trf_hash_bytes(parts, sizeof(parts), 0)) |
	       1;
}

static bool examine(const struct trf_listing *listing, const struct trf_item *item,
		    struct instruction *instruction)
{
	struct trf_layout layout = listing->layout;
	struct trf_place place = trf_layout_place(layout, item->value);
	struct trf_instruction decoded;

	if (!place.module || !trf_describe(layout, item->value, &instruction->place))
		return false;

	struct trf_code_at code = {place.module->binary.file.data + place.file_offset, item->size,
				   item->value, item->code};
	if (!trf_code_decode(code, &decoded))
		return false;
	instruction->address = item->value;
	instruction->kind = kind_of(decoded.flow);
	return trf_code_format(code, listing->options->intel_syntax, &instruction->text);
}

/* Returns false if memory ran out. */
static bool check_function(struct trf_description place, const struct trf_wanted *wanted,
			   bool *lies_in)
{
	const char *name;

	if (!trf_describe_function(&place, &name))
		return false;
	*lies_in = trf_wanted_matches(wanted, name, place.module->name);
	while (!*lies_in && place.source.inlined_instance) {
		*lies_in =
			trf_wanted_matches(wanted, place.source.inlined_name, place.module->name);
		if (!trf_describe_caller(&place))
			return false;
	}
	return true;
}

static const struct trf_listed *add(struct trf_listing *listing, const struct trf_item *item,
				    uint64_t key)
{
	struct trf_out *out = &listing->text;
	struct trf_listed entry = {.layout = listing->layout, .offset = trf_out_size(out)};
	struct instruction instruction;

	if (!examine(listing, item, &instruction) ||
	    (listing->function.name &&
	     !check_function(instruction.place, &listing->function, &entry.is_in_function)))
		return NULL;
	if (listing->options->style == TRF_DUMP_TEXT) {
		entry.context = context_of(&instruction.place);
		trf_out_string(out, "  ");
		write_context(out, &instruction.place);
		trf_out_char(out, '\n');
		entry.context_size = trf_out_size(out) - entry.offset;
		trf_out_format(out, "0x%016" PRIx64 "    %-*s", item->value,
			       listing->options->kind ? KIND_WIDTH : 0,
			       listing->options->kind ? instruction.kind : "");
		if (!write_operands(out, &instruction))
			return NULL;
		trf_out_char(out, '\n');
	} else {
		write_json(listing, &instruction);
	}
	entry.size = trf_out_size(out) - entry.offset - entry.context_size;
	return !out->failure && TRF_PUSH(&listing->entries, entry) &&
			       trf_map_set(&listing->index, key, listing->entries.count)
		       ? TRF_LAST(&listing->entries)
		       : NULL;
}

const struct trf_listed *trf_listing_get(struct trf_listing *listing, struct trf_layout layout,
					 const struct trf_item *instruction)
{
	/* 32 and 16-bit code gets keys that are not canonical addresses. */
	uint64_t key = instruction->value ^ (uint64_t)(instruction->code & 48) << 56;

	/* Processes alternate, so the text for other layouts is kept until there is much of it. */
	if (!trf_layout_equal(layout, listing->layout) &&
	    trf_out_size(&listing->text) > MOST_KEPT_BYTES) {
		trf_map_free(&listing->index);
		listing->entries.count = 0;
		listing->text.at = listing->text.begin;
	}
	listing->layout = layout;
	key += trf_hash((uintptr_t)layout.space + layout.since_tsc);

	uint32_t known = trf_map_get(&listing->index, key);
	return known && trf_layout_equal(layout, listing->entries.items[known - 1].layout)
		       ? &listing->entries.items[known - 1]
		       : add(listing, instruction, key);
}

void trf_listing_free(struct trf_listing *listing)
{
	trf_map_free(&listing->index);
	trf_wanted_free(&listing->function);
	free(listing->entries.items);
	trf_out_finish(&listing->text, NULL);
}
