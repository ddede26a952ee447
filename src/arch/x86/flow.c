/* What an opcode does to control flow. */
#include "arch/x86/encoding.h"

static enum trf_x86_flow one_byte_flow(const struct trf_x86_encoding *encoding)
{
	static const enum trf_x86_flow group_5[8] = {
		[2] = TRF_X86_INDIRECT_CALL,
		[3] = TRF_X86_FAR_CALL,
		[4] = TRF_X86_INDIRECT_JUMP,
		[5] = TRF_X86_FAR_JUMP,
	};

	switch (encoding->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3: /* loop, jcxz */
		return TRF_X86_CONDITIONAL;
	case 0xe9:
	case 0xeb:
		return TRF_X86_JUMP;
	case 0xa1:
		return encoding->has_rex2 ? TRF_X86_JUMP_ABSOLUTE : TRF_X86_PLAIN;
	case 0xe8:
		return TRF_X86_CALL;
	case 0xc2:
	case 0xc3:
		return TRF_X86_RETURN;
	case 0x9a:
	case 0xcc ... 0xce: /* int3, int, into */
	case 0xf1:	    /* int1 */
		return TRF_X86_FAR_CALL;
	case 0xca:
	case 0xcb:
	case 0xcf: /* iret */
		return TRF_X86_FAR_RETURN;
	case 0xea:
		return TRF_X86_FAR_JUMP;
	case 0xff:
		return group_5[trf_x86_reg_field(encoding)];
	default:
		return TRF_X86_PLAIN;
	}
}

static enum trf_x86_flow group_7_flow(const struct trf_x86_encoding *encoding)
{
	switch (encoding->modrm) {
	case 0xc1: /* vmcall */
		return TRF_X86_FAR_CALL;
	case 0xc2: /* vmlaunch */
	case 0xc3: /* vmresume */
		return TRF_X86_FAR_RETURN;
	case 0xca: /* erets and eretu; clac without a prefix */
		return encoding->repeat ? TRF_X86_FAR_RETURN : TRF_X86_PLAIN;
	case 0xec: /* uiret */
		return encoding->repeat == 0xf3 ? TRF_X86_FAR_RETURN : TRF_X86_PLAIN;
	default:
		return TRF_X86_PLAIN;
	}
}

static enum trf_x86_flow two_byte_flow(const struct trf_x86_encoding *encoding)
{
	unsigned reg = trf_x86_reg_field(encoding);
	bool extends_reg = encoding->rex & (TRF_X86_REX_R | TRF_X86_REX_R4);

	switch (encoding->opcode) {
	case 0x80 ... 0x8f:
		return TRF_X86_CONDITIONAL;
	case 0x05: /* syscall */
	case 0x34: /* sysenter */
		return TRF_X86_FAR_CALL;
	case 0x07: /* sysret */
	case 0x35: /* sysexit */
		return TRF_X86_FAR_RETURN;
	case 0x01:
		return group_7_flow(encoding);
	case 0x22:
		return reg == 3 && !extends_reg ? TRF_X86_SET_CR3 : TRF_X86_PLAIN;
	case 0xae:
		return reg == 4 && encoding->repeat == 0xf3 ? TRF_X86_PTWRITE : TRF_X86_PLAIN;
	default:
		return TRF_X86_PLAIN;
	}
}

enum trf_x86_flow trf_x86_flow_of(const struct trf_x86_encoding *encoding)
{
	if (!encoding->is_legacy || encoding->map > 1)
		return TRF_X86_PLAIN;
	return encoding->map == 0 ? one_byte_flow(encoding) : two_byte_flow(encoding);
}
