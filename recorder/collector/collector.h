/*
 * The collector is the recorder's own process. Its first thread serves requests and follows exec.
 * Workers turn the threads' logs into packets and records.
 */
#ifndef TRF_RECORDER_COLLECTOR_COLLECTOR_H
#define TRF_RECORDER_COLLECTOR_COLLECTOR_H

#include "clock.h"
#include "packer.h"
#include "shared/session.h"
#include "unwind.h"
#include "watched.h"
#include "writer/keep.h"
#include "writer/tail.h"
#include "writer/window.h"

enum { GROUP_SLOTS = 64, MAX_WORKERS = 64 };

/* What is known of the thread in a slot. */
struct member {
	pthread_mutex_t lock; /* Taken before the collector's. */
	struct slot *slot;
	uint32_t index;
	bool is_started;  /* The recording has the thread. */
	bool has_stopped; /* It has met a bound. Its notes still count, for the other threads. */
	bool took_fatal_signal, is_ending;
	bool has_left_region;
	struct stream stream;
	struct packer packer;
	struct mark last; /* The latest mark in the recording. */
	uint8_t *chunk;	  /* The packets that are being made start here. */
	struct window window;
	bool was_running; /* The recorder has attached to it, and its trace has yet to start. */
	struct unwound first_stack;
};

/* The windows of threads that have ended, oldest first, which a later trigger may still save. */
struct ended_threads {
	TRF_VECTOR(struct ended_thread {
		struct stream stream;
		struct window window;
	})
	all;
	uint64_t size; /* The bytes of packets in them all. */
};

/* Slots are mapped a group at a time, as they come into use. */
struct group {
	uint8_t *memory;
	size_t size;
	struct member members[GROUP_SLOTS];
};

/* Why a recording does not cover its whole run. */
enum partial_cause {
	PARTIAL_LIMIT,
	PARTIAL_LAST,
	PARTIAL_INSTRUCTIONS,
	PARTIAL_UNRECORDED,
	PARTIAL_OUTLIVED,
	PARTIAL_FAILED,
	PARTIAL_CAUSES
};

struct collector {
	const struct recording *recording;
	struct session *session;
	int session_file;
	struct clock clock;
	struct group *_Atomic groups[MAX_SLOTS / GROUP_SLOTS];
	atomic_bool is_stopping, is_partial[PARTIAL_CAUSES];
	struct lookup lookup;
	atomic_uint snapshot_count;

	pthread_mutex_t lock; /* For all that follows. */
	struct perf_file file;
	struct keeper keeper;
	struct tail tail;
	struct ended_threads ended;
	FILE *truth;
	uint32_t stream_count, open_streams, unrecorded_count;
	uint64_t packet_bytes, latest_time; /* Of what --limit has let through. */
	pthread_t workers[MAX_WORKERS];
	unsigned worker_count, max_workers;
};

/* members.c */
enum trf_status collector_open_session(struct collector *collector, struct trf_error *error);
void collector_close_session(struct collector *collector);
/* Closes the session. The recording then fails with this errno. */
void collector_fail(struct collector *collector, int cause);
/* The next member from @p *index on whose slot is in the set, or NULL. Moves the index past it. */
struct member *collector_next(struct collector *collector, const struct slot_set *set,
			      uint32_t *index);
/* These need the member's lock. The first takes in the rest of its log. */
void member_end(struct collector *collector, struct member *member);
bool member_is_alive(const struct member *member);
/* Ends the traces of threads that have been killed. */
void collector_reap(struct collector *collector);

/* drain.c. These need the member's lock. */
void member_drain(struct collector *collector, struct member *member);
void member_stop(struct collector *collector, struct member *member);
void member_flush(struct collector *collector, struct member *member);

static inline bool member_is_tracing(const struct member *member)
{
	enum log_record kind = (uint8_t)member->last.record;

	return !member->has_stopped && (kind == LOG_TICK || kind == LOG_ON);
}

/* trigger.c. The first three need the member's lock. */
bool trigger_wants_cut(const struct collector *collector, const struct member *member);
/* Starts a block of the window by turning tracing on at @p ip. */
void trigger_cut(struct collector *collector, struct member *member, uint64_t ip, uint64_t time);
void trigger_keep_ended(struct collector *collector, struct member *member);
void trigger_fire(struct collector *collector, struct member *member);
bool trigger_is_spent(const struct collector *collector); /* It has had all its --snapshots. */
void trigger_sum_up(struct collector *collector);

static inline bool has_trigger(const struct collector *collector)
{
	return find_watched(&collector->recording->watches, WATCH_TRIGGER);
}

/* notes.c */
void take_note(struct collector *collector, struct member *member, const struct note *note,
	       const uint8_t *data);
const char *unrecorded_text(enum unrecorded_reason reason);
/* Needs the collector's lock. */
void warn_unrecorded(struct collector *collector, const char *name, enum unrecorded_reason reason);

/* workers.c */
bool workers_start(struct collector *collector);
void workers_stop(struct collector *collector);

/* requests.c */
void collector_serve(struct collector *collector);
/* Keeps the binary of an executable mapping, and sets hooks in it. Returns its number, or 0. */
uint32_t collector_keep_binary(struct collector *collector, const struct maps_line *line);

/* follow.c */
bool follow_exec(pid_t tid);   /* Has the thread stop at the exec that it is about to make. */
void follow_cancel(pid_t tid); /* That exec has failed. */
/* Puts the runtime into a process that has stopped at its exec. It stays stopped. */
bool follow_enter(struct collector *collector, pid_t pid, enum unrecorded_reason *reason);
/* Enters the programs that have been started. Returns true once @p command has ended. */
bool follow_take_events(struct collector *collector, pid_t command, int *wait_status);
bool follow_release(pid_t pid); /* False if it has been killed. */

#endif
