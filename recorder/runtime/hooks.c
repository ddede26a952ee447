/*
 * What a thread does at the calls of watched functions: it enters and leaves regions, logs values
 * and fires the trigger. The program must see its own return addresses, so a return is caught by
 * translating the code at that address again, with a hook of its own.
 */
#include "hooks.h"

#include "translator/cache.h"

static struct table return_addresses;
static _Atomic uint64_t last_span;

static struct hooks *hooks(void)
{
	return &space.session->hooks;
}

bool hooks_find(const struct range *region, uint64_t address, struct hook *hook)
{
	uint64_t key = hook_key(region->binary, region->offset + (address - region->start));
	const struct hook_place *place = hook_place_of(hooks(), key);

	*hook = region->binary && place->key == key ? place->hook : (struct hook){0};
	return hook->mask || table_get(&return_addresses, address);
}

static void catch_return(struct thread *thread, uint64_t address)
{
	if (!address || address >= USER_ADDRESS_LIMIT || table_get(&return_addresses, address))
		return;

	bool was_held = clock_hold(thread);
	lock_space(thread);
	table_set(&return_addresses, address, &return_addresses);
	cache_drop_range(address, address + 1);
	unlock_space();
	clock_release(thread, was_held);
}

/* Go keeps frame pointers, and its goroutines move between threads, out of a log's sight. */
static void log_go_callers(struct thread *thread, bool is_call)
{
	struct caller callers[MAX_NOTED_CALLERS];
	uint64_t frame = thread->registers[REG_RBP], words[2];
	size_t count = 0;

	if (is_call && read_program(words, thread->registers[REG_RSP], WORD))
		callers[count++] = (struct caller){*words, thread->registers[REG_RSP]};
	for (; frame && count < MAX_NOTED_CALLERS && read_program(words, frame, sizeof(words));
	     frame = *words)
		callers[count++] = (struct caller){words[1], frame + WORD};
	log_note(thread,
		 (struct note){.kind = NOTE_CALLERS,
			       .size = frame != 0,
			       .data_bytes = count * sizeof(*callers)},
		 callers);
}

/* Tells the collector if the thread has crossed a region's border. */
static void show_region(struct thread *thread, bool is_call)
{
	struct watching *own = &thread->watching;
	bool is_inside = own->span || own->region_calls || own->lingers;

	if (is_inside == own->is_shown_inside)
		return;
	own->is_shown_inside = is_inside;
	if (is_inside && runs_goroutine(thread))
		log_go_callers(thread, is_call);
	log_note(thread,
		 (struct note){.kind = is_inside ? NOTE_REGION_BEGIN : NOTE_REGION_END,
			       .size = is_call},
		 NULL);
}

/* A span goes from --start to --stop. It ends in the threads that it has passed on to as well. */
static void end_span(struct thread *thread)
{
	uint64_t span = thread->watching.span;

	lock_space(thread);
	for (struct thread *other = space.threads; other; other = other->next) {
		if (other->watching.span && (!span || other->watching.span == span)) {
			other->watching.span = 0;
			if (other != thread)
				kick(other);
		}
	}
	unlock_space();
}

static void log_arguments(struct thread *thread, struct hook hook, struct watched_call *call)
{
	static const uint8_t order[2][MAX_WATCHED_ARGUMENTS] = {
		{REG_RDI, REG_RSI, REG_RDX, REG_RCX, REG_R8, REG_R9},
		{REG_RAX, REG_RBX, REG_RCX, REG_RDI, REG_RSI, REG_R8},
	};
	uint64_t values[MAX_WATCHED_ARGUMENTS];
	unsigned count = 0;

	for (uint32_t mask = hook.mask & hooks()->masks[WATCH_ARGUMENTS]; mask; mask &= mask - 1)
		count = TRF_MAX(count, hooks()->argument_counts[__builtin_ctz(mask)]);
	count = TRF_MIN(count, MAX_WATCHED_ARGUMENTS);
	for (unsigned i = 0; i < count; i++)
		values[i] = thread->registers[order[hook.is_go][i]];
	log_values(thread, TRF_VALUES_ARGUMENTS, values, count);
	call->calls_with_arguments = ++thread->watching.calls_with_arguments;
	call->tid = thread->tid;
}

