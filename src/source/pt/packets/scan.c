#include "source/pt/packets/scan.h"

#include "flow/hint.h"
#include "source/pt/packets/bulk.h"

/* After a bulk scan that got this few bytes, this many are taken a packet at a time. */
enum { SHORT_BULK_SCAN = 24, BULK_PAUSE = 96 };
enum { MAX_WAITING_NOTES = 8 };

struct scanner {
	struct trf_pt_bulk bulk;
	struct trf_pt_segment segment;
	const uint8_t *begin, *at, *end;
	bool timed, failed;

	size_t execution;
	struct trf_layout layout;
	uint64_t context_until; /* When the execution or the layout ends. */

	enum trf_x86_mode mode, announced_mode;
	bool is_on, in_transaction;
	bool has_reading;
	uint64_t tick;

	/* A FUP belongs to a packet before it, or else to the TIP or TIP.PGD after it. */
	bool fup_is_claimed, has_from;
	uint64_t from;
	struct trf_pt_event notes[MAX_WAITING_NOTES];
	size_t note_count;
	size_t hint_start; /* Of the one whose packets are being gathered. */
};

static bool reserve_stops(struct scanner *scanner)
{
	struct trf_pt_scan *scanned = scanner->bulk.scanned;
	size_t wanted =
		scanned->stops.count + (scanner->end - scanner->at) / 3 + TRF_PT_STOPS_MARGIN;

	scanner->failed |=
		!TRF_RESERVE(&scanned->stops, wanted) || !TRF_RESERVE(&scanned->addresses, wanted);
	return !scanner->failed;
}

static void add_event_at(struct scanner *scanner, struct trf_pt_event event, int32_t position)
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

static uint64_t take_reading(struct scanner *scanner)
{
	bool has_reading = scanner->has_reading;

	scanner->has_reading = false;
	return has_reading ? trf_pt_clock_fine(&scanner->bulk.clock) : 0;
}

/* A timing packet says when the next branch retired, so its reading goes just after that. */
static void add_reading(struct scanner *scanner, int32_t position)
{
	struct trf_pt_event event = {.kind = TRF_PT_EVENT_READING,
				     .reading = take_reading(scanner)};

	if (event.reading)
		add_event_at(scanner, event, position);
}

static void add_bare_event(struct scanner *scanner, struct trf_pt_event event)
{
	add_event_at(scanner, event, scanner->bulk.bits.count);
}

static void add_event(struct scanner *scanner, struct trf_pt_event event)
{
	/* While MTC packets flow, their absence is a reading too. */
	scanner->has_reading |= scanner->timed && scanner->bulk.clock.is_aligned;
	event.reading = take_reading(scanner);
	event.tick = scanner->tick;
	scanner->tick = 0;
	add_bare_event(scanner, event);
}

static void add_gap(struct scanner *scanner, enum trf_gap gap, uint64_t value)
{
	add_event(scanner,
		  (struct trf_pt_event){.kind = TRF_PT_EVENT_GAP, .code = gap, .value = value});
}

static uint64_t offset_now(const struct scanner *scanner)
{
	return scanner->segment.offset + (scanner->at - scanner->begin);
}

static uint64_t execution_end(const struct scanner *scanner)
{
	const struct trf_schedule *schedule = scanner->segment.buffer->schedule;

	return scanner->execution + 1 < schedule->executions.count
		       ? schedule->executions.items[scanner->execution + 1].start_tsc
		       : UINT64_MAX;
}

static void enter_execution(struct scanner *scanner, size_t execution, uint64_t tsc)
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

static void enter_context(struct scanner *scanner)
{
	const struct trf_schedule *schedule = scanner->segment.buffer->schedule;
	uint64_t now = scanner->bulk.clock.coarse;
	size_t started = TRF_COUNT_UP_TO(&schedule->executions, start_tsc, now);

	enter_execution(scanner, now ? started - 1 : schedule->untimed, now);
}

/* For when tracing is off, which is when threads change in a trace of user code. */
static void update_context(struct scanner *scanner)
{
	if (scanner->bulk.clock.coarse >= scanner->context_until ||
	    scanner->bulk.clock.coarse >= execution_end(scanner))
		enter_context(scanner);
}

static void update_context_in_flow(struct scanner *scanner)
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

