#include "packer.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

static bool has_fast_pext;

static inline uint64_t extract_bits(uint64_t value, uint64_t mask)
{
	__asm__("pext %2, %1, %0" : "=r"(value) : "r"(value), "r"(mask));
	return value;
}

/* Encodes the bytes of branches at @p log, 8 at most. Returns how many there were. */
static inline __attribute__((always_inline)) unsigned
take_branches(struct encoder *encoder, const uint8_t *log, bool has_pext)
{
	uint64_t bytes;
	unsigned count = 0;

	if (!has_pext) {
		for (; count < sizeof(bytes) && log[count] && log[count] < LOG_RETURN; count++) {
			unsigned untaken = __builtin_ctz(log[count]);
			unsigned taken = log[count] >> (untaken + 1) & 1;

			encode_branches(encoder, taken << untaken, untaken + taken);
		}
		return count;
	}
	memcpy(&bytes, log, sizeof(bytes));

	uint64_t records = bytes & EACH_BYTE << 7, less = bytes - EACH_BYTE;
	uint64_t before_record = ((records & -records) >> 7) - 1;
	uint64_t taken = (less & bytes & before_record) >> 1;
	uint64_t branches = ((less & ~bytes & before_record) | taken) & EACH_BYTE * 0x3f;
	encode_branches(encoder, extract_bits(taken, branches), __builtin_popcountll(branches));
	return records ? (unsigned)__builtin_ctzll(records) / 8 : sizeof(bytes);
}

/*
 * Stops at a mark or a note, and at what is for strands_take(). The CPU's own fields are kept in
 * registers: the compiler must assume that packets overwrite them.
 */
static inline __attribute__((always_inline)) const uint8_t *
pack_with(struct packer *packer, const uint8_t *log, const uint8_t *end, bool has_pext)
{
	struct encoder encoder = packer->encoder;
	struct open_call *top = packer->strands.top;
	unsigned depth = packer->depth;

	while (log < end) {
		uint64_t record;

		__builtin_prefetch(log + 1024);
		log += take_branches(&encoder, log, has_pext);
		if (*log < LOG_RETURN) {
			log += !*log;
			continue;
		}
		memcpy(&record, log, sizeof(record));
		if (*log == LOG_CALL) {
			uint32_t slot;

			memcpy(&slot, log + RECORD_BYTES, sizeof(slot));
			if (!is_plain_call(&packer->strands, top, slot))
				break;
			*++top = (struct open_call){return_record_of(record), slot};
			depth += depth < packer->max_depth;
			log += CALL_RECORD_BYTES;
			continue;
		}

		bool returns = *log == LOG_RETURN && record == top->return_record;
		if (returns && depth) {
			depth--;
			encode_branches(&encoder, 1, 1);
		} else if (returns || *log == LOG_JUMP) {
			encode_ip(&encoder, PACKET_TIP, record >> 8);
		} else {
			break;
		}
		top -= returns;
		log += RECORD_BYTES;
	}
	packer->encoder = encoder;
	packer->depth = depth;
	packer->strands.top = top;
	return log;
}

__attribute__((target("bmi,bmi2,popcnt"))) static const uint8_t *
pack_with_pext(struct packer *packer, const uint8_t *log, const uint8_t *end)
{
	return pack_with(packer, log, end, true);
}

/* The first Zens take hundreds of cycles, and a virtual machine may name a CPU that it is not. */
void packer_prepare(void)
{
	enum { TRIES = 4, ROUNDS = 64, SLOW_TICKS = 20 };

	encoder_prepare();
	for (int try = 0; try < TRIES && __builtin_cpu_supports("bmi2"); try++) {
		volatile uint64_t value = 1;
		uint64_t start = __builtin_ia32_rdtsc();

		for (int round = 0; round < ROUNDS; round++)
			value = extract_bits(value, EACH_BYTE * 0x3f);
		has_fast_pext |= __builtin_ia32_rdtsc() - start < (uint64_t)ROUNDS * SLOW_TICKS;
	}
}

static const uint8_t *pack_plain(struct packer *packer, const uint8_t *log, const uint8_t *end)
{
	return has_fast_pext ? pack_with_pext(packer, log, end)
			     : pack_with(packer, log, end, false);
}

const uint8_t *pack_branches(struct packer *packer, const uint8_t *log, const uint8_t *end)
{
	strands_begin_stretch(&packer->strands, log);
	for (;;) {
		if (!packer->strands.is_unsettled)
			log = pack_plain(packer, log, end);
		if (log >= end || *log >= LOG_TICK)
			break;
		if (*log >= LOG_RETURN)
			log = strands_take(packer, log);
		else
			log += *log ? take_branches(&packer->encoder, log, false) : 1;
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
	strands_take_mark(packer, kind);
}
