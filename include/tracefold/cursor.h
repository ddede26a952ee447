/*
 * A place in a thread's history: a signed position and a direction, as in LLDB.
 *
 * Nothing is clamped, so a cursor may leave the trace and seek back in. Calls that read the item
 * return TRF_ERROR_NO_ITEM while it is outside, and TRF_ERROR_ARGUMENT for a NULL pointer.
 * Use a cursor from one thread at a time; separate cursors may run in parallel.
 */
#ifndef TRACEFOLD_CURSOR_H
#define TRACEFOLD_CURSOR_H

#include <tracefold/trace.h>

struct trf_cursor;

enum trf_seek_origin { TRF_SEEK_START, TRF_SEEK_HERE, TRF_SEEK_END };

/**
 * Open a cursor on the last item of @p thread, running backwards. Decodes the trace if need be.
 * On success, release @p *out with trf_cursor_close(). On failure, @p *out is NULL.
 */
TRF_API enum trf_status trf_cursor_open(struct trf_thread *thread, struct trf_cursor **out,
					struct trf_error *error);

/** Accepts NULL. */
TRF_API void trf_cursor_close(struct trf_cursor *cursor);

/** Does not move the cursor. */
TRF_API void trf_cursor_set_forwards(struct trf_cursor *cursor, bool forwards);
TRF_API bool trf_cursor_is_forwards(const struct trf_cursor *cursor);

/** Whether the cursor is on an item. */
TRF_API bool trf_cursor_has_item(const struct trf_cursor *cursor);
TRF_API bool trf_cursor_has_id(const struct trf_cursor *cursor, uint64_t id);

/** The position, on an item or not. */
TRF_API int64_t trf_cursor_position(const struct trf_cursor *cursor);

/** Move one item in the cursor's direction. Returns trf_cursor_has_item(). */
TRF_API bool trf_cursor_next(struct trf_cursor *cursor);

/**
 * A positive @p offset is later, whatever the direction; 0 from TRF_SEEK_END is the last item.
 * The cursor moves even if that is outside the trace, which is TRF_ERROR_NO_ITEM. It stays on
 * TRF_ERROR_ARGUMENT: an unknown origin, or a position that does not fit 64 bits.
 */
TRF_API enum trf_status trf_cursor_seek(struct trf_cursor *cursor, int64_t offset,
					enum trf_seek_origin origin);

/** On TRF_ERROR_NO_ITEM the cursor stays. */
TRF_API enum trf_status trf_cursor_go_to_id(struct trf_cursor *cursor, uint64_t id);

/**
 * Go to the first item whose time is @p time_ns or later, to within 0.001 ns: the one that was
 * running then. The cursor stays on TRF_ERROR_NO_ITEM, and on TRF_ERROR_UNAVAILABLE, which means
 * that the thread has no times.
 */
TRF_API enum trf_status trf_cursor_go_to_time(struct trf_cursor *cursor, double time_ns);

TRF_API enum trf_status trf_cursor_item(struct trf_cursor *cursor, struct trf_item *item);

/**
 * Read up to @p capacity items, from the current one on in the cursor's direction, and move past
 * them. @p *count is 0, with TRF_OK, once the cursor is outside the trace.
 */
TRF_API enum trf_status trf_cursor_read(struct trf_cursor *cursor, struct trf_item *items,
					size_t capacity, size_t *count);

/** One value of the item. TRF_ERROR_WRONG_KIND if the item is of a kind that has none. */
TRF_API enum trf_status trf_cursor_address(struct trf_cursor *cursor, uint64_t *address);
TRF_API enum trf_status trf_cursor_event(struct trf_cursor *cursor, enum trf_event *event);
TRF_API enum trf_status trf_cursor_error(struct trf_cursor *cursor, char text[TRF_ERROR_TEXT_SIZE]);
TRF_API enum trf_status trf_cursor_sync_offset(struct trf_cursor *cursor, uint64_t *offset);

/** From the latest such event at or before the item. TRF_ERROR_UNAVAILABLE if there is none. */
TRF_API enum trf_status trf_cursor_cpu(struct trf_cursor *cursor, uint32_t *cpu);
TRF_API enum trf_status trf_cursor_hardware_clock(struct trf_cursor *cursor, uint64_t *tsc);

/**
 * When the item was complete, in nanoseconds since the trace began: on the clock of the calls, and
 * never decreasing within a thread. TRF_ERROR_UNAVAILABLE before the first clock reading, or if the
 * clock's rate is unknown.
 */
TRF_API enum trf_status trf_cursor_time(struct trf_cursor *cursor, double *time_ns);

/** What is unknown is NULL or 0. The strings live as long as the trace. */
struct trf_location {
	const char *module; /* Its path on the traced machine. */
	const char *symbol;
	const char *inlined; /* The innermost inlined function. */
	const char *source;
	uint64_t symbol_offset, inlined_offset;
	uint32_t line, column;
	uint64_t reserved[4];
};

/** Where the current instruction is in the program. TRF_ERROR_WRONG_KIND for other items. */
TRF_API enum trf_status trf_cursor_location(struct trf_cursor *cursor,
					    struct trf_location *location);

#endif
