#include "arch/x86/encoding.h"

#include "base/reader.h"
#include "base/vector.h"

struct parser {
	struct trf_reader reader;
	enum trf_x86_mode mode;
	bool operand_size_prefix, lock_prefix, rex_prefix;
	struct trf_x86_encoding *encoding;
};

/*
 * What follows each opcode in 64-bit mode, by the SDM's opcode maps.
 *   . undefined, or a prefix   - nothing   m ModRM   r ModRM that can only name registers
 *   b imm8   w imm16   e imm16 and imm8   d imm32   z imm16 or imm32   v imm16, imm32 or imm64
 *   a an address   B, Z, D: ModRM, then b, z or d   q ModRM, and imm16 with a prefix (SSE4a)
 *   t, T: as B and Z for test (/0 and /1), else ModRM alone
 */
static const char forms[2][16][17] = {
	{
		"mmmmbz..mmmmbz..", /* 00 */
		"mmmmbz..mmmmbz..", /* 10 */
		"mmmmbz..mmmmbz..", /* 20 */
		"mmmmbz..mmmmbz..", /* 30 */
		"................", /* 40 */
		"----------------", /* 50 */
		"...m....zZbB----", /* 60 */
		"bbbbbbbbbbbbbbbb", /* 70 */
		"BZ.Bmmmmmmmmmmmm", /* 80 */
		"----------.-----", /* 90 */
		"aaaa----bz------", /* a0 */
		"bbbbbbbbvvvvvvvv", /* b0 */
		"BBw-..BZe-w--b.-", /* c0 */
		"mmmm...-mmmmmmmm", /* d0 */
		"bbbbbbbbdd.b----", /* e0 */
		".-..--tT------mm", /* f0 */
	},
	{
		"mmmm.-----.-.m-B", /* 0f 00 */
		"mmmmmmmmmmmmmmmm", /* 0f 10 */
		"rrrr....mmmmmmmm", /* 0f 20 */
		"------.-........", /* 0f 30 */
		"mmmmmmmmmmmmmmmm", /* 0f 40 */
		"mmmmmmmmmmmmmmmm", /* 0f 50 */
		"mmmmmmmmmmmmmmmm", /* 0f 60 */
		"BBBBmmm-qq..mmmm", /* 0f 70 */
		"dddddddddddddddd", /* 0f 80 */
		"mmmmmmmmmmmmmmmm", /* 0f 90 */
		"---mBmrr---mBmmm", /* 0f a0 */
		"mmmmmmmmmmBmmmmm", /* 0f b0 */
		"mmBmBBBm--------", /* 0f c0 */
		"mmmmmmmmmmmmmmmm", /* 0f d0 */
		"mmmmmmmmmmmmmmmm", /* 0f e0 */
		"mmmmmmmmmmmmmmmm", /* 0f f0 */
	},
};

static char form_of(uint8_t map, uint8_t opcode)
{
	return forms[map][opcode >> 4][opcode & 15];
}

static uint8_t read_byte(struct parser *parser)
{
	const uint8_t *byte = trf_read_bytes(&parser->reader, 1);

	return byte ? *byte : 0;
}

/* Returns the first byte that is not a legacy or REX prefix. */
static uint8_t read_prefixes(struct parser *parser)
{
	struct trf_x86_encoding *encoding = parser->encoding;

	for (;;) {
		uint8_t byte = read_byte(parser);
		bool is_rex = parser->mode == TRF_X86_64 && byte >> 4 == 4;

		if (byte == 0x66)
			parser->operand_size_prefix = true;
		else if (byte == 0x67)
			encoding->has_address_size = true;
		else if (byte == 0xf0)
			parser->lock_prefix = true;
		else if (byte == 0xf2 || byte == 0xf3)
			encoding->repeat = byte;
		else if (byte == 0x64 || byte == 0x65)
			encoding->segment = byte;
		else if (!is_rex && (byte & 0xe7) != 0x26) /* Nor ES, CS, SS or DS. */
			return byte;
		parser->rex_prefix = is_rex;
		encoding->rex = is_rex ? byte & 15 : 0;
	}
}

