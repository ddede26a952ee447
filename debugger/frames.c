/*
 * The stack, as memory that gdb can read. The unwinder in extension.py cannot send a packet of its
 * own, as that makes gdb free the frames that it is unwinding.
 */
#include "stub.h"

#include <string.h>

/* Placeholders, at addresses that x86-64 cannot have. extension.py has the same numbers. */
#define SIGNAL_FRAMES_ADDRESS UINT64_C(0xbad1000000000000)

/* Each thread has 4 GiB here, by its number: gdb's Python may read memory as any thread. */
#define CALLS_ADDRESS UINT64_C(0xbb00000000000000)

/* Linux's ucontext has the interrupted address at this offset. */
enum { SIGNAL_FRAME_SIZE = 256, SAVED_RIP_OFFSET = 168, AREA_BITS = 48 };

enum call_kind { CALL_PLAIN, CALL_HANDLER, CALL_ROOT };

/* The table has these from the innermost call on, and the address 0 after the outermost. */
struct call_record {
	uint64_t address, function, depth, kind;
};

static uint64_t hash_name(const char *name)
{
	uint64_t hash = 0;

	for (; name && *name; name++)
		hash = hash * 1000003 + (uint8_t)*name;
	return hash;
}

/* The C library's start of a process or a thread, whose unwind tables say that it has no caller. */
static bool is_root(const struct trf_stack_frame *frame)
{
	return (frame->function &&
		(!strcmp(frame->function, "_start") || strstr(frame->function, "clone"))) ||
	       (frame->image && !strncmp(frame->image, "libc.so", strlen("libc.so")));
}

static struct call_record describe_call(const struct stack *stack, uint64_t index)
{
	/* Those past the outermost differ in depth too, or gdb would call the stack corrupt. */
	if (index >= stack->count)
		return (struct call_record){.depth = stack->count - index};

	const struct trf_stack_frame *frame = &stack->frames[index];
	bool is_outermost = index + 1 == stack->count;
	return (struct call_record){frame->address, hash_name(frame->function),
				    stack->count - index,
				    frame->is_handler		     ? CALL_HANDLER
				    : is_outermost && is_root(frame) ? CALL_ROOT
								     : CALL_PLAIN};
}

static size_t read_calls(struct stub *stub, uint64_t place, uint8_t *bytes, size_t size)
{
	const struct track *track = track_numbered(&stub->process, place >> 32);
	uint32_t offset = (uint32_t)place;
	struct call_record record;

	if (!track || offset % sizeof(record) || size % sizeof(record) ||
	    stack_load(&stub->stack, track->at) != TRF_OK)
		return 0;
	for (size_t done = 0; done < size; done += sizeof(record)) {
		record = describe_call(&stub->stack, (offset + done) / sizeof(record));
		memcpy(bytes + done, &record, sizeof(record));
	}
	return size;
}

size_t read_frames(struct stub *stub, uint64_t address, uint8_t *bytes, size_t size)
{
	uint64_t offset = address % (UINT64_C(1) << AREA_BITS), area = address - offset;

	if (address >> 56 == CALLS_ADDRESS >> 56)
		return read_calls(stub, address - CALLS_ADDRESS, bytes, size);
	if (area == SIGNAL_CODE_ADDRESS) {
		for (size_t i = 0; i < size; i++)
			bytes[i] = offset + i < SIGNAL_RETURN_SIZE ? signal_return[offset + i] : 0;
		return size;
	}
	if (area != SIGNAL_FRAMES_ADDRESS || offset % SIGNAL_FRAME_SIZE != SAVED_RIP_OFFSET ||
	    size != sizeof(uint64_t) || stack_load(&stub->stack, stub->examined->at) != TRF_OK)
		return 0;

	struct call_record interrupted = describe_call(&stub->stack, offset / SIGNAL_FRAME_SIZE);
	memcpy(bytes, &interrupted.address, size);
	return size;
}
