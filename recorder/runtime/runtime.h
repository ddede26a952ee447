/*
 * The runtime lives in each recorded process. It shares nothing with the program: it has its own
 * memory and stacks, and leaves the vector registers alone. Translated code enters it for all that
 * is rare, and the program's registers are then exact and in the struct thread.
 */
#ifndef TRF_RECORDER_RUNTIME_RUNTIME_H
#define TRF_RECORDER_RUNTIME_RUNTIME_H

#include "flow/hint_format.h"
#include "layout.h"
#include "shared/arrival.h"
#include "shared/log.h"
#include "shared/session.h"
#include "system.h"

#pragma GCC visibility push(hidden)

enum { SAVED_REGISTERS = REG_EFL + 1, FAULT_SIGNAL_COUNT = 5, TABLE_ENTRIES = 1 << 16 };
enum { STACK_BYTES = 64 << 10 };

/* Times that differ by this still differ as nanoseconds. */
enum { TIME_STEP = 16 };

/* A return or an indirect branch goes by a table to a landing, which checks that it was meant. */
enum landing_kind { LANDING_RETURN, LANDING_JUMP, LANDING_KINDS };

struct process {
	int32_t pid;
	atomic_uint pauser; /* The id of the thread that has stopped the others, or 0. */
	atomic_bool is_leaving;
	atomic_uint awaited;  /* The threads that must be ready before any leaves. */
	atomic_uint has_left; /* The real actions are the program's again. */
	struct action actions[SIGNAL_COUNT + 1]; /* As the program believes them to be. */
};

/* For hooks.h. */
struct watching {
	struct watched_call *calls, *spare; /* The innermost first. */
	uint64_t goroutine;		    /* Whose calls those are, or 0. */
	_Atomic uint64_t span;		    /* Nonzero from a call of --start to one of --stop. */
	unsigned region_calls;		    /* Those of --function that have not been left. */
	bool lingers;		       /* Go's scheduler runs, and the region may go on after it. */
	uint64_t calls_with_arguments; /* How many it has had. */
	bool is_shown_inside;	       /* What the collector was last told. */
	bool has_switched;	       /* The calls are on several stacks. */
	bool has_loaded_stack, awaits_landing;
};

struct thread {
	uint64_t registers[SAVED_REGISTERS];
	uint8_t *log;		    /* In %r11 while translated code runs. */
	_Atomic uintptr_t deadline; /* Translated code comes back once the log has reached this. */
	struct thread *self;
	const void *resume;
	atomic_bool has_signal;

	/* For translated code. */
	void (*enter)(void), (*missed[LANDING_KINDS])(void);
	uint64_t spilled_rax, spilled_scratch;
	uint64_t count, hash; /* Of the instructions that have run, if the session counts. */

	uint64_t shown_flags;			   /* What pushf adds to the real ones. */
	uint64_t random_state, child_random_state; /* For a repeatable recording. */

	struct watching watching;
	struct process *process;
	struct thread *next, **link;
	int32_t tid, parent_pid, parent_tid;
	atomic_bool is_kicked; /* Something needs it in the runtime. */
	atomic_bool is_parked; /* It touches neither its log nor the cache until it may. */
	bool is_vforked, is_in_exec;
	uint64_t clone_flags;
	uint32_t cache_generation; /* Of what its tables point to. */

	struct slot *slot; /* At the start of its block of memory. */
	uint32_t slot_index, ring_bytes;
	uint64_t lap_start, announced; /* Positions in the log. */
	uint8_t *last_mark, *next_tick;
	uint32_t stride; /* The bytes of log between two ticks. */
	bool is_tracing;
	uint64_t lag;	       /* How far its clock is behind the TSC. */
	uint64_t held_at;      /* The TSC at which its clock was stopped, or 0 while that runs. */
	_Atomic uint64_t time; /* Of its last mark. */
	uint64_t code_time;    /* The space's, when its trace last came on. */

