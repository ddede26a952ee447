#include "source/pt/packets/buffer.h"

#include "flow/hint_format.h"

#include "base/reader.h"

enum { HEADER_SIZE_LIMIT = 1024, LINE_SIZE = 64, PREFETCH_DISTANCE = 4096 };

static const uint64_t PSB_HALF = 0x8202820282028202, PSB_HALF_SHIFTED = 0x0282028202820282;

static const struct trf_pt_part *part_at(const struct trf_pt_buffer *buffer, uint64_t offset)
{
	return &buffer->parts.items[TRF_COUNT_UP_TO(&buffer->parts, offset, offset) - 1];
}

const uint8_t *trf_pt_buffer_bytes(const struct trf_pt_buffer *buffer, uint64_t offset, size_t size,
				   uint8_t *spare)
{
	const struct trf_pt_part *part = part_at(buffer, offset);
	uint64_t skip = offset - part->offset;

	if (size <= part->size - skip)
		return part->bytes + skip;
	for (size_t copied = 0; copied < size; part++, skip = 0) {
		size_t length = TRF_MIN(size - copied, part->size - skip);

		memcpy(spare + copied, part->bytes + skip, length);
		copied += length;
	}
	return spare;
}

static bool has_psb_pattern(const struct trf_pt_buffer *buffer, uint64_t offset)
{
	uint8_t spare[TRF_PT_PSB_SIZE];

	if (offset + TRF_PT_PSB_SIZE > trf_pt_buffer_end(buffer))
		return false;

	const uint8_t *bytes = trf_pt_buffer_bytes(buffer, offset, TRF_PT_PSB_SIZE, spare);
	return trf_load_le(bytes, 8) == PSB_HALF && trf_load_le(bytes + 8, 8) == PSB_HALF;
}

/* A payload that ends in 02 82 lengthens the pattern, so the packet is the last 16 bytes of it. */
static bool is_psb(const struct trf_pt_buffer *buffer, uint64_t offset)
{
	return has_psb_pattern(buffer, offset) && !has_psb_pattern(buffer, offset + 2);
}

static unsigned is_in_psb(const uint8_t *word)
{
	uint64_t bytes = trf_load_le(word, 8);

	return (bytes == PSB_HALF) + (bytes == PSB_HALF_SHIFTED);
}

/* Whether any four aligned bytes of a line are all 02 or 82, as in a PSB and seldom elsewhere. */
static bool may_hold_psb(const uint8_t *line)
{
	typedef uint32_t words __attribute__((vector_size(16)));
	typedef uint64_t halves __attribute__((vector_size(16)));
	halves found = {0};

#pragma GCC unroll 8
	for (size_t at = 0; at < LINE_SIZE; at += sizeof(words)) {
		words some;

		memcpy(&some, line + at, sizeof(some));
		found |= (halves)((some & 0x7f7f7f7f) == 0x02020202);
	}
	return found[0] | found[1];
}

/* Steps 8 bytes at a time to where a PSB may start within the next 8. Any PSB covers a step. */
static uint64_t skip_plain_bytes(const struct trf_pt_part *part, uint64_t from, uint64_t to)
{
	uint64_t at = from - part->offset, limit = TRF_MIN(to - part->offset, part->size);
	const uint8_t *word = part->bytes + 7;

	while (at + LINE_SIZE + 8 <= limit && !may_hold_psb(word + at)) {
		/*
		 * This is the first touch of the trace, and the CPU's own prefetching stops at a
		 * page's end.
		 */
		__builtin_prefetch(word + at + PREFETCH_DISTANCE);
		at += LINE_SIZE;
	}
	while (at + 16 <= limit && !is_in_psb(word + at))
		at += 8;
	return part->offset + at;
}

uint64_t trf_pt_buffer_find_psb(const struct trf_pt_buffer *buffer, uint64_t from, uint64_t to)
{
	while (from < to) {
		from = skip_plain_bytes(part_at(buffer, from), from, to);
		for (uint64_t stop = TRF_MIN(from + 8, to); from < stop; from++)
			if (is_psb(buffer, from))
				return from;
	}
	return to;
}

