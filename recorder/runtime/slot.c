/* A thread's side of its slot in the session. */
#include "runtime.h"

bool collector_is_gone(void)
{
	/* A mutex starts with its futex. */
	const atomic_uint *owner = (const atomic_uint *)&space.session->alive;

	return space.session->is_deserted || *owner & FUTEX_OWNER_DIED;
}

bool session_is_closed(void)
{
	return space.session->is_closed || collector_is_gone();
}

/* mremap() with an old size of 0 maps shared memory again, and needs no descriptor. */
bool slot_attach(struct thread *thread, uint32_t index)
{
	uint64_t offset = slot_offset(index);

	thread->ring_bytes = TRF_MIN(thread->ring_bytes, slot_ring_bytes(index));

	size_t size = SLOT_HEADER_BYTES + thread->ring_bytes;
	long file = SYSTEM(mremap, (long)space.session, 0, offset + size, MREMAP_MAYMOVE);
	if (is_error(file))
		return false;

	long moved = SYSTEM(mremap, file + offset, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
			    (long)thread->slot);
	unmap(pointer_to(file), offset + (is_error(moved) ? size : 0));
	if (is_error(moved))
		return false;

	struct slot *slot = thread->slot;
	if (slot->ring_bytes) /* The thread had it before an exec. */
		thread->ring_bytes = slot->ring_bytes;
	slot->ring_bytes = thread->ring_bytes;
	thread->slot_index = index;
	thread->announced = slot->head;
	thread->lap_start = slot->head & -(uint64_t)thread->ring_bytes;
	thread->log = thread->last_mark = slot_ring(slot) + (slot->head - thread->lap_start);
	thread->count = slot->count;
	thread->hash = slot->hash;
	return true;
}

void slot_announce(struct thread *thread)
{
	struct session *session = space.session;

	slot_set_add(&session->ready, thread->slot_index);
	session->log_bell++;
	if (session->idle_workers)
		wake(&session->log_bell, 1);
}

/* The collector may give the slot to another thread at once. */
void slot_end(struct thread *thread)
{
	thread->slot->has_ended = true;
	slot_announce(thread);
}

bool slot_request(struct thread *thread, enum request_kind kind)
{
	struct slot *slot = thread->slot;

	if (collector_is_gone())
		return false;
	slot->request.is_granted = false;
	slot->pending = kind;
	slot_set_add(&space.session->asking, thread->slot_index);
	space.session->request_bell++;
	wake(&space.session->request_bell, 1);
	while (slot->pending != REQUEST_NONE && !collector_is_gone())
		wait_briefly(thread, &slot->pending, kind);
	return slot->pending == REQUEST_NONE && slot->request.is_granted;
}
