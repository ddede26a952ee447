#include "attach.h"

#include "base/error.h"
#include "image.h"
#include "runtime/layout.h"
#include "shelter.h"
#include "stopped.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum { SPARE_ARRIVALS = 1024, TRIES = 100, RETRY_MICROSECONDS = 20000 };

/* The mappings are dated after the notes that name the threads. */
enum { MAPPING_DELAY_TICKS = 48 };

static bool has_runtime(const maps_lines *lines)
{
	TRF_EACH(line, lines)
		if (is_session_mapping(line))
			return true;
	return false;
}

struct rousing {
	pid_t pid;
	bool is_inside;
};

static void rouse_threads(void *argument)
{
	struct rousing *rousing = argument;
	stopped_threads threads;

	if (!stop_process(rousing->pid, &threads))
		return;
	TRF_EACH(thread, &threads) {
		rousing->is_inside |= thread->registers.gs_base != 0;
		rouse_thread(thread);
	}
	release_process(&threads);
}

bool rouse_process(pid_t pid)
{
	struct rousing rousing = {pid, false};

	return run_sheltered(rouse_threads, &rousing) && rousing.is_inside;
}

/* A part of attaching in which threads are stopped. */
struct step {
	enum trf_status (*function)(struct collector *, struct attachment *, struct trf_error *);
	struct collector *collector;
	struct attachment *attachment;
	struct trf_error *error;
	enum trf_status status;
};

static void call_step(void *argument)
{
	struct step *step = argument;

	step->status = step->function(step->collector, step->attachment, step->error);
}

static enum trf_status take_step(struct step step)
{
	return run_sheltered(call_step, &step) ? step.status
					       : target_refuse(step.attachment->pid, step.error,
							       "stopping it took too long");
}

static enum trf_status give_memory(struct collector *collector, struct attachment *attachment,
				   struct trf_error *error)
{
	enum trf_status status = inject(attachment->pid, &attachment->lines, &attachment->image,
					&attachment->session, error);

	collector->session_file = attachment->session.file;
	return status;
}

/* An idle process stays in the runtime of a recorder that was killed. */
static enum trf_status evict_old_runtime(struct attachment *attachment, struct trf_error *error)
{
	for (int tries = 0; tries < TRIES; tries++) {
		maps_free(&attachment->lines);
		if (!maps_read(attachment->pid, &attachment->lines))
			return target_refuse_by_errno(attachment->pid, errno, error);
		if (!has_runtime(&attachment->lines) || !rouse_process(attachment->pid))
			return TRF_OK;
		usleep(RETRY_MICROSECONDS);
	}
	return target_refuse(attachment->pid, error, STILL_LEAVING);
}

static bool write_image(const struct attachment *attachment, uint64_t offset, const void *bytes,
			size_t size)
{
	return pwrite(attachment->image.file, bytes, size, (off_t)offset) == (ssize_t)size;
}

enum trf_status attach_prepare(struct collector *collector, struct attachment *attachment,
			       struct trf_error *error)
{
	pid_t pid = (pid_t)collector->recording->pid;

	*attachment = (struct attachment){
		.pid = pid, .image.file = -1, .session = {.file = -1, .size = IMAGE_OFFSET}};
	TRF_TRY(target_check(pid, error));
	TRF_TRY(evict_old_runtime(attachment, error));
	attachment->unwinder = unwinder_open(pid, &attachment->lines);
	if (!attachment->unwinder)
		return trf_no_memory(error);
	if (unwinder_rseq_user(attachment->unwinder))
		return target_refuse(
			pid, error,
			"%s uses restartable sequences, which translated code cannot keep; record the command from its start",
			unwinder_rseq_user(attachment->unwinder));
	memcpy(&attachment->arrivals_offset, runtime_image, sizeof(uint64_t));
	attachment->image.size =
		attachment->arrivals_offset +
		(2 * (uint64_t)target_thread_count(pid) + SPARE_ARRIVALS) * ARRIVAL_BYTES;
	TRF_TRY(take_step((struct step){give_memory, collector, attachment, error, TRF_OK}));
	if (ftruncate(attachment->image.file, (off_t)attachment->image.size) ||
	    !write_image(attachment, 0, runtime_image, runtime_image_end - runtime_image))
		return trf_fail(error, TRF_ERROR_MEMORY, "cannot create shared memory: %m");
	return TRF_OK;
}

/* The runtime shows a binary when it first runs, which that of a caller may never do. */
static void show_callers(struct collector *collector, struct attachment *attachment,
			 const struct unwound *stack, uint64_t time)
{
	struct task task = {attachment->pid, attachment->pid,
			    clock_ns(&collector->clock, time + MAPPING_DELAY_TICKS)};

	pthread_mutex_lock(&collector->lock);
	TRF_EACH(call, &stack->calls) {
		const struct maps_line *line = maps_find(&attachment->lines, call->address);
		struct range *range =
			line ? &attachment->lines.items[line - attachment->lines.items].range
			     : NULL;

		if (!range || range->flags & RANGE_SHOWN)
			continue;
		range->flags |= RANGE_SHOWN;
		keep_mapping(&collector->keeper, task, range->binary,
			     (struct mapping){.address = range->start,
					      .size = range->end - range->start,
					      .offset = range->offset});
	}
	pthread_mutex_unlock(&collector->lock);
}

