/*
 * Translating branches. Calls and returns stay calls and returns, so that the CPU predicts them,
 * but the stack only ever keeps the program's own addresses.
 */
#include "builder.h"

enum { UNIT_ALIGNMENT = 16 };

static void build_conditional(struct builder *builder, const struct instruction *branch)
{
	const struct trf_x86_encoding *encoding = &branch->encoding;
	unsigned condition = encoding->opcode & 15;
	uint8_t **hot = &builder->hot;

	if (!builder->has_stored_taken)
		build_store_branches(builder, true);
	builder->has_stored_taken = true;
	if (encoding->opcode < 0xe0) {
		build_link(builder, IF_OVERFLOW | condition << 8, branch_target(branch));
	} else { /* loop and jrcxz have no long form. */
		if (encoding->has_address_size)
			emit_8(hot, 0x67);
		emit_8(hot, encoding->opcode);
		EMIT(hot, "\x02\xeb\x00"); /* 1f; jmp 2f; 1: */

		uint8_t *taken = *hot;
		build_link(builder, JUMP, branch_target(branch));
		taken[-1] = *hot - taken;
	}
	if (++builder->untaken == MAX_UNTAKEN)
		build_log_untaken(builder);
}

/* The CPU fuses a comparison with the branch right after it, so the store goes before both. */
static void store_taken_early(struct builder *builder, const struct instruction *instruction,
			      const struct instruction *next)
{
	if (next && next->role == ROLE_CONDITIONAL && next->check == CHECK_NONE &&
	    !builder->has_r11 && replaces_flags(&instruction->encoding)) {
		build_store_branches(builder, true);
		builder->has_stored_taken = true;
	}
}

/*
 * A pointer at a fixed place, as in the GOT, seldom changes. 0 if there is none, or it is unbound.
 */
static uint64_t likely_target(const struct instruction *branch)
{
	uint64_t target = 0;

	return is_rip_relative(&branch->encoding) &&
			       read_program(&target, rip_relative_target(branch), sizeof(target)) &&
			       target != next_address(branch) && target < USER_ADDRESS_LIMIT
		       ? target
		       : 0;
}

/* Logs the target, which is in %r10, and goes to its landing. */
static void build_table_branch(struct builder *builder, const struct instruction *branch,
			       enum landing_kind kind)
{
	uint32_t missed = FIELD(missed) + kind * sizeof(void *);
	uint8_t **hot = &builder->hot, *after_check = NULL, *after_guess = NULL;
	uint64_t guess = likely_target(branch);

