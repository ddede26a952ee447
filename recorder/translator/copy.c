/* Copying instructions, with their operands where the program has them. */
#include "builder.h"

enum { FS_PREFIX = 0x64, ADDRESS_SIZE_PREFIX = 0x67, REX2_PREFIX = 0xd5, MODRM_REG = 0x38 };

void build_step(struct builder *builder, const struct instruction *instruction, unsigned size,
		unsigned state)
{
	struct unit *unit = builder->unit;

	unit->steps[unit->step_count++] =
		(struct step){builder->hot - unit->code, size, builder->untaken,
			      state | (builder->has_r11 ? STEP_HAS_R11 : 0) |
				      (builder->uncounted == instruction ? STEP_COUNTED : 0)};
}

void build_swap(struct builder *builder, bool has_r11)
{
	if (builder->has_r11 == has_r11)
		return;
	builder->has_r11 = has_r11;
	emit_with_thread(&builder->hot, STORE, R11, has_r11 ? THREAD_LOG : THREAD_R11);
	emit_with_thread(&builder->hot, LOAD, R11, has_r11 ? THREAD_R11 : THREAD_LOG);
}

/* The byte counts only once the log has moved past it, which a branch leaves to its target. */
void build_store_branches(struct builder *builder, bool ends_taken)
{
	build_swap(builder, false);
	EMIT(&builder->hot, "\x41\xc6\x03"); /* movb $branches, (%r11) */
	emit_8(&builder->hot, log_branches(builder->untaken, ends_taken));
}

void build_log_untaken(struct builder *builder)
{
	if (!builder->untaken)
		return;
	build_store_branches(builder, false);
	emit_log_advance(&builder->hot, 1);
	builder->untaken = 0;
}

/* The count and the hash do not come from the log, so --truth is a check on the decoded trace. */
void build_count(struct builder *builder, const struct instruction *end)
{
	const struct instruction *first = builder->uncounted;
	uint64_t scale = 1, hash = 0;
	uint8_t **hot = &builder->hot;

	build_swap(builder, false);
	builder->uncounted = end;
	if (!space.session->counts || first == end)
		return;
	for (const struct instruction *at = first; at < end; at++) {
		scale *= TRUTH_PRIME;
		hash = hash * TRUTH_PRIME + at->address;
	}
	emit_save_flags(hot);
	emit_with_thread(hot, STORE, R11, THREAD_LOG);
	emit_constant(hot, R11, scale);
	EMIT(hot, "\x65\x4c\x0f\xaf\x1c\x25"); /* imul %gs:hash, %r11 */
	emit_32(hot, FIELD(hash));
	emit_with_thread(hot, STORE, R11, FIELD(hash));
	emit_constant(hot, R11, hash);
	emit_with_thread(hot, ADD_TO, R11, FIELD(hash));
	emit_with_thread(hot, 0x83, 0, FIELD(count)); /* addq $n, %gs:count */
	emit_8(hot, end - first);
	emit_with_thread(hot, LOAD, R11, THREAD_LOG);
	emit_restore_flags(hot);
}

/* Returns where the copy starts. What it writes past the end is overwritten next. */
static uint8_t *copy(struct builder *builder, const struct instruction *instruction)
{
	uint8_t *start = builder->hot;

	memcpy(start, instruction->bytes, 16);
	builder->hot += instruction->encoding.size;
	return start;
}

/* %rbp, %rsi or %rdi, or %r13 to %r15: an instruction with ModRM uses these only by name. */
static unsigned free_base(const struct trf_x86_encoding *encoding)
{
	unsigned base = RBP;

	while (base == trf_x86_reg_field(encoding) ||
	       (!encoding->is_legacy && base == (encoding->vvvv & 7)))
		base++;
	return base | (encoding->rex & TRF_X86_REX_B ? 8 : 0);
}

static void copy_rip_relative(struct builder *builder, const struct instruction *instruction)
{
	const struct trf_x86_encoding *encoding = &instruction->encoding;
	uint64_t target = rip_relative_target(instruction);
	uint8_t **hot = &builder->hot, *field = *hot + encoding->modrm_offset;

	if (encoding->has_address_size || is_in_reach(*hot + encoding->size, target)) {
		build_step(builder, instruction, encoding->size, 0);
		copy(builder, instruction);
		field++;
		emit_32(&field, target - (uintptr_t)*hot);
	} else if (target <= INT32_MAX && encoding->size < TRF_X86_LONGEST &&
		   !(encoding->rex & (TRF_X86_REX_X | TRF_X86_REX_X4))) {
		build_step(builder, instruction, encoding->size, 0);
		copy(builder, instruction);
		emit_8(&field, (encoding->modrm & MODRM_REG) | RSP);
		emit_8(&field, 0x25); /* No base and no index. */
		emit_32(&field, target);
		memcpy(field, instruction->bytes + encoding->immediate_offset, 4);
		++*hot;
	} else {
		unsigned base = free_base(encoding);

		build_step(builder, instruction, encoding->size, base);
		emit_with_thread(hot, STORE, base, FIELD(spilled_scratch));
		emit_constant(hot, base, target);
		field = copy(builder, instruction) + encoding->modrm_offset;
		emit_8(&field, 0x80 | (encoding->modrm & MODRM_REG) | (base & 7));
		emit_32(&field, 0);
		emit_with_thread(hot, LOAD, base, FIELD(spilled_scratch));
	}
}

