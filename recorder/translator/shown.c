/*
 * The code that a decoder will read: binaries, under pieces of generated code. Whatever runs and
 * differs from that becomes a new piece. A decoder cannot read an instruction that lies in two.
 */
#include "regions.h"

#include "arch/x86/encoding.h"
#include "cache.h"

/* New code goes on for as long as changed bytes are no further apart than this. */
enum { LONGEST_UNCHANGED = 32 };

enum { PIECE_STARTS = 1, PIECE_ENDS = 2 };

/* A page as the recording has it. */
struct shadow {
	uint8_t bytes[PAGE], edges[PAGE];
};

static range_set binaries;
static struct table shadows;

static struct shadow *find_shadow(uint64_t address)
{
	return table_get(&shadows, address / PAGE + 1);
}

/* Each thread's trace must have the old code before this time, and the new code after it. */
static uint64_t change_code(struct thread *thread)
{
	log_interrupt(thread);
	thread_catch_up_with_all(thread);
	space.code_time = thread_time(thread);
	for (struct thread *other = space.threads; other; other = other->next)
		if (other != thread)
			kick(other);
	return space.code_time;
}

/* A child of vfork() has the same code under another pid. */
static void note_for_each_process(struct thread *thread, struct note note, const void *data)
{
	note.pid = space.owner->pid;
	log_note(thread, note, data);
	for (const struct thread *other = space.threads; other; other = other->next) {
		note.pid = other->process->pid;
		if (other->process != space.owner && note.pid && other->tid == note.pid &&
		    !other->is_in_exec)
			log_note(thread, note, data);
	}
}

uint32_t show_binary(struct thread *thread, const struct range *region)
{
	const struct range *shown = ranges_find(&binaries, region->start);
	struct range range = *region;

	if (shown && shown->binary == range.binary && shown->end >= range.end &&
	    shown->start - shown->offset == range.start - range.offset)
		return shown->flags;

	bool replaces = ranges_overlap(&binaries, range.start, range.end);
	for (uint64_t page = range.start; shadows.count && page < range.end; page += PAGE) {
		if (find_shadow(page)) {
			table_set(&shadows, page / PAGE + 1, NULL);
			replaces = true;
		}
	}
	range.flags = replaces ? RANGE_REPLACES : 0;
	ranges_put(&binaries, range);

	/* At new addresses it can be dated before all threads, and then none need know of it. */
	bool is_backdated = !replaces && space.thread_count > 1;
	note_for_each_process(
		thread,
		(struct note){.kind = NOTE_MAP,
			      .time = is_backdated ? space.threaded_since : change_code(thread),
			      .address = range.start,
			      .size = range.end - range.start,
			      .offset = range.offset,
			      .binary = range.binary},
		NULL);
	return range.flags;
}

/* The piece is at most a page long, and its pages have shadows. */
static void show_piece(struct thread *thread, uint64_t start, const uint8_t *bytes, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		struct shadow *shadow = find_shadow(start + done);
		size_t offset = (start + done) % PAGE;

		part = TRF_MIN(size - done, PAGE - offset);
		memcpy(shadow->bytes + offset, bytes + done, part);
		memset(shadow->edges + offset, 0, part);
	}
	find_shadow(start)->edges[start % PAGE] |= PIECE_STARTS;
	find_shadow(start + size - 1)->edges[(start + size - 1) % PAGE] |= PIECE_ENDS;
	cache_drop_range(start, start + size);
	note_for_each_process(thread,
			      (struct note){.kind = NOTE_GENERATED,
					    .data_bytes = size,
					    .time = change_code(thread),
					    .address = start},
			      bytes);
}

static bool read_shown_page(struct thread *thread, uint64_t page, uint8_t bytes[PAGE])
{
	struct range *shown = ranges_find(&binaries, page);
	struct request *request = &thread->slot->request;

	if (!shown)
		return false;
	shown->flags |= RANGE_ALTERED; /* For a region that comes to be mapped here again. */
	request->binary = shown->binary;
	request->offset = shown->offset + (page - shown->start);
	if (!slot_request(thread, REQUEST_FILE_PAGE))
		return false;
	memcpy(bytes, request->page, PAGE);
	return true;
}

/* A binary's code that was copied in place, as to huge pages, stays the binary's. */
static const struct shadow *shadow_of(struct thread *thread, uint64_t address, bool is_anonymous)
{
	struct shadow *shadow = find_shadow(address);
	uint64_t page = address / PAGE * PAGE;
	uint8_t bytes[PAGE];

	if (shadow)
		return shadow;
	shadow = allocate(sizeof(*shadow));
	table_set(&shadows, address / PAGE + 1, shadow);

	bool has_file = read_shown_page(thread, page, shadow->bytes);
	if (read_program(bytes, page, PAGE) &&
	    (!has_file || (is_anonymous && memcmp(bytes, shadow->bytes, PAGE) != 0)))
		show_piece(thread, page, bytes, PAGE);
	return shadow;
}

static uint64_t end_of_change(uint64_t end)
{
	const struct shadow *shadow = find_shadow(end - 1);
	uint64_t page = (end - 1) / PAGE * PAGE;
	uint8_t bytes[PAGE];

	if (!read_program(bytes, page, PAGE))
		return end;
	for (size_t at = end - page; at < PAGE && page + at < end + LONGEST_UNCHANGED; at++)
		if (bytes[at] != shadow->bytes[at])
			end = page + at + 1;
	return end;
}

/* Instructions can overlap. One piece for both keeps them from cutting each other in turn. */
static uint64_t nearby_edge(uint64_t address, int step, uint8_t edge)
{
	const struct shadow *shadow;

	for (uint64_t at = address, left = TRF_X86_LONGEST; left-- && (shadow = find_shadow(at));
	     at += step)
		if (shadow->edges[at % PAGE] & edge)
			return at;
	return address;
}

bool show_instruction(struct thread *thread, uint64_t address, const uint8_t *bytes, size_t size,
		      bool is_anonymous)
{
	const struct shadow *shadow = NULL;
	bool has_changed = false, is_cut = false;
	uint64_t start = address, end = address + size;
	uint8_t piece[PAGE];

	for (uint64_t at = start; at < end; at++) {
		if (!shadow || !(at % PAGE))
			shadow = shadow_of(thread, at, is_anonymous);
		has_changed |= shadow->bytes[at % PAGE] != bytes[at - start];
		is_cut |= shadow->edges[at % PAGE] &
			  ((at > start ? PIECE_STARTS : 0) | (at + 1 < end ? PIECE_ENDS : 0));
	}
	if (!has_changed && !is_cut)
		return true;
	if (!has_changed) {
		start = nearby_edge(start, -1, PIECE_STARTS);
		end = nearby_edge(end - 1, 1, PIECE_ENDS) + 1;
	} else {
		end = TRF_MIN(end_of_change(end), start + PAGE);
	}
	if (read_program(piece, start, end - start))
		show_piece(thread, start, piece, end - start);
	else
		show_piece(thread, address, bytes, size);
	return false;
}
