#include "support/program.h"

#include "support/check.h"
#include "support/random.h"

#include <elf.h>
#include <stdio.h>

static const struct {
	const char *bytes;
	uint32_t size;
} fillers[] =
	{
		{"\x90", 1},
		{"\x89\xc1", 2},
		{"\x48\x01\xd8", 3},
		{"\xf3\x0f\x1e\xfa", 4},
		{"\x48\xb8\x02\x82\x02\x82\x02\x82\x02\x82", 10},
		{"\x62\xf1\x6d\x48\xe9\xd9", 6},
},
  branches[] = {
	  [TRF_X86_CONDITIONAL] = {"\x0f\x85\0\0\0\0", 6},
	  [TRF_X86_JUMP] = {"\xe9\0\0\0\0", 5},
	  [TRF_X86_CALL] = {"\xe8\0\0\0\0", 5},
	  [TRF_X86_INDIRECT_JUMP] = {"\xff\xe0", 2},
	  [TRF_X86_INDIRECT_CALL] = {"\xff\xd0", 2},
	  [TRF_X86_RETURN] = {"\xc3", 1},
	  [TRF_X86_FAR_CALL] = {"\x0f\x05", 2},
};

static void append(struct program *program, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		assert_true(TRF_PUSH(&program->file, ((const uint8_t *)bytes)[i]));
}

static enum trf_x86_flow pick_flow(uint64_t *random, bool is_first, bool is_leaf)
{
	static const enum trf_x86_flow flows[] = {
		TRF_X86_CONDITIONAL,   TRF_X86_CONDITIONAL, TRF_X86_CONDITIONAL,
		TRF_X86_CONDITIONAL,   TRF_X86_JUMP,	    TRF_X86_RETURN,
		TRF_X86_INDIRECT_JUMP, TRF_X86_CALL,	    TRF_X86_CALL,
		TRF_X86_INDIRECT_CALL,
	};
	enum trf_x86_flow flow = flows[random_below(random, TRF_COUNT(flows) - (is_leaf ? 4 : 0))];

	if (one_in(random, 100))
		return TRF_X86_FAR_CALL;
	return is_first && flow == TRF_X86_RETURN ? TRF_X86_CALL : flow;
}

static void add_instruction(struct program *program, uint32_t function, enum trf_x86_flow flow,
			    uint64_t *random)
{
	const __typeof__(*fillers) *form =
		flow == TRF_X86_PLAIN ? &fillers[random_below(random, TRF_COUNT(fillers))]
				      : &branches[flow];

	assert_true(TRF_PUSH(
		&program->instructions,
		(struct program_instruction){program->file.count, form->size, function, 0, flow}));
	append(program, form->bytes, form->size);
}

static void add_function(struct program *program, uint32_t function, uint64_t *random)
{
	bool is_leaf = function + 1 == program->function_count;

	program->entries[function] = program->instructions.count;
	for (uint64_t blocks = 1 + random_below(random, function ? 8 : 30); blocks--;) {
		for (uint64_t count = random_below(random, one_in(random, 30) ? 300 : 5); count--;)
			add_instruction(program, function, TRF_X86_PLAIN, random);
		if (blocks)
			add_instruction(program, function, pick_flow(random, !function, is_leaf),
					random);
	}
	if (!function)
		add_instruction(program, function, TRF_X86_INDIRECT_CALL, random);
	add_instruction(program, function, function ? TRF_X86_RETURN : TRF_X86_INDIRECT_JUMP,
			random);
}

static uint32_t between(uint64_t *random, uint32_t low, uint32_t end)
{
	return low + random_below(random, end - low);
}

static void link_branch(struct program *program, uint32_t index, uint64_t *random)
{
	struct program_instruction *branch = &program->instructions.items[index];
	uint32_t function = branch->function, end = program->entries[function + 1];
	bool may_leave = function && function + 1 < program->function_count;

	if (branch->flow == TRF_X86_CALL && one_in(random, 20))
		branch->target = index + 1;
	else if (branch->flow == TRF_X86_CALL || (may_leave && one_in(random, 6)))
		branch->target =
			program->entries[between(random, function + 1, program->function_count)];
	else
		branch->target = between(
			random,
			branch->flow == TRF_X86_JUMP ? index + 1 : program->entries[function], end);

	int32_t distance =
		(int32_t)(program->instructions.items[branch->target].offset - branch[1].offset);
	memcpy(program->file.items + branch[1].offset - 4, &distance, 4);
}

static void add_tables(struct program *program)
{
	size_t code_end = program->file.count;
	char names[MAX_FUNCTIONS * 4 + 1] = "";
	Elf64_Sym symbols[MAX_FUNCTIONS + 1] = {0};

	for (uint32_t i = 0; i < program->function_count; i++) {
		const struct program_instruction *all = program->instructions.items;
		const struct program_instruction *first = &all[program->entries[i]],
						 *last = &all[program->entries[i + 1] - 1];

		snprintf(names + 1 + 4 * i, 4, "f%u", i % 100);
		symbols[i + 1] =
			(Elf64_Sym){1 + 4 * i,	   ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),	     0, 1,
				    first->offset, last->offset + last->size - first->offset};
	}
	append(program, (char[8]){0}, -code_end % 8);

	size_t at = program->file.count;
	const Elf64_Shdr sections[] = {
		{0},
		{0, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, CODE_OFFSET, CODE_OFFSET,
		 code_end - CODE_OFFSET, 0, 0, 1, 0},
		{0, SHT_SYMTAB, 0, 0, at + 4 * sizeof(Elf64_Shdr),
		 (program->function_count + 1) * sizeof(*symbols), 3, 1, 8, sizeof(*symbols)},
		{0, SHT_STRTAB, 0, 0, at + 4 * sizeof(Elf64_Shdr) + sizeof(symbols), sizeof(names),
		 0, 0, 1, 0},
	};
	const struct {
		Elf64_Ehdr file;
		Elf64_Phdr segment;
	} headers = {
		{{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
		 ET_DYN,
		 EM_X86_64,
		 EV_CURRENT,
		 CODE_OFFSET,
		 sizeof(Elf64_Ehdr),
		 at,
		 0,
		 sizeof(Elf64_Ehdr),
		 sizeof(Elf64_Phdr),
		 1,
		 sizeof(Elf64_Shdr),
		 4,
		 3},
		{PT_LOAD, PF_R | PF_X, 0, 0, 0, code_end, code_end, 4096},
	};
	append(program, sections, sizeof(sections));
	append(program, symbols, sizeof(symbols));
	append(program, names, sizeof(names));
	memcpy(program->file.items, &headers, sizeof(headers));
}

void program_make(struct program *program, uint64_t *random)
{
	*program = (struct program){.function_count = between(random, 2, MAX_FUNCTIONS + 1)};
	append(program, (char[CODE_OFFSET]){0}, CODE_OFFSET);
	for (uint32_t function = 0; function < program->function_count; function++)
		add_function(program, function, random);
	program->entries[program->function_count] = program->instructions.count;
	for (uint32_t i = 0; i < program->instructions.count; i++) {
		enum trf_x86_flow flow = program->instructions.items[i].flow;

		if (flow == TRF_X86_CONDITIONAL || flow == TRF_X86_JUMP || flow == TRF_X86_CALL)
			link_branch(program, i, random);
	}
	add_tables(program);
}

void program_free(struct program *program)
{
	free(program->instructions.items);
	free(program->file.items);
}
