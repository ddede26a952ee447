#include "source/pt/packets/scan.h"

#include "flow/hint.h"
#include "flow/values.h"
#include "source/pt/packets/scanner.h"

/* After a bulk scan that got this few bytes, this many are taken a packet at a time. */
enum { SHORT_BULK_SCAN = 24, BULK_PAUSE = 96 };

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

/*
 * Without MTC packets, nothing tells the time at an exec. If tracing goes on at an address that
 * only the next program has code at, the exec has happened, and that is a reading of the clock.
 */
static void notice_exec(struct scanner *scanner)
{
	struct trf_pt_clock *clock = &scanner->bulk.clock;
	const struct trf_space *space = scanner->layout.space;
	uint64_t address = scanner->bulk.packets.last_ip, until;

	if (!space || !clock->coarse || clock->is_aligned ||
	    scanner->bulk.scanned->is_from_recorder)
		return;

	uint64_t exec = trf_space_next_exec(space, clock->coarse);
	if (exec >= execution_end(scanner) || trf_layout_find(scanner->layout, address) ||
	    !trf_layout_find(trf_space_layout(space, exec, &until), address))
		return;
	clock->cycle_ticks = TRF_MAX(clock->cycle_ticks - (double)(exec - clock->coarse), 0.0);
	clock->coarse = exec;
	enter_context(scanner);
}

/*
 * Tracing goes on, after a packet of @p size bytes. An untimed scan skips CYC while tracing is on,
 * so it knows the fine time, as a checkpoint must, only if the clock was set while it was off.
 */
static void enable(struct scanner *scanner, unsigned size)
{
	struct trf_pt_scan *scanned = scanner->bulk.scanned;
	size_t event = scanned->events.count;

	update_context(scanner);
	notice_exec(scanner);
	if (!scanner->keeps_checkpoints || !scanner->has_fresh_clock ||
	    scanned->events.count == event)
		return;

	struct trf_pt_header header = {
		.size = scanner->at + size - scanner->begin,
		.has_ip = true,
		.in_transaction = scanner->in_transaction,
		.mode = scanner->mode,
		.packets = scanner->bulk.packets,
		.clock = scanner->bulk.clock,
	};
	scanner->failed |=
		!TRF_PUSH(&scanned->checkpoints,
			  (struct trf_pt_checkpoint){header, event, .has_tick = scanner->tick});
}

/* A clock that goes back lowers the readings before it, which a scan that ends early would miss. */
static void drop_checkpoints_after(struct scanner *scanner, uint64_t tsc)
{
	struct trf_pt_scan *scanned = scanner->bulk.scanned;

	while (scanned->checkpoints.count &&
	       trf_pt_clock_fine(&TRF_LAST(&scanned->checkpoints)->header.clock) > tsc)
		scanned->checkpoints.count--;
}