	/* Signals, as the program believes them to be. */
	uint64_t mask, waiting_mask;
	bool has_waiting_mask; /* A call such as sigsuspend() is using that. */
	stack_t alternate_stack;
	siginfo_t caught;      /* A signal that awaits an exact state, unless its number is 0. */
	_Atomic uint64_t held; /* Fault signals that were sent, not raised, and await it too. */
	siginfo_t held_info[FAULT_SIGNAL_COUNT];
	siginfo_t fault; /* What the next instruction raises, unless its number is 0. */
	siginfo_t failed_copy;

	/* For leaving. */
	struct rseq_area rseq;		     /* What the program believes to be registered. */
	long call_number;		     /* Of its latest system call for the program. */
	enum call_interruption interruption; /* Of the call that it was in when attached to. */
	atomic_bool is_in_call, is_awaited;
	atomic_int nudge; /* The signal that is on its way to end that call, or 0. */

	_Alignas(PAGE) const void *tables[LANDING_KINDS][TABLE_ENTRIES];
};

/* What the threads of an address space share. A child of vfork() is one of them. */
struct space {
	struct session *session;
	struct process *owner;
	atomic_uint lock; /* For the list of threads, the allocator and the translator. */
	_Atomic(struct thread *) lock_holder;
	struct thread *threads;
	uint32_t thread_count;
	uint64_t threaded_since;    /* When it last got a second thread. */
	_Atomic uint64_t code_time; /* When the code that a decoder reads last changed. */
	uint64_t home;		    /* Our memory is asked for around here. */
	struct arrivals *arrivals;  /* NULL unless the recorder has attached to the process. */
};

extern struct space space;

static inline struct thread *current_thread(void)
{
	struct thread *thread;

	__asm__ volatile("mov %%gs:%c1, %0" : "=r"(thread) : "i"(THREAD_SELF));
	return thread;
}

/* For an instruction that translated code has not counted. */
static inline void count_instruction(struct thread *thread, uint64_t address)
{
	if (space.session->counts) {
		thread->count++;
		thread->hash = thread->hash * TRUTH_PRIME + address;
	}
}

/* Like wait_while(), for a tenth of a second at most. It spares a sleep that is to be resumed. */
static inline void wait_briefly(const struct thread *thread, atomic_uint *word, unsigned value)
{
	if (thread->registers[REG_RAX] == SYS_restart_syscall)
		doze();
	else
		wait_at_most(word, value, 100);
}

/* Makes the thread enter the runtime soon. */
static inline void kick(struct thread *thread)
{
	thread->is_kicked = true;
	thread->deadline = 0;
}

/* switch.S */
void enter_runtime(void), missed_return(void), missed_jump(void);
_Noreturn void restart_runtime(void);
_Noreturn void run_natively(const uint64_t registers[SAVED_REGISTERS]);
_Noreturn void return_from_signal(const struct context *context);
_Noreturn void unmap_and_exit(void *memory, size_t size, long status);
_Noreturn void raise_for_frame(void);
_Noreturn void call_on_own_stack(struct thread *thread, void (*function)(struct thread *));
void load_vector_state(const uint8_t *state, uint64_t components);
void signal_restorer(void);
long system_call_for_program(long number, const long arguments[6]);
long clone_into_runtime(long number, const long arguments[6], struct thread *child);
/* Copies to or from the program's memory. Returns how many bytes a fault has left uncopied. */
size_t copy_guarded(void *to, const void *from, size_t size);
extern const char call_window_start[], call_window_end[], call_interrupted[];
extern const char guarded_access[], guarded_end[], image_start[];
extern const char farewell_code[], farewell_code_end[];

static inline bool read_program(void *to, uint64_t address, size_t size)
{
	return !copy_guarded(to, pointer_to(address), size);
}

static inline bool write_program(uint64_t address, const void *from, size_t size)
{
	return !copy_guarded(pointer_to(address), from, size);
}

/* dispatch.c. Each returns the translated code to go on with. */
struct exit;
const void *dispatch_exit(struct thread *thread, struct exit *exit);
const void *dispatch_miss(struct thread *thread, enum landing_kind kind);
const void *dispatch_anew(struct thread *thread);

