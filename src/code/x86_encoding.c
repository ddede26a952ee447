#include "code/x86_encoding.h"

#include "base/reader.h"
#include "base/vector.h"

enum { LONGEST_INSTRUCTION = 15 };

struct parser {
	struct trf_reader reader;
	enum trf_x86_mode mode;
	bool operand_size_prefix, address_size_prefix, lock_prefix, rex_prefix, rex_w;
	struct trf_x86_encoding *encoding;
};

/*
 * What follows each opcode after REX2, by the SDM's opcode maps. Relative branches are among
 * the rows that APX reserves, so indirect ones, returns and jmpabs alone take the prefix.
 *   . undefined   - nothing   m ModRM   r ModRM that can only name registers
 *   b imm8   w imm16   e imm16 and imm8   z imm16 or imm32   v imm16, imm32 or imm64
 *   B, Z: ModRM, then b or z   t, T: the same for test (/0 and /1), else ModRM alone
 */
static const char rex2_forms[2][16][17] = {
	{
		"mmmmbz..mmmmbz..", /* 00 */
		"mmmmbz..mmmmbz..", /* 10 */
		"mmmmbz..mmmmbz..", /* 20 */
		"mmmmbz..mmmmbz..", /* 30 */
		"................", /* 40 */
		"----------------", /* 50 */
		"...m....zZbB----", /* 60 */
		"................", /* 70 */
		"BZ.Bmmmmmmmmmmmm", /* 80 */
		"----------.-----", /* 90 */
		"................", /* a0 */
		"bbbbbbbbvvvvvvvv", /* b0 */
		"BBw-..BZe-w--b.-", /* c0 */
		"mmmm...-mmmmmmmm", /* d0 */
		"................", /* e0 */
		".-..--tT------mm", /* f0 */
	},
	{
		"mmmm.-----.-.m..", /* 0f 00 */
		"mmmmmmmmmmmmmmmm", /* 0f 10 */
		"rrrr....mmmmmmmm", /* 0f 20 */
		"................", /* 0f 30 */
		"mmmmmmmmmmmmmmmm", /* 0f 40 */
		"mmmmmmmmmmmmmmmm", /* 0f 50 */
		"mmmmmmmmmmmmmmmm", /* 0f 60 */
		"BBBBmmm-mm..mmmm", /* 0f 70 */
		"................", /* 0f 80 */
		"mmmmmmmmmmmmmmmm", /* 0f 90 */
		"---mBm..---mBmmm", /* 0f a0 */
		"mmmmmmmmmmBmmmmm", /* 0f b0 */
		"mmBmBBBm--------", /* 0f c0 */
		"mmmmmmmmmmmmmmmm", /* 0f d0 */
		"mmmmmmmmmmmmmmmm", /* 0f e0 */
		"mmmmmmmmmmmmmmmm", /* 0f f0 */
	},
};

static uint8_t read_byte(struct parser *parser)
{
	return trf_read_le(&parser->reader, 1);
}

/* Returns the first byte that is not a legacy or REX prefix. */
static uint8_t read_prefixes(struct parser *parser)
{
	for (;;) {
		uint8_t byte = read_byte(parser);
		bool is_rex = parser->mode == TRF_X86_64 && byte >> 4 == 4;
		bool is_segment = (byte & 0xe7) == 0x26 || byte == 0x64 || byte == 0x65;

		if (byte == 0x66)
			parser->operand_size_prefix = true;
		else if (byte == 0x67)
			parser->address_size_prefix = true;
		else if (byte == 0xf0)
			parser->lock_prefix = true;
		else if (byte == 0xf2 || byte == 0xf3)
			parser->encoding->repeat = byte;
		else if (!is_rex && !is_segment)
			return byte;
		parser->rex_prefix = is_rex;
	}
}

/* Reads the ModRM byte, with the SIB byte and the displacement that it calls for. */
static void read_modrm(struct parser *parser)
{
	uint8_t modrm = parser->encoding->modrm = read_byte(parser);
	unsigned mod = modrm >> 6, base = modrm & 7;
	bool is_short = parser->mode == (parser->address_size_prefix ? TRF_X86_32 : TRF_X86_16);

	if (mod == 3)
		return;
	if (!is_short && base == 4)
		base = read_byte(parser) & 7;
	if (mod == 1)
		trf_read_bytes(&parser->reader, 1);
	else if (mod == 2 || base == (is_short ? 6 : 5))
		trf_read_bytes(&parser->reader, is_short ? 2 : 4);
}

/* Reads what follows the opcode. @p form is a letter of rex2_forms. */
static bool read_form(struct parser *parser, char form)
{
	size_t immediate_size = 0;
	size_t full_size = parser->operand_size_prefix && !parser->rex_w ? 2 : 4;

	if (strchr("mBZtT", form))
		read_modrm(parser);
	else if (form == 'r')
		parser->encoding->modrm = read_byte(parser);

	bool is_test = (parser->encoding->modrm & 0x30) == 0;
	if (form == 'b' || form == 'B' || (form == 't' && is_test))
		immediate_size = 1;
	else if (form == 'z' || form == 'Z' || (form == 'T' && is_test))
		immediate_size = full_size;
	else if (form == 'v')
		immediate_size = parser->rex_w ? 8 : full_size;
	else if (form == 'w')
		immediate_size = 2;
	else if (form == 'e')
		immediate_size = 3;
	trf_read_bytes(&parser->reader, immediate_size);
	return form != '.';
}