static void log_stack(struct builder *builder, enum log_record kind)
{
	build_log_untaken(builder);
	build_swap(builder, false);
	emit_log_record(&builder->hot, kind, RSP);
}

/* Most loads of %rsp only take back what was saved on the stack. */
static bool may_switch_between_threads(const struct trf_x86_encoding *encoding)
{
	unsigned base = encoding->modrm & 7;

	if (!encoding->modrm_offset)
		return false;
	if (encoding->modrm >= 0xc0 || is_rip_relative(encoding) || encoding->rex & TRF_X86_REX_B)
		return true;
	return base != RBP && (base != RSP || (encoding->sib & 7) != RSP);
}

static void log_stack_time(uint8_t **at)
{
	emit_with_thread(at, STORE, RAX, FIELD(spilled_rax));
	emit_with_thread(at, STORE, RDX, FIELD(spilled_scratch));
	EMIT(at, "\x0f\x31\x41\x89\x43\x01\x41\x89\x53\x05"); /* rdtsc, into 1(%r11) and 5(%r11) */
	emit_log_kind(at, LOG_STACK_TIME);
	emit_with_thread(at, LOAD, RAX, FIELD(spilled_rax));
	emit_with_thread(at, LOAD, RDX, FIELD(spilled_scratch));
	emit_log_record(at, LOG_STACK_OWNER, R14);
}

void build_plain(struct builder *builder, const struct instruction *instruction)
{
	const struct trf_x86_encoding *encoding = &instruction->encoding;
	bool may_switch = may_switch_stack(encoding);

	if (may_switch)
		log_stack(builder, LOG_STACK_LEFT);
	if (may_switch && may_switch_between_threads(encoding))
		log_stack_time(&builder->hot);
	if (may_name_r11(encoding))
		build_swap(builder, true);
	if (is_rip_relative(encoding)) {
		copy_rip_relative(builder, instruction);
	} else {
		build_step(builder, instruction, encoding->size, 0);
		copy(builder, instruction);
	}
	if (may_switch)
		log_stack(builder, LOG_STACK_ENTERED);
	builder->has_loaded_stack |= may_switch;
	if (may_switch && space.session->hooks.is_used) {
		EMIT(&builder->hot, "\x65\xc6\x04\x25"); /* movb $1, %gs:has_loaded_stack */
		emit_32(&builder->hot, FIELD(watching.has_loaded_stack));
		emit_8(&builder->hot, 1);
	}
}

/* mov OPERAND, %r10 */
static void emit_load_operand(uint8_t **at, const struct instruction *branch)
{
	const struct trf_x86_encoding *encoding = &branch->encoding;
	uint8_t rex = (encoding->rex & ~TRF_X86_REX_R4) | TRF_X86_REX_W | TRF_X86_REX_R;
	bool is_relative = is_rip_relative(encoding);
	bool is_near = is_relative && is_in_reach(*at, rip_relative_target(branch)) &&
		       is_in_reach(*at + 16, rip_relative_target(branch));

	if (is_relative && !is_near)
		emit_constant(at, R10, rip_relative_target(branch));
	if (encoding->segment)
		emit_8(at, FS_PREFIX);
	if (encoding->has_address_size)
		emit_8(at, ADDRESS_SIZE_PREFIX);
	if (is_near) {
		EMIT(at, "\x4c\x8b\x15");
		emit_displacement(at, pointer_to(rip_relative_target(branch)));
	} else if (is_relative) {
		EMIT(at, "\x4d\x8b\x12");
	} else {
		if (encoding->has_rex2)
			emit_8(at, REX2_PREFIX);
		emit_8(at, encoding->has_rex2 ? rex : 0x40 | rex);
		emit_8(at, LOAD);
		emit_8(at, (encoding->modrm & ~MODRM_REG) | (R10 & 7) << 3);
		memcpy(*at, branch->bytes + encoding->modrm_offset + 1, 8);
		*at += encoding->size - encoding->modrm_offset - 1;
	}
}

void build_target(struct builder *builder, const struct instruction *branch, unsigned step_size)
{
	const struct trf_x86_encoding *encoding = &branch->encoding;
	uint8_t **hot = &builder->hot;

	build_log_untaken(builder);
	/* An unwinder pops its target, and a switch its registers, after the load. */
	if (builder->has_loaded_stack)
		log_stack(builder, LOG_STACK_ENTERED);
	if (may_name_r11(encoding))
		build_swap(builder, true);
	build_step(builder, branch, step_size, STEP_SAVED_R10);
	emit_with_thread(hot, STORE, R10, THREAD_R10);
	if (branch->role == ROLE_RETURN) {
		EMIT(hot, "\x4c\x8b\x14\x24"); /* mov (%rsp), %r10 */
	} else if (encoding->modrm_offset) {
		emit_load_operand(hot, branch);
	} else {
		EMIT(hot, "\x49\xba"); /* movabs, in place of jmpabs */
		emit_bytes(hot, branch->bytes + encoding->immediate_offset, 8);
	}
	build_swap(builder, false);
}
