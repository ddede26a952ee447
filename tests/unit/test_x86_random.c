/* Seeded random bytes: decoding stays inside its input, and agrees with libipt. */
#include "arch/x86/x86.h"

#include "arch/x86/encoding.h"
#include "base/vector.h"

#include <endian.h>
#include <intel-pt.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum { ROUNDS = 100000, LONGEST = 15, MODE_COUNT = 3 };

static uint32_t next_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005 + 1442695040888963407;
	return *seed >> 33;
}

/* Uniform bytes would seldom get past the one-byte map, so most begin with prefixes or escapes. */
static void random_code(uint64_t *seed, uint8_t bytes[LONGEST])
{
	static const char *const starts[] = {
		"",	"\x66", "\x67", "\xf2", "\xf3", "\x48",	    "\x0f",	"\x0f",
		"\xc4", "\xc5", "\x62", "\x8f", "\xd5", "\x0f\x38", "\x0f\x3a", "\x0f\x01",
	};
	size_t size = 0;

	for (unsigned count = next_random(seed) % 3; count > 0; count--)
		for (const char *start = starts[next_random(seed) % TRF_COUNT(starts)]; *start;)
			bytes[size++] = *start++;
	while (size < LONGEST)
		bytes[size++] = next_random(seed);
}

/* A guard page catches Zydis too, which the sanitizers do not see into. */
static void stays_inside_its_input(void **state)
{
	size_t page_size = sysconf(_SC_PAGESIZE);
	uint8_t *pages = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t seed = 1;

	(void)state;
	assert_true(pages != MAP_FAILED);
	assert_int_equal(mprotect(pages + page_size, page_size, PROT_NONE), 0);
	for (int round = 0; round < 3 * ROUNDS; round++) {
		enum trf_x86_mode mode = round % MODE_COUNT;
		size_t size = next_random(&seed) % (LONGEST + 1);
		uint8_t bytes[LONGEST], *input = pages + page_size - size;
		struct trf_x86_instruction whole, cut;
		struct trf_instruction_text text;

		random_code(&seed, bytes);
		memcpy(input, bytes, size);
		bool fits = trf_x86_decode(bytes, LONGEST, mode, &whole) && whole.size <= size;
		assert_int_equal(trf_x86_decode(input, size, mode, &cut), fits);
		assert_int_equal(trf_x86_format(input, size, mode, seed, &text), fits);
		if (fits) {
			assert_int_equal(cut.size, whole.size);
			assert_in_range(strlen(text.mnemonic), 1, sizeof(text.mnemonic) - 2);
			assert_in_range(strlen(text.operands), 0, sizeof(text.operands) - 2);
		}
	}
	munmap(pages, 2 * page_size);
}

static int read_code(uint8_t *buffer, size_t size, const struct pt_asid *asid, uint64_t address,
		     void *bytes)
{
	(void)asid;
	(void)address;
	size = TRF_MIN(size, LONGEST);
	memcpy(buffer, bytes, size);
	return (int)size;
}

/* libipt shows its instruction decoder only through a trace, so this starts one at the bytes. */
static struct pt_insn decode_with_libipt(uint8_t *bytes, enum trf_x86_mode mode)
{
	uint8_t trace[] =
		"\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82" /* PSB */
		"\x99\x00"							   /* MODE.Exec */
		"\x5d\x00\x10\x00\x00"						   /* FUP */
		"\x02\x23"							   /* PSBEND */
		"\x06";								   /* TNT */
	struct pt_config config = {
		.size = sizeof(config), .begin = trace, .end = trace + sizeof(trace)};
	struct pt_insn instruction = {.iclass = ptic_error};
	struct pt_event event;

	trace[17] = mode == TRF_X86_64 ? 1 : mode == TRF_X86_32 ? 2 : 0;
	struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&config);
	assert_non_null(decoder);
	pt_image_set_callback(pt_insn_get_image(decoder), read_code, bytes);
	int status = pt_insn_sync_forward(decoder);
	while (status >= 0 && status & pts_event_pending)
		status = pt_insn_event(decoder, &event, sizeof(event));
	assert_true(status >= 0);
	pt_insn_next(decoder, &instruction, sizeof(instruction));
	pt_insn_free_decoder(decoder);
	return instruction;
}

