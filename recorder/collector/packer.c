#include "packer.h"

#include "base/vector.h"

enum { COUNT_BITS = 4, BYTE_FORMS = 2 * MAX_UNTAKEN + 2 };

/* For two bytes of the log: the branches' bits, above their number. A byte of 0 has none. */
static uint16_t branches_of_pair[1 << 15];

/* A form from 1 up is one of the log's bytes of branches. Appends its bits, and returns it. */
static unsigned describe_form(unsigned form, unsigned *bits, unsigned *count)
{
	unsigned untaken = (form - 1) / 2;
	bool ends_taken = !(form % 2);

	if (!form)
		return 0;
	*bits |= (unsigned)ends_taken << (*count + untaken);
	*count += untaken + ends_taken;
	return log_branches(untaken, ends_taken);
}

void packer_prepare(void)
{
	encoder_prepare();
	for (unsigned forms = 0; forms < BYTE_FORMS * BYTE_FORMS; forms++) {
		unsigned bits = 0, count = 0;
		unsigned first = describe_form(forms % BYTE_FORMS, &bits, &count);
		unsigned second = describe_form(forms / BYTE_FORMS, &bits, &count);

		branches_of_pair[first | second << 8] = bits << COUNT_BITS | count;
	}
}

static inline void take_four(struct encoder *encoder, uint32_t bytes)
{
	unsigned first = branches_of_pair[bytes & 0xffff], second = branches_of_pair[bytes >> 16];

	add_branches(encoder, first >> COUNT_BITS, first % (1 << COUNT_BITS));
	encode_branches(encoder, second >> COUNT_BITS, second % (1 << COUNT_BITS));
}

/* Encodes the branches up to the next record, or to a place at or past @p end, and returns that. */
static inline const uint8_t *take_branches(struct encoder *encoder, const uint8_t *log,
					   const uint8_t *end)
{
	for (; log < end; log += sizeof(uint32_t)) {
		uint32_t bytes;

		/* A copy left in this core's caches would slow the program's next lap. */
		__builtin_prefetch(log + 2048, 0, 0);
		memcpy(&bytes, log, sizeof(bytes));

		uint32_t records = bytes & 0x80808080;
		if (records) {
			take_four(encoder, bytes & (records ^ (records - 1)) >> 8);
			return log + __builtin_ctz(records) / 8;
		}
		take_four(encoder, bytes);
	}
	return log;
}

/*
 * Stops at a mark or a note, and at what is for strands_take(). It works on a copy of the encoder,
 * which can stay in registers: any byte of a packet might overwrite the original.
 */
static __attribute__((noinline)) const uint8_t *pack_plain(struct packer *packer,
							   const uint8_t *log, const uint8_t *end)
{
	struct encoder encoder = packer->encoder;
	struct open_call *top = packer->strands.top;
	/* A decoder remembers the calls above this. It seldom changes, so it needs no register. */
	struct open_call *volatile floor =
		top - TRF_MIN(packer->depth, top - packer->strands.calls);

	while ((log = take_branches(&encoder, log, end)) < end) {
		uint64_t record;

		memcpy(&record, log, sizeof(record));
		if ((uint8_t)record == LOG_CALL) {
			uint32_t slot;

			memcpy(&slot, log + RECORD_BYTES, sizeof(slot));
			if (!is_plain_call(&packer->strands, top, slot))
				break;
			*++top = (struct open_call){return_record_of(record), slot};
			if (top > floor + packer->max_depth)
				floor++;
			log += CALL_RECORD_BYTES;
			continue;
		}

		if ((uint8_t)record == LOG_JUMP) {
			encode_ip(&encoder, PACKET_TIP, record >> 8);
		} else if (record != top->return_record) {
			break;
		} else if (top-- > floor) {
			encode_branches(&encoder, 1, 1);
		} else {
			encode_ip(&encoder, PACKET_TIP, record >> 8);
			floor = top;
		}
		log += RECORD_BYTES;
	}
	packer->encoder = encoder;
	packer->depth = top - floor;
	packer->strands.top = top;
	return log;
}

enum { SKIM_AHEAD = 1024 };

/* Like pack_plain(), but outside a region: it follows calls and returns, and makes no packets. */
static const uint8_t *skim_plain(struct strands *strands, const uint8_t *log, const uint8_t *end)
{
	struct open_call *top = strands->top;

	while (log < end) {
		uint64_t record;
		uint32_t slot;

		memcpy(&record, log, sizeof(record));
		memcpy(&slot, log + RECORD_BYTES, sizeof(slot));

		/* Non-temporal: the program is slow to rewrite lines that this core keeps. */
		__builtin_prefetch(log + SKIM_AHEAD, 0, 0);

		uint64_t starts = record & UINT64_C(0x8080808080808080);
		if (!(record & 0x80)) {
			log += starts ? __builtin_ctzll(starts) / 8 : RECORD_BYTES;
		} else if ((uint8_t)record == LOG_CALL && is_plain_call(strands, top, slot)) {
			*++top = (struct open_call){return_record_of(record), slot};
			log += CALL_RECORD_BYTES;
		} else if ((uint8_t)record == LOG_JUMP || record == top->return_record) {
			top -= (uint8_t)record == LOG_RETURN;
			log += RECORD_BYTES;
		} else {
			break;
		}
	}
	strands->top = top;
	return log;
}

const uint8_t *pack_branches(struct packer *packer, const uint8_t *log, const uint8_t *end)
{
	strands_begin_stretch(&packer->strands, log);
	for (;;) {
		if (!packer->strands.is_unsettled)
			log = packer->is_omitting ? skim_plain(&packer->strands, log, end)
						  : pack_plain(packer, log, end);
		if (log >= end || *log >= LOG_TICK)
			break;
		if (*log >= LOG_RETURN)
			log = strands_take(packer, log);
		else
			log = take_branches(&packer->encoder, log, end);
	}
	strands_end_stretch(&packer->strands, log);
	return log;
}

void pack_mark(struct packer *packer, uint64_t record, uint64_t time_ns, uint64_t psb_period)
{
	struct encoder *encoder = &packer->encoder;
	enum log_record kind = (uint8_t)record;
	uint64_t ip = record >> 8;
	bool syncs = packer->until_sync <= 0 && (kind == LOG_TICK || kind == LOG_ON);

	if (packer->is_omitting) {
		strands_take_mark(packer, record);
		return;
	}
	if (syncs) {
		packer->until_sync = (int64_t)psb_period;
		encode_sync(encoder, time_ns, kind == LOG_TICK ? ip : 0);
	}
	if (syncs || kind == LOG_ASTRAY)
		packer->depth = 0;
	/* With a time here, perf could take new code for the instructions that came before. */
	if (kind == LOG_INTERRUPT) {
		encode_interrupt(encoder, ip);
		packer->strands.stopped_at = ip;
		return;
	}
	if (!syncs || kind == LOG_ON)
		encode_time(encoder, time_ns);
	if (kind == LOG_ON) {
		encode_64_bit_mode(encoder);
		encode_ip(encoder, PACKET_PGE, ip);
	} else if (kind != LOG_TICK) {
		encode_disable(encoder);
	}
	packer->after_enable = encoder->at;
	strands_take_mark(packer, record);
	if (kind == LOG_ON && packer->callers.must_list) {
		/* The list replaces the hints of any signal, as it has what they would say. */
		encoder->at = packer->after_enable;
		callers_list(packer, packer->callers.is_at_call);
		packer->callers.must_list = packer->callers.is_at_call = false;
		packer->depth = 0;
	}
}
