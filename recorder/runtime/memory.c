/* The runtime's own memory, and the lock on all that its threads share. */
#include "runtime.h"

enum { HEAP_STEP = 256 << 10, HINT_SPAN = 1 << 29, SPINS = 200 };
enum { UNLOCKED, LOCKED, CONTENDED };

struct space space;

/* The hints keep away from where the kernel puts the program's mappings, so those stay in place. */
void *map_near(uint64_t hint, size_t size, int protection)
{
	static _Atomic uint64_t hinted;

	if (!hint)
		hint = space.home - (hinted += (size + PAGE - 1) / PAGE * PAGE) % HINT_SPAN;

	long memory = SYSTEM(mmap, hint, size, protection,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	return is_error(memory) ? NULL : pointer_to(memory);
}

void *map_zeros(size_t size)
{
	void *memory = map_near(0, size, PROT_READ | PROT_WRITE);

	if (!memory)
		leave_process(current_thread(), UNRECORDED_MEMORY);
	return memory;
}

void populate(void *memory, size_t size)
{
	enum { POPULATE_WRITE = 23 }; /* Since Linux 5.14. */

	SYSTEM(madvise, (long)memory, size, POPULATE_WRITE);
}

void unmap(void *memory, size_t size)
{
	SYSTEM(munmap, (long)memory, size);
}

void *allocate(size_t size)
{
	static uint8_t *next;
	static size_t left;

	size = (size + 7) / 8 * 8;
	if (size > left) {
		next = map_zeros(HEAP_STEP);
		left = HEAP_STEP;
	}
	left -= size;
	next += size;
	return next - size;
}

void lock_space(struct thread *thread)
{
	unsigned state = UNLOCKED;

	for (int spin = 0; !atomic_compare_exchange_strong(&space.lock, &state, LOCKED); spin++) {
		if (spin == SPINS) {
			while (atomic_exchange(&space.lock, CONTENDED) != UNLOCKED)
				wait_while(&space.lock, CONTENDED);
			break;
		}
		state = UNLOCKED;
		__builtin_ia32_pause();
	}
	atomic_store_explicit(&space.lock_holder, thread, memory_order_relaxed);
}

void unlock_space(void)
{
	atomic_store_explicit(&space.lock_holder, NULL, memory_order_relaxed);
	if (atomic_exchange(&space.lock, UNLOCKED) == CONTENDED)
		wake(&space.lock, 1);
}