static void flush_notes(struct scanner *scanner, bool has_address)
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

static void hold_note(struct scanner *scanner, enum trf_event code, uint64_t value)
{
	if (scanner->note_count == MAX_WAITING_NOTES)
		flush_notes(scanner, false);
	scanner->notes[scanner->note_count++] =
		(struct trf_pt_event){.kind = TRF_PT_EVENT_NOTE, .code = code, .value = value};
}

static void add_note(struct scanner *scanner, enum trf_event code, uint64_t value, bool has_fup)
{
	hold_note(scanner, code, value);
	if (has_fup)
		scanner->fup_is_claimed = true;
	else
		flush_notes(scanner, false);
}

static void add_waypoint(struct scanner *scanner, uint64_t address)
{
	add_event(scanner, (struct trf_pt_event){.kind = TRF_PT_EVENT_WAYPOINT,
						 .binding = TRF_BIND_BEFORE,
						 .from = address});
}

/* Ends what was waiting for a packet that did not come. */
static void settle(struct scanner *scanner)
{
	if (scanner->has_from)
		add_waypoint(scanner, scanner->from);
	scanner->has_from = false;
	flush_notes(scanner, false);
}

static void take_fup(struct scanner *scanner, bool has_address)
{
	bool is_claimed = scanner->fup_is_claimed, has_notes = scanner->note_count;
	uint64_t address = scanner->bulk.packets.last_ip;

	/* A mode change that takes a FUP comes with no branch. */
	scanner->mode = scanner->announced_mode;
	if (scanner->has_from)
		add_waypoint(scanner, scanner->from);
	scanner->has_from = false;
	flush_notes(scanner, has_address);
	if (has_address && !is_claimed) {
		scanner->has_from = true;
		scanner->from = address;
	} else if (has_address && !has_notes) {
		add_waypoint(scanner, address);
	}
}

static void add_target(struct scanner *scanner)
{
	struct trf_pt_scan *scanned = scanner->bulk.scanned;

	scanned->addresses.items[scanned->stops.count] = scanner->bulk.packets.last_ip;
	scanned->stops.items[scanned->stops.count++].position = scanner->bulk.bits.count;
	add_reading(scanner, scanner->bulk.bits.count);
}

static void take_tip(struct scanner *scanner, enum trf_pt_packet_type type, bool has_address)
{
	bool changes_mode = scanner->mode != scanner->announced_mode;
	struct trf_pt_event event = {
		.from = scanner->from,
		.to = has_address ? scanner->bulk.packets.last_ip : 0,
		.has_to = has_address,
		.binding = scanner->has_from ? TRF_BIND_BEFORE : TRF_BIND_BRANCH,
	};

	flush_notes(scanner, false);
	scanner->mode = scanner->announced_mode;
	scanner->is_on = type != TRF_PT_TIP_PGD;
	if (type == TRF_PT_TIP_PGD) {
		event.kind = TRF_PT_EVENT_DISABLE;
	} else if (!has_address) {
		event = (struct trf_pt_event){.kind = TRF_PT_EVENT_GAP,
					      .code = TRF_GAP_BAD_PACKET,
					      .value = offset_now(scanner)};
	} else if (type == TRF_PT_TIP_PGE) {
		update_context(scanner);
		event.kind = TRF_PT_EVENT_ENABLE;
		event.binding = TRF_BIND_NOW;
	} else if (scanner->has_from) {
		event.kind = TRF_PT_EVENT_INTERRUPT;
	} else {
		if (changes_mode)
			add_bare_event(scanner, (struct trf_pt_event){.kind = TRF_PT_EVENT_MODE});
		add_target(scanner);
		return;
	}
	scanner->has_from = false;
	add_event(scanner, event);
}

static void take_tsx(struct scanner *scanner, uint64_t bits)
{
	bool begins = bits & 1, aborts = bits & 2;

	if (aborts)
		hold_note(scanner, TRF_EVENT_TRANSACTION_ABORT, 0);
	else if (begins != scanner->in_transaction)
		hold_note(scanner,
			  begins ? TRF_EVENT_TRANSACTION_BEGIN : TRF_EVENT_TRANSACTION_COMMIT, 0);
	scanner->in_transaction = begins;
	scanner->fup_is_claimed = !aborts;
}