/* Reads the ModRM byte, with the SIB byte and the displacement that it calls for. */
static void read_modrm(struct parser *parser, bool names_register)
{
	struct trf_x86_encoding *encoding = parser->encoding;

	encoding->modrm_offset = parser->reader.offset;
	encoding->modrm = read_byte(parser);

	unsigned mod = encoding->modrm >> 6, base = encoding->modrm & 7;
	bool is_short = parser->mode == (encoding->has_address_size ? TRF_X86_32 : TRF_X86_16);
	if (mod == 3 || names_register)
		return;
	if (!is_short && base == 4)
		base = (encoding->sib = read_byte(parser)) & 7;
	if (mod == 1)
		trf_read_bytes(&parser->reader, 1);
	else if (mod == 2 || base == (is_short ? 6 : 5))
		trf_read_bytes(&parser->reader, is_short ? 2 : 4);
}

static size_t immediate_size(const struct parser *parser, char form)
{
	const struct trf_x86_encoding *encoding = parser->encoding;
	bool is_wide = encoding->rex & TRF_X86_REX_W, is_test = (encoding->modrm & 0x30) == 0;
	size_t full_size = parser->operand_size_prefix && !is_wide ? 2 : 4;

	switch (form | 0x20) {
	case 'a':
		return encoding->has_address_size ? 4 : 8;
	case 'b':
		return 1;
	case 'd':
		return 4;
	case 'e':
		return 3;
	case 'q':
		return encoding->opcode == 0x78 && (parser->operand_size_prefix || encoding->repeat)
			       ? 2
			       : 0;
	case 't':
		return !is_test ? 0 : form == 't' ? 1 : full_size;
	case 'v':
		return is_wide ? 8 : full_size;
	case 'w':
		return 2;
	case 'z':
		return full_size;
	default:
		return 0;
	}
}

/* Reads what follows the opcode. @p form is a letter of the table of forms. */
static bool read_form(struct parser *parser, char form)
{
	if (form == 'm' || form == 'q' || form == 'r' || form == 't' ||
	    (form >= 'A' && form <= 'Z'))
		read_modrm(parser, form == 'r');
	parser->encoding->immediate_offset = parser->reader.offset;
	trf_read_bytes(&parser->reader, immediate_size(parser, form));
	return form != '.';
}

/* APX reserves some rows of each map. Relative branches are among them. */
static bool takes_rex2(uint8_t map, uint8_t opcode)
{
	unsigned row = opcode >> 4;

	if (map == 0)
		return row != 0x7 && row != 0xa && row != 0xe;
	return row != 0x3 && row != 0x8 && opcode >> 1 != 0x0e >> 1 && opcode >> 1 != 0xa6 >> 1;
}

static bool read_rex2(struct parser *parser)
{
	struct trf_x86_encoding *encoding = parser->encoding;
	uint8_t payload = read_byte(parser), opcode = read_byte(parser);

	if (parser->mode != TRF_X86_64 || parser->rex_prefix)
		return false;
	encoding->is_legacy = encoding->has_rex2 = true;
	encoding->rex = payload & 0x7f;
	encoding->map = payload >> 7;
	encoding->opcode = opcode;

	if (encoding->map == 0 && opcode == 0xa1) /* jmpabs */
		return !(payload & TRF_X86_REX_W) && !parser->operand_size_prefix &&
		       !encoding->has_address_size && !parser->lock_prefix && !encoding->repeat &&
		       read_form(parser, 'a');
	return takes_rex2(encoding->map, opcode) &&
	       read_form(parser, form_of(encoding->map, opcode));
}

static bool read_escape(struct parser *parser)
{
	struct trf_x86_encoding *encoding = parser->encoding;
	uint8_t byte = read_byte(parser);

	encoding->is_legacy = true;
	if (byte == 0x38 || byte == 0x3a) {
		encoding->map = byte == 0x38 ? 2 : 3;
		encoding->opcode = read_byte(parser);
		return read_form(parser, byte == 0x38 ? 'm' : 'B');
	}
	encoding->map = 1;
	encoding->opcode = byte;
	return read_form(parser, form_of(1, byte));
}