static void take_tip(struct scanner *scanner, const struct trf_pt_packet *packet)
{
	enum trf_pt_packet_type type = packet->type;
	bool has_address = packet->extra;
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
		enable(scanner, packet->size);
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
	scanner->has_fresh_clock |= packet->type != TRF_PT_CYC && !scanner->is_on;
	if (packet->type == TRF_PT_TSC) {
		scanner->tick = clock->last_tsc;
		drop_checkpoints_after(scanner, clock->coarse);
	}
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

/* @p event has the bounds of their bytes. Values that are malformed are left out. */
static void add_values(struct scanner *scanner, struct trf_pt_event event)
{
	struct trf_raw_values values;

	if (!trf_raw_values_read(&values, scanner->bulk.scanned->hints.items + event.value,
				 event.to - event.value))
		return;
	if (!scanner->is_on)
		update_context(scanner);
	event.kind = TRF_PT_EVENT_VALUES;
	event.from = values.address;
	event.binding = event.from && scanner->is_on ? TRF_BIND_BEFORE : TRF_BIND_NOW;
	add_event(scanner, event);
}

static void take_hint(struct scanner *scanner, uint64_t payload)
{
	trf_bytes *hints = &scanner->bulk.scanned->hints;
	struct trf_pt_event event = {.kind = TRF_PT_EVENT_HINT, .value = scanner->hint_start};
	uint8_t tag = payload;

	if (!scanner->bulk.scanned->is_from_recorder ||
	    (tag != TRF_HINT_TAG_MORE && tag != TRF_HINT_TAG_LAST && tag != TRF_VALUES_TAG_LAST))
		return;
	for (int i = 1; i <= TRF_HINT_BYTES_PER_PACKET; i++)
		scanner->failed |= !TRF_PUSH(hints, payload >> 8 * i);
	if (tag == TRF_HINT_TAG_MORE || scanner->failed)
		return;
	event.to = scanner->hint_start = hints->count;
	if (tag == TRF_VALUES_TAG_LAST) {
		add_values(scanner, event);
		return;
	}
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
	/* Binding PIP to its mov to CR3 keeps a later TIP.PGD from being bound to that mov. */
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
	bool ends_buffer = scanner->segment.offset + scanner->segment.size ==
			   trf_pt_buffer_end(scanner->segment.buffer);

	/* Tools that take a trace for text end it with a newline, as in LLDB's own test bundles. */
	if (ends_buffer && !scanner->is_on && scanner->end - scanner->at == 1 &&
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
			take_tip(scanner, &packet);
	} else if (packet.type >= TRF_PT_TSC && packet.type <= TRF_PT_CBR) {
		take_timing(scanner, &packet);
	} else if (packet.type == TRF_PT_CUT && ends_buffer) {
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

static void take_packets(struct scanner *scanner, const uint8_t *end, trf_pt_bulk_scan *in_bulk)
{
	size_t bulk_from = in_bulk ? 0 : SIZE_MAX;

	while (scanner->at < end && !scanner->failed) {
		size_t done = scanner->at - scanner->begin;

		/* Rare packets come in groups, as around a system call. */
		if (done >= bulk_from && scanner->is_on && is_plain(scanner) &&
		    trf_pt_bulk_takes(*scanner->at)) {
			scanner->at = in_bulk(&scanner->bulk, scanner->at, scanner->end);
			if ((size_t)(scanner->at - scanner->begin) < done + SHORT_BULK_SCAN)
				bulk_from = done + BULK_PAUSE;
		}
		take_packet(scanner);
	}
}

static void take_header(struct scanner *scanner, const struct trf_pt_checkpoint *from)
{
	struct trf_pt_header header;

	if (from)
		header = from->header;
	else
		trf_pt_header_read(scanner->segment.buffer, scanner->segment.offset, &header);
	scanner->bulk.packets = header.packets;
	scanner->bulk.clock = header.clock;
	scanner->mode = scanner->announced_mode = header.mode;
	scanner->is_on = header.has_ip;
	scanner->bulk.scanned->is_from_recorder = header.is_from_recorder;
	scanner->in_transaction = header.in_transaction;
	scanner->keeps_checkpoints &= !header.is_from_recorder;
	scanner->tick = !from || from->has_tick ? header.clock.last_tsc : 0;
	scanner->has_reading = scanner->timed;
	scanner->at += TRF_MIN(header.size, scanner->segment.size);

	enter_context(scanner);
	add_event(scanner,
		  (struct trf_pt_event){.kind = from ? TRF_PT_EVENT_ENABLE : TRF_PT_EVENT_SYNC,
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

/* Each thread that ran before the buffer goes on gets a gap. */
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
		if (header.clock.coarse)
			drop_checkpoints_after(scanner, header.clock.coarse);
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

/* Later readings can lower the last one, so the scan looks ahead until the clock has passed it. */
static void end_early(struct scanner *scanner)
{
	struct trf_pt_scan *scanned = scanner->bulk.scanned;
	size_t events = scanned->events.count, stops = scanned->stops.count;
	uint64_t reading = TRF_LAST(&scanned->events)->reading;
	uint32_t position = scanner->bulk.bits.count;

	while (scanner->at < scanner->end && scanner->bulk.clock.coarse < reading)
		take_packet(scanner);
	if (scanner->at >= scanner->end)
		add_end(scanner);
	order_readings(scanned);
	scanned->events.count = events;
	scanned->stops.count = stops;
	add_event_at(scanner, (struct trf_pt_event){.kind = TRF_PT_EVENT_END}, (int32_t)position);
}

bool trf_pt_scan_segment(struct trf_pt_scan *scanned, struct trf_pt_segment segment,
			 const struct trf_pt_checkpoint *from,
			 const struct trf_pt_checkpoint *until, unsigned flags)
{
	size_t size = TRF_MIN(segment.size, TRF_PT_SEGMENT_SIZE_LIMIT);
	struct scanner scanner = {.segment = segment,
				  .timed = flags & TRF_SCAN_TIMED,
				  .keeps_checkpoints = flags & TRF_SCAN_CHECKPOINTS};

	scanned->stops.count = scanned->events.count = scanned->hints.count = 0;
	scanned->checkpoints.count = 0;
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

	take_header(&scanner, from);
	take_packets(&scanner, until ? scanner.begin + until->header.size : scanner.end,
		     trf_pt_choose_bulk_scan(flags));
	if (until && !scanner.failed)
		end_early(&scanner);
	else
		add_end(&scanner);
	if (from || until)
		scanned->longest_tnt = (from ? from : until)->longest_tnt;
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
	free(scanned->checkpoints.items);
	free(scanned->hints.items);
	free(scanned->copy.items);
}
