#include "calls.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_INLINED = 256, SYSCALL_SIZE = 2, KNOWN_ADDRESSES = 1024 };

const uint8_t signal_return[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};

bool is_in_signal_return(struct place place)
{
	uint64_t before = place.size == SYSCALL_SIZE ? SIGNAL_RETURN_SIZE - SYSCALL_SIZE : 0;
	uint8_t bytes[SIGNAL_RETURN_SIZE];
	size_t count;

	return trf_thread_read_memory(place.track->thread, place.id, place.address - before, bytes,
				      sizeof(bytes), &count, NULL) == TRF_OK &&
	       count == sizeof(bytes) && !memcmp(bytes, signal_return, count);
}

enum trf_status stack_load(struct stack *stack, struct place place)
{
	if (stack->place.track == place.track && stack->place.id == place.id)
		return TRF_OK;
	stack->place.track = NULL;
	TRY(trf_cursor_go_to_id(place.track->cursor, place.id));
	for (;;) {
		TRY(trf_cursor_stack(place.track->cursor, false, stack->frames, stack->capacity,
				     &stack->count, NULL));
		if (stack->count <= stack->capacity)
			break;
		free(stack->frames);
		stack->frames = calloc(2 * stack->count, sizeof(*stack->frames));
		stack->capacity = stack->frames ? 2 * stack->count : 0;
		if (!stack->frames)
			return TRF_ERROR_MEMORY;
	}
	if (stack->count)
		stack->frames[0].address = place.address;
	stack->place = place;
	return TRF_OK;
}

enum trf_status call_at(struct place place, struct trf_call *call)
{
	struct track *track = place.track;

	if (!track->navigator)
		TRY(trf_navigator_open(track->thread, NULL, &track->navigator, NULL));
	return trf_navigator_call_at(track->navigator, place.id, call, NULL);
}

static enum trf_status place_beyond(const struct process *process, struct track *track,
				    const struct trf_call *call, bool forwards, struct place *found)
{
	uint64_t id = forwards ? call->end_id : call->start_id - 1;
	struct trf_thread *thread;

	if ((forwards ? call->end : call->start) == TRF_EDGE_SWITCH) {
		enum trf_status status = trf_navigator_follow_switch(track->navigator, call,
								     forwards, &thread, &id, NULL);

		/* A stack that is never taken up again ends where it is left. */
		if (status == TRF_OK)
			track = track_of(process, thread);
		else if (status != TRF_ERROR_NO_ITEM)
			return status;
	}
	return track ? place_from(track, (int64_t)id, forwards, found, NULL) : TRF_ERROR_NO_ITEM;
}

enum trf_status leave_call(const struct process *process, struct place place, uint32_t depth,
			   bool forwards, struct place *found)
{
	struct trf_call call;

	TRY(call_at(place, &call));
	while (call.depth >= depth) {
		while (call.depth > depth)
			TRY(trf_navigator_caller(place.track->navigator, &call, &call, NULL));
		TRY(place_beyond(process, place.track, &call, forwards, &place));
		if ((forwards ? call.end : call.start) == TRF_EDGE_UNSEEN)
			break;
		TRY(call_at(place, &call));
	}
	*found = place;
	return TRF_OK;
}

/* Tells apart the copies of functions that are inlined @p levels deep. It is 0 outside them all. */
static enum trf_status name_copy(struct place place, uint64_t address, size_t levels,
				 uint64_t *name)
{
	struct trf_location chain[MAX_INLINED];
	size_t count;

	*name = 0;
	TRY(trf_thread_locate(place.track->thread, place.id, address, chain, MAX_INLINED, &count,
			      NULL));
	if (count > MAX_INLINED)
		return TRF_ERROR_UNSUPPORTED;
	for (size_t i = 1; count > levels && i <= levels; i++) {
		const struct trf_location *call = &chain[count - i];

		*name = *name * 1000003 + ((uint64_t)call->line << 16) + call->column + 1;
		for (const char *letter = call[-1].inlined; letter && *letter; letter++)
			*name = *name * 31 + (uint8_t)*letter;
	}
	return TRF_OK;
}

/*
 * Walks through the call at @p depth, over its callees, for as long as it is in one inlined copy.
 */
static enum trf_status leave_copy(const struct process *process, struct place place, uint32_t depth,
				  size_t levels, uint64_t copy, bool forwards, struct place *found)
{
	uint64_t inside[KNOWN_ADDRESSES] = {0};

	for (struct trf_call call;;) {
		uint64_t *known = &inside[place.address % KNOWN_ADDRESSES], name = copy;

		if (*known != place.address)
			TRY(name_copy(place, place.address, levels, &name));
		if (name != copy)
			break;
		*known = place.address;
		TRY(place_beside(place, forwards, &place, NULL));
		if (inside[place.address % KNOWN_ADDRESSES] == place.address)
			continue;
		TRY(call_at(place, &call));
		if (call.depth < depth)
			break;
		TRY(leave_call(process, place, depth + 1, forwards, &place));
	}
	*found = place;
	return TRF_OK;
}

enum trf_status leave_frame(const struct process *process, struct stack *stack, struct place place,
			    size_t calls, size_t inlined, bool forwards, struct place *found)
{
	struct trf_call call;
	uint64_t copy;

	TRY(call_at(place, &call));
	TRY(stack_load(stack, place));
	if (calls >= stack->count)
		return TRF_ERROR_ARGUMENT;

	/* A call that crashed at once holds no item, so it is on the stack only. */
	uint32_t innermost = call.depth + (!place.size && stack->count > call.depth + 1);
	if (calls > innermost)
		return TRF_ERROR_ARGUMENT;

	uint32_t depth = innermost - calls;
	if (!place.size && !inlined && forwards)
		return TRF_ERROR_NO_ITEM;
	if (depth > call.depth && !inlined)
		return place_beside(place, false, found, NULL);
	if (!inlined)
		return leave_call(process, place, depth, forwards, found);

	bool is_return_address = calls && !stack->frames[calls - 1].is_handler;
	TRY(name_copy(place, stack->frames[calls].address - is_return_address, inlined, &copy));
	if (!copy)
		return TRF_ERROR_UNAVAILABLE;
	TRY(leave_call(process, place, depth + 1, forwards, &place));
	return leave_copy(process, place, depth, inlined, copy, forwards, found);
}
