#include "packer.h"

#include <emmintrin.h>

/* The CPU's own fields, in registers: the compiler must assume that packets overwrite them. */
const uint8_t *pack_branches(struct packer *packer, const uint8_t *log, const uint8_t *end)
{
	struct encoder encoder = packer->encoder;
	unsigned depth = packer->depth, top = packer->top;

	while (log < end) {
		__m128i bytes = _mm_loadu_si128((const __m128i *)log);
		unsigned records = _mm_movemask_epi8(bytes) | 1U << sizeof(bytes);
		unsigned taken = _mm_movemask_epi8(_mm_slli_epi64(bytes, 7));
		unsigned count = __builtin_ctz(records);
		uint64_t record;

		encode_branches(&encoder, taken & (records - 1) & ~records, count);
		log += count;
		if (count == sizeof(bytes))
			continue;
		memcpy(&record, log, sizeof(record));
		if (*log == LOG_CALL) {
			packer->returns[++top % RETURN_STACK] = record - LOG_CALL + LOG_RETURN;
			depth += depth < packer->max_depth;
			log += CALL_RECORD_BYTES;
			continue;
		}
		if (*log == LOG_RETURN && depth &&
		    (depth--, packer->returns[top-- % RETURN_STACK] == record))
			encode_branches(&encoder, 1, 1);
		else if (*log <= LOG_JUMP)
			encode_ip(&encoder, PACKET_TIP, record >> 8);
		else if (*log >= LOG_TICK)
			break;
		log += RECORD_BYTES;
	}
	packer->encoder = encoder;
	packer->depth = depth;
	packer->top = top;
	return log;
}

void pack_mark(struct packer *packer, uint64_t record, uint64_t time_ns, uint64_t psb_period)
{
	struct encoder *encoder = &packer->encoder;
	enum log_record kind = (uint8_t)record;
	uint64_t ip = record >> 8;
	bool syncs = packer->until_sync <= 0 && (kind == LOG_TICK || kind == LOG_ON);

	if (syncs) {
		packer->until_sync = (int64_t)psb_period;
		encode_sync(encoder, time_ns, kind == LOG_TICK ? ip : 0);
	}
	if (syncs || kind == LOG_ASTRAY)
		packer->depth = 0;
	/* With a time here, perf could take new code for the instructions that came before. */
	if (kind == LOG_INTERRUPT) {
		encode_interrupt(encoder, ip);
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
}
