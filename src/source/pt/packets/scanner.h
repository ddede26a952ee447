/* The state of a scan, and how it adds events and changes contexts. Only scan.c includes this. */
#ifndef TRF_SOURCE_PT_PACKETS_SCANNER_H
#define TRF_SOURCE_PT_PACKETS_SCANNER_H

#include "source/pt/packets/bulk.h"

enum { MAX_WAITING_NOTES = 8 };

struct scanner {
	struct trf_pt_bulk bulk;
	struct trf_pt_segment segment;
	const uint8_t *begin, *at, *end;
	bool timed, keeps_checkpoints, failed;

	size_t execution;
	struct trf_layout layout;
	uint64_t context_until; /* When the execution or the layout ends. */

	enum trf_x86_mode mode, announced_mode;
	bool is_on, in_transaction;
	bool has_reading;
	bool has_fresh_clock; /* TSC or MTC has come while tracing was off, and nothing since. */
	uint64_t tick;

	/* A FUP belongs to a packet before it, or else to the TIP or TIP.PGD after it. */
	bool fup_is_claimed, has_from;
	uint64_t from;
	struct trf_pt_event notes[MAX_WAITING_NOTES];
	size_t note_count;
	size_t hint_start; /* Of the one whose packets are being gathered. */
};

static inline bool reserve_stops(struct scanner *scanner)
{
	struct trf_pt_scan *scanned = scanner->bulk.scanned;
	size_t wanted =
		scanned->stops.count + (scanner->end - scanner->at) / 3 + TRF_PT_STOPS_MARGIN;

	scanner->failed |=
		!TRF_RESERVE(&scanned->stops, wanted) || !TRF_RESERVE(&scanned->addresses, wanted);
	return !scanner->failed;
}

static inline void add_event_at(struct scanner *scanner, struct trf_pt_event event,
				int32_t position)
{
	struct trf_pt_scan *scanned = scanner->bulk.scanned;

	event.stop = scanned->stops.count;
	event.mode = scanner->mode;
	event.bus_ratio = scanner->bulk.clock.bus_ratio;
	if (reserve_stops(scanner) && TRF_PUSH(&scanned->events, event))
		scanned->stops.items[scanned->stops.count++] =
			(struct trf_pt_stop){position - 1, 0};
	else
		scanner->failed = true;
}

static inline uint64_t take_reading(struct scanner *scanner)
{
	bool has_reading = scanner->has_reading;

	scanner->has_reading = scanner->has_fresh_clock = false;
	return has_reading ? trf_pt_clock_fine(&scanner->bulk.clock) : 0;
}

/* A timing packet says when the next branch retired, so its reading goes just after that. */
static inline void add_reading(struct scanner *scanner, int32_t position)
{
	struct trf_pt_event event = {.kind = TRF_PT_EVENT_READING,
				     .reading = take_reading(scanner)};

	if (event.reading)
		add_event_at(scanner, event, position);
}

static inline void add_bare_event(struct scanner *scanner, struct trf_pt_event event)
{
	add_event_at(scanner, event, scanner->bulk.bits.count);
}

static inline void add_event(struct scanner *scanner, struct trf_pt_event event)
{
	/* While MTC packets flow, their absence is a reading too. */
	scanner->has_reading |= scanner->timed && scanner->bulk.clock.is_aligned;
	event.reading = take_reading(scanner);
	event.tick = scanner->tick;
	scanner->tick = 0;
	add_bare_event(scanner, event);
}

static inline void add_gap(struct scanner *scanner, enum trf_gap gap, uint64_t value)
{
	add_event(scanner,
		  (struct trf_pt_event){.kind = TRF_PT_EVENT_GAP, .code = gap, .value = value});
}

static inline uint64_t offset_now(const struct scanner *scanner)
{
	return scanner->segment.offset + (scanner->at - scanner->begin);
}

static inline uint64_t execution_end(const struct scanner *scanner)
{
	const struct trf_schedule *schedule = scanner->segment.buffer->schedule;

	return scanner->execution + 1 < schedule->executions.count
		       ? schedule->executions.items[scanner->execution + 1].start_tsc
		       : UINT64_MAX;
}

