#include "cache.h"

#include "emit.h"

enum { UNIT_ROOM = 32 << 10, ARENA_HEAD = HUGE_PAGE };
enum { SMALL_PAGED_BYTES = 512 << 10 };
enum { ARENA_BYTES = ARENA_HEAD + 2 * ZONE_BYTES };
enum { NEARBY = 5 << 28, DISTANCE = 1 << 28 };

/* The cache is emptied when dropped code is more than this, and more than the rest. */
enum { MAX_DROPPED_BYTES = 16 << 20 };

static struct arena *_Atomic arenas;
static struct table entries, units_by_page;
static _Atomic size_t live_bytes, dropped_bytes;
static _Atomic uint32_t generation;

_Static_assert(sizeof(struct arena) <= ARENA_HEAD, "the hot zone follows the arena");

static size_t cold_room(const struct arena *arena)
{
	return arena->hot_zone + 2 * (size_t)ZONE_BYTES - arena->cold;
}

static bool has_room(const struct arena *arena)
{
	return arena->hot + UNIT_ROOM <= arena->hot_zone + ZONE_BYTES &&
	       cold_room(arena) >= 2 * (size_t)UNIT_ROOM && arena->unit_count < MAX_ARENA_UNITS;
}

/* Large programs gain from huge pages, but small ones should not have to clear any. */
static uint8_t *start_zone(uint8_t *zone)
{
	SYSTEM(madvise, (long)zone + HUGE_PAGE, ZONE_BYTES - HUGE_PAGE, MADV_HUGEPAGE);
	return zone + HUGE_PAGE - SMALL_PAGED_BYTES;
}

/* Below the code, since a heap grows up from a program's end. */
static struct arena *add_arena(uint64_t address)
{
	uint64_t hint = address - DISTANCE;

	if (address - space.home < NEARBY)
		hint = space.home + DISTANCE;
	for (const struct arena *other = arenas; other; other = other->next)
		hint -= other->serves - address + NEARBY < 2 * (uint64_t)NEARBY ? ARENA_BYTES : 0;

	struct arena *arena = map_near(hint / HUGE_PAGE * HUGE_PAGE, ARENA_BYTES,
				       PROT_READ | PROT_WRITE | PROT_EXEC);
	if (!arena)
		leave_process(current_thread(), UNRECORDED_MEMORY);
	arena->serves = address;
	arena->hot_zone = (uint8_t *)arena + ARENA_HEAD;
	arena->hot = start_zone(arena->hot_zone);
	arena->cold = start_zone(arena->hot_zone + ZONE_BYTES);
	for (int kind = 0; kind < LANDING_KINDS; kind++) {
		arena->missed[kind] = arena->cold;
		emit_jump_by_thread(&arena->cold, FIELD(missed) + kind * sizeof(void *));
	}
	arena->next = arenas;
	arenas = arena;
	return arena;
}

struct arena *cache_arena_for(uint64_t address)
{
	/* There is no room near low code, but it can use absolute addresses from anywhere. */
	if (address < UINT64_C(1) << 32)
		address = space.home + NEARBY / 2;
	for (struct arena *arena = arenas; arena; arena = arena->next)
		if (arena->serves - address + NEARBY < 2 * (uint64_t)NEARBY && has_room(arena))
			return arena;
	return add_arena(address);
}

static struct arena *arena_at(uint64_t code)
{
	struct arena *arena = arenas;

	while (arena && code - (uintptr_t)arena >= ARENA_BYTES)
		arena = arena->next;
	return arena;
}

const struct unit *cache_unit_at(uint64_t code)
{
	const struct arena *arena = arena_at(code);

	if (!arena)
		return NULL;
#define UNIT(index) ((const struct unit *)(arena->hot_zone + arena->units[index]))
	size_t before = TRF_PARTITION(arena->unit_count, i, (uintptr_t)UNIT(i)->code <= code);
	const struct unit *unit = before ? UNIT(before - 1) : NULL;
#undef UNIT
	return unit && code - (uintptr_t)unit->code < unit->code_bytes ? unit : NULL;
}

struct entry *cache_find(uint64_t address, enum entry_kind kind)
{
	return address >> 62 ? NULL : table_get(&entries, entry_key(address, kind));
}

