#include "source/samples/unwind.h"

#include <dwarf.h>

enum { FRAME_ADDRESS = TRF_UNWIND_REGISTERS, MAX_DEPTH = 16, AARCH64_ADDRESS_BITS = 48 };

struct lookup {
	struct trf_unwinder *unwinder;
	struct trf_module *module;
	uint64_t vaddr;
	struct trf_unwind_row row;
	Dwarf_Frame *frame;
};

void trf_unwinder_free(struct trf_unwinder *unwinder)
{
	TRF_EACH(file, &unwinder->files) {
		dwarf_cfi_end(file->eh_frame);
		trf_dwarf_file_close(&file->dwarf);
	}
	free(unwinder->files.items);
	free(unwinder->rows.items);
	free(unwinder->rules.items);
	free(unwinder->operations.items);
	trf_map_free(&unwinder->file_index);
	trf_map_free(&unwinder->row_index);
}

static struct trf_unwind_file *file_of(struct trf_unwinder *unwinder, struct trf_module *module)
{
	uint32_t found = trf_map_get(&unwinder->file_index, (uintptr_t)module);

	if (found)
		return &unwinder->files.items[found - 1];
	if (!TRF_MAP_PUSH(&unwinder->file_index, (uintptr_t)module, &unwinder->files,
			  (struct trf_unwind_file){0}))
		return NULL;
	TRF_LAST(&unwinder->files)->eh_frame = dwarf_getcfi_elf(module->binary.elf);
	return TRF_LAST(&unwinder->files);
}

/* .debug_frame is opened only for code that .eh_frame leaves out. */
static bool find_frame(struct lookup *lookup, struct trf_unwind_file *file)
{
	const struct trf_module *module = lookup->module;

	if (dwarf_cfi_addrframe(file->eh_frame, lookup->vaddr, &lookup->frame) == 0)
		return true;
	if (!file->has_tried_dwarf &&
	    !trf_dwarf_file_open(&module->binary, NULL, &file->dwarf, NULL))
		trf_dwarf_file_open(&module->debug, NULL, &file->dwarf, NULL);
	file->has_tried_dwarf = true;
	return dwarf_cfi_addrframe(dwarf_getcfi(file->dwarf.dwarf), lookup->vaddr,
				   &lookup->frame) == 0;
}

static bool add_rule(struct lookup *lookup, uint8_t target, const Dwarf_Op *operations,
		     size_t count)
{
	struct trf_unwinder *unwinder = lookup->unwinder;

	if (!TRF_PUSH(&unwinder->rules,
		      (struct trf_unwind_rule){unwinder->operations.count, count, target}))
		return false;
	for (size_t i = 0; i < count; i++)
		if (!TRF_PUSH(&unwinder->operations, operations[i]))
			return false;
	lookup->row.count++;
	return true;
}

/* A register without a rule keeps its value: libdw's defaults leave out some that calls save. */
static bool read_rules(void *context)
{
	struct lookup *lookup = context;
	struct trf_unwind_file *file = file_of(lookup->unwinder, lookup->module);
	Dwarf_Op room[3], *operations;
	size_t count;

	if (!file || !find_frame(lookup, file))
		return file;

	int returns_by = dwarf_frame_info(lookup->frame, NULL, NULL, &lookup->row.is_signal);
	if (returns_by < 0 || returns_by >= TRF_UNWIND_REGISTERS ||
	    dwarf_frame_cfa(lookup->frame, &operations, &count) != 0 || !count)
		return true;
	lookup->row.return_register = returns_by;
	if (!add_rule(lookup, FRAME_ADDRESS, operations, count))
		return false;
	for (int number = 0; number < TRF_UNWIND_REGISTERS; number++) {
		if (dwarf_frame_register(lookup->frame, number, room, &operations, &count) != 0)
			continue;
		if (count && !add_rule(lookup, number, operations, count))
			return false;
		lookup->row.is_outermost |= number == returns_by && !count && operations;
	}
	return true;
}

/* NULL if memory ran out. The module has its file. */
static const struct trf_unwind_row *find_row(struct trf_unwinder *unwinder, struct trf_place place)
{
	uint64_t key = trf_hash((uintptr_t)place.module) + place.file_offset;
	uint32_t found = TRF_MAP_FIND(&unwinder->row_index, key, i,
				      unwinder->rows.items[i].module == place.module);

	if (found)
		return &unwinder->rows.items[found - 1];

	struct lookup lookup = {unwinder, place.module,
				.row = {place.module, .first_rule = unwinder->rules.count}};
	bool has_memory = true;
	pthread_mutex_lock(&place.module->lock);
	if (place.module->binary.elf &&
	    trf_binary_vaddr(&place.module->binary, place.file_offset, &lookup.vaddr))
		has_memory = trf_dwarf_guard(read_rules, &lookup);
	pthread_mutex_unlock(&place.module->lock);
	free(lookup.frame);
	return has_memory && TRF_MAP_PUSH(&unwinder->row_index, key, &unwinder->rows, lookup.row)
		       ? TRF_LAST(&unwinder->rows)
		       : NULL;
}

struct evaluation {
	const struct trf_unwind_state *state;
	uint64_t frame_address;
	uint64_t values[MAX_DEPTH];
	unsigned depth;
	bool is_value; /* Otherwise the result is where the value is. */
	enum trf_unwind_result result;
};

static uint64_t give_up(struct evaluation *evaluation, enum trf_unwind_result result)
{
	if (evaluation->result == TRF_UNWIND_STEPPED)
		evaluation->result = result;
	return 0;
}

