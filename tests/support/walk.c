#include "support/walk.h"

#include "support/check.h"
#include "support/random.h"

#include <intel-pt.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CPU_STACK = 64, MAX_DEPTH = 150, MAX_DEFERRED = 8, TICKS_PER_MTC = 100 };

struct cpu {
	struct walk *walk;
	uint64_t random;
	bool compresses_returns, defers, has_mtc, has_cyc;
	unsigned tnt_size, psb_odds, interrupt_odds, pad_odds;

	uint64_t last_ip, tsc, tnt;
	unsigned tnt_count, deferred_count, known_calls;
	uint64_t deferred[MAX_DEFERRED];
	TRF_VECTOR(uint32_t) returns;
	uint32_t path;
};

static void emit(struct cpu *cpu, struct pt_packet packet)
{
	struct pt_config config;

	assert_true(TRF_RESERVE(&cpu->walk->packets, cpu->walk->packets.count + 32));
	pt_config_init(&config);
	config.begin = cpu->walk->packets.items + cpu->walk->packets.count;
	config.end = config.begin + 32;

	struct pt_encoder *encoder = pt_alloc_encoder(&config);
	int size = pt_enc_next(encoder, &packet);
	assert_in_range(size, 1, 16);
	if (one_in(&cpu->random, cpu->pad_odds))
		size += pt_enc_next(encoder, &(struct pt_packet){.type = ppt_pad});
	cpu->walk->packets.count += size;
	pt_free_encoder(encoder);
}

/* In any of the forms that can say the address. */
static void emit_ip(struct cpu *cpu, enum pt_packet_type type, uint64_t ip)
{
	static const struct {
		enum pt_ip_compression form;
		unsigned bits;
	} forms[] = {{pt_ipc_update_16, 16},
		     {pt_ipc_update_32, 32},
		     {pt_ipc_update_48, 48},
		     {pt_ipc_sext_48, 48},
		     {pt_ipc_full, 64}};
	size_t i = one_in(&cpu->random, 3) ? random_below(&cpu->random, TRF_COUNT(forms)) : 0;

	while (i < 3 && (ip ^ cpu->last_ip) >> forms[i].bits)
		i++;
	emit(cpu, (struct pt_packet){
			  .type = type,
			  .payload.ip = {forms[i].form, ip & UINT64_MAX >> (64 - forms[i].bits)}});
	cpu->last_ip = ip;
}

static void flush(struct cpu *cpu)
{
	if (cpu->has_cyc && one_in(&cpu->random, 2))
		emit(cpu, (struct pt_packet){
				  .type = ppt_cyc,
				  .payload.cyc.value = random_below(
					  &cpu->random, 1U << random_below(&cpu->random, 24))});
	if (cpu->tnt_count)
		emit(cpu, (struct pt_packet){.type = cpu->tnt_count > 6 ? ppt_tnt_64 : ppt_tnt_8,
					     .payload.tnt = {cpu->tnt_count, cpu->tnt}});
	for (unsigned i = 0; i < cpu->deferred_count; i++)
		emit_ip(cpu, ppt_tip, cpu->deferred[i]);
	cpu->tnt = cpu->tnt_count = cpu->deferred_count = 0;
}

static void emit_bit(struct cpu *cpu, bool bit)
{
	cpu->tnt = cpu->tnt << 1 | bit;
	if (++cpu->tnt_count == cpu->tnt_size)
		flush(cpu);
}

static void emit_now(struct cpu *cpu, enum pt_packet_type type, uint64_t ip)
{
	flush(cpu);
	emit_ip(cpu, type, ip);
}

static void emit_indirect(struct cpu *cpu, uint64_t ip)
{
	if (cpu->defers && cpu->tnt_count && cpu->deferred_count < MAX_DEFERRED)
		cpu->deferred[cpu->deferred_count++] = ip;
	else
		emit_now(cpu, ppt_tip, ip);
}

static void emit_disable(struct cpu *cpu)
{
	flush(cpu);
	emit(cpu, (struct pt_packet){.type = ppt_tip_pgd});
}

