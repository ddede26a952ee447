/* The runtime's own memory, and the lock on all that its threads share. */
#include "runtime.h"

enum { HEAP_STEP = 256 << 10, HINT_SPAN = 1 << 29, SPINS = 200 };
enum { UNLOCKED, LOCKED, CONTENDED };

enum { MAX_MAPPINGS = 4096 };

struct space space;

/* All but the threads' own. A size of 0 marks a free place. */
static struct mapping {
	void *_Atomic memory;
	_Atomic size_t size;
} mappings[MAX_MAPPINGS];
static atomic_uint mappings_used;

/* The hints keep away from where the kernel puts the program's mappings, so those stay in place. */
static void *map(uint64_t hint, size_t size, int protection)
{
	static _Atomic uint64_t hinted;

	if (!hint)
		hint = space.home - (hinted += (size + PAGE - 1) / PAGE * PAGE) % HINT_SPAN;

	long memory = SYSTEM(mmap, hint, size, protection,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	return is_error(memory) ? NULL : pointer_to(memory);
}

void *map_block(size_t size)
{
	return map(0, size, PROT_READ | PROT_WRITE);
}

/* A mapping that finds no place in the list stays when the runtime leaves. */
void *map_near(uint64_t hint, size_t size, int protection)
{
	void *memory = map(hint, size, protection);

	for (unsigned i = 0; memory && i < MAX_MAPPINGS; i++) {
		size_t none = 0;

		if (mappings[i].size ||
		    !atomic_compare_exchange_strong(&mappings[i].size, &none, size))
			continue;
		mappings[i].memory = memory;
		for (unsigned used = mappings_used; used <= i;)
			atomic_compare_exchange_weak(&mappings_used, &used, i + 1);
		break;
	}
	return memory;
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
	for (struct mapping *mapping = mappings; mapping < mappings + mappings_used; mapping++) {
		if (mapping->memory == memory) {
			mapping->memory = NULL;
			mapping->size = 0;
		}
	}
	SYSTEM(munmap, (long)memory, size);
}

/* Only the image stays, as threads leave through it. */
void unmap_all(void)
{
	for (struct mapping *mapping = mappings; mapping < mappings + mappings_used; mapping++)
		if (mapping->memory)
			SYSTEM(munmap, (long)mapping->memory, mapping->size);
	if (space.arrivals)
		SYSTEM(munmap, (long)space.arrivals, space.arrivals->bytes);
	SYSTEM(munmap, (long)space.session, IMAGE_OFFSET);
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
