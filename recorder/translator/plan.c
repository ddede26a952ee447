#include "plan.h"

#include "regions.h"
#include "runtime/hooks.h"
#include "runtime/signals.h"

/* Volatile code is compared before it runs, this much at a time. */
enum { CHECKED_BYTES = 96 };

/* Forward branches go unchecked within such a stretch, so they cannot outrun the log's margin. */
enum { STRETCH = LOG_MARGIN / 2 };

enum { MAX_SILENT_INSTRUCTIONS = 1 << 16, WALK_BYTES = 64 };

static _Noreturn void refuse(struct thread *thread, int signal, int code, uint64_t address)
{
	unlock_space();
	clock_release(thread, false);
	signals_raise(thread, signal, code, code == SI_KERNEL ? 0 : address);
}

/* Returns how many bytes it has read, which is at least 1. */
static size_t fetch(struct thread *thread, uint64_t address, uint8_t *bytes, size_t size,
		    struct range *region)
{
	int code = regions_find_code(thread, address, region);

	if (code)
		refuse(thread, SIGSEGV, code, address);
	size = TRF_MIN(size, region->end - address);

	size_t first = TRF_MIN(size, PAGE - address % PAGE);
	if (!read_program(bytes, address, first))
		refuse(thread, thread->failed_copy.si_signo, thread->failed_copy.si_code, address);
	return first == size || read_program(bytes + first, address + first, size - first) ? size
											   : first;
}

/* An instruction that runs on into the next mapping is a unit by itself. */
static size_t fetch_unit(struct thread *thread, uint64_t address, struct plan *plan,
			 struct range *region)
{
	size_t size = fetch(thread, address, plan->bytes, MAX_UNIT_BYTES, region);
	struct range next;

	memset(plan->bytes + size, 0, 16);
	if (size >= TRF_X86_LONGEST ||
	    instruction_read(plan->instructions, address, plan->bytes, size))
		return size;
	fetch(thread, address + size, plan->bytes + size, TRF_X86_LONGEST, &next);
	instruction_read(plan->instructions, address, plan->bytes, TRF_X86_LONGEST);
	region->flags |= next.flags;
	region->binary = next.binary ? region->binary : 0;
	return plan->instructions->encoding.size;
}

static bool may_write_ahead(const struct instruction *instruction)
{
	return instruction->role == ROLE_PLAIN && is_rip_relative(&instruction->encoding) &&
	       rip_relative_target(instruction) - next_address(instruction) < CHECKED_BYTES;
}

/* Calls and conditional branches do not end a unit: coming back for each would cost more. */
static void choose_instructions(struct plan *plan, const struct range *region, uint64_t address,
				size_t size)
{
	bool has_hooks = space.session->hooks.is_used;
	struct hook next;

	plan->is_hooked = has_hooks && hooks_find(region, address, &plan->hook);
	plan->count = 0;
	plan->ends_in_known_call = false;
	for (size_t offset = 0, unchecked = 0; plan->count < MAX_UNIT_INSTRUCTIONS;) {
		struct instruction *instruction = &plan->instructions[plan->count];

		if ((has_hooks && offset && hooks_find(region, address + offset, &next)) ||
		    !instruction_read(instruction, address + offset, plan->bytes + offset,
				      size - offset))
			return;
		plan->count++;
		offset += instruction->encoding.size;
		unchecked += instruction->encoding.size;
		if (instruction->role >= ROLE_LAST)
			return;
		if (is_call(instruction)) {
			plan->ends_in_known_call = cache_find(instruction->address, ENTRY_CALL);
			unchecked = 0;
		}
		if (plan->ends_in_known_call ||
		    (plan->is_volatile &&
		     (unchecked >= CHECKED_BYTES || may_write_ahead(instruction))))
			return;
	}
}

static bool is_shown(struct thread *thread, const struct plan *plan, const struct range *region)
{
	for (unsigned i = 0; region->flags & RANGE_ALTERED && i < plan->count; i++) {
		const struct instruction *instruction = &plan->instructions[i];

		if (!show_instruction(thread, instruction->address, instruction->bytes,
				      instruction->encoding.size, !region->binary))
			return false;
	}
	return true;
}

