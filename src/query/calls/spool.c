#include "query/calls/spool.h"

#include "base/reader.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_IN_MEMORY = 80 << 20, READ_SIZE = 4096 };

/*
 * An event starts with a word that has its kind, code and flag, and then for each field
 * that follows, whether it has 0, 2, 4 or 8 bytes. Fields are copied whole, so some room must
 * follow.
 */
enum { FIELDS = 5, HEAD_SIZE = 4, EVENT_ROOM = HEAD_SIZE + 8 * FIELDS, FIRST_SIZE_BIT = 17 };

static const char *folder(void)
{
	const char *chosen = getenv("TMPDIR");

	return chosen && *chosen ? chosen : "/tmp";
}

static enum trf_status fail(struct trf_error *error)
{
	return trf_fail(
		error, TRF_ERROR_IO,
		"cannot sort the calls by strand in a temporary file in %s: %m; set TMPDIR, or choose fewer calls",
		folder());
}

static int open_nameless(void)
{
	char *path;

	if (asprintf(&path, "%s/tracefold-XXXXXX", folder()) < 0)
		return -1;

	int file = mkostemp(path, O_CLOEXEC);
	if (file >= 0)
		unlink(path);
	free(path);
	return file;
}

static enum trf_status write_out(struct trf_spool *spool, struct trf_error *error)
{
	const uint8_t *bytes = spool->newest.items;
	size_t left = spool->newest.count;

	if (!spool->written && (spool->file = open_nameless()) < 0)
		return fail(error);
	spool->written += spool->newest.count;
	spool->newest.count = 0;
	for (ssize_t done; left; left -= done, bytes += done)
		if ((done = TEMP_FAILURE_RETRY(write(spool->file, bytes, left))) <= 0)
			return fail(error);
	return TRF_OK;
}

/* What stands for sifted calls has their count for an id. */
static uint64_t id_mask(unsigned kind)
{
	return -(uint64_t)(kind != TRF_CALL_SIFTED);
}

static uint8_t *pack(uint8_t *at, const struct trf_call_event *event, struct trf_spool_place *place)
{
	const uint64_t fields[FIELDS] = {event->id - (place->id & id_mask(event->kind)),
					 event->ticks - place->ticks, event->value, event->function,
					 event->depth};
	uint32_t head = event->kind | event->code << 8 | event->is_unseen << 16;
	uint8_t *end = at + HEAD_SIZE;

#pragma GCC unroll 5
	for (size_t i = 0; i < FIELDS; i++) {
		unsigned size =
			(fields[i] > 0) + (fields[i] > UINT16_MAX) + (fields[i] > UINT32_MAX);

		memcpy(end, &(uint64_t){htole64(fields[i])}, sizeof(uint64_t));
		end += 1U << size & ~1U;
		head |= size << (FIRST_SIZE_BIT + 2 * i);
	}
	memcpy(at, &(uint32_t){htole32(head)}, HEAD_SIZE);
	place->id += fields[0] & id_mask(event->kind);
	place->ticks = event->ticks;
	return end;
}

static const uint8_t *unpack(const uint8_t *at, struct trf_call_event *event,
			     struct trf_spool_place *place)
{
	static const uint64_t masks[] = {0, UINT16_MAX, UINT32_MAX, UINT64_MAX};
	uint32_t head = trf_load_le(at, HEAD_SIZE);
	uint64_t fields[FIELDS];
	uint8_t kind = head;

	at += HEAD_SIZE;
#pragma GCC unroll 5
	for (size_t i = 0; i < FIELDS; i++) {
		unsigned size = head >> (FIRST_SIZE_BIT + 2 * i) & 3;

		fields[i] = trf_load_le(at, sizeof(uint64_t)) & masks[size];
		at += 1U << size & ~1U;
	}
	*event = (struct trf_call_event){fields[0] + (place->id & id_mask(kind)),
					 place->ticks += fields[1],
					 fields[2],
					 fields[3],
					 fields[4],
					 kind,
					 head >> 8,
					 .is_unseen = head >> 16 & 1};
	place->id += fields[0] & id_mask(kind);
	return at;
}

enum trf_status trf_spool_add(struct trf_spool *spool, const struct trf_call_event *events,
			      size_t count, struct trf_error *error)
{
	if (!count)
		return TRF_OK;
	if (spool->newest.count > MOST_IN_MEMORY)
		TRF_TRY(write_out(spool, error));
	if (!TRF_RESERVE(&spool->newest, spool->newest.count + (count + 1) * EVENT_ROOM))
		return trf_no_memory(error);

	struct trf_spool_place end = spool->end;
	uint8_t *at = spool->newest.items + spool->newest.count;
	for (size_t i = 0; i < count; i++)
		at = pack(at, &events[i], &end);
	spool->newest.count = at - spool->newest.items;
	end.offset = spool->written + spool->newest.count;
	spool->end = end;
	return TRF_OK;
}

enum trf_status trf_spool_read(const struct trf_spool *spool, struct trf_spool_place *place,
			       uint64_t end_offset, struct trf_call_event *events, size_t *count,
			       struct trf_error *error)
{
	uint8_t old[READ_SIZE + 2 * EVENT_ROOM];
	const uint8_t *first = old;
	size_t size = end_offset - place->offset, taken = 0;

	if (place->offset >= spool->written) {
		first = spool->newest.items + (place->offset - spool->written);
	} else {
		/* An event that starts within the size is read whole. */
		size_t there = TRF_MIN(TRF_MIN(end_offset, spool->written) - place->offset,
				       READ_SIZE + EVENT_ROOM);

		if (pread(spool->file, old, there, place->offset) != (ssize_t)there)
			return fail(error);
		size = TRF_MIN(there, READ_SIZE);
	}

	struct trf_spool_place next = *place;
	const uint8_t *at = first;
	while (taken < *count && at < first + size)
		at = unpack(at, &events[taken++], &next);
	next.offset += at - first;
	*place = next;
	*count = taken;
	return TRF_OK;
}

void trf_spool_free(struct trf_spool *spool)
{
	if (spool->written)
		close(spool->file);
	free(spool->newest.items);
}
