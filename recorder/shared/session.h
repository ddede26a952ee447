/*
 * The memory that the collector shares with the runtime in every recorded process.
 *
 * Each thread owns a slot, and writes its log to the ring there, so that it survives any death.
 * For what needs a file or ptrace it puts a request in the slot and waits: the recorded program
 * sees no descriptor of ours.
 *
 * The memory is one sparse file: the session, the runtime's image, then the slots.
 */
#ifndef TRF_RECORDER_SHARED_SESSION_H
#define TRF_RECORDER_SHARED_SESSION_H

#include "base/vector.h"
#include "hooks.h"
#include "kernel.h"

#include <pthread.h>

enum {
	PAGE = 4096,
	HUGE_PAGE = 2 << 20,
	MAX_SLOTS = 1 << 18,
	SLOT_HEADER_BYTES = 2 * PAGE,
	IMAGE_OFFSET = 64 * PAGE,
	SLOTS_OFFSET = 1 << 20,
	THREAD_NAME_BYTES = 16,
	MAX_SURVEYED = 64,
};

/* The first slots have the largest rings, so that memory grows slowly with many threads. */
enum { LARGE_SLOTS = 8, LARGE_RING = 4 << 20 };
enum { MEDIUM_SLOTS = 64, MEDIUM_RING = 1 << 20 };
enum { SMALL_RING = 256 << 10 };

enum request_kind {
	REQUEST_NONE,
	REQUEST_SURVEY,	     /* What is mapped at the address? */
	REQUEST_FILE_PAGE,   /* The page that the binary has at the offset. */
	REQUEST_FOLLOW_EXEC, /* Enter the program that this thread is about to start. */
	REQUEST_EXEC_FAILED,
	REQUEST_SNAPSHOT, /* A call has fired the trigger. */
};

/* Part of an address space. */
struct range {
	uint64_t start, end;
	uint64_t offset; /* Of the start, in the binary. */
	uint32_t binary; /* The collector's number for an ELF file, or 0. */
	uint32_t flags;
};

enum range_flag {
	RANGE_READABLE = 1,   /* As PROT_READ. */
	RANGE_WRITABLE = 2,   /* As PROT_WRITE. */
	RANGE_EXECUTABLE = 4, /* As PROT_EXEC. */
	RANGE_SHARED = 8,
	RANGE_ALTERED = 16,    /* Its bytes may not be those of its binary. */
	RANGE_SURVEYED = 32,   /* Without this, only RANGE_ALTERED is known. */
	RANGE_SHOWN = 64,      /* The recording has its mapping. */
	RANGE_REPLACES = 128,  /* The recording has had other code at these addresses. */
	RANGE_TRANSLATED = 256 /* The cache may have code from it. */
};

struct request {
	uint64_t address, offset;
	uint64_t start_time, end_time, length; /* Of the trigger's call. */
	uint32_t binary;
	bool is_granted;
	uint32_t range_count; /* The one at the address, then later ones of the same binary. */
	union {
		struct range ranges[MAX_SURVEYED];
		uint8_t page[PAGE];
	};
};

/* Positions in the log only grow; the ring holds each at its remainder. */
struct slot {
	_Alignas(64) _Atomic uint64_t head; /* The end of a mark or a note. */
	_Alignas(64) _Atomic uint64_t tail;
	atomic_uint drains; /* Changes when the tail has moved. */
	atomic_bool awaits_room, has_ended;
	int32_t pid, tid;
	uint32_t ring_bytes;			 /* A power of two. */
	uint64_t count, hash, lag, random_state; /* What a thread takes with it through exec. */
	atomic_uint pending; /* An enum request_kind, until the collector has served it. */
	struct request request;
};

struct slot_set {
	_Alignas(64) _Atomic uint64_t words[MAX_SLOTS / 64];
};

struct session {
	/* The collector holds this robust mutex, so the kernel marks it when the collector dies. */
	pthread_mutex_t alive;
	atomic_bool is_closed;	 /* Every thread goes on natively when it next runs. */
	atomic_bool is_deserted; /* The collector has stopped serving and draining. */
	bool counts;		 /* Threads count their instructions, and marks have the counts. */
	uint8_t cpu_level;	 /* As in struct recording. */
	atomic_bool has_random_addresses; /* A repeatable program could not be moved. */
	int32_t collector_pid;
	uint32_t slot_count;
	uint32_t max_stride;  /* The most bytes of log between two marks, roughly. */
	uint32_t max_backlog; /* The collector hears of a log that has grown by this much. */
	uint64_t instruction_limit;
	uint64_t ticks_per_microsecond;

	/* A bell is a futex that is added to and woken: for a request, or for a log to drain. */
	atomic_uint request_bell, log_bell, idle_workers;
	atomic_uint slots_used;	    /* No slot past these was ever taken. */
	atomic_bool has_lost_child; /* One could not map its slot, and runs natively. */
	atomic_uint unborn;	    /* Children that may not have a slot yet. */
	_Atomic uint64_t failed_at; /* Where the runtime itself has faulted, or 0. */
	_Alignas(64) _Atomic uint64_t latest_time; /* Of any thread's entry into the kernel. */
	struct slot_set taken, asking, ready; /* In use; with a request; with a log to drain. */
	struct hooks hooks;
};

_Static_assert(sizeof(struct slot) <= SLOT_HEADER_BYTES, "the ring follows the slot");
_Static_assert(sizeof(struct session) <= IMAGE_OFFSET, "the image follows the session");

static inline uint64_t slot_offset(uint64_t index)
{
	return SLOTS_OFFSET + index * (SLOT_HEADER_BYTES + SMALL_RING) +
	       TRF_MIN(index, MEDIUM_SLOTS) * (MEDIUM_RING - SMALL_RING) +
	       TRF_MIN(index, LARGE_SLOTS) * (LARGE_RING - MEDIUM_RING);
}

static inline uint32_t slot_ring_bytes(uint64_t index)
{
	return slot_offset(index + 1) - slot_offset(index) - SLOT_HEADER_BYTES;
}

static inline uint8_t *slot_ring(struct slot *slot)
{
	return (uint8_t *)slot + SLOT_HEADER_BYTES;
}

/* False if it was there already. */
static inline bool slot_set_add(struct slot_set *set, uint32_t index)
{
	uint64_t bit = UINT64_C(1) << index % 64;

	return !(atomic_fetch_or(&set->words[index / 64], bit) & bit);
}

/* False if it was not there. */
static inline bool slot_set_remove(struct slot_set *set, uint32_t index)
{
	uint64_t bit = UINT64_C(1) << index % 64;

	return atomic_fetch_and(&set->words[index / 64], ~bit) & bit;
}

/* The first index from @p from that is in the set, or @p end. */
static inline uint32_t slot_set_next(const struct slot_set *set, uint32_t from, uint32_t end)
{
	for (; from < end; from = (from | 63) + 1) {
		uint64_t word = set->words[from / 64] >> from % 64;

		if (word)
			return TRF_MIN(from + __builtin_ctzll(word), end);
	}
	return end;
}

static inline bool slot_claim(struct session *session, uint32_t *index)
{
	for (uint32_t word = 0; word * 64 < session->slot_count; word++) {
		for (uint64_t unused; (unused = ~session->taken.words[word]);) {
			*index = word * 64 + __builtin_ctzll(unused);
			if (*index >= session->slot_count)
				return false;
			if (!slot_set_add(&session->taken, *index))
				continue;
			for (unsigned used = session->slots_used; used <= *index;)
				atomic_compare_exchange_weak(&session->slots_used, &used,
							     *index + 1);
			return true;
		}
	}
	return false;
}

#endif
