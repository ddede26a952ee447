#include "collector.h"

#include "base/error.h"
#include "encoder.h"

#include <errno.h>

static void add_packets(struct collector *collector, struct member *member, struct slot *slot,
			const uint8_t *packets, size_t size)
{
	/* A thread that crashed counts as the newest, so that `--last` keeps it. */
	uint64_t time = member->took_fatal_signal ? session_clock() : slot->active_at;

	if (!size)
		return;
	slot->unspent -= (int64_t)size;
	if (!collector->tail.capacity)
		perf_file_add_packets(&collector->file, &member->stream, packets, size, time);
	else if (!tail_add(&collector->tail, &member->stream, packets, size, time))
		collector->file.failure = ENOMEM;
}

/* The recorded program can write over its slot, so nothing there is trusted as a size. */
static size_t used_bytes(slot_progress progress)
{
	return TRF_MIN(progress[1] >> 8, SLOT_BYTES);
}

static void drain(struct collector *collector, struct member *member, struct slot *slot)
{
	slot_progress progress = slot->progress;

	add_packets(collector, member, slot, slot->packets, used_bytes(progress));
	slot->progress = (slot_progress){progress[0], progress[1] & 0xff};
}

/* A thread that was killed stops at the start of the block that it was in. */
static void end_packets(struct collector *collector, struct member *member, struct slot *slot)
{
	slot_progress progress = slot->progress;
	uint8_t ending[32];
	struct encoder encoder = {ending, 0, NO_LAST_IP, progress[1] & 0xff};

	drain(collector, member, slot);
	if (progress[0]) {
		encode_interrupt(&encoder, progress[0]);
		add_packets(collector, member, slot, ending, encoder.used);
	}
	slot->progress = (slot_progress){0, 0};
}

static void release(struct collector *collector, unsigned index)
{
	struct slot *slot = &collector->session->slots[index];

	collector->members[index] = (struct member){0};
	collector->session->budget += slot->unspent;
	slot->instructions = slot->hash = slot->unspent = 0;
	slot->is_in_exec = false;
	slot->pending = REQUEST_NONE;
	slot->last_child = 0;
	collector->session->is_taken[index] = false;
}

static void end_thread(struct collector *collector, unsigned index)
{
	struct member *member = &collector->members[index];
	struct slot *slot = &collector->session->slots[index];
	struct task task = member->stream.task;

	if (member->state == MEMBER_RUNNING)
		end_packets(collector, member, slot);
	perf_file_add_exit(&collector->file, task);
	if (collector->truth)
		fprintf(collector->truth, "%d %d %" PRIu64 " %016" PRIx64 "\n", task.pid, task.tid,
			slot->instructions, slot->hash);
	release(collector, index);
}

static unsigned slots_used(const struct collector *collector)
{
	unsigned used = collector->session->slots_used;

	return TRF_MIN(used, SESSION_SLOTS);
}

static bool has_died(struct slot *slot)
{
	int result = pthread_mutex_trylock(&slot->alive);

	if (result == EOWNERDEAD)
		pthread_mutex_consistent(&slot->alive);
	if (result == EOWNERDEAD || !result)
		pthread_mutex_unlock(&slot->alive);
	return result != EBUSY;
}

static bool is_in_exec(const struct collector *collector, int32_t pid)
{
	for (unsigned i = 0; i < slots_used(collector); i++)
		if (collector->members[i].stream.task.pid == pid &&
		    collector->session->slots[i].is_in_exec)
			return true;
	return false;
}

static void reap(struct collector *collector)
{
	for (unsigned i = 0; i < slots_used(collector); i++) {
		struct member *member = &collector->members[i];
		struct slot *slot = &collector->session->slots[i];

		if (member->state != MEMBER_RUNNING || !has_died(slot))
			continue;
		if (is_in_exec(collector, member->stream.task.pid)) {
			end_packets(collector, member, slot);
			member->state = MEMBER_IN_EXEC;
		} else {
			end_thread(collector, i);
		}
	}
}