/* Other threads may be running the branch. Its displacement lies in one cache line. */
static void point(struct exit *exit, const uint8_t *target)
{
	uint8_t *site = exit_site(exit);

	__asm__ volatile("movl %1, %0"
			 : "=m"(*(uint8_t(*)[4])site)
			 : "r"((uint32_t)(target - (site + 4)))
			 : "memory");
}

void cache_link(struct exit *exit, struct entry *entry)
{
	const uint8_t *code = exit->has_branches ? entry->code : entry->body, *target = code;

	if (exit->is_linked)
		return;
	if (!is_in_reach(exit_site(exit) + 4, (uintptr_t)target)) {
		struct arena *arena = arena_at((uintptr_t)exit);

		if (cold_room(arena) < UNIT_ROOM)
			return;
		target = arena->cold;
		EMIT(&arena->cold, "\xff\x25\0\0\0\0"); /* jmp *0(%rip) */
		emit_64(&arena->cold, (uintptr_t)code);
	}
	exit->is_linked = true;
	exit->next_link = entry->links;
	entry->links = exit;
	point(exit, target);
}

/* Threads' tables may still lead to a landing, and so its check must fail. */
static void close_entry(struct entry *entry)
{
	if (entry->key % 4 < LANDING_KINDS)
		*(volatile uint8_t *)&entry->code[LANDING_TAG_BYTE] = 0x7f;
	for (struct exit *exit = entry->links; exit; exit = exit->next_link) {
		exit->is_linked = false;
		point(exit, (const uint8_t *)(exit + 1));
	}
	entry->links = NULL;
}

void cache_add_unit(struct arena *arena, struct unit *unit)
{
	arena->units[arena->unit_count] = (uint8_t *)unit - arena->hot_zone;
	atomic_store_explicit(&arena->unit_count, arena->unit_count + 1, memory_order_release);
	atomic_store_explicit(&live_bytes, live_bytes + unit->code_bytes, memory_order_relaxed);
	unit->next = table_set(&units_by_page, unit->start / PAGE + 1, unit);
	for (struct entry *entry = unit->entries; entry < unit->entries + unit->entry_count;
	     entry++) {
		struct entry *old = table_set(&entries, entry->key, entry);

		if (old)
			close_entry(old);
	}
}

void cache_drop_unit(struct unit *unit)
{
	if (unit->is_dropped)
		return;
	unit->is_dropped = true;
	live_bytes -= unit->code_bytes;
	dropped_bytes += unit->code_bytes;
	for (struct entry *entry = unit->entries; entry < unit->entries + unit->entry_count;
	     entry++) {
		if (table_get(&entries, entry->key) == entry)
			table_set(&entries, entry->key, NULL);
		close_entry(entry);
	}
}

void cache_drop_range(uint64_t start, uint64_t end)
{
	for (uint64_t page = (TRF_MAX(start, MAX_UNIT_BYTES) - MAX_UNIT_BYTES) / PAGE;
	     page * PAGE < end; page++) {
		struct unit *first = table_get(&units_by_page, page + 1), *kept = first;

		for (struct unit **link = &kept, *unit; (unit = *link);) {
			if (unit->start < end && start < unit->start + unit->size)
				cache_drop_unit(unit);
			if (unit->is_dropped)
				*link = unit->next;
			else
				link = &unit->next;
		}
		if (kept != first)
			table_set(&units_by_page, page + 1, kept);
	}
}

/* A parked thread holds no address in the cache, but for those in its tables. */
static void empty_cache(struct thread *thread)
{
	bool is_alone = process_pause(thread);

	lock_space(thread);
	for (const struct thread *other = space.threads; other; other = other->next)
		is_alone &= other->process == thread->process;
	if (is_alone && dropped_bytes) {
		for (struct arena *arena; (arena = arenas);) {
			arenas = arena->next;
			unmap(arena, ARENA_BYTES);
		}
		table_clear(&entries);
		table_clear(&units_by_page);
		live_bytes = 0;
		generation++;
	}
	dropped_bytes = 0;
	unlock_space();
	process_resume(thread);
}

void cache_attend(struct thread *thread)
{
	if (dropped_bytes > MAX_DROPPED_BYTES && dropped_bytes > live_bytes)
		empty_cache(thread);
	if (thread->cache_generation != generation) {
		thread->cache_generation = generation;
		if (SYSTEM(madvise, (long)thread->tables, sizeof(thread->tables), MADV_DONTNEED))
			memset(thread->tables, 0, sizeof(thread->tables));
	}
}