static void take_timing(struct scanner *scanner, const struct trf_pt_packet *packet)
{
	struct trf_pt_clock *clock = &scanner->bulk.clock;

	if (!trf_pt_clock_update(clock, packet))
		return;
	scanner->has_reading = scanner->timed;
	if (packet->type == TRF_PT_TSC)
		scanner->tick = clock->last_tsc;
	update_context_in_flow(scanner);
}

static bool is_ip_packet(const struct trf_pt_packet *packet)
{
	return packet->type >= TRF_PT_TIP && packet->type <= TRF_PT_FUP;
}

/*
 * Damage hides where packets start and what the last address was. So go on only at a packet that
 * has at least 32 bits of its address, and only if there is code there.
 */
static void skip_damage(struct scanner *scanner, enum trf_gap gap, uint64_t value)
{
	struct trf_pt_packet_state *state = &scanner->bulk.packets;

	settle(scanner);
	add_gap(scanner, gap, value);
	scanner->bulk.clock.is_aligned = false;
	for (; scanner->at < scanner->end; scanner->at++) {
		state->block_item_size = 0;

		struct trf_pt_packet packet =
			trf_pt_packet_read(state, scanner->at, scanner->end - scanner->at);
		if (is_ip_packet(&packet) && packet.extra >= 2 &&
		    trf_layout_find(scanner->layout, trf_pt_packet_ip(&packet, state->last_ip)))
			return;
	}
}

static void take_hint(struct scanner *scanner, uint64_t payload)
{
	trf_bytes *hints = &scanner->bulk.scanned->hints;
	struct trf_pt_event event = {.kind = TRF_PT_EVENT_HINT, .value = scanner->hint_start};
	uint8_t tag = payload;

	if (!scanner->bulk.scanned->is_from_recorder ||
	    (tag != TRF_HINT_TAG_MORE && tag != TRF_HINT_TAG_LAST))
		return;
	for (int i = 1; i <= TRF_HINT_BYTES_PER_PACKET; i++)
		scanner->failed |= !TRF_PUSH(hints, payload >> 8 * i);
	if (tag == TRF_HINT_TAG_MORE || scanner->failed)
		return;
	event.to = scanner->hint_start = hints->count;
	event.from = trf_hint_address(hints->items + event.value, event.to - event.value);
	event.binding = event.from ? TRF_BIND_CALL : TRF_BIND_NOW;
	add_bare_event(scanner, event);
}

static void take_rare(struct scanner *scanner, const struct trf_pt_packet *packet)
{
	switch (packet->type) {
	case TRF_PT_MODE_EXEC:
		scanner->announced_mode = trf_pt_exec_mode(packet->payload);
		scanner->fup_is_claimed |= !scanner->has_from;
		break;
	case TRF_PT_MODE_TSX:
		take_tsx(scanner, packet->payload);
		break;
	case TRF_PT_OVF:
		settle(scanner);
		add_gap(scanner, TRF_GAP_OVERFLOW, 0);
		scanner->bulk.packets.last_ip = 0;
		scanner->fup_is_claimed = true;
		break;
	/* Once it has its instruction, that one cannot be taken for the end of tracing. */
	case TRF_PT_PIP:
		if (scanner->is_on && !scanner->has_from)
			add_bare_event(scanner, (struct trf_pt_event){.kind = TRF_PT_EVENT_WAYPOINT,
								      .binding = TRF_BIND_SET_CR3});
		break;
	case TRF_PT_MNT:
		take_hint(scanner, packet->payload);
		break;
	case TRF_PT_PTW:
		add_note(scanner, TRF_EVENT_PTWRITE, packet->payload, packet->has_fup);
		break;
	case TRF_PT_MWAIT:
		hold_note(scanner, TRF_EVENT_MWAIT, packet->payload);
		break;
	case TRF_PT_PWRE: /* C-states are sent less one. */
		hold_note(scanner, TRF_EVENT_SLEEP, ((packet->payload >> 12) + 1) & 15);
		break;
	case TRF_PT_EXSTOP:
		add_note(scanner, TRF_EVENT_EXECUTION_STOPPED, 0, packet->has_fup);
		break;
	case TRF_PT_PWRX:
		add_note(scanner, TRF_EVENT_WAKE, (packet->payload + 1) & 15, false);
		break;
	default:
		scanner->fup_is_claimed |= packet->has_fup;
	}
}

