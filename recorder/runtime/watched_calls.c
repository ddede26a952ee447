/* A thread's open calls of watched functions, through exceptions and switches of stacks. */
#include "hooks.h"

#include "translator/table.h"

/* A leap up the stack by more than this is taken for a switch to another, which ends no call. */
enum { LONGEST_UNWINDING = 8 << 20 };

/* Calls that were unwound look like those of a coroutine that waits, so only the latest stay. */
enum { MOST_LEFT = 256 };

/* The start of Go's struct g, which is the same since Go 1.17. Its struct m starts with its g0. */
struct goroutine {
	uint64_t stack_low, stack_high, guards[2], panic, defer, m;
};

/* Both need the lock. */
static struct table calls_by_goroutine;
static struct watched_call *spare_calls;

/* False unless %r14 is a goroutine of the program's own, on whose stack the thread is. */
static bool read_goroutine(const struct thread *thread, struct goroutine *goroutine)
{
	uint64_t address = thread->registers[REG_R14], sp = thread->registers[REG_RSP], g0;

	return space.session->hooks.has_go &&
	       read_program(goroutine, address, sizeof(*goroutine)) && goroutine->stack_low <= sp &&
	       sp < goroutine->stack_high && read_program(&g0, goroutine->m, sizeof(g0)) &&
	       g0 != address;
}

bool runs_goroutine(const struct thread *thread)
{
	struct goroutine goroutine;

	return read_goroutine(thread, &goroutine);
}

/* What slots are counted from. */
static uint64_t origin(const struct thread *thread)
{
	struct goroutine goroutine;

	return thread->watching.goroutine && read_goroutine(thread, &goroutine)
		       ? goroutine.stack_high
		       : 0;
}

static bool makes_region(const struct watched_call *call)
{
	return !call->is_left && call->mask & space.session->hooks.masks[WATCH_FUNCTION];
}

static void release(struct watching *own, struct watched_call **link)
{
	struct watched_call *call = *link;

	own->region_calls -= makes_region(call);
	*link = call->outer;
	call->outer = own->spare;
	own->spare = call;
}

uint32_t open_mask(const struct thread *thread, uint64_t return_address)
{
	uint64_t slot = thread->registers[REG_RSP] - origin(thread);
	uint32_t mask = 0;

	for (const struct watched_call *call = thread->watching.calls;
	     call && call->slot == slot && call->return_address == return_address && !call->is_left;
	     call = call->outer)
		mask |= call->mask;
	return mask;
}

struct watched_call *open_call(struct thread *thread, uint32_t mask, uint64_t return_address)
{
	struct watching *own = &thread->watching;
	uint64_t slot = thread->registers[REG_RSP] - origin(thread);

	for (struct watched_call **link = &own->calls; *link && (*link)->is_left;) {
		if ((*link)->slot == slot)
			release(own, link);
		else
			link = &(*link)->outer;
	}

	struct watched_call *call = own->spare;
	if (call) {
		own->spare = call->outer;
	} else {
		lock_space(thread);
		call = spare_calls ? spare_calls : allocate(sizeof(*call));
		spare_calls = call->outer;
		unlock_space();
	}
	*call = (struct watched_call){own->calls, slot, return_address, .mask = mask};
	own->region_calls += makes_region(call);
	return own->calls = call;
}

static bool has_returned(const struct thread *thread, const struct watched_call *call, uint64_t sp)
{
	return !call->is_left && call->return_address == thread->registers[REG_RIP] &&
	       call->slot + WORD == sp;
}

bool close_call(struct thread *thread, struct watched_call *call)
{
	struct watching *own = &thread->watching;
	uint64_t sp = own->calls ? thread->registers[REG_RSP] - origin(thread) : 0;

	/* Coroutines' calls do not nest, so the one that returns need not be the latest. */
	for (struct watched_call **link = &own->calls; *link; link = &(*link)->outer) {
		if (has_returned(thread, *link, sp)) {
			*call = **link;
			release(own, link);
			return true;
		}
		if (!own->has_switched && !(*link)->is_left && (*link)->slot >= sp)
			break;
	}
	return false;
}

/* A goroutine takes its calls with it. Those that are in none are put by under their thread. */
void follow_goroutine(struct thread *thread)
{
	struct watching *own = &thread->watching;
	const stack_t *for_signals = &thread->alternate_stack;
	uint64_t next = runs_goroutine(thread) ? thread->registers[REG_R14] : 0;
	uint64_t old_key = own->goroutine ? own->goroutine : (uintptr_t)thread;
	uint64_t new_key = next ? next : (uintptr_t)thread;

	if (next == own->goroutine ||
	    thread->registers[REG_RSP] - (uintptr_t)for_signals->ss_sp < for_signals->ss_size)
		return;
	if (own->calls || table_get(&calls_by_goroutine, new_key)) {
		lock_space(thread);
		table_set(&calls_by_goroutine, old_key, own->calls);
		own->calls = table_set(&calls_by_goroutine, new_key, NULL);
		unlock_space();
	}
	own->goroutine = next;
	own->lingers = !next && own->region_calls;
	own->region_calls = 0;
	for (const struct watched_call *call = own->calls; call; call = call->outer)
		own->region_calls += makes_region(call);
}

void follow_stack(struct thread *thread)
{
	struct watching *own = &thread->watching;
	unsigned left = 0;

	follow_goroutine(thread);

	uint64_t base = origin(thread), sp = thread->registers[REG_RSP] - base, found;
	own->has_switched = false;
	for (struct watched_call **link = &own->calls, *call; (call = *link);) {
		own->region_calls -= makes_region(call);
		if (sp - call->slot - 1 < LONGEST_UNWINDING)
			call->is_left = !has_returned(thread, call, sp);
		else if (call->is_left && call->slot - sp < LONGEST_UNWINDING)
			call->is_left = !read_program(&found, base + call->slot, WORD) ||
					found != call->return_address;
		own->region_calls += makes_region(call);
		own->has_switched |= call->outer && call->outer->slot < call->slot;
		if (call->is_left && ++left > MOST_LEFT)
			release(own, link);
		else
			link = &call->outer;
	}
}

void drop_calls(struct thread *thread)
{
	struct watching *own = &thread->watching;

	while (own->calls)
		release(own, &own->calls);
	for (struct watched_call *call; (call = own->spare); spare_calls = call) {
		own->spare = call->outer;
		call->outer = spare_calls;
	}
}
