#include "tail.h"

#include "base/map.h"
#include "encoder.h"

#include <errno.h>

struct tail_chunk {
	struct tail_chunk *newer;
	struct stream stream;
	size_t size;
	uint8_t packets[];
};

static void drop_oldest(struct tail *tail)
{
	struct tail_chunk *chunk = tail->oldest;

	tail->oldest = chunk->newer;
	tail->size -= chunk->size;
	free(chunk);
}

/* A thread that has long been idle hands in its packets late. */
static void insert(struct tail *tail, struct tail_chunk *chunk)
{
	bool is_newest =
		tail->oldest && tail->newest->stream.task.time_ns <= chunk->stream.task.time_ns;
	struct tail_chunk **link = is_newest ? &tail->newest->newer : &tail->oldest;

	while (*link && (*link)->stream.task.time_ns <= chunk->stream.task.time_ns)
		link = &(*link)->newer;
	chunk->newer = *link;
	*link = chunk;
	if (!chunk->newer)
		tail->newest = chunk;
	tail->size += chunk->size;
}

bool tail_add(struct tail *tail, const struct stream *stream, const uint8_t *packets, size_t size)
{
	struct tail_chunk *chunk = malloc(sizeof(*chunk) + size);

	if (!chunk)
		return false;
	*chunk = (struct tail_chunk){.stream = *stream, .size = size};
	memcpy(chunk->packets, packets, size);
	insert(tail, chunk);
	tail->has_overflowed |= tail->size > tail->capacity;
	while (tail->oldest->newer && tail->size - tail->oldest->size >= tail->capacity)
		drop_oldest(tail);
	return true;
}

void tail_write(struct tail *tail, struct perf_file *file)
{
	struct trf_map started = {0};
	TRF_VECTOR(struct stream) streams = {0};

	for (; tail->oldest; drop_oldest(tail)) {
		struct tail_chunk *chunk = tail->oldest;
		const uint8_t *end = chunk->packets + chunk->size, *start = chunk->packets;
		uint32_t place = trf_map_get(&started, chunk->stream.number);

		if (!place) {
			start += tail->size > tail->capacity ? tail->size - tail->capacity : 0;
			start = start < end ? memmem(start, end - start, PSB_PATTERN, PSB_BYTES)
					    : NULL;
			if (!start)
				continue;
			place = streams.count + 1;
			if (!TRF_PUSH(&streams, chunk->stream) ||
			    !trf_map_set(&started, chunk->stream.number, place)) {
				file->failure = ENOMEM;
				continue;
			}
		}
		streams.items[place - 1].task = chunk->stream.task;
		perf_file_add_packets(file, &streams.items[place - 1], start, end - start);
	}
	trf_map_free(&started);
	free(streams.items);
}