/* The new program goes on with the main thread's stream, and the other threads are gone. */
static bool take_over(struct collector *collector, struct member *heir, struct slot *heir_slot)
{
	bool has_stream = false;

	for (unsigned i = 0; i < slots_used(collector); i++) {
		struct member *member = &collector->members[i];
		struct slot *slot = &collector->session->slots[i];

		if (member->state == MEMBER_NONE || member->stream.task.pid != heir_slot->pid)
			continue;
		if (member->stream.task.tid != heir_slot->tid) {
			end_thread(collector, i);
			continue;
		}
		end_packets(collector, member, slot);
		heir->stream = member->stream;
		heir_slot->instructions = slot->instructions;
		heir_slot->hash = slot->hash;
		has_stream = true;
		release(collector, i);
	}
	return has_stream;
}

static void start_thread(struct collector *collector, struct member *member, struct slot *slot,
			 bool is_exec)
{
	struct task task = {slot->pid, slot->tid};
	const struct request *request = &slot->request;

	reap(collector); /* The id may be that of a thread that has died. */
	if (!is_exec)
		perf_file_add_fork(&collector->file, task,
				   (struct task){request->parent_pid, request->parent_tid});

	bool is_new = !is_exec || !take_over(collector, member, slot);
	perf_file_add_name(&collector->file, task, request->data, is_exec);
	if (is_new) {
		member->stream = (struct stream){task, collector->stream_count++, 0};
		perf_file_add_trace_start(&collector->file, task);
	}
	if (task.pid == task.tid)
		keep_start_program(&collector->keeper, task.pid);
	member->state = MEMBER_RUNNING;
}

static void serve_request(struct collector *collector, struct member *member, struct slot *slot,
			  enum request_kind kind)
{
	struct request *request = &slot->request;
	struct task task = member->stream.task;

	if (kind != REQUEST_GENERATED)
		request->data[PATH_MAX - 1] = 0;
	switch (kind) {
	case REQUEST_EXEC:
	case REQUEST_CLONE:
		start_thread(collector, member, slot, kind == REQUEST_EXEC);
		break;
	case REQUEST_RENAME:
		perf_file_add_name(&collector->file, task, request->data, false);
		break;
	case REQUEST_DRAIN:
		drain(collector, member, slot);
		break;
	case REQUEST_MAP:
		keep_binary(&collector->keeper, task,
			    (struct mapping){request->address, request->size, request->offset,
					     .path = request->data});
		break;
	case REQUEST_MAP_ANONYMOUS:
		perf_file_add_mapping(&collector->file, task,
				      &(struct mapping){request->address, request->size,
							request->address, .path = "//anon"});
		break;
	case REQUEST_GENERATED:
		keep_generated(&collector->keeper, task, request->address, request->data,
			       TRF_MIN(request->size, REQUEST_BYTES));
		break;
	case REQUEST_UNTRACED:
		collector->recording->say(
			"warning: %s runs unrecorded, with its children: it is set-id, unreadable, not a 64-bit x86 program, or under another user or root folder",
			request->data);
		break;
	case REQUEST_FATAL:
		member->took_fatal_signal = true;
		perf_file_add_fatal_signal(&collector->file, task, request->signal,
					   request->address, request->is_fault);
		break;
	default:
		break;
	}
}

static void charge_overhead(struct collector *collector)
{
	uint64_t overhead = perf_file_overhead(&collector->file) + collector->keeper.jit_bytes;

	collector->session->budget -= (long long)(overhead - collector->overhead);
	collector->overhead = overhead;
	if (collector->session->budget < 0)
		collector->session->hit_limit = true;
	if (collector->file.failure)
		collector->session->is_closed = true;
}

void collector_serve(struct collector *collector)
{
	for (unsigned i = 0; i < slots_used(collector); i++) {
		struct slot *slot = &collector->session->slots[i];
		enum request_kind kind = slot->pending;

		if (kind == REQUEST_NONE)
			continue;
		serve_request(collector, &collector->members[i], slot, kind);
		charge_overhead(collector);
		slot->pending = REQUEST_NONE;
		session_wake(&slot->pending);
	}
	reap(collector);
}

unsigned collector_finish(struct collector *collector)
{
	unsigned running = 0;

	collector->session->is_closed = true;
	reap(collector);
	for (unsigned i = 0; i < slots_used(collector); i++) {
		if (collector->members[i].state != MEMBER_NONE) {
			running++;
			end_thread(collector, i);
		}
	}
	tail_write(&collector->tail, &collector->file);
	keep_finish(&collector->keeper);
	return running;
}