static inline void enter_execution(struct scanner *scanner, size_t execution, uint64_t tsc)
{
	const struct trf_schedule *schedule = scanner->segment.buffer->schedule;

	scanner->execution = execution;
	scanner->layout = trf_space_layout(schedule->executions.items[execution].space, tsc,
					   &scanner->context_until);
	if (execution_end(scanner) > tsc && execution + 1 < schedule->executions.count) {
		/* Kernel code runs on after a thread's switch-out record. */
		const struct trf_execution *next = &schedule->executions.items[execution + 1];

		scanner->context_until = TRF_MIN(scanner->context_until,
						 TRF_MAX(next->start_tsc, next->switch_in_tsc));
	}
	scanner->bulk.deadline = scanner->context_until;
	add_bare_event(
		scanner,
		(struct trf_pt_event){.kind = TRF_PT_EVENT_CONTEXT, .value = execution, .to = tsc});
}

static inline void enter_context(struct scanner *scanner)
{
	const struct trf_schedule *schedule = scanner->segment.buffer->schedule;
	uint64_t now = scanner->bulk.clock.coarse;
	size_t started = TRF_COUNT_UP_TO(&schedule->executions, start_tsc, now);

	enter_execution(scanner, now ? started - 1 : schedule->untimed, now);
}

/* For when tracing is off, which is when threads change in a trace of user code. */
static inline void update_context(struct scanner *scanner)
{
	if (scanner->bulk.clock.coarse >= scanner->context_until ||
	    scanner->bulk.clock.coarse >= execution_end(scanner))
		enter_context(scanner);
}

static inline void update_context_in_flow(struct scanner *scanner)
{
	uint64_t now = scanner->bulk.clock.coarse;
	bool in_kernel = (int64_t)scanner->bulk.packets.last_ip < 0;

	if (now < scanner->bulk.deadline)
		return;
	if (!scanner->is_on)
		scanner->bulk.deadline = UINT64_MAX;
	else if (in_kernel)
		enter_context(scanner);
	else /* Another thread of the process changed the mappings. */
		enter_execution(scanner, scanner->execution, now);
}

static inline void flush_notes(struct scanner *scanner, bool has_address)
{
	if (scanner->note_count && !scanner->is_on)
		update_context(scanner);
	for (size_t i = 0; i < scanner->note_count; i++) {
		struct trf_pt_event note = scanner->notes[i];
		bool is_ptwrite = note.code == TRF_EVENT_PTWRITE;

		note.from = scanner->bulk.packets.last_ip;
		if (has_address)
			note.binding = is_ptwrite ? TRF_BIND_AFTER : TRF_BIND_BEFORE;
		else
			note.binding = is_ptwrite ? TRF_BIND_PTWRITE : TRF_BIND_NOW;
		add_event(scanner, note);
	}
	scanner->note_count = 0;
	scanner->fup_is_claimed = false;
}

static inline void hold_note(struct scanner *scanner, enum trf_event code, uint64_t value)
{
	if (scanner->note_count == MAX_WAITING_NOTES)
		flush_notes(scanner, false);
	scanner->notes[scanner->note_count++] =
		(struct trf_pt_event){.kind = TRF_PT_EVENT_NOTE, .code = code, .value = value};
}

static inline void add_note(struct scanner *scanner, enum trf_event code, uint64_t value,
			    bool has_fup)
{
	hold_note(scanner, code, value);
	if (has_fup)
		scanner->fup_is_claimed = true;
	else
		flush_notes(scanner, false);
}

static inline void add_waypoint(struct scanner *scanner, uint64_t address)
{
	add_event(scanner, (struct trf_pt_event){.kind = TRF_PT_EVENT_WAYPOINT,
						 .binding = TRF_BIND_BEFORE,
						 .from = address});
}

/* Ends what was waiting for a packet that did not come. */
static inline void settle(struct scanner *scanner)
{
	if (scanner->has_from)
		add_waypoint(scanner, scanner->from);
	scanner->has_from = false;
	flush_notes(scanner, false);
}

#endif