bool trf_pt_buffer_has_flow_before(const struct trf_pt_buffer *buffer, uint64_t end)
{
	struct trf_pt_packet_state state = {0};

	for (uint64_t at = trf_pt_buffer_begin(buffer); at < end;) {
		struct trf_pt_packet packet = trf_pt_buffer_packet(buffer, &state, at);

		if (packet.type != TRF_PT_PAD &&
		    (packet.type < TRF_PT_TSC || packet.type > TRF_PT_CBR))
			return true;
		at += packet.size;
	}
	return false;
}

/* False at a packet that has no place between PSB and PSBEND. */
static bool take_status(struct trf_pt_header *header, const struct trf_pt_packet *packet)
{
	switch (packet->type) {
	case TRF_PT_FUP:
		header->has_ip = packet->extra;
		if (header->has_ip)
			header->packets.last_ip = trf_pt_packet_ip(packet, header->packets.last_ip);
		return true;
	case TRF_PT_MODE_EXEC:
		header->mode = trf_pt_exec_mode(packet->payload);
		return true;
	case TRF_PT_MODE_TSX:
		header->in_transaction = packet->payload & 1;
		return true;
	case TRF_PT_MNT:
		header->is_from_recorder = packet->payload == TRF_RECORDER_SIGNATURE;
		return true;
	case TRF_PT_PAD:
	case TRF_PT_PIP:
	case TRF_PT_VMCS:
	case TRF_PT_BAD_TMA:
	case TRF_PT_TSC:
	case TRF_PT_TMA:
	case TRF_PT_MTC:
	case TRF_PT_CYC:
	case TRF_PT_CBR:
		trf_pt_clock_update(&header->clock, packet);
		return true;
	default:
		return false;
	}
}

void trf_pt_header_read(const struct trf_pt_buffer *buffer, uint64_t offset,
			struct trf_pt_header *header)
{
	uint8_t spare[HEADER_SIZE_LIMIT];
	size_t size = TRF_MIN(sizeof(spare), trf_pt_buffer_end(buffer) - offset);
	const uint8_t *bytes = trf_pt_buffer_bytes(buffer, offset, size, spare);
	struct trf_pt_packet packet = {.type = TRF_PT_CUT};

	*header = (struct trf_pt_header){
		.size = TRF_PT_PSB_SIZE,
		.packets.errata = buffer->config->errata,
		.clock = {.config = buffer->config,
			  .reference_tsc = part_at(buffer, offset)->reference_tsc},
	};
	for (; header->size < size; header->size += packet.size) {
		packet = trf_pt_packet_read(&header->packets, bytes + header->size,
					    size - header->size);
		if (!take_status(header, &packet))
			break;
		packet.type = TRF_PT_CUT;
	}
	header->packets.block_item_size = 0;
	if (packet.type == TRF_PT_PSBEND)
		header->size += packet.size;
	else if (packet.type == TRF_PT_BAD)
		header->state = TRF_HEADER_DAMAGED;
	else if (packet.type == TRF_PT_CUT && size < sizeof(spare))
		header->state = TRF_HEADER_CUT;
	else if (packet.type != TRF_PT_OVF) /* An overflow may swallow the PSBEND. */
		header->state = TRF_HEADER_UNENDED;
	header->has_ip &= header->state == TRF_HEADER_WHOLE && !buffer->config->no_branches;
}

struct trf_pt_packet trf_pt_buffer_packet(const struct trf_pt_buffer *buffer,
					  struct trf_pt_packet_state *state, uint64_t offset)
{
	uint8_t spare[TRF_PT_PSB_SIZE];
	size_t size = TRF_MIN(sizeof(spare), trf_pt_buffer_end(buffer) - offset);

	return trf_pt_packet_read(state, trf_pt_buffer_bytes(buffer, offset, size, spare), size);
}