static void emit_psb(struct cpu *cpu, uint64_t ip)
{
	flush(cpu);
	cpu->last_ip = cpu->known_calls = 0;
	cpu->walk->psb_count++;
	emit(cpu, (struct pt_packet){.type = ppt_psb});
	emit(cpu, (struct pt_packet){.type = ppt_tsc, .payload.tsc.tsc = cpu->tsc});
	emit(cpu, (struct pt_packet){.type = ppt_tma,
				     .payload.tma = {cpu->tsc / TICKS_PER_MTC & 0xffff,
						     cpu->tsc % TICKS_PER_MTC}});
	emit(cpu, (struct pt_packet){.type = ppt_cbr, .payload.cbr.ratio = 30});
	emit(cpu, (struct pt_packet){.type = ppt_mode,
				     .payload.mode = {pt_mol_exec, .bits.exec.csl = 1}});
	emit_ip(cpu, ppt_fup, ip);
	emit(cpu, (struct pt_packet){.type = ppt_psbend});
}

static uint64_t address_of(const struct cpu *cpu, uint32_t index)
{
	return cpu->walk->base + cpu->walk->program.instructions.items[index].offset;
}

static uint32_t pick_function(struct cpu *cpu)
{
	const struct program *program = &cpu->walk->program;
	uint32_t last = program->function_count - 1;

	return program->entries[cpu->returns.count >= MAX_DEPTH
					? last
					: last - random_below(&cpu->random, last)];
}

static uint32_t call(struct cpu *cpu, uint32_t index, uint32_t target)
{
	assert_true(TRF_PUSH(&cpu->returns, index + 1));
	cpu->known_calls += cpu->known_calls < CPU_STACK;
	cpu->path = trf_tree_child(&cpu->walk->paths, cpu->path,
				   cpu->walk->program.instructions.items[target].function);
	return target;
}

static uint32_t take_return(struct cpu *cpu)
{
	assert_true(cpu->returns.count);

	uint32_t target = cpu->returns.items[--cpu->returns.count];
	if (cpu->compresses_returns && cpu->known_calls)
		emit_bit(cpu, true);
	else
		emit_now(cpu, ppt_tip, address_of(cpu, target));
	cpu->known_calls -= cpu->known_calls > 0;
	cpu->path = cpu->walk->paths.nodes.items[cpu->path].parent;
	return target;
}

static uint32_t execute(struct cpu *cpu, uint32_t index)
{
	const struct program *program = &cpu->walk->program;
	const struct program_instruction *instruction = &program->instructions.items[index];
	uint32_t first = program->entries[instruction->function], target;
	bool is_taken = one_in(&cpu->random, 2);

	switch (instruction->flow) {
	case TRF_X86_CONDITIONAL:
		emit_bit(cpu, is_taken);
		return is_taken ? instruction->target : index + 1;
	case TRF_X86_JUMP:
		return instruction->target;
	case TRF_X86_CALL:
		return instruction->target == index + 1 ? index + 1
							: call(cpu, index, instruction->target);
	case TRF_X86_INDIRECT_JUMP:
		target =
			instruction->function && is_taken
				? pick_function(cpu)
				: first + random_below(&cpu->random,
						       program->entries[instruction->function + 1] -
							       first);
		emit_indirect(cpu, address_of(cpu, target));
		return target;
	case TRF_X86_INDIRECT_CALL:
		target = pick_function(cpu);
		emit_indirect(cpu, address_of(cpu, target));
		return call(cpu, index, target);
	case TRF_X86_RETURN:
		return take_return(cpu);
	case TRF_X86_FAR_CALL:
		emit_disable(cpu);
		emit_ip(cpu, ppt_tip_pge, address_of(cpu, index + 1));
		return index + 1;
	default:
		return index + 1;
	}
}

static void pass_time(struct cpu *cpu, uint64_t address)
{
	if (++cpu->tsc % TICKS_PER_MTC == 0 && cpu->has_mtc)
		emit(cpu, (struct pt_packet){.type = ppt_mtc,
					     .payload.mtc.ctc = cpu->tsc / TICKS_PER_MTC & 0xff});
	if (one_in(&cpu->random, cpu->interrupt_odds)) {
		emit_now(cpu, ppt_fup, address);
		emit_disable(cpu);
		emit_ip(cpu, ppt_tip_pge, address);
	}
	if (one_in(&cpu->random, cpu->psb_odds))
		emit_psb(cpu, address);
}

