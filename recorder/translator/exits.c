/* The ways into and out of a unit. */
#include "builder.h"

enum { CACHE_LINE = 64 };

struct exit *build_exit(struct builder *builder, enum exit_kind kind, uint64_t address,
			unsigned undo)
{
	uint8_t **cold = &builder->cold;
	struct exit *exit = (struct exit *)(*cold + -(uintptr_t)*cold % _Alignof(struct exit));

	*exit = (struct exit){
		.address = address, .kind = kind, .has_branches = undo & KEEP_BRANCHES};
	*cold = (uint8_t *)(exit + 1);
	if (undo & UNDO_FLAGS)
		emit_restore_flags(cold);
	if (undo & UNDO_TABLE_REGISTERS)
		emit_restore_table_registers(cold);
	if (undo & KEEP_BRANCHES)
		emit_log_advance(cold, 1);
	emit_with_thread(cold, STORE, R11, THREAD_LOG);
	EMIT(cold, "\x4c\x8d\x1d"); /* lea exit(%rip), %r11 */
	emit_displacement(cold, exit);
	emit_jump_by_thread(cold, FIELD(enter));
	return exit;
}

void build_branch(struct builder *builder, unsigned opcode, const struct exit *exit)
{
	emit_8(&builder->hot, opcode);
	if (opcode != JUMP)
		emit_8(&builder->hot, opcode >> 8);
	emit_displacement(&builder->hot, exit + 1);
}

static void resume_at(struct exit *exit, const uint8_t *code)
{
	exit->site = (int32_t)(code - (uint8_t *)exit);
}

struct exit *build_leave(struct builder *builder, enum exit_kind kind, uint64_t address)
{
	struct exit *exit = build_exit(builder, kind, address, 0);

	build_log_untaken(builder);
	build_branch(builder, JUMP, exit);
	resume_at(exit, builder->hot);
	return exit;
}

/* The displacement is changed while it may be running, so it must lie in one cache line. */
struct exit *build_link(struct builder *builder, unsigned opcode, uint64_t target)
{
	bool has_branches = builder->has_stored_taken || builder->untaken;

	if (!builder->has_stored_taken && builder->untaken) {
		build_store_branches(builder, false);
		builder->untaken = 0;
	}
	builder->has_stored_taken = false;

	size_t left = -((uintptr_t)builder->hot + (opcode == JUMP ? 1 : 2)) % CACHE_LINE;
	if (left && left < 4) {
		for (; left > 1; left--)
			emit_8(&builder->hot, 0x66);
		emit_8(&builder->hot, 0x90);
	}

	struct exit *exit =
		build_exit(builder, EXIT_LINK, target, has_branches ? KEEP_BRANCHES : 0);
	build_branch(builder, opcode, exit);
	resume_at(exit, builder->hot - 4);
	return builder->links[builder->link_count++] = exit;
}

static struct exit *build_deadline(struct builder *builder, uint64_t address, unsigned undo)
{
	struct exit *exit = build_exit(builder, EXIT_TICK, address, undo);

	emit_with_thread(&builder->hot, COMPARE, R11, THREAD_DEADLINE);
	build_branch(builder, IF_NOT_BELOW, exit);
	return exit;
}

void build_check(struct builder *builder, const struct instruction *instruction)
{
	bool keeps_flags = instruction->check == CHECK_KEEPING_FLAGS;

	if (!keeps_flags && instruction->check != CHECK_OVER_DEAD_FLAGS)
		return;
	build_log_untaken(builder);
	build_count(builder, instruction);
	if (keeps_flags)
		emit_save_flags(&builder->hot);

	struct exit *exit =
		build_deadline(builder, instruction->address, keeps_flags ? UNDO_FLAGS : 0);
	if (keeps_flags)
		emit_restore_flags(&builder->hot);
	resume_at(exit, builder->hot);
}

/* Compares the program's code from @p first up to the next call with what was translated. */
static void build_comparison(struct builder *builder, const struct instruction *first)
{
	const struct instruction *last = first;
	uint8_t **hot = &builder->hot;

	while (last + 1 < builder->plan->instructions + builder->plan->count && !is_call(last))
		last++;

	size_t size = next_address(last) - first->address, width = size >= 8   ? 8
								   : size >= 4 ? 4
									       : 1;
	struct exit *stale =
		build_exit(builder, EXIT_STALE, first->address, UNDO_FLAGS | UNDO_TABLE_REGISTERS);
	stale->unit = builder->unit;
	build_step(builder, first, 0, STEP_CHECKING);
	emit_constant(hot, R10, first->address);
	for (size_t done = 0; done < size; done += width) {
		size_t offset = TRF_MIN(done, size - width);
		uint64_t bytes;

		memcpy(&bytes, first->bytes + offset, sizeof(bytes));
		if (width == 8) {
			emit_constant(hot, RCX, bytes);
			EMIT(hot, "\x49\x3b\x4a"); /* cmp offset(%r10), %rcx */
			emit_8(hot, offset);
		} else {
			emit_32(hot, (width == 4 ? 0x7a8141 : 0x7a8041) | offset << 24); /* cmp */
			emit_bytes(hot, &bytes, width);
		}
		build_branch(builder, IF_NOT_EQUAL, stale);
	}
}

static void emit_save_table_registers(uint8_t **at)
{
	emit_with_thread(at, STORE, RCX, THREAD_RCX);
	emit_with_thread(at, STORE, R10, THREAD_R10);
}

/* The table may have been meant for another address, where any flag can be live. */
static void build_landing(struct builder *builder, uint64_t address, enum entry_kind kind)
{
	uint8_t **hot = &builder->hot;

	emit_jump_if_target(hot, address, 5);
	emit_8(hot, JUMP);
	emit_displacement(hot, builder->arena->missed[kind]);
	if (kind == ENTRY_RETURN)
		EMIT(hot, "\x4c\x89\x54\x24\xf8"); /* mov %r10, -8(%rsp), where ours was */
}

/* @p next is the instruction at @p address, or NULL if the unit does not have it. */
void build_entry(struct builder *builder, const struct instruction *next, uint64_t address,
		 enum entry_kind kind)
{
	struct entry *entry = &builder->unit->entries[builder->unit->entry_count++];
	bool is_landing = kind == ENTRY_RETURN || kind == ENTRY_JUMP;
	uint8_t **hot = &builder->hot;

	*entry = (struct entry){entry_key(address, kind), *hot, *hot, NULL};
	if (is_landing)
		build_landing(builder, address, kind);
	if (kind == ENTRY_PLAIN) {
		emit_log_advance(hot, 1);
		entry->body = *hot;
	}
	if (!builder->plan->is_volatile || !next || kind == ENTRY_CALL) {
		if (is_landing)
			emit_restore_table_registers(hot);
		entry->body = *hot;
		return;
	}
	if (is_landing) {
		entry->body = builder->cold;
		emit_save_table_registers(&builder->cold);
		emit_8(&builder->cold, JUMP);
		emit_displacement(&builder->cold, *hot);
	} else {
		emit_save_table_registers(hot);
	}
	emit_save_flags(hot);
	resume_at(build_deadline(builder, address, UNDO_FLAGS | UNDO_TABLE_REGISTERS), entry->body);
	build_comparison(builder, next);
	emit_restore_flags(hot);
	emit_restore_table_registers(hot);
}
