/* The collector serves the threads of a session and writes what they report. */
#ifndef TRF_RECORDER_COLLECTOR_H
#define TRF_RECORDER_COLLECTOR_H

#include "keep.h"
#include "session.h"
#include "tail.h"

/* What is known of the thread in the slot with the same index. */
struct member {
	enum { MEMBER_NONE, MEMBER_RUNNING, MEMBER_IN_EXEC } state;
	struct stream stream;
	bool took_fatal_signal;
};

struct collector {
	const struct recording *recording;
	struct session *session;
	int session_id;
	struct perf_file file;
	struct keeper keeper;
	struct tail tail;
	FILE *truth;
	uint32_t stream_count;
	uint64_t overhead; /* What has been taken from the session's budget. */
	struct member members[SESSION_SLOTS];
};

/* Serves the requests that are waiting, and ends the traces of threads that have died. */
void collector_serve(struct collector *collector);

/* Ends every trace. Threads that still run go on unrecorded; returns how many. */
unsigned collector_finish(struct collector *collector);

#endif