static void log_result(struct thread *thread, const struct watched_call *call)
{
	uint64_t values[] = {thread->registers[REG_RAX],
			     thread->watching.calls_with_arguments - call->calls_with_arguments};

	log_values(thread, TRF_VALUES_RESULT, values, 1 + (call->tid == thread->tid));
}

static void take_call(struct thread *thread, struct hook hook)
{
	const uint32_t *masks = hooks()->masks;
	struct watching *own = &thread->watching;
	uint64_t return_address;

	if (hook.mask & ~hooks()->called)
		hooks()->called |= hook.mask;
	if (hook.is_go)
		follow_goroutine(thread);
	if (!read_program(&return_address, thread->registers[REG_RSP], WORD))
		return;
	/* A loop may go back to a function's start, and so does Go once its stack has grown. */
	if (!(hook.mask &= ~open_mask(thread, return_address)))
		return;

	bool ends_span =
		hook.mask & masks[WATCH_STOP] && (own->span || !(hook.mask & masks[WATCH_START]));
	if (ends_span)
		end_span(thread);
	else if (hook.mask & masks[WATCH_START] && !own->span)
		own->span = ++last_span;
	catch_return(thread, return_address);

	struct watched_call *call = open_call(thread, hook.mask, return_address);
	show_region(thread, true);
	if (hook.mask & masks[WATCH_ARGUMENTS])
		log_arguments(thread, hook, call);
	if (hook.mask & masks[WATCH_TRIGGER]) {
		log_place(thread);
		call->start_time = thread->time;
		call->start_count = thread->count;
	}
}

static void test_trigger(struct thread *thread, const struct watched_call *call)
{
	struct request *request = &thread->slot->request;

	log_place(thread);

	uint64_t length = hooks()->counts ? thread->count - call->start_count
					  : thread->time - call->start_time;
	for (uint64_t longest = hooks()->longest_call; longest < length;)
		if (atomic_compare_exchange_weak(&hooks()->longest_call, &longest, length))
			break;
	if (length < hooks()->shortest_trigger)
		return;

	bool was_held = clock_hold(thread);
	atomic_compare_exchange_strong(&hooks()->trigger_time, &(uint64_t){0}, thread->time);
	request->start_time = call->start_time;
	request->end_time = thread->time;
	request->length = length;
	slot_request(thread, REQUEST_SNAPSHOT);
	clock_release(thread, was_held);
}

/* After tail calls, several calls end at one return. */
static void take_return(struct thread *thread)
{
	struct watched_call call;

	while (close_call(thread, &call)) {
		if (call.mask & hooks()->masks[WATCH_ARGUMENTS])
			log_result(thread, &call);
		if (call.mask & hooks()->masks[WATCH_TRIGGER])
			test_trigger(thread, &call);
	}
	show_region(thread, false);
}

void hooks_take(struct thread *thread, struct hook hook)
{
	take_return(thread);
	if (hook.mask)
		take_call(thread, hook);
}

void hooks_attend(struct thread *thread, bool has_landed)
{
	struct watching *own = &thread->watching;

	/* The jump that follows a load of %rsp is awaited for one tick. */
	if (own->has_loaded_stack && (has_landed || own->awaits_landing)) {
		own->has_loaded_stack = false;
		follow_stack(thread);
	}
	own->awaits_landing = own->has_loaded_stack;
	show_region(thread, false);
}

void hooks_inherit(struct thread *child, const struct thread *parent)
{
	child->watching.span = parent->watching.span;
	child->watching.is_shown_inside = false;
}
