/*
 * A segment runs from one PSB to the next and decodes on its own. Scanning turns its packets into
 * a string of TNT bits and a list of stops: branch targets and rare events, each with its position
 * in the bits. No code is looked at.
 */
#ifndef TRF_SOURCE_PT_PACKETS_SCAN_H
#define TRF_SOURCE_PT_PACKETS_SCAN_H

#include "recording/source.h"
#include "source/pt/packets/buffer.h"

#include <tracefold/item.h>

/* Keeps bit positions within 31 bits. A CPU writes a PSB at least every 64 MiB. */
enum { TRF_PT_SEGMENT_SIZE_LIMIT = 256 << 20 };

enum trf_pt_event_kind {
	TRF_PT_EVENT_CONTEXT, /* value is the execution, and to is the coarse time. */
	TRF_PT_EVENT_READING, /* Only a clock reading. */
	TRF_PT_EVENT_MODE,    /* Only a new mode for the targets after it. */
	TRF_PT_EVENT_SYNC,
	TRF_PT_EVENT_ENABLE,
	TRF_PT_EVENT_DISABLE,
	TRF_PT_EVENT_INTERRUPT,
	TRF_PT_EVENT_WAYPOINT, /* The code passed this address. */
	TRF_PT_EVENT_NOTE,     /* code is an enum trf_event, which leaves the flow alone. */
	TRF_PT_EVENT_HINT,     /* value and to bound its bytes among the hints. */
	TRF_PT_EVENT_VALUES,   /* Likewise. */
	TRF_PT_EVENT_GAP,      /* code is an enum trf_gap. */
	TRF_PT_EVENT_END,      /* code is true if the next PSB says that tracing is off. */
};

/* Where an event happens, once all packets before it are used. */
enum trf_pt_binding {
	TRF_BIND_NOW,
	TRF_BIND_BEFORE, /* Before the instruction at from. */
	TRF_BIND_AFTER,	 /* After the instruction at from. */
	TRF_BIND_CALL,	 /* Before the call that returns to from. */
	TRF_BIND_BRANCH, /* After the branch that turned tracing off. */

	/* After the next such instruction, if one comes before a packet is needed. */
	TRF_BIND_PTWRITE,

	TRF_BIND_SET_CR3,
};

struct trf_pt_event {
	uint64_t from, to, value;
	uint64_t tick;	  /* The latest TSC packet, if no earlier event carried it. */
	uint64_t reading; /* The fine time, if the scan was timed and the clock has moved. */
	uint32_t stop;	  /* Its index among the stops. */
	uint8_t kind, binding, code, mode, bus_ratio;
	bool has_to;
};

/*
 * An event's stop has run 0, and a position one less than the event's. So the fast loop, which
 * knows only that it may not use bits past a stop, cannot run through the code where it happens.
 */
struct trf_pt_stop {
	int32_t position;
	uint32_t run;
};

/*
 * A place inside a segment where a scan can start or end: just after the TIP.PGE with which a
 * thread takes over the CPU. It is the same whether or not the scan that found it was timed.
 */
struct trf_pt_checkpoint {
	struct trf_pt_header
		header;	     /* As if a PSB stood there. Its size is from the segment's start. */
	uint32_t event;	     /* The index of its change of context, in the scan that found it. */
	uint8_t longest_tnt; /* Of the whole segment. */
	bool has_tick;
};

struct trf_pt_scan {
	trf_bytes bits; /* The oldest is the highest bit of the first byte. */
	TRF_VECTOR(struct trf_pt_stop) stops;
	TRF_VECTOR(uint64_t) addresses;		/* For each stop that is a branch target. */
	TRF_VECTOR(struct trf_pt_event) events; /* The last one is the END. */
	trf_bytes hints;			/* As in flow/hint_format.h. */
	TRF_VECTOR(struct trf_pt_checkpoint) checkpoints;
	unsigned longest_tnt;
	bool is_cut; /* Its buffer ends inside a packet, with no loss on record. */

	/* tracefold's recorder writes hints, and breaks up the loops that need no packet. */
	bool is_from_recorder;
	trf_bytes copy;
};

enum trf_pt_scan_flag {
	TRF_SCAN_TIMED = 1,
	TRF_SCAN_PORTABLE = 2, /* No vector code. */
	TRF_SCAN_CHECKPOINTS = 4,
	TRF_SCAN_NO_AVX512 = 8,
};

/*
 * Scans between two checkpoints, where NULL means the segment's own start or end. Reuses the memory
 * of @p scanned, which starts zeroed. False if memory ran out.
 */
bool trf_pt_scan_segment(struct trf_pt_scan *scanned, struct trf_pt_segment segment,
			 const struct trf_pt_checkpoint *from,
			 const struct trf_pt_checkpoint *until, unsigned flags);
void trf_pt_scan_free(struct trf_pt_scan *scanned);

#endif