	emit_log_record(hot, branch->role == ROLE_RETURN ? LOG_RETURN : LOG_JUMP, R10);
	EMIT(hot, "\x41\x0f\x0d\x8b\x00\x04\0\0"); /* prefetchw 1024(%r11) */
	emit_with_thread(hot, STORE, RCX, THREAD_RCX);
	if (builder->has_loaded_stack && space.session->hooks.is_used) {
		/*
		 * A watched call may have been unwound, so the runtime must see where this lands.
		 */
		EMIT(hot, "\xeb\x00"); /* jmp */
		after_check = *hot;
	} else if (branch->check == CHECK_AT_TABLE) {
		/* With no flag changed: the top byte of log - deadline - 1 is 0 once it is past. */
		emit_with_thread(hot, LOAD, RCX, THREAD_DEADLINE);
		EMIT(hot, "\x48\xf7\xd1\x4a\x8d\x0c\x19");     /* not %rcx; lea (%rcx,%r11), %rcx */
		EMIT(hot, "\x48\x0f\xc9\x0f\xb6\xc9\xe3\x00"); /* bswap; movzbl %cl, %ecx; jrcxz */
		after_check = *hot;
	}
	if (guess) {
		emit_jump_if_target(hot, guess, 0);
		after_guess = *hot;
	}
	if (kind == LANDING_RETURN) {
		EMIT(hot, "\x41\x0f\xb7\xca"); /* movzwl %r10w, %ecx */
	} else {
		EMIT(hot,
		     "\x44\x89\xd1\x0f\xc9\x0f\xb6\xcd");  /* mov %r10d, %ecx; bswap; movzbl %ch */
		EMIT(hot, "\x42\x8d\x0c\x11\x0f\xb7\xc9"); /* lea (%rcx,%r10), %ecx; movzwl */
	}
	EMIT(hot, "\x65\x48\x8b\x0c\xcd"); /* mov %gs:table(,%rcx,8), %rcx */
	emit_32(hot, FIELD(tables) + kind * sizeof(void *) * TABLE_ENTRIES);
	if (kind == LANDING_RETURN)
		EMIT(hot, "\xe3\x05\x48\x89\x0c\x24\xc3"); /* jrcxz; 1: mov %rcx, (%rsp); ret */
	else
		EMIT(hot, "\xe3\x02\xff\xe1"); /* jrcxz; jmp *%rcx */
	if (after_check)
		after_check[-1] = *hot - after_check;
	if (kind == LANDING_RETURN) {
		emit_with_thread(hot, LOAD, RCX, missed);
		EMIT(hot, "\xeb\xf0"); /* jmp 1b, so that the CPU's stack of returns stays right */
	} else {
		emit_jump_by_thread(hot, missed);
	}
	if (after_guess) {
		after_guess[-1] = *hot - after_guess;
		emit_restore_table_registers(hot);
		build_link(builder, JUMP, guess);
	}
}

static void build_return(struct builder *builder, const struct instruction *branch)
{
	uint16_t arguments = 0;

	build_target(builder, branch, branch->encoding.size);
	build_count(builder, branch + 1);
	if (branch->encoding.opcode == 0xc3) {
		build_table_branch(builder, branch, LANDING_RETURN);
		return;
	}
	memcpy(&arguments, branch->bytes + branch->encoding.immediate_offset, sizeof(arguments));
	EMIT(&builder->hot, "\x48\x8d\xa4\x24"); /* lea n(%rsp), %rsp */
	emit_32(&builder->hot, sizeof(uint64_t) + arguments);
	build_table_branch(builder, branch, LANDING_JUMP);
}

static void build_direct(struct builder *builder, const struct instruction *branch)
{
	if (branch->is_silent)
		build_leave(builder, EXIT_AFTER_SILENT, branch_target(branch));
	else
		build_link(builder, JUMP, branch_target(branch));
}

/* push value(%rip). Returns where the displacement goes. */
static uint8_t *emit_push(uint8_t **at)
{
	EMIT(at, "\xff\x35\0\0\0\0");
	return *at - 4;
}

/* The first half pushes the address of the landing that follows, and goes to the second. */
static void build_call(struct builder *builder, const struct instruction *call,
		       const struct instruction *next)
{
	/* Go's scheduler is called on its own stack, and at once lets other threads take over. */
	bool may_leave_goroutine = builder->has_loaded_stack && space.session->hooks.has_go;

	builder->has_loaded_stack = false;
	build_entry(builder, call, call->address, ENTRY_CALL);
	if (call->is_silent)
		build_leave(builder, EXIT_BEFORE_SILENT, call->address);
	if (call->role == ROLE_INDIRECT_CALL)
		build_target(builder, call, 0);
	build_step(builder, call, call->encoding.size,
		   call->role == ROLE_INDIRECT_CALL ? STEP_SAVED_R10 : 0);
	EMIT(&builder->hot, "\xe8\0\0\0\0");
	builder->calls[builder->call_count++] =
		(struct pending_call){call, builder->hot - 4, may_leave_goroutine};
	builder->uncounted = call + 1;
	build_entry(builder, next, next_address(call), ENTRY_RETURN);
}