static uint64_t pop(struct evaluation *evaluation)
{
	return evaluation->depth ? evaluation->values[--evaluation->depth]
				 : give_up(evaluation, TRF_UNWIND_NO_RULE);
}

static uint64_t load(struct evaluation *evaluation, uint64_t address)
{
	const struct trf_unwind_state *state = evaluation->state;
	struct trf_reader word =
		trf_reader_at(state->stack, address - state->stack_start, state->word);

	return word.overrun ? give_up(evaluation, TRF_UNWIND_PAST_COPY)
			    : trf_read_uint(&word, state->word);
}

static uint64_t register_value(struct evaluation *evaluation, uint64_t number)
{
	return number < TRF_UNWIND_REGISTERS ? evaluation->state->registers[number]
					     : give_up(evaluation, TRF_UNWIND_NO_RULE);
}

static uint64_t combine(struct evaluation *evaluation, uint8_t atom)
{
	uint64_t right = pop(evaluation), left = pop(evaluation);

	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_shl:
		return left << right % 64;
	case DW_OP_ge:
		return (int64_t)left >= (int64_t)right;
	default:
		return give_up(evaluation, TRF_UNWIND_NO_RULE);
	}
}

/* The operations that compilers, the PLT and signal frames use. */
static uint64_t operate(struct evaluation *evaluation, const Dwarf_Op *operation)
{
	uint8_t atom = operation->atom;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return atom - DW_OP_lit0;
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return register_value(evaluation, atom - DW_OP_breg0) + operation->number;
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return operation->number;
	switch (atom) {
	case DW_OP_call_frame_cfa:
		return evaluation->frame_address;
	case DW_OP_bregx:
		return register_value(evaluation, operation->number) + operation->number2;
	case DW_OP_plus_uconst:
		return pop(evaluation) + operation->number;
	case DW_OP_deref:
		return load(evaluation, pop(evaluation));
	case DW_OP_regx:
		evaluation->is_value = true;
		return register_value(evaluation, operation->number);
	case DW_OP_stack_value:
		evaluation->is_value = true;
		return pop(evaluation);
	default:
		return combine(evaluation, atom);
	}
}

static uint64_t evaluate(struct evaluation *evaluation, const struct trf_unwinder *unwinder,
			 const struct trf_unwind_rule *rule)
{
	evaluation->depth = 0;
	evaluation->is_value = rule->target == FRAME_ADDRESS;
	evaluation->result = TRF_UNWIND_STEPPED;
	for (uint32_t i = 0; i < rule->count; i++) {
		uint64_t value =
			operate(evaluation, &unwinder->operations.items[rule->first_operation + i]);

		if (evaluation->depth == MAX_DEPTH)
			return give_up(evaluation, TRF_UNWIND_NO_RULE);
		evaluation->values[evaluation->depth++] =
			evaluation->state->word == 4 ? (uint32_t)value : value;
	}
	return evaluation->is_value ? pop(evaluation) : load(evaluation, pop(evaluation));
}

static enum trf_unwind_result apply(const struct trf_unwinder *unwinder,
				    const struct trf_unwind_row *row,
				    struct trf_unwind_state *state)
{
	const struct trf_unwind_rule *rules = &unwinder->rules.items[row->first_rule];
	const struct trf_unwind_state callee = *state;
	struct evaluation evaluation = {.state = &callee};

	evaluation.frame_address = evaluate(&evaluation, unwinder, rules);
	if (evaluation.result != TRF_UNWIND_STEPPED)
		return evaluation.result;
	state->registers[state->stack_pointer] = evaluation.frame_address;
	/* After an epilogue's pops, a rule may point below the copy; the register has its value. */
	for (uint32_t i = 1; i < row->count; i++) {
		uint64_t value = evaluate(&evaluation, unwinder, &rules[i]);

		if (evaluation.result == TRF_UNWIND_STEPPED)
			state->registers[rules[i].target] = value;
		else if (rules[i].target == row->return_register)
			return evaluation.result;
	}
	state->pc = state->registers[row->return_register];
	if (state->machine == EM_AARCH64)
		state->pc &= ((uint64_t)1 << AARCH64_ADDRESS_BITS) - 1; /* Without its signature. */
	state->is_return = !row->is_signal;

	/* The stack must shrink, or the walk might never end; only a leaf can have no frame. */
	uint64_t before = callee.registers[state->stack_pointer];
	uint64_t after = state->registers[state->stack_pointer];
	if (after < before || (after == before && (callee.is_return || row->is_signal)))
		return TRF_UNWIND_NO_RULE;
	if (after - state->stack_start > state->stack.size)
		return TRF_UNWIND_PAST_COPY;
	return state->pc ? TRF_UNWIND_STEPPED : TRF_UNWIND_OUTERMOST;
}

enum trf_unwind_result trf_unwind_step(struct trf_unwinder *unwinder, struct trf_layout layout,
				       struct trf_unwind_state *state)
{
	struct trf_place place = trf_layout_place(layout, state->pc - state->is_return);
	const struct trf_binary *binary = place.module ? trf_module_binary(place.module) : NULL;

	if (!binary || binary->machine != state->machine)
		return TRF_UNWIND_NO_RULE;

	const struct trf_unwind_row *row = find_row(unwinder, place);
	if (!row)
		return TRF_UNWIND_NO_MEMORY;
	if (!row->count)
		return TRF_UNWIND_NO_RULE;
	return row->is_outermost ? TRF_UNWIND_OUTERMOST : apply(unwinder, row, state);
}