static void configure(struct cpu *cpu)
{
	static const uint64_t bases[] = {0x400000, 0x7f12fffff000, 0xffffffff81000000};
	uint64_t *random = &cpu->random;

	cpu->walk->base = bases[random_below(random, TRF_COUNT(bases))];
	cpu->compresses_returns = !one_in(random, 3);
	cpu->defers = one_in(random, 3);
	cpu->has_mtc = one_in(random, 2);
	cpu->has_cyc = one_in(random, 3);
	cpu->tnt_size = one_in(random, 4) ? 47 : 6;
	cpu->psb_odds = 50 << random_below(random, 9);
	cpu->interrupt_odds = 50 << random_below(random, 12);
	cpu->pad_odds = random_below(random, 5);
	cpu->tsc = 1000000;
}

void walk_make(struct walk *walk, uint64_t seed, size_t instructions)
{
	struct cpu cpu = {.walk = walk, .random = seed};
	uint32_t index = 0;

	*walk = (struct walk){0};
	configure(&cpu);
	program_make(&walk->program, &cpu.random);
	assert_true(trf_tree_init(&walk->paths));
	cpu.path = trf_tree_child(&walk->paths, 0, 0);
	emit_psb(&cpu, address_of(&cpu, index));
	while (instructions--) {
		assert_true(TRF_PUSH(&walk->steps,
				     (struct true_step){address_of(&cpu, index), cpu.path}));
		index = execute(&cpu, index);
		cpu.path = trf_tree_child(&walk->paths, walk->paths.nodes.items[cpu.path].parent,
					  walk->program.instructions.items[index].function);
		pass_time(&cpu, address_of(&cpu, index));
	}
	emit_now(&cpu, ppt_fup, address_of(&cpu, index));
	emit_disable(&cpu);
	free(cpu.returns.items);
}

void walk_free(struct walk *walk)
{
	program_free(&walk->program);
	trf_tree_free(&walk->paths);
	free(walk->steps.items);
	free(walk->packets.items);
}

struct trf_trace *walk_open(const struct walk *walk, unsigned jobs)
{
	const struct trf_code code = {"random", walk->program.file.items, walk->program.file.count,
				      true, walk->base};
	const struct trf_pt_settings settings = {.tsc_ticks = TICKS_PER_MTC,
						 .ctc_ticks = 1,
						 .nominal_ratio = 10,
						 .tsc_hz = 1000000000};
	const struct trf_open_options options = {.size = sizeof(options),
						 .jobs = jobs,
						 .code = &code,
						 .code_count = 1,
						 .pt = &settings};
	int file = memfd_create("trace", 0);
	struct trf_trace *trace;
	struct trf_error error;
	char path[32];

	assert_int_equal(write(file, walk->packets.items, walk->packets.count),
			 walk->packets.count);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	if (trf_trace_open(path, &options, &trace, &error) != TRF_OK)
		fail_msg("%s", error.message);
	close(file);
	return trace;
}

struct trf_cursor *open_forwards(struct trf_trace *trace)
{
	struct trf_cursor *cursor;

	assert_ok(trf_cursor_open(trf_trace_thread(trace, 0), &cursor, NULL));
	trf_cursor_set_forwards(cursor, true);
	assert_ok(trf_cursor_seek(cursor, 0, TRF_SEEK_START));
	return cursor;
}

item_list read_all_items(struct trf_trace *trace)
{
	struct trf_thread_stats stats = {.size = sizeof(stats)};
	struct trf_cursor *cursor = open_forwards(trace);
	item_list items = {0};

	assert_ok(trf_thread_stats(trf_trace_thread(trace, 0), &stats, NULL));
	assert_true(TRF_RESERVE(&items, stats.items + 1));
	assert_ok(trf_cursor_read(cursor, items.items, items.capacity, &items.count));
	assert_int_equal(items.count, stats.items);
	trf_cursor_close(cursor);
	return items;
}
