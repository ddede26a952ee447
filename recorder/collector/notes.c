/* What a thread's notes add to the recording. */
#include "collector.h"

enum { MAX_UNRECORDED_WARNINGS = 10, NAME_BYTES = 256, PID_BYTES = 20 };

static const char *const reasons[] = {
	[UNRECORDED_SET_ID] = "it is set-id, or has capabilities",
	[UNRECORDED_NO_ENTRY] =
		"ptrace cannot enter it, as it is unreadable, debugged, or under another user or root folder",
	[UNRECORDED_32_BIT] = "it is not a 64-bit x86 program",
	[UNRECORDED_GS] = "it uses the gs register",
	[UNRECORDED_INSTRUCTION] = "it uses a far branch, int 0x80 or an unknown instruction",
	[UNRECORDED_DEBUGGED] = "it is being debugged, or steps itself",
	[UNRECORDED_SANDBOX] = "it restricts its own system calls or clock",
	[UNRECORDED_NAMESPACE] = "it is in another PID namespace",
	[UNRECORDED_MEMORY] = "the recorder ran out of memory in it",
	[UNRECORDED_CLOSED] = "the recording is over",
};

const char *unrecorded_text(enum unrecorded_reason reason)
{
	return reason < TRF_COUNT(reasons) ? reasons[reason] : "";
}

void warn_unrecorded(struct collector *collector, const char *name, enum unrecorded_reason reason)
{
	if (trigger_is_spent(collector))
		return;
	collector->is_partial[PARTIAL_UNRECORDED] = true;
	if (collector->unrecorded_count < MAX_UNRECORDED_WARNINGS)
		collector->recording->say("warning: %s runs unrecorded, with its children: %s",
					  name, unrecorded_text(reason));
	else if (collector->unrecorded_count == MAX_UNRECORDED_WARNINGS)
		collector->recording->say("warning: more programs run unrecorded");
	collector->unrecorded_count++;
}

/* After an exec, the main thread goes on with the stream that it had. */
static void start_thread(struct collector *collector, struct member *member, struct task task,
			 const struct note *note, const char *name)
{
	if (note->kind == NOTE_CLONE)
		perf_file_add_fork(&collector->file, task,
				   (struct task){.pid = note->pid, .tid = note->parent_tid});
	perf_file_add_name(&collector->file, task, name, note->kind == NOTE_EXEC);
	if (task.pid == task.tid)
		keep_start_program(&collector->keeper, task);
	member->packer.depth = 0;
	strands_start(&member->packer.strands);
	callers_free(&member->packer.callers);
	member->packer.callers.is_kept = collector->recording->watches.count;
	member->packer.callers.under.is_cut = note->kind == NOTE_CLONE && task.pid == task.tid;
	member->packer.is_omitting = has_regions(&collector->recording->watches);
	if (member->was_running)
		unwound_seed(&member->first_stack, &member->packer);
	member->was_running = false;
	if (member->is_started)
		return;
	member->is_started = true;
	member->last.time = note->time;
	member->stream = (struct stream){task, collector->stream_count++, 0};
	member->packer.max_depth = collector->recording->no_return_compression ? 0 : RETURN_STACK;
	collector->open_streams++;
	perf_file_add_trace_start(&collector->file, task);
}

static void write_note(struct collector *collector, struct member *member, const struct note *note,
		       const uint8_t *data)
{
	struct task task = {member->slot->pid, member->slot->tid,
			    clock_ns(&collector->clock, note->time)};
	struct task owner = {note->pid, note->pid == task.pid ? task.tid : note->pid, task.time_ns};
	char name[NAME_BYTES + PID_BYTES] = "";

	memcpy(name, data, TRF_MIN(note->data_bytes, NAME_BYTES - 1));
	switch (note->kind) {
	case NOTE_EXEC:
	case NOTE_CLONE:
		start_thread(collector, member, task, note, name);
		break;
	case NOTE_RENAME:
		perf_file_add_name(&collector->file, task, name, false);
		break;
	case NOTE_MAP:
		keep_mapping(&collector->keeper, owner, note->binary,
			     (struct mapping){.address = note->address,
					      .size = note->size,
					      .offset = note->offset});
		break;
	case NOTE_GENERATED:
		keep_generated(&collector->keeper, owner, note->address, data, note->data_bytes);
		break;
	case NOTE_FATAL:
		member->took_fatal_signal = true;
		if (!member->has_stopped)
			perf_file_add_fatal_signal(&collector->file, task, note->signal,
						   note->address, note->is_fault);
		break;
	case NOTE_UNRECORDED:
		if (task.pid) /* A child has its parent's name until it execs. */
			snprintf(name + strlen(name), PID_BYTES, " (pid %d)", task.pid);
		warn_unrecorded(collector, name, note->reason);
		break;
	default:
		break;
	}
}

/* The omission before a region is written only now, so that a thread's trace ends in code. */
static void begin_region(struct member *member, bool is_at_call)
{
	struct packer *packer = &member->packer;

	system_call_end(packer, NULL);
	if (member->has_left_region)
		pack_values(packer, TRF_VALUES_OMISSION, 0, NULL, 0);
	packer->is_omitting = false;
	packer->callers.must_list = true;
	packer->callers.is_at_call = is_at_call;
}

/* False if the note is not one for the thread's packets. */
static bool pack_note(struct member *member, const struct note *note, const uint8_t *data)
{
	struct packer *packer = &member->packer;
	union {
		uint64_t values[TRF_MOST_VALUES];
		struct caller callers[MAX_NOTED_CALLERS];
	} own;

	switch (note->kind) {
	case NOTE_HANDLER:
	case NOTE_RESUME:
		if (note->kind == NOTE_HANDLER ||
		    !unwound_resume(&member->first_stack, packer, note->offset))
			strands_take_signal(&packer->strands, note);
		return true;
	case NOTE_SYSTEM_CALL:
		system_call_begin(packer, note, data);
		return true;
	case NOTE_SYSTEM_RESULT:
		system_call_end(packer, note);
		return true;
	case NOTE_REGION_BEGIN:
		begin_region(member, note->size);
		return true;
	case NOTE_REGION_END:
		packer->is_omitting = member->has_left_region = true;
		return true;
	case NOTE_CALLERS:
		memcpy(own.callers, data, TRF_MIN(note->data_bytes, sizeof(own.callers)));
		callers_seed(packer, own.callers,
			     TRF_MIN(note->data_bytes, sizeof(own.callers)) / sizeof(*own.callers),
			     note->size);
		return true;
	case NOTE_VALUES:
		memcpy(own.values, data, TRF_MIN(note->data_bytes, sizeof(own.values)));
		if (!packer->is_omitting)
			pack_values(packer, note->values_kind, note->address, own.values,
				    TRF_MIN(note->data_bytes, sizeof(own.values)) /
					    sizeof(*own.values));
		return true;
	default:
		return false;
	}
}

void take_note(struct collector *collector, struct member *member, const struct note *note,
	       const uint8_t *data)
{
	if (pack_note(member, note, data))
		return;
	pthread_mutex_lock(&collector->lock);
	/* Logs are drained out of order, so what another thread's trace needs can come late. */
	if (!collector->is_partial[PARTIAL_LIMIT] || note->time <= collector->latest_time)
		write_note(collector, member, note, data);
	pthread_mutex_unlock(&collector->lock);
}