static void end_in_packet(struct scanner *scanner)
{
	scanner->bulk.scanned->is_cut = !scanner->segment.buffer->ends_in_loss;
	scanner->at = scanner->end;
}

static void take_packet(struct scanner *scanner)
{
	struct trf_pt_bulk *bulk = &scanner->bulk;
	struct trf_pt_packet packet =
		trf_pt_packet_read(&bulk->packets, scanner->at, scanner->end - scanner->at);
	bool ends_stream = scanner->segment.offset + scanner->segment.size ==
			   trf_pt_buffer_end(scanner->segment.buffer);

	/* Tools that take a trace for text end it with a newline, as in LLDB's own test bundles. */
	if (ends_stream && !scanner->is_on && scanner->end - scanner->at == 1 &&
	    *scanner->at == '\n')
		packet.type = TRF_PT_PAD;
	if (packet.type == TRF_PT_TNT) {
		if (scanner->has_from || scanner->note_count || scanner->fup_is_claimed)
			settle(scanner);
		if (packet.extra)
			add_reading(scanner, bulk->bits.count + 1);
		trf_bits_append(&bulk->bits, packet.payload, packet.extra);
		bulk->scanned->longest_tnt = TRF_MAX(bulk->scanned->longest_tnt, packet.extra);
	} else if (is_ip_packet(&packet)) {
		if (packet.extra)
			bulk->packets.last_ip = trf_pt_packet_ip(&packet, bulk->packets.last_ip);
		if (packet.type == TRF_PT_FUP)
			take_fup(scanner, packet.extra);
		else
			take_tip(scanner, packet.type, packet.extra);
	} else if (packet.type >= TRF_PT_TSC && packet.type <= TRF_PT_CBR) {
		take_timing(scanner, &packet);
	} else if (packet.type == TRF_PT_CUT && ends_stream) {
		end_in_packet(scanner);
		return;
	} else if (packet.type == TRF_PT_BAD || packet.type == TRF_PT_CUT) {
		uint64_t offset = offset_now(scanner);

		scanner->at++;
		skip_damage(scanner, TRF_GAP_BAD_PACKET, offset);
		return;
	} else if (packet.type != TRF_PT_PAD) {
		take_rare(scanner, &packet);
	}
	scanner->at += packet.size;
}

static bool is_plain(const struct scanner *scanner)
{
	return !scanner->has_from && !scanner->fup_is_claimed && !scanner->note_count &&
	       !scanner->has_reading && scanner->mode == scanner->announced_mode &&
	       !scanner->bulk.packets.block_item_size;
}

static void take_packets(struct scanner *scanner, bool in_bulk)
{
	size_t bulk_from = in_bulk ? 0 : SIZE_MAX;

	while (scanner->at < scanner->end && !scanner->failed) {
		size_t done = scanner->at - scanner->begin;

		/* Rare packets come in groups, as around a system call. */
		if (done >= bulk_from && scanner->is_on && is_plain(scanner) &&
		    trf_pt_bulk_takes(*scanner->at)) {
			scanner->at = trf_pt_bulk_scan(&scanner->bulk, scanner->at, scanner->end);
			if ((size_t)(scanner->at - scanner->begin) < done + SHORT_BULK_SCAN)
				bulk_from = done + BULK_PAUSE;
		}
		take_packet(scanner);
	}
}

static void take_header(struct scanner *scanner)
{
	struct trf_pt_header header;

	trf_pt_header_read(scanner->segment.buffer, scanner->segment.offset, &header);
	scanner->bulk.packets = header.packets;
	scanner->bulk.clock = header.clock;
	scanner->mode = scanner->announced_mode = header.mode;
	scanner->is_on = header.has_ip;
	scanner->bulk.scanned->is_from_recorder = header.is_from_recorder;
	scanner->in_transaction = header.in_transaction;
	scanner->tick = header.clock.last_tsc;
	scanner->has_reading = scanner->timed;
	scanner->at += TRF_MIN(header.size, scanner->segment.size);

	enter_context(scanner);
	add_event(scanner, (struct trf_pt_event){.kind = TRF_PT_EVENT_SYNC,
						 .value = scanner->segment.offset,
						 .to = header.packets.last_ip,
						 .has_to = header.has_ip});
	if (header.state == TRF_HEADER_CUT)
		end_in_packet(scanner);
	else if (header.state == TRF_HEADER_DAMAGED)
		skip_damage(scanner, TRF_GAP_BAD_PACKET, offset_now(scanner));
	else if (header.state == TRF_HEADER_UNENDED)
		skip_damage(scanner, TRF_GAP_UNEXPECTED_PACKET, scanner->segment.offset);
}

