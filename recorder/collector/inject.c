#include "inject.h"

#include "collector.h"
#include "padding.h"
#include "stopped.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>

enum { BELOW_LIBRARIES = 1 << 30 };

extern const uint8_t injection[], injection_end[];

struct injection_data {
	struct farewell farewell;
	uint64_t r8, r9;
	uint64_t image_hint, image_size, session_hint, session_size;
};

/* As after an exec, the runtime lies where its code can reach that of the libraries. */
static uint64_t choose_home(const maps_lines *lines, uint64_t size)
{
	uint64_t home = 0;

	TRF_EACH(line, lines)
		if (line->range.flags & RANGE_EXECUTABLE && line->inode &&
		    !is_image_mapping(line) && line->range.start > BELOW_LIBRARIES)
			home = line->range.start - BELOW_LIBRARIES;
	for (size_t i = lines->count; i--;) {
		const struct range *taken = &lines->items[i].range;

		if (taken->start < home + size && home < taken->end)
			home = taken->start > size ? taken->start - size : 0;
	}
	return home;
}

/* Returns the call's result, or an errno negated. */
static long run_call(pid_t pid)
{
	struct user_regs_struct registers;

	for (int stops = 0; stops < 2; stops++)
		if (!step_to_call(pid, &registers))
			return -errno;
	return (long)registers.rax;
}

/* Follows the three calls that map a file. Returns an errno, or 0. */
static int take_file(pid_t pid, struct injected *injected)
{
	long descriptor = run_call(pid);
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%ld", pid, descriptor);
	injected->file = descriptor < 0 ? -1 : open(path, O_RDWR | O_CLOEXEC);

	int cause = descriptor < 0 ? (int)-descriptor : injected->file < 0 ? errno : 0;
	long address = run_call(pid);
	run_call(pid);
	injected->address = address;
	return cause || address >= 0 ? cause : (int)-address;
}

/* The registers are set before the mask, which the code puts back. Returns an errno, or 0. */
static int run_injection(const struct stopped_thread *thread, uint64_t room, uint64_t home,
			 struct injected *image, struct injected *session)
{
	const uint64_t all_signals = UINT64_MAX;
	struct user_regs_struct registers = thread->registers;
	struct arrival state = arrival_of(thread);
	struct injection_data data = {.farewell = farewell_of(state.registers, state.mask),
				      .r8 = registers.r8,
				      .r9 = registers.r9,
				      .image_hint = home,
				      .image_size = image->size,
				      .session_hint = home + image->size,
				      .session_size = session->size};
	size_t code_bytes = injection_end - injection;
	struct borrowed borrowed = {0};
	char code[PADDING_BYTES] = "";

	memcpy(code, injection, code_bytes);
	memcpy(code + code_bytes, &data, sizeof(data));
	registers.rip = room;
	registers.orig_rax = -1;
	if (!padding_borrow(&borrowed, thread->tid, room, code) ||
	    ptrace(PTRACE_SETREGS, thread->tid, 0L, &registers))
		return errno;
	ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(all_signals), &all_signals);

	int image_cause = take_file(thread->tid, image),
	    session_cause = take_file(thread->tid, session);
	if (run_call(thread->tid) || !restore_thread(thread) || !padding_give_back(&borrowed))
		return errno;
	return image_cause ? image_cause : session_cause;
}

static const char *find_obstacle(const struct user_regs_struct *registers, uint64_t room)
{
	if (registers->cs != CODE_SEGMENT_64)
		return unrecorded_text(UNRECORDED_32_BIT);
	if (registers->gs_base)
		return unrecorded_text(UNRECORDED_GS);
	if (!room)
		return "none of its binaries has room for the code that loads the recorder";
	return registers->rip - room < PADDING_BYTES ? STILL_LEAVING : NULL;
}

enum trf_status inject(pid_t pid, const maps_lines *lines, struct injected *image,
		       struct injected *session, struct trf_error *error)
{
	uint64_t room = padding_find(pid), home = choose_home(lines, image->size + session->size);
	struct stopped_thread thread;

	if (!stop_thread(pid, &thread))
		return target_refuse_by_errno(pid, errno, error);

	const char *obstacle = find_obstacle(&thread.registers, room);
	int cause = obstacle ? 0 : run_injection(&thread, room, home, image, session);
	release_thread(&thread);
	if (obstacle)
		return target_refuse(pid, error, "%s", obstacle);
	return cause ? target_refuse(pid, error, "it cannot map the recorder's memory: %s",
				     strerror(cause))
		     : TRF_OK;
}
