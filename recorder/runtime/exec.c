/* Replacing the program, and starting in the new one. The collector carries the runtime across. */
#include "repeatable.h"
#include "shared/privileges.h"
#include "signals.h"

#include <fcntl.h>
#include <linux/prctl.h>
#include <sys/stat.h>

enum { PATH_NOTE_BYTES = 256, INITIAL_FLAGS = 0x202 };

static void note_unrecorded(struct thread *thread, long path, enum unrecorded_reason reason)
{
	char name[PATH_NOTE_BYTES] = "";

	read_program(name, path, sizeof(name) - 1);
	log_note(thread,
		 (struct note){
			 .kind = NOTE_UNRECORDED, .reason = reason, .data_bytes = sizeof(name)},
		 name);
	slot_announce(thread);
}

/* Yama lets only ancestors trace, which the collector is not once a parent has gone. */
static bool ask_to_be_followed(struct thread *thread)
{
	thread->slot->lag = thread->lag;
	return slot_request(thread, REQUEST_FOLLOW_EXEC) ||
	       (!SYSTEM(prctl, PR_SET_PTRACER, space.session->collector_pid) &&
		slot_request(thread, REQUEST_FOLLOW_EXEC));
}

/* A signal that is ignored stays so through exec. */
static void ignore_faults(const struct process *process, bool is_real)
{
	for (uint64_t faults = FAULT_SIGNALS; faults; faults &= faults - 1) {
		int signal = __builtin_ctzll(faults) + 1;

		if (process->actions[signal].handler != ACTION_IGNORE)
			continue;
		if (is_real)
			set_real_action(signal, &process->actions[signal]);
		else
			signals_install(process, signal);
	}
}

long run_exec(struct thread *thread, long number, const long arguments[6])
{
	bool is_at = number == SYS_execveat;
	long path = arguments[is_at];
	struct stat file = {0};
	long found = SYSTEM(newfstatat, is_at ? arguments[0] : AT_FDCWD, path, (long)&file,
			    is_at ? arguments[4] & AT_EMPTY_PATH : 0);

	/* A search of PATH mostly fails, and need not trouble the collector. */
	if (found == -ENOENT || found == -ENOTDIR)
		return found;
	if (thread->has_signal)
		return INTERRUPTED;
	process_pause(thread);
	if (thread->process->is_leaving) {
		process_resume(thread);
		return INTERRUPTED;
	}
	lock_space(thread);
	thread_catch_up_with_all(thread);
	unlock_space();
	clock_publish(thread);

	bool is_privileged =
		!found && gains_privileges(&file, SYSTEM(geteuid, 0), SYSTEM(getegid, 0),
					   SYSTEM(getxattr, path, (long)CAPABILITY_ATTRIBUTE) > 0);
	bool is_followed = !is_privileged && ask_to_be_followed(thread);
	if (!is_followed && !found)
		note_unrecorded(thread, path,
				is_privileged ? UNRECORDED_SET_ID : UNRECORDED_NO_ENTRY);
	ignore_faults(thread->process, true);
	thread->is_in_exec = true;

	long result = try_real_mask(thread->mask);
	if (!result)
		result = pass_to_kernel(thread, number, arguments);
	set_real_mask(ALL_SIGNALS);
	thread->is_in_exec = false;
	ignore_faults(thread->process, false);
	if (is_followed)
		slot_request(thread, REQUEST_EXEC_FAILED);
	signals_apply_mask(thread);
	process_resume(thread);
	return result;
}

/* The collector has mapped the image and the session, and has blocked all signals. */
void start_program(struct session *session, uint64_t entry, uint64_t stack, uint64_t mask,
		   uint32_t slot_index)
{
	static struct process process;
	uint64_t registers[SAVED_REGISTERS] = {
		[REG_RIP] = entry, [REG_RSP] = stack, [REG_EFL] = INITIAL_FLAGS};

	space.session = session;
	space.owner = &process;
	space.home = (uintptr_t)image_start;
	SYSTEM(madvise, (long)session, IMAGE_OFFSET, MADV_DONTDUMP);
	if (session->cpu_level)
		settle_program(registers);

	struct thread *thread = thread_create(&process, slot_index);
	if (!thread) {
		session->has_lost_child = true;
		set_real_mask(mask);
		run_natively(registers);
	}
	memcpy(thread->registers, registers, sizeof(registers));
	thread->mask = mask;
	thread->lag = thread->slot->lag;
	thread->random_state = thread->slot->random_state;
	thread_catch_up(thread, session->latest_time);
	thread_enlist(thread);
	thread_adopt(thread);
	thread_unpark(thread);
	log_name(thread, (struct note){.kind = NOTE_EXEC});
	signals_take_over(&process);
	signals_apply_mask(thread);
	restart_runtime();
}
