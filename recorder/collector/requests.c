/* Serving what recorded threads cannot do without a descriptor. */
#include "collector.h"

#include "maps.h"

uint32_t collector_keep_binary(struct collector *collector, const struct maps_line *line)
{
	if (!(line->range.flags & RANGE_EXECUTABLE))
		return 0;
	pthread_mutex_lock(&collector->lock);

	uint32_t binary = keep_binary(&collector->keeper, line->path, line->inode);
	pthread_mutex_unlock(&collector->lock);
	watched_look_up(collector);
	return binary;
}

/* A file that is mapped many times over is answered for in bulk, as each survey reads them all. */
static bool survey(struct collector *collector, pid_t tid, struct request *request)
{
	char path[32], *text = NULL;
	size_t room = 0;
	uint32_t count = 0;
	uint64_t inode = 0;

	snprintf(path, sizeof(path), "/proc/%d/maps", tid);

	FILE *maps = fopen(path, "re");
	if (!maps)
		return false;
	while (count < MAX_SURVEYED && getline(&text, &room, maps) > 0) {
		struct maps_line line = maps_parse_line(text);

		if (line.range.end <= request->address)
			continue;
		if (count ? line.inode != inode : line.range.start > request->address)
			break;
		line.range.binary = collector_keep_binary(collector, &line);
		/* Before the runtime came, nothing saw who wrote to the code. */
		if (collector->recording->pid && line.range.binary &&
		    maps_has_written_page(tid, &line.range))
			line.range.flags |= RANGE_ALTERED;
		if (!count || line.range.binary)
			request->ranges[count++] = line.range;
		if (!request->ranges->binary || !line.inode)
			break;
		inode = line.inode;
	}
	request->range_count = count;
	free(text);
	fclose(maps);
	return true;
}

static bool read_page(struct collector *collector, struct request *request)
{
	pthread_mutex_lock(&collector->lock);

	bool is_read = keep_read(&collector->keeper, request->binary, request->offset,
				 request->page, PAGE);
	pthread_mutex_unlock(&collector->lock);
	return is_read;
}

static bool grant(struct collector *collector, struct member *member)
{
	struct slot *slot = member->slot;

	switch (atomic_load(&slot->pending)) {
	case REQUEST_SURVEY:
		return survey(collector, slot->tid, &slot->request);
	case REQUEST_FILE_PAGE:
		return read_page(collector, &slot->request);
	case REQUEST_FOLLOW_EXEC:
		return follow_exec(slot->tid);
	case REQUEST_EXEC_FAILED:
		follow_cancel(slot->tid);
		return true;
	case REQUEST_SNAPSHOT:
		trigger_fire(collector, member);
		return true;
	default:
		return false;
	}
}

/* The same thread reaps, so no slot changes hands while its request is served. */
void collector_serve(struct collector *collector)
{
	struct slot_set *asking = &collector->session->asking;
	uint32_t index = 0;

	for (struct member *member; (member = collector_next(collector, asking, &index));) {
		slot_set_remove(asking, member->index);
		member->slot->request.is_granted = grant(collector, member);
		member->slot->pending = REQUEST_NONE;
		wake(&member->slot->pending, INT_MAX);
	}
}