static void finish_call(struct builder *builder, struct pending_call pending)
{
	const struct instruction *call = pending.instruction;
	uint64_t address = next_address(call), record = log_record(LOG_CALL, address);
	uint8_t **hot = &builder->hot, *literal_site = NULL;

	emit_displacement(&pending.site, *hot);
	if (address <= INT32_MAX) {
		EMIT(hot, "\x48\xc7\x04\x24"); /* movq $address, (%rsp) */
		emit_32(hot, address);
	} else {
		EMIT(hot, "\x48\x8d\x64\x24\x08"); /* lea 8(%rsp), %rsp */
		literal_site = emit_push(hot);
	}
	EMIT(hot, "\x41\xc7\x03"); /* movl $low, (%r11) */
	emit_32(hot, record);
	EMIT(hot, "\x41\xc7\x43\x04"); /* movl $high, 4(%r11) */
	emit_32(hot, record >> 32);
	EMIT(hot, "\x41\x89\x63\x08"); /* mov %esp, 8(%r11) */
	emit_log_advance(hot, CALL_RECORD_BYTES);
	builder->uncounted = call;
	builder->has_loaded_stack = pending.may_leave_goroutine;
	build_count(builder, call + 1);
	if (call->role == ROLE_CALL)
		build_direct(builder, call);
	else
		build_table_branch(builder, call, LANDING_JUMP);
	if (literal_site) {
		emit_displacement(&literal_site, *hot);
		emit_64(hot, address);
	}
}

/* A call of length 0 only learns its own address. The CPU traces no return for it. */
static void build_push_address(struct builder *builder, const struct instruction *call)
{
	build_step(builder, call, call->encoding.size, 0);

	uint8_t *site = emit_push(&builder->hot);
	emit_displacement(&site, builder->cold);
	emit_64(&builder->cold, next_address(call));
}

/* For an instruction that the runtime deals with, or that ends the recording of its process. */
static void build_handover(struct builder *builder, const struct instruction *instruction)
{
	uint64_t address = instruction->address, next = next_address(instruction);

	build_count(builder, instruction + (instruction->role == ROLE_SYSTEM_CALL));
	switch (instruction->role) {
	case ROLE_SYSTEM_CALL:
		build_leave(builder, EXIT_SYSTEM_CALL, next);
		break;
	case ROLE_TRANSACTION:
		build_leave(builder, EXIT_TRANSACTION, address)->onward =
			branch_target(instruction);
		break;
	case ROLE_PUSH_FLAGS:
		build_leave(builder, EXIT_PUSH_FLAGS, address)->onward = next;
		break;
	case ROLE_CPUID:
		build_leave(builder, EXIT_CPUID, address)->onward = next;
		break;
	case ROLE_XGETBV:
		build_leave(builder, EXIT_XGETBV, address)->onward = next;
		break;
	case ROLE_POP_FLAGS:
		build_leave(builder, EXIT_POP_FLAGS, address)->onward = next;
		break;
	default:
		build_leave(builder, EXIT_FOREIGN, address)->reason =
			instruction->role == ROLE_USES_GS ? UNRECORDED_GS : UNRECORDED_INSTRUCTION;
	}
}

