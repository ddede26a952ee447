/*
 * The threads of one process, each at a place in its trace. A place is an instruction that is about
 * to run. Places of different threads are in the order of their times, and then of their threads.
 */
#ifndef TRF_DEBUGGER_PROCESS_H
#define TRF_DEBUGGER_PROCESS_H

#include <tracefold/tracefold.h>

#define TRY(call)                                                                                  \
	do {                                                                                       \
		enum trf_status tried = (call);                                                    \
		if (tried != TRF_OK)                                                               \
			return tried;                                                              \
	} while (0)

struct place {
	struct track *track; /* NULL for no place. */
	uint64_t id, address;
	uint8_t size; /* 0 at the end of a thread that was stopped before this instruction ran. */
};

/* What the latest search found: going from the id `from`, the first breakpoint is at `hit`. */
struct clear_stretch {
	uint64_t search_number;
	int64_t from, hit;
	bool forwards;
};

/* One thread. */
struct track {
	struct trf_thread *thread;
	struct trf_cursor *cursor;
	struct trf_navigator *navigator;
	uint64_t number; /* For gdb. It is the tid, where that is known and is no other's. */
	struct place first, last, at;
	double first_ns, last_ns;
	bool exits;	/* Its trace ends with the system call that ends a thread. */
	bool is_unborn; /* The present is before its first place. */
	bool is_over;	/* The present is after its last place. */
	struct clear_stretch clear;
};

struct process {
	struct trf_trace *trace;
	struct track *tracks;
	size_t count;
	struct track *current; /* The one that stopped last. Its place is the present. */
	bool has_times;	       /* If not, threads have no order, and each moves alone. */
};

/*
 * The process of @p thread, which is current and at its end. TRF_ERROR_NO_ITEM if it ran nothing.
 */
enum trf_status process_open(struct process *process, struct trf_trace *trace,
			     struct trf_thread *thread);
void process_close(struct process *process);

/* Both give NULL if there is none. */
struct track *track_numbered(const struct process *process, uint64_t number);
struct track *track_of(const struct process *process, const struct trf_thread *thread);

/* What lies between two places of a thread. */
struct passage {
	bool has_event;
	bool has_gap;
	struct trf_item gap; /* An error or an omission. */
};

/*
 * The first place at @p id or beyond it. TRF_ERROR_NO_ITEM if the trace ends first. @p passage may
 * be NULL.
 */
enum trf_status place_from(struct track *track, int64_t id, bool forwards, struct place *found,
			   struct passage *passage);
enum trf_status place_beside(struct place place, bool forwards, struct place *found,
			     struct passage *passage);

/* The id at which another @p track is when @p place is the present. It may be past its last. */
enum trf_status id_at_moment(struct track *track, struct place place, int64_t *id);

/* Makes @p place the present. The other threads stay behind until process_align(). */
void process_move(struct process *process, struct place place);
enum trf_status process_align(struct process *process);

/* Where the whole process ends, or begins. One that crashed ends with the thread that did. */
struct place process_edge(const struct process *process, bool forwards);

#endif