/* memory.c. If memory runs out, the process goes on natively. */
void *map_near(uint64_t hint, size_t size, int protection); /* Returns NULL instead. */
void *map_block(size_t size); /* A thread's, which unmap_all() leaves alone. May be NULL too. */
void *map_zeros(size_t size);
void populate(void *memory, size_t size); /* Saves a page fault for each page. */
void unmap(void *memory, size_t size);
void unmap_all(void);
void *allocate(size_t size); /* Zeroed, and never freed. Needs the lock. */
void lock_space(struct thread *thread);
void unlock_space(void);

/* slot.c */
bool session_is_closed(void); /* Threads are to leave. */
bool collector_is_gone(void); /* Nothing drains logs or serves requests. */
bool slot_attach(struct thread *thread, uint32_t index);
void slot_announce(struct thread *thread);
void slot_end(struct thread *thread);
bool slot_request(struct thread *thread, enum request_kind kind);

/* marks.c */
void log_mark(struct thread *thread, enum log_record kind);
void log_interrupt(struct thread *thread); /* Turns tracing off, if it is on. */
void log_note(struct thread *thread, struct note note, const void *data);
void log_place(struct thread *thread); /* Notes the time, and turns tracing on if it is off. */
/* The note of a system call or of its result, at the latest reading of the thread's clock. */
void log_system_call(struct thread *thread, struct note note, const void *data);
/* They belong before the next instruction. */
void log_values(struct thread *thread, enum trf_values_kind kind, const uint64_t *values,
		size_t count);
void log_name(struct thread *thread, struct note note); /* With the thread's name as its text. */

/* clock.c */
uint64_t thread_time(struct thread *thread);
void thread_catch_up(struct thread *thread, uint64_t time);
void thread_catch_up_with_all(struct thread *thread); /* Needs the lock. */
void clock_publish(struct thread *thread);
bool clock_hold(struct thread *thread); /* Returns what clock_release() takes. */
void clock_release(struct thread *thread, bool was_held);

/* thread.c */
struct thread *thread_create(struct process *process, uint32_t slot_index); /* May be NULL. */
void thread_enlist(struct thread *thread);
void thread_delist(struct thread *thread);
void thread_adopt(struct thread *thread);
void thread_destroy(struct thread *thread);
size_t thread_bytes(const struct thread *thread);
stack_t thread_signal_stack(struct thread *thread);
void thread_park(struct thread *thread);
void thread_unpark(struct thread *thread);
bool process_pause(struct thread *thread); /* False if some thread would not stop. */
void process_resume(struct thread *thread);

/* ending.c */
_Noreturn void end_thread(struct thread *thread, long status);
void end_process(struct thread *thread);
_Noreturn void leave_process(struct thread *thread, enum unrecorded_reason reason);
_Noreturn void leave_thread(struct thread *thread);
_Noreturn void run_unrecorded(struct thread *thread);
/* Needs all signals blocked. Unmaps the thread's memory on the way, unless @p thread is NULL. */
_Noreturn void go_native(const uint64_t registers[SAVED_REGISTERS], uint64_t mask,
			 struct thread *thread);

/* nudge.c */
bool nudge_send(struct thread *thread); /* Needs the lock. False if no signal can reach it. */
/* Returns only if the signal is no nudge. */
void nudge_take(struct thread *thread, const siginfo_t *info, struct context *context);
void nudge_discard(struct thread *thread);

/* arrival.c */
_Noreturn void start_arrived(const struct arrival *arrival, struct arrivals *arrivals);
long run_rseq(struct thread *thread, const long arguments[6]);
void rseq_give_back(const struct thread *thread);

/* syscalls.c, clone.c and exec.c */
void run_system_call(struct thread *thread);
long pass_to_kernel(struct thread *thread, long number, const long arguments[6]);
_Noreturn void leave_at_call(struct thread *thread, enum unrecorded_reason reason);
long run_clone(struct thread *thread, long number, const long arguments[6]);
_Noreturn void start_cloned(struct thread *thread);
long run_exec(struct thread *thread, long number, const long arguments[6]);
_Noreturn void start_program(struct session *session, uint64_t entry, uint64_t stack, uint64_t mask,
			     uint32_t slot_index);

#pragma GCC visibility pop

#endif