/* Returns whether the program can go on with the next instruction. */
static bool build_instruction(struct builder *builder, const struct instruction *instruction,
			      const struct instruction *next)
{
	switch (instruction->role) {
	case ROLE_PLAIN:
	case ROLE_LAST:
		store_taken_early(builder, instruction, next);
		build_plain(builder, instruction);
		return true;
	case ROLE_INVALID:
		build_log_untaken(builder);
		build_swap(builder, false);
		build_step(builder, instruction, instruction->encoding.size, 0);
		EMIT(&builder->hot, "\x0f\x0b"); /* ud2 */
		return false;
	case ROLE_CONDITIONAL:
		build_step(builder, instruction, instruction->encoding.size, 0);
		build_count(builder, instruction + 1);
		build_conditional(builder, instruction);
		return true;
	case ROLE_JUMP:
		if (instruction->is_silent) {
			build_count(builder, instruction);
			build_leave(builder, EXIT_BEFORE_SILENT, instruction->address);
		}
		build_count(builder, instruction + 1);
		build_direct(builder, instruction);
		return false;
	case ROLE_CALL:
	case ROLE_INDIRECT_CALL:
		if (!is_call(instruction)) {
			build_push_address(builder, instruction);
			return true;
		}
		build_log_untaken(builder);
		build_count(builder, instruction);
		if (next || !builder->plan->ends_in_known_call) {
			build_call(builder, instruction, next);
			return true;
		}
		build_link(builder, JUMP, instruction->address)->kind = EXIT_LINK_CALL;
		return false;
	case ROLE_INDIRECT_JUMP:
		build_target(builder, instruction, instruction->encoding.size);
		build_count(builder, instruction + 1);
		build_table_branch(builder, instruction, LANDING_JUMP);
		return false;
	case ROLE_RETURN:
		build_return(builder, instruction);
		return false;
	default:
		build_handover(builder, instruction);
		return false;
	}
}

static void start_unit(struct builder *builder, const struct plan *plan)
{
	const struct instruction *first = plan->instructions, *end = first + plan->count;
	struct arena *arena = cache_arena_for(first->address);
	struct unit *unit = (struct unit *)(arena->cold + -(uintptr_t)arena->cold % 8);
	unsigned calls = 0;

	for (const struct instruction *at = first; at < end; at++)
		calls += at->role == ROLE_CALL || at->role == ROLE_INDIRECT_CALL;
	*unit = (struct unit){.start = first->address,
			      .size = next_address(end - 1) - first->address,
			      .code = arena->hot + -(uintptr_t)arena->hot % UNIT_ALIGNMENT,
			      .steps = (struct step *)&unit->entries[1 + 2 * calls]};
	builder->plan = plan;
	builder->arena = arena;
	builder->unit = unit;
	builder->hot = unit->code;
	builder->cold = (uint8_t *)&unit->steps[plan->count + 1 + 2 * calls];
	builder->has_r11 = builder->has_stored_taken = builder->has_loaded_stack = false;
	builder->uncounted = first;
	builder->untaken = builder->call_count = builder->link_count = 0;
}

/* Other threads can come in once it is in the cache, so all else is done before. */
static void finish_unit(struct builder *builder)
{
	struct unit *unit = builder->unit;

	for (unsigned i = 0; i < builder->call_count; i++)
		finish_call(builder, builder->calls[i]);
	unit->code_bytes = builder->hot - unit->code;
	builder->arena->hot = builder->hot;
	builder->arena->cold = builder->cold;
	for (unsigned i = 0; i < builder->link_count; i++) {
		struct exit *exit = builder->links[i];
		enum entry_kind kind = linked_kind(exit);
		struct entry *entry = entry_key(exit->address, kind) == unit->entries->key
					      ? unit->entries
					      : cache_find(exit->address, kind);

		if (entry)
			cache_link(exit, entry);
	}
	cache_add_unit(builder->arena, unit);
}

struct entry *translate(struct thread *thread, uint64_t address, enum entry_kind kind)
{
	struct plan plan;
	struct builder builder;
	bool goes_on = true;

	plan_unit(thread, address, kind, &plan);
	start_unit(&builder, &plan);
	build_entry(&builder, plan.instructions, address, kind);

	const struct instruction *end = plan.instructions + plan.count;
	for (const struct instruction *at = plan.instructions; at < end; at++) {
		build_check(&builder, at);
		if (plan.is_hooked && at == plan.instructions)
			build_leave(&builder, EXIT_HOOK, address)->hook = plan.hook;
		goes_on = build_instruction(&builder, at, at + 1 < end ? at + 1 : NULL);
	}
	if (goes_on) {
		build_count(&builder, end);
		build_link(&builder, JUMP, next_address(end - 1));
	}
	finish_unit(&builder);
	return builder.unit->entries;
}