/*
 * libipt 2.0 lacks AMD's and VIA's extensions, the newest returns, and the operands of ud0 and ud1.
 * 2.1 lacks 3DNow! too.
 */
static bool libipt_knows(const uint8_t *bytes, enum trf_x86_mode mode)
{
	static const char *const names[] = {
		"(unknown)", "extrq", "insertq", "xstore", "xcrypt", "xsha",
		"montmul",   "uiret", "eret",	 "ud0",	   "ud1",
	};
	struct trf_instruction_text text;

	assert_true(trf_x86_format(bytes, LONGEST, mode, 0, &text));
	for (size_t i = 0; i < TRF_COUNT(names); i++)
		if (strstr(text.mnemonic, names[i]))
			return false;

	if (memmem(bytes, LONGEST, "\x0f\x0f", 2))
		return false;

	/* XOP shares its first byte with pop. */
	const uint8_t *escape = memchr(bytes, 0x8f, LONGEST - 1);
	return !escape || (escape[1] & 0x38) == 0;
}

static void agrees_with_libipt(void **state)
{
	static const enum pt_insn_class classes[] = {
		[TRF_X86_PLAIN] = ptic_other,	     [TRF_X86_CONDITIONAL] = ptic_cond_jump,
		[TRF_X86_JUMP] = ptic_jump,	     [TRF_X86_JUMP_ABSOLUTE] = ptic_jump,
		[TRF_X86_CALL] = ptic_call,	     [TRF_X86_INDIRECT_JUMP] = ptic_jump,
		[TRF_X86_INDIRECT_CALL] = ptic_call, [TRF_X86_RETURN] = ptic_return,
		[TRF_X86_FAR_CALL] = ptic_far_call,  [TRF_X86_FAR_RETURN] = ptic_far_return,
		[TRF_X86_FAR_JUMP] = ptic_far_jump,  [TRF_X86_SET_CR3] = ptic_other,
		[TRF_X86_PTWRITE] = ptic_ptwrite,
	};
	uint64_t seed = 2;
	int compared = 0;

	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		enum trf_x86_mode mode = round % MODE_COUNT;
		uint8_t bytes[LONGEST];
		struct trf_x86_instruction ours;
		uint64_t start;

		random_code(&seed, bytes);
		if (!trf_x86_decode(bytes, LONGEST, mode, &ours) || !libipt_knows(bytes, mode))
			continue;
		struct pt_insn theirs = decode_with_libipt(bytes, mode);
		if (theirs.iclass == ptic_error)
			continue;
		memcpy(&start, bytes, sizeof(start));
		if (ours.size != theirs.size || classes[ours.flow] != theirs.iclass)
			fail_msg("%016llx in mode %d: size %d, flow %d; libipt has %d, class %d",
				 (unsigned long long)be64toh(start), mode, ours.size, ours.flow,
				 theirs.size, theirs.iclass);
		compared++;
	}
	assert_true(compared > ROUNDS / 3);
}

/* The recorder finds lengths and flow without Zydis, and the decoder has to agree. */
static void parsing_agrees_with_zydis(void **state)
{
	uint64_t seed = 3;
	int compared = 0;

	(void)state;
	for (int round = 0; round < 10 * ROUNDS; round++) {
		uint8_t bytes[LONGEST];
		struct trf_x86_instruction decoded;
		struct trf_x86_encoding parsed;
		uint64_t start;

		random_code(&seed, bytes);
		if (!trf_x86_decode(bytes, LONGEST, TRF_X86_64, &decoded))
			continue;
		memcpy(&start, bytes, sizeof(start));
		if (!trf_x86_parse(bytes, LONGEST, &parsed) || parsed.size != decoded.size ||
		    trf_x86_flow_of(&parsed) != decoded.flow ||
		    trf_x86_parse(bytes, decoded.size - 1, &parsed))
			fail_msg("%016llx: size %d; Zydis has %d",
				 (unsigned long long)be64toh(start), parsed.size, decoded.size);
		compared++;
	}
	assert_true(compared > ROUNDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stays_inside_its_input),
		cmocka_unit_test(agrees_with_libipt),
		cmocka_unit_test(parsing_agrees_with_zydis),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