/* New legacy opcodes go into the three-byte maps, and into the groups of the two-byte map. */
static bool is_open_to_new(const struct trf_x86_encoding *encoding)
{
	uint8_t opcode = encoding->opcode;

	return encoding->map > 1 || opcode <= 0x01 || opcode == 0xae || opcode == 0xc7;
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
		if (opcode == 0x77 && !is_evex) /* vzeroupper */
			return '-';
		return opcode >= 0x70 && form_of(1, opcode) == 'B' ? 'B' : 'm';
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

static char xop_form(uint8_t map)
{
	return map == 8 ? 'B' : map == 9 ? 'm' : map == 10 ? 'D' : '.';
}

/* VEX, EVEX or XOP, whose first byte is @p escape. */
static bool read_vector(struct parser *parser, uint8_t escape)
{
	struct trf_x86_encoding *encoding = parser->encoding;
	bool is_evex = escape == 0x62;
	uint8_t first = read_byte(parser), second;

	if (escape == 0xc5) { /* Short for no X, B or W, and map 1. */
		second = first & 0x7f;
		first = (first & 0x80) | 0x61;
	} else {
		second = read_byte(parser);
	}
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
	encoding->rex = (uint8_t)~first >> 5 | (second & 0x80 ? TRF_X86_REX_W : 0);
	if (is_evex && first & 0x08)
		encoding->rex |= TRF_X86_REX_B4;
	encoding->vvvv = ~second >> 3 & 15;
	parser->operand_size_prefix = encoding->map == 4 && (second & 3) == 1;
	return read_form(parser, escape == 0x8f
					 ? xop_form(encoding->map)
					 : vector_form(encoding->map, encoding->opcode, is_evex));
}

static struct parser start(const uint8_t *bytes, size_t size, enum trf_x86_mode mode,
			   struct trf_x86_encoding *encoding)
{
	*encoding = (struct trf_x86_encoding){0};
	return (struct parser){
		.reader = {.data = bytes, .size = TRF_MIN(size, TRF_X86_LONGEST)},
		.mode = mode,
		.encoding = encoding,
	};
}

static bool finish(const struct parser *parser, bool is_valid)
{
	parser->encoding->size = parser->reader.offset;
	return is_valid && !parser->reader.overrun;
}

bool trf_x86_parse(const uint8_t *bytes, size_t size, struct trf_x86_encoding *encoding)
{
	struct parser parser = start(bytes, size, TRF_X86_64, encoding);
	uint8_t byte = read_prefixes(&parser);
	/* XOP shares its first byte with pop, whose reg field is 0. */
	bool is_xop = byte == 0x8f && trf_reader_left(&parser.reader) &&
		      bytes[parser.reader.offset] & 0x38;

	if (byte == 0x0f)
		return finish(&parser, read_escape(&parser));
	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62 || is_xop)
		return finish(&parser, read_vector(&parser, byte));
	if (byte == 0xd5)
		return finish(&parser, read_rex2(&parser));
	encoding->is_legacy = true;
	encoding->opcode = byte;
	return finish(&parser, read_form(&parser, form_of(0, byte)));
}

bool trf_x86_measure(const uint8_t *bytes, size_t size, enum trf_x86_mode mode,
		     struct trf_x86_encoding *encoding)
{
	struct parser parser = start(bytes, size, mode, encoding);
	uint8_t byte = read_prefixes(&parser);
	bool is_valid = false;

	if (byte == 0xd5)
		is_valid = read_rex2(&parser);
	else if (byte == 0x0f)
		is_valid = !parser.lock_prefix && read_escape(&parser) && is_open_to_new(encoding);
	else if (byte == 0xc4 || byte == 0x62) /* The two-byte VEX reaches only what Zydis knows. */
		is_valid = read_vector(&parser, byte);
	return finish(&parser, is_valid);
}