static bool is_remains(const struct maps_line *line)
{
	return line && (is_image_mapping(line) || is_session_mapping(line));
}

/* Threads leave through the image, and so the next recording has to unmap it. */
static void list_remains(const struct attachment *attachment, const maps_lines *lines,
			 struct arrivals *arrivals)
{
	size_t count = 0;

	TRF_EACH(line, lines) {
		if (count == MAX_REMAINS || !is_remains(line) ||
		    line->range.start == attachment->image.address ||
		    line->range.start == attachment->session.address)
			continue;
		arrivals->remains[count].address = line->range.start;
		arrivals->remains[count++].size = line->range.end - line->range.start;
	}
}

/* NULL if all can be handed over. */
static const char *find_obstacle(const struct attachment *attachment, const maps_lines *lines,
				 const stopped_threads *threads)
{
	uint64_t size = 0;

	if (threads->items->tid != attachment->pid)
		return "its main thread has ended";
	if (!target_read(attachment->pid, attachment->image.address, &size, sizeof(size)) ||
	    size != attachment->arrivals_offset)
		return "it has just started another program; try again";
	if (attachment->arrivals_offset + (threads->count + 1) * ARRIVAL_BYTES >
	    attachment->image.size)
		return "it is starting too many threads; try again";
	TRF_EACH(thread, threads) {
		if (is_remains(maps_find(lines, thread->registers.rip)))
			return STILL_LEAVING;
		if (thread->registers.gs_base)
			return unrecorded_text(UNRECORDED_GS);
	}
	return NULL;
}

static uint64_t arrival_offset(const struct attachment *attachment, size_t index)
{
	return attachment->arrivals_offset + (index + 2) * ARRIVAL_BYTES - sizeof(struct arrival);
}

/* The thread goes back to the program by itself unless it finds the arrivals complete. */
static bool hand_over(struct collector *collector, struct attachment *attachment,
		      const struct stopped_thread *thread, size_t index, uint64_t time)
{
	const uint64_t all_signals = UINT64_MAX, image = attachment->image.address;
	struct user_regs_struct registers = thread->registers;
	struct arrival arrival = arrival_of(thread);

	if (!slot_claim(collector->session, &arrival.slot_index))
		return false;

	uint32_t from = arrival.slot_index;
	struct member *member = collector_next(collector, &collector->session->taken, &from);
	if (!member ||
	    !write_image(attachment, arrival_offset(attachment, index), &arrival, sizeof(arrival)))
		return false;
	pthread_mutex_lock(&member->lock);
	member->was_running = true;
	unwind(attachment->unwinder, &registers, &member->first_stack);
	show_callers(collector, attachment, &member->first_stack, time);
	pthread_mutex_unlock(&member->lock);
	registers.rip = image + IMAGE_ARRIVAL_ENTRY;
	registers.rdi = image + arrival_offset(attachment, index);
	registers.rsi = image + attachment->arrivals_offset;
	registers.orig_rax = -1;
	return !ptrace(PTRACE_SETREGS, thread->tid, 0L, &registers) &&
	       !ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(all_signals), &all_signals);
}

static bool hand_all_over(struct collector *collector, struct attachment *attachment,
			  const stopped_threads *threads, struct arrivals *arrivals)
{
	arrivals->time = read_tsc();
	arrivals->count = threads->count;
	for (size_t i = 0; i < threads->count; i++)
		if (!hand_over(collector, attachment, &threads->items[i], i, arrivals->time))
			return false;
	arrivals->is_complete = true;
	return write_image(attachment, attachment->arrivals_offset, arrivals, sizeof(*arrivals));
}

static enum trf_status stop_and_hand_over(struct collector *collector,
					  struct attachment *attachment, struct trf_error *error)
{
	struct arrivals arrivals = {.session = attachment->session.address,
				    .bytes = attachment->image.size - attachment->arrivals_offset};
	stopped_threads threads;
	maps_lines lines;

	if (!maps_read(attachment->pid, &lines))
		return target_refuse_by_errno(attachment->pid, errno, error);
	list_remains(attachment, &lines, &arrivals);
	if (!stop_process(attachment->pid, &threads)) {
		int cause = errno;

		maps_free(&lines);
		return target_refuse_by_errno(attachment->pid, cause, error);
	}

	const char *obstacle = find_obstacle(attachment, &lines, &threads);
	if (!obstacle && !hand_all_over(collector, attachment, &threads, &arrivals))
		obstacle = "it was killed, or the recorder ran out of memory";
	release_process(&threads);
	maps_free(&lines);
	return obstacle ? target_refuse(attachment->pid, error, "%s", obstacle) : TRF_OK;
}

enum trf_status attach_threads(struct collector *collector, struct attachment *attachment,
			       struct trf_error *error)
{
	/* Copying and searching binaries takes long, so it is done before any thread waits. */
	TRF_EACH(line, &attachment->lines)
		line->range.binary = collector_keep_binary(collector, line);
	return take_step((struct step){stop_and_hand_over, collector, attachment, error, TRF_OK});
}

void attach_free(struct attachment *attachment)
{
	unwinder_close(attachment->unwinder);
	maps_free(&attachment->lines);
	if (attachment->image.file >= 0)
		close(attachment->image.file);
}