/* Everyone who ran before the buffer goes on has lost something. */
static void add_loss(struct scanner *scanner)
{
	uint64_t offset = scanner->segment.offset + scanner->segment.size;

	add_gap(scanner, TRF_GAP_LOST_DATA, offset);
	while (execution_end(scanner) < scanner->segment.buffer->resume_tsc) {
		enter_execution(scanner, scanner->execution + 1, execution_end(scanner));
		add_gap(scanner, TRF_GAP_LOST_DATA, offset);
	}
}

/* The code after the last packet ran up to where the next PSB finds it. */
static void add_end(struct scanner *scanner)
{
	const struct trf_pt_buffer *buffer = scanner->segment.buffer;
	uint64_t next = scanner->segment.offset + scanner->segment.size;
	struct trf_pt_event end = {.kind = TRF_PT_EVENT_END};

	settle(scanner);
	if (scanner->segment.size > TRF_PT_SEGMENT_SIZE_LIMIT) {
		add_gap(scanner, TRF_GAP_LOST_DATA, offset_now(scanner));
	} else if (next < trf_pt_buffer_end(buffer)) {
		struct trf_pt_header header;

		trf_pt_header_read(buffer, next, &header);
		end.binding = header.has_ip ? TRF_BIND_BEFORE : TRF_BIND_NOW;
		end.from = header.packets.last_ip;
		end.code = header.state == TRF_HEADER_WHOLE && !header.has_ip;
		end.reading = scanner->timed ? header.clock.coarse : 0;
	} else if (buffer->ends_in_loss) {
		add_loss(scanner);
	}
	add_bare_event(scanner, end);
}

/* CYC can overshoot the next MTC or TSC, which know better. */
static void order_readings(struct trf_pt_scan *scanned)
{
	uint64_t later = UINT64_MAX;

	for (size_t i = scanned->events.count; i--;) {
		struct trf_pt_event *event = &scanned->events.items[i];

		if (event->reading)
			event->reading = later = TRF_MIN(later, event->reading);
	}
}

bool trf_pt_scan_segment(struct trf_pt_scan *scanned, struct trf_pt_segment segment, unsigned flags)
{
	size_t size = TRF_MIN(segment.size, TRF_PT_SEGMENT_SIZE_LIMIT);
	struct scanner scanner = {.segment = segment, .timed = flags & TRF_SCAN_TIMED};

	scanned->stops.count = scanned->events.count = scanned->hints.count = 0;
	scanned->longest_tnt = 6;
	scanned->is_cut = false;
	if (!TRF_RESERVE(&scanned->bits, size + TRF_PT_BITS_MARGIN) ||
	    !TRF_RESERVE(&scanned->copy, size))
		return false;
	scanner.begin =
		trf_pt_buffer_bytes(segment.buffer, segment.offset, size, scanned->copy.items);
	scanner.at = scanner.begin;
	scanner.end = scanner.begin + size;
	scanner.bulk.scanned = scanned;
	scanner.bulk.bits.bytes = scanned->bits.items;
	scanner.bulk.stops_at_timing = scanner.timed;

	take_header(&scanner);
	take_packets(&scanner, !(flags & TRF_SCAN_PORTABLE) && trf_pt_bulk_available());
	add_end(&scanner);
	/* The walker reads a whole word at the last bit. */
	trf_bits_append(&scanner.bulk.bits, 0, 0);
	if (scanner.timed)
		order_readings(scanned);
	return !scanner.failed;
}

void trf_pt_scan_free(struct trf_pt_scan *scanned)
{
	free(scanned->bits.items);
	free(scanned->stops.items);
	free(scanned->addresses.items);
	free(scanned->events.items);
	free(scanned->hints.items);
	free(scanned->copy.items);
}