static bool read_rex2(struct parser *parser)
{
	struct trf_x86_encoding *encoding = parser->encoding;
	uint8_t payload = read_byte(parser), opcode = read_byte(parser);

	if (parser->mode != TRF_X86_64 || parser->rex_prefix)
		return false;
	parser->rex_w = payload & 0x08;
	encoding->is_legacy = encoding->has_rex2 = true;
	encoding->extends_reg = payload & 0x44;
	encoding->map = payload >> 7;
	encoding->opcode = opcode;

	if (encoding->map == 0 && opcode == 0xa1) { /* jmpabs */
		trf_read_bytes(&parser->reader, 8);
		return !parser->rex_w && !parser->operand_size_prefix &&
		       !parser->address_size_prefix && !parser->lock_prefix && !encoding->repeat;
	}
	return read_form(parser, rex2_forms[encoding->map][opcode >> 4][opcode & 15]);
}

/* New legacy opcodes go into the three-byte maps, and into the groups of the two-byte map. */
static bool read_escape(struct parser *parser)
{
	struct trf_x86_encoding *encoding = parser->encoding;
	uint8_t byte = read_byte(parser);

	if (parser->lock_prefix)
		return false;
	encoding->is_legacy = true;
	if (byte == 0x38 || byte == 0x3a) {
		encoding->map = byte == 0x38 ? 2 : 3;
		encoding->opcode = read_byte(parser);
		return read_form(parser, byte == 0x38 ? 'm' : 'B');
	}
	encoding->map = 1;
	encoding->opcode = byte;
	return (byte <= 0x01 || byte == 0xae || byte == 0xc7) && read_form(parser, 'm');
}

/* EVEX map 4 holds APX's forms of integer instructions, mostly under their old opcodes. */
static char promoted_form(uint8_t opcode)
{
	switch (opcode) {
	case 0x24: /* shld */
	case 0x2c: /* shrd */
	case 0x6b:
	case 0x80:
	case 0x83:
	case 0xc0:
	case 0xc1:
		return 'B';
	case 0x69:
	case 0x81:
		return 'Z';
	case 0xf6:
		return 't';
	case 0xf7:
		return 'T';
	default:
		return 'm';
	}
}

static char vector_form(uint8_t map, uint8_t opcode, bool is_evex)
{
	switch (map) {
	case 1:
		return rex2_forms[1][opcode >> 4][opcode & 15] == 'B' ? 'B' : 'm';
	case 2:
	case 5:
	case 6:
		return 'm';
	case 3:
		return 'B';
	case 4:
		return is_evex ? promoted_form(opcode) : '.';
	case 7: /* The MSR instructions that take the register's number as an imm32. */
		return 'Z';
	default:
		return '.';
	}
}

/* Three-byte VEX or EVEX. The two-byte VEX prefix reaches only map 1, which Zydis knows. */
static bool read_vector(struct parser *parser, bool is_evex)
{
	struct trf_x86_encoding *encoding = parser->encoding;
	uint8_t first = read_byte(parser), second = read_byte(parser);

	if (parser->operand_size_prefix || parser->lock_prefix || parser->rex_prefix ||
	    encoding->repeat)
		return false;
	if (is_evex)
		read_byte(parser);
	encoding->map = first & (is_evex ? 0x07 : 0x1f);
	encoding->opcode = read_byte(parser);

	/*
	 * Outside 64-bit mode there is no APX, and the other first bytes belong to les and bound.
	 */
	if (parser->mode != TRF_X86_64 && (first < 0xc0 || encoding->map == 4))
		return false;
	parser->rex_w = second & 0x80;
	parser->operand_size_prefix = encoding->map == 4 && (second & 3) == 1;
	return read_form(parser, vector_form(encoding->map, encoding->opcode, is_evex));
}

bool trf_x86_measure(const uint8_t *bytes, size_t size, enum trf_x86_mode mode,
		     struct trf_x86_encoding *encoding)
{
	struct parser parser = {
		.reader = {.data = bytes, .size = TRF_MIN(size, LONGEST_INSTRUCTION)},
		.mode = mode,
		.encoding = encoding,
	};
	bool is_valid = false;

	*encoding = (struct trf_x86_encoding){0};
	uint8_t byte = read_prefixes(&parser);
	if (byte == 0xd5)
		is_valid = read_rex2(&parser);
	else if (byte == 0x0f)
		is_valid = read_escape(&parser);
	else if (byte == 0xc4 || byte == 0x62)
		is_valid = read_vector(&parser, byte == 0x62);
	encoding->size = parser.reader.offset;
	return is_valid && !parser.reader.overrun;
}
