/* From a fault in translated code back to the program's instruction. */
#include "arch/x86/encoding.h"
#include "cache.h"

/* Where a context has the registers that can stand in for %rip, by their numbers. */
static const uint8_t scratch_places[16] = {
	[5] = REG_RBP, [6] = REG_RSI, [7] = REG_RDI, [13] = REG_R13, [14] = REG_R14, [15] = REG_R15,
};

/* Code that cannot be read any more has changed too. */
static void fail_comparison(uint64_t registers[NGREG])
{
	struct trf_x86_encoding encoding;

	trf_x86_parse(pointer_to(registers[REG_RIP]), TRF_X86_LONGEST, &encoding);
	registers[REG_RIP] += encoding.size;
	registers[REG_EFL] &= ~(uint64_t)ZERO_FLAG;
}

static void take_registers(struct thread *thread, const uint64_t registers[NGREG], unsigned state)
{
	uint64_t *own = thread->registers, r10 = own[REG_R10], r11 = own[REG_R11];

	memcpy(own, registers, sizeof(thread->registers));
	own[REG_EFL] &= ~(uint64_t)RESUME_FLAG;
	if (state & STEP_SAVED_R10)
		own[REG_R10] = r10;
	if (state & STEP_SCRATCH)
		own[scratch_places[state & STEP_SCRATCH]] = thread->spilled_scratch;
	if (!(state & STEP_HAS_R11)) {
		thread->log = pointer_to(registers[REG_R11]);
		own[REG_R11] = r11;
	}
}

enum recovery recover_state(struct thread *thread, uint64_t registers[NGREG], bool is_trap)
{
	uint64_t code = registers[REG_RIP] - is_trap;
	const struct unit *unit = cache_unit_at(code);

	if (!unit)
		return RECOVERED_NOTHING;

	size_t reached = TRF_PARTITION(unit->step_count, i,
				       unit->steps[i].code_offset <= code - (uintptr_t)unit->code);
	if (!reached)
		return RECOVERED_NOTHING;

	const struct step *faulted = &unit->steps[reached - 1], *uncounted = faulted;
	if (faulted->state & STEP_CHECKING) {
		fail_comparison(registers);
		return RECOVERED_STALE;
	}
	take_registers(thread, registers, faulted->state);
	if (faulted->untaken)
		*thread->log++ = log_branches(faulted->untaken, false);
	while (!(uncounted->state & STEP_COUNTED))
		uncounted--;

	uint64_t address = unit->start;
	for (const struct step *step = unit->steps; step < faulted; step++) {
		if (step >= uncounted && step->size)
			count_instruction(thread, address);
		address += step->size;
	}
	thread->registers[REG_RIP] = address;
	if (is_trap) { /* The CPU traces int3 as an interrupt that comes before it. */
		log_interrupt(thread);
		thread->registers[REG_RIP] += faulted->size;
	}
	return RECOVERED_STATE;
}
