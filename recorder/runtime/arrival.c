/* Taking over the threads of a program that is already running. Either all come in, or none. */
#include "signals.h"

enum { RSEQ_UNREGISTER = 1, RSEQ_CPU_OFFSET = 4 };

enum verdict { UNDECIDED, ALL_ENTER, NONE_ENTERS };

static struct process process;
static atomic_uint arrived, verdict;
static atomic_bool has_failed;

/*
 * The kernel would not see that translated code is in a critical section, so no area is registered.
 * A C library that has had one takes a refusal for fatal, and is told only that the CPU is unknown.
 */
long run_rseq(struct thread *thread, const long arguments[6])
{
	const int32_t unknown_cpu = -1;

	if (!space.arrivals)
		return -ENOSYS;
	if (!(arguments[2] & RSEQ_UNREGISTER) && thread->rseq.address)
		return -EBUSY;
	if (!write_program(arguments[0] + RSEQ_CPU_OFFSET, &unknown_cpu, sizeof(unknown_cpu)))
		return -EFAULT;
	thread->rseq = (struct rseq_area){arguments[2] & RSEQ_UNREGISTER ? 0 : arguments[0],
					  arguments[1], arguments[3]};
	return 0;
}

static void register_rseq(const struct rseq_area *area, long flags)
{
	if (area->address)
		SYSTEM(rseq, area->address, area->size, flags, area->signature);
}

void rseq_give_back(const struct thread *thread)
{
	register_rseq(&thread->rseq, 0);
}

/* A signal that came while the thread was stopped ends its system call, as it would have. */
static void interrupt_call(struct thread *thread, enum call_interruption interruption)
{
	const struct action *action = &process.actions[thread->caught.si_signo];

	if (action->handler > ACTION_IGNORE &&
	    (interruption == INTERRUPTS_ALWAYS ||
	     (interruption == INTERRUPTS_UNLESS_RESTARTING && !(action->flags & SA_RESTART)))) {
		thread->registers[REG_RIP] += SYSCALL_BYTES;
		thread->registers[REG_RAX] = -EINTR;
	}
}

static void enter(struct thread *thread)
{
	thread_unpark(thread);
	signals_apply_mask(thread);
	interrupt_call(thread, thread->interruption);
	restart_runtime();
}

/* The recording names the program, then its other threads and its mappings, before any runs. */
static _Noreturn void take_over(struct thread *thread, const struct arrival *arrival, uint64_t time)
{
	memcpy(thread->registers, arrival->registers, sizeof(thread->registers));
	thread->mask = arrival->mask;
	thread->interruption = arrival->interruption;
	thread->rseq = arrival->rseq;
	register_rseq(&thread->rseq, RSEQ_UNREGISTER);
	SYSTEM(sigaltstack, 0, (long)&thread->alternate_stack);
	thread_adopt(thread);
	log_name(thread, thread->tid == process.pid ? (struct note){.kind = NOTE_EXEC, .time = time}
						    : (struct note){.kind = NOTE_CLONE,
								    .pid = process.pid,
								    .parent_tid = process.pid,
								    .time = time + TIME_STEP});
	call_on_own_stack(thread, enter);
}

/* For the last thread to come, while the others wait. */
static void decide(const struct arrivals *arrivals)
{
	if (has_failed) {
		space.session->has_lost_child = space.session->is_closed = true;
	} else {
		space.owner = &process;
		space.threaded_since = arrivals->time + 4 * (uint64_t)TIME_STEP;
		SYSTEM(madvise, (long)space.session, IMAGE_OFFSET, MADV_DONTDUMP);
		signals_take_over(&process);
	}
	verdict = has_failed ? NONE_ENTERS : ALL_ENTER;
	wake(&verdict, INT_MAX);
	for (int i = 0; i < MAX_REMAINS && arrivals->remains[i].size; i++)
		SYSTEM(munmap, arrivals->remains[i].address, arrivals->remains[i].size);
}

void start_arrived(const struct arrival *arrival, struct arrivals *arrivals)
{
	if (!arrivals->is_complete)
		go_native(arrival->registers, arrival->mask, NULL);
	space.session = pointer_to(arrivals->session);
	space.arrivals = arrivals;
	space.home = (uintptr_t)image_start;

	struct thread *thread = thread_create(&process, arrival->slot_index);
	if (thread) {
		lock_space(thread);
		thread_enlist(thread);
		unlock_space();
	} else {
		has_failed = true;
	}
	if (++arrived == arrivals->count)
		decide(arrivals);
	while (verdict == UNDECIDED)
		wait_while(&verdict, UNDECIDED);
	if (!thread || verdict == NONE_ENTERS)
		go_native(arrival->registers, arrival->mask, thread);
	take_over(thread, arrival, arrivals->time);
}
