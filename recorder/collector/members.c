/* The session's memory, and the life of each slot in it. */
#include "collector.h"

#include "base/error.h"
#include "image.h"
#include "runtime/layout.h"
#include "target.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MIN_BACKLOG = 4096 };

static void *map_session(const struct collector *collector, uint64_t offset, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, collector->session_file,
			    (off_t)offset);

	return memory == MAP_FAILED ? NULL : memory;
}

/* The file is sparse, yet its size counts against `ulimit -f`. */
static uint32_t size_file(int file)
{
	struct rlimit limit;

	getrlimit(RLIMIT_FSIZE, &limit);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});

	uint32_t count = TRF_PARTITION(MAX_SLOTS, i, slot_offset(i + 1) <= limit.rlim_max);
	ssize_t image_bytes = runtime_image_end - runtime_image;
	errno = EFBIG;
	if (count && (ftruncate(file, (off_t)slot_offset(count)) ||
		      pwrite(file, runtime_image, image_bytes, IMAGE_OFFSET) != image_bytes))
		count = 0;
	setrlimit(RLIMIT_FSIZE, &limit);
	return count;
}

enum trf_status collector_open_session(struct collector *collector, struct trf_error *error)
{
	const struct recording *recording = collector->recording;
	pthread_mutexattr_t robust;

	if (collector->session_file < 0)
		collector->session_file = memfd_create(SESSION_NAME, MFD_CLOEXEC);

	uint32_t slot_count = collector->session_file < 0 ? 0 : size_file(collector->session_file);
	struct session *session = slot_count ? map_session(collector, 0, IMAGE_OFFSET) : NULL;
	if (!session)
		return trf_fail(error, TRF_ERROR_MEMORY, "cannot create shared memory: %m");
	collector->session = session;
	pthread_mutexattr_init(&robust);
	pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&session->alive, &robust);
	pthread_mutex_lock(&session->alive);
	session->collector_pid = getpid();
	session->slot_count = slot_count;
	session->cpu_level = recording->cpu_level;
	session->counts = recording->truth || recording->instructions;
	session->instruction_limit = recording->instructions ? recording->instructions : UINT64_MAX;
	session->max_stride = TRF_MIN(recording->psb_period / 2, MAX_STRIDE);
	session->max_backlog =
		recording->limit ? TRF_MIN(TRF_MAX(recording->limit / 16, MIN_BACKLOG), LARGE_RING)
				 : LARGE_RING;
	return watched_begin(collector, error);
}

void collector_fail(struct collector *collector, int cause)
{
	pthread_mutex_lock(&collector->lock);
	collector->file.failure = cause;
	collector->session->is_closed = true;
	pthread_mutex_unlock(&collector->lock);
}

void collector_close_session(struct collector *collector)
{
	for (size_t i = 0; i < TRF_COUNT(collector->groups); i++) {
		struct group *group = collector->groups[i];

		if (group)
			munmap(group->memory, group->size);
		free(group);
	}
	if (collector->session) {
		collector->session->is_closed = collector->session->is_deserted = true;
		pthread_mutex_unlock(&collector->session->alive);
		munmap(collector->session, IMAGE_OFFSET);
	}
	if (collector->session_file >= 0)
		close(collector->session_file);
	watched_free(&collector->lookup);
}

static struct group *map_group(const struct collector *collector, uint32_t first)
{
	struct group *group = calloc(1, sizeof(*group));
	size_t size = slot_offset(first + GROUP_SLOTS) - slot_offset(first);
	uint8_t *memory = group ? map_session(collector, slot_offset(first), size) : NULL;

	if (!memory) {
		free(group);
		return NULL;
	}
	group->memory = memory;
	group->size = size;
	for (uint32_t i = 0; i < GROUP_SLOTS; i++) {
		struct member *member = &group->members[i];

		pthread_mutex_init(&member->lock, NULL);
		member->index = first + i;
		member->slot =
			(struct slot *)(memory + slot_offset(first + i) - slot_offset(first));
	}
	return group;
}

static struct member *member_at(struct collector *collector, uint32_t index)
{
	struct group *_Atomic *place = &collector->groups[index / GROUP_SLOTS];
	struct group *group = *place;

	if (!group) {
		pthread_mutex_lock(&collector->lock);
		group = *place;
		if (!group)
			*place = group = map_group(collector, index / GROUP_SLOTS * GROUP_SLOTS);
		if (!group) {
			collector->file.failure = ENOMEM;
			collector->session->is_closed = collector->session->is_deserted = true;
		}
		pthread_mutex_unlock(&collector->lock);
	}
	return group ? &group->members[index % GROUP_SLOTS] : NULL;
}

struct member *collector_next(struct collector *collector, const struct slot_set *set,
			      uint32_t *index)
{
	uint32_t used = collector->session->slots_used, end = TRF_MIN(used, MAX_SLOTS);

	*index = slot_set_next(set, *index, end);
	return *index < end ? member_at(collector, (*index)++) : NULL;
}

static void write_exit(struct collector *collector, const struct member *member)
{
	struct task task = member->stream.task;

	task.time_ns = clock_ns(&collector->clock, member->last.time) + 1;
	pthread_mutex_lock(&collector->lock);
	perf_file_add_exit(&collector->file, task);
	collector->open_streams--;
	if (collector->truth)
		fprintf(collector->truth, "%d %d %" PRIu64 " %016" PRIx64 "\n", task.pid, task.tid,
			member->last.count, member->last.hash);
	pthread_mutex_unlock(&collector->lock);
}

void member_end(struct collector *collector, struct member *member)
{
	struct slot *slot = member->slot;

	member->is_ending = true;
	member_drain(collector, member);
	member_stop(collector, member);
	if (member->is_started)
		write_exit(collector, member);
	if (has_trigger(collector))
		trigger_keep_ended(collector, member);
	free(member->first_stack.calls.items);
	callers_free(&member->packer.callers);
	strands_free(&member->packer.strands);
	memset(&member->is_started, 0, sizeof(*member) - offsetof(struct member, is_started));
	if (collector->is_stopping) /* The thread may still be running. */
		return;
	if (member->index >= LARGE_SLOTS)
		madvise(slot_ring(slot), slot_ring_bytes(member->index), MADV_REMOVE);
	memset(slot, 0, offsetof(struct slot, request));
	slot_set_remove(&collector->session->taken, member->index);
}

static bool exists(const struct slot *slot)
{
	return !tgkill(slot->pid, slot->tid, 0) || errno != ESRCH;
}

bool member_is_alive(const struct member *member)
{
	const struct slot *slot = member->slot;

	return slot->tid && !slot->has_ended && exists(slot) && !target_has_ended(slot->tid);
}

void collector_reap(struct collector *collector)
{
	uint32_t index = 0;

	for (struct member *member;
	     (member = collector_next(collector, &collector->session->taken, &index));) {
		if (pthread_mutex_trylock(&member->lock))
			continue;
		if (member->slot->tid && !exists(member->slot))
			member_end(collector, member);
		pthread_mutex_unlock(&member->lock);
	}
}