/* Follows a backward branch for as long as the way is certain, which may be back to itself. */
static void look_past(struct instruction *branch, const struct range *region)
{
	uint64_t address = branch_target(branch), fetched = 0;
	uint8_t bytes[WALK_BYTES + 16];
	size_t size = 0;
	bool may_be_dead = !(region->flags & RANGE_ALTERED);

	/* No packets could tell apart the rounds of a branch to itself. */
	if (address >= branch->address)
		return;
	for (int left = MAX_SILENT_INSTRUCTIONS; left-- && address != branch->address;) {
		struct instruction instruction;

		if (address - fetched >= size || address - fetched + TRF_X86_LONGEST > WALK_BYTES) {
			fetched = address;
			size = TRF_MIN(WALK_BYTES, region->end - address);
			if (address < region->start || address >= region->end ||
			    !read_program(bytes, address, size))
				return;
		}
		if (!instruction_read(&instruction, address, bytes + (address - fetched),
				      size - (address - fetched)))
			return;
		if (instruction.role == ROLE_JUMP || instruction.role == ROLE_CALL) {
			address = branch_target(&instruction);
			continue;
		}
		if (instruction.role != ROLE_PLAIN)
			return;
		address = next_address(&instruction);
		may_be_dead = may_be_dead && !may_read_flags(&instruction.encoding);
		branch->has_dead_flags |= may_be_dead && replaces_flags(&instruction.encoding);
	}
	branch->is_silent = address == branch->address;
}

static bool starts_with_dead_flags(const struct plan *plan)
{
	for (const struct instruction *at = plan->instructions;
	     at < plan->instructions + plan->count && at->role == ROLE_PLAIN &&
	     !may_read_flags(&at->encoding);
	     at++)
		if (replaces_flags(&at->encoding))
			return true;
	return false;
}

static bool needs_check(const struct instruction *branch)
{
	uint64_t target = branch_target(branch);

	return target <= branch->address ||
	       (branch->role != ROLE_CALL && target / STRETCH != branch->address / STRETCH);
}

/*
 * Every cycle has a branch that goes backwards or by a table, and so each of those gets a check
 * somewhere since the last way in. It is cheapest just before the flags are replaced, with no
 * branches yet to log. A landing comes right after a check, which is enough for the direct branches
 * that follow it.
 */
static void place_checks(struct plan *plan, bool is_landing, bool must_check_first)
{
	struct instruction *cheapest = NULL, *first = plan->instructions;
	bool is_checked = must_check_first || plan->is_volatile, has_branched = false;

	if (must_check_first && !plan->is_volatile)
		first->check =
			starts_with_dead_flags(plan) ? CHECK_OVER_DEAD_FLAGS : CHECK_KEEPING_FLAGS;
	for (struct instruction *at = first; at < first + plan->count; at++) {
		bool is_by_table = at->role == ROLE_RETURN || at->role == ROLE_INDIRECT_JUMP ||
				   at->role == ROLE_INDIRECT_CALL;
		bool is_direct = at->role == ROLE_CONDITIONAL || at->role == ROLE_JUMP ||
				 at->role == ROLE_CALL;

		if (at->role == ROLE_PLAIN && !is_checked && !(cheapest && has_branched) &&
		    replaces_flags(&at->encoding))
			cheapest = at;
		has_branched |= at->role == ROLE_CONDITIONAL;
		if (!is_checked && (is_by_table || (is_direct && !is_landing && needs_check(at)))) {
			if (cheapest)
				cheapest->check = CHECK_OVER_DEAD_FLAGS;
			else if (at->has_dead_flags)
				at->check = CHECK_OVER_DEAD_FLAGS;
			else if (is_direct ||
				 (plan->ends_in_known_call && at + 1 == first + plan->count))
				at->check = CHECK_KEEPING_FLAGS;
			else
				at->check = CHECK_AT_TABLE;
			is_checked = true;
		}
		if (is_call(at)) {
			is_landing = true;
			is_checked = plan->is_volatile;
			cheapest = NULL;
			has_branched = false;
		}
	}
}

void plan_unit(struct thread *thread, uint64_t address, enum entry_kind kind, struct plan *plan)
{
	struct range region;

	do {
		size_t size = fetch_unit(thread, address, plan, &region);

		plan->is_volatile = region.flags & RANGE_VOLATILE;
		choose_instructions(plan, &region, address, size);
	} while (!is_shown(thread, plan, &region));

	for (struct instruction *at = plan->instructions; at < plan->instructions + plan->count;
	     at++)
		if (at->role == ROLE_JUMP || at->role == ROLE_CALL)
			look_past(at, &region);

	/* A thread must learn that code has been replaced before it runs the new. */
	uint64_t end = next_address(&plan->instructions[plan->count - 1]);
	bool must_check_first = region.flags & (RANGE_ALTERED | RANGE_REPLACES) ||
				address / STRETCH != end / STRETCH ||
				space.session->instruction_limit != UINT64_MAX;
	place_checks(plan, kind != ENTRY_PLAIN, kind == ENTRY_PLAIN && must_check_first);
}
