/* Known instructions. The lengths and the text are those of LLVM 22's disassembler. */
#include "arch/x86/x86.h"

#include "base/vector.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { ADDRESS = 0x401000 };

static const struct example {
	int bits;
	const char *hex, *text;
	enum trf_x86_flow flow;
	int32_t displacement;
} examples[] = {
	/* Near branches. */
	{64, "74 10", "je 0x401012", TRF_X86_CONDITIONAL, 16},
	{64, "0f 8f f0 ff ff ff", "jg 0x400ff6", TRF_X86_CONDITIONAL, -16},
	{64, "3e 73 00", "jae 0x401003", TRF_X86_CONDITIONAL, 0},
	{64, "e2 fe", "loop 0x401000", TRF_X86_CONDITIONAL, -2},
	{64, "67 e3 05", "jecxz 0x401008", TRF_X86_CONDITIONAL, 5},
	{64, "eb 80", "jmp 0x400f82", TRF_X86_JUMP, -128},
	{64, "e9 00 01 00 00", "jmp 0x401105", TRF_X86_JUMP, 256},
	{64, "e8 4b 00 00 00", "callq 0x401050", TRF_X86_CALL, 75},
	{64, "66 66 48 e8 01 00 00 00", "callq 0x401009", TRF_X86_CALL, 1},
	{64, "67 e8 01 00 00 00", "addr32 callq 0x401007", TRF_X86_CALL, 1},
	{64, "ff 25 e2 0a 20 00", "jmpq *0x200ae2(%rip)", TRF_X86_INDIRECT_JUMP, 0},
	{64, "3e ff e0", "jmpq *%rax", TRF_X86_INDIRECT_JUMP, 0},
	{64, "f2 ff 24 c5 00 20 40 00", "repne jmpq *0x402000(,%rax,8)", TRF_X86_INDIRECT_JUMP, 0},
	{64, "41 ff 54 24 08", "callq *0x8(%r12)", TRF_X86_INDIRECT_CALL, 0},
	{64, "c3", "retq", TRF_X86_RETURN, 0},
	{64, "f3 c3", "rep retq", TRF_X86_RETURN, 0},
	{64, "c2 08 00", "retq $0x8", TRF_X86_RETURN, 0},

	/* Far branches, and the other instructions that a trace notices. */
	{64, "0f 05", "syscall", TRF_X86_FAR_CALL, 0},
	{64, "0f 34", "sysenter", TRF_X86_FAR_CALL, 0},
	{64, "cc", "int3", TRF_X86_FAR_CALL, 0},
	{64, "cd 80", "int $0x80", TRF_X86_FAR_CALL, 0},
	{64, "0f 01 c1", "vmcall", TRF_X86_FAR_CALL, 0},
	{64, "ff 18", "lcalll *(%rax)", TRF_X86_FAR_CALL, 0},
	{64, "48 ff 28", "ljmpq *(%rax)", TRF_X86_FAR_JUMP, 0},
	{64, "48 cb", "lretq", TRF_X86_FAR_RETURN, 0},
	{64, "48 cf", "iretq", TRF_X86_FAR_RETURN, 0},
	{64, "48 0f 07", "sysretq", TRF_X86_FAR_RETURN, 0},
	{64, "0f 35", "sysexitl", TRF_X86_FAR_RETURN, 0},
	{64, "0f 01 c2", "vmlaunch", TRF_X86_FAR_RETURN, 0},
	{64, "0f 01 c3", "vmresume", TRF_X86_FAR_RETURN, 0},
	{64, "f3 0f 01 ec", "uiret", TRF_X86_FAR_RETURN, 0},
	{64, "0f 22 d8", "movq %rax, %cr3", TRF_X86_SET_CR3, 0},
	{64, "f3 48 0f ae e0", "ptwriteq %rax", TRF_X86_PTWRITE, 0},
	{64, "f3 0f ae 20", "ptwritel (%rax)", TRF_X86_PTWRITE, 0},

	/* Their neighbours. */
	{64, "c7 f8 10 00 00 00", "xbegin 0x401016", TRF_X86_PLAIN, 0},
	{64, "c6 f8 ff", "xabort $-0x1", TRF_X86_PLAIN, 0},
	{64, "0f 01 d5", "xend", TRF_X86_PLAIN, 0},
	{64, "0f 01 ca", "clac", TRF_X86_PLAIN, 0},
	{64, "0f 20 d8", "movq %cr3, %rax", TRF_X86_PLAIN, 0},
	{64, "0f ae 20", "xsave (%rax)", TRF_X86_PLAIN, 0},
	{64, "0f 0b", "ud2", TRF_X86_PLAIN, 0},
	{64, "f3 0f 1e fa", "endbr64", TRF_X86_PLAIN, 0},
	{64, "f3 48 0f ae e8", "incsspq %rax", TRF_X86_PLAIN, 0},
	{64, "c5 fd 74 c1", "vpcmpeqb %ymm1, %ymm0, %ymm0", TRF_X86_PLAIN, 0},
	{64, "c4 e1 7d e8 c1", "vpsubsb %ymm1, %ymm0, %ymm0", TRF_X86_PLAIN, 0},

	/* Integers. */
	{64, "c7 45 fc 00 00 00 00", "movl $0x0, -0x4(%rbp)", TRF_X86_PLAIN, 0},
	{64, "b8 ff ff ff ff", "movl $0xffffffff, %eax", TRF_X86_PLAIN, 0},
	{64, "b0 ff", "movb $-0x1, %al", TRF_X86_PLAIN, 0},
	{64, "83 c0 f0", "addl $-0x10, %eax", TRF_X86_PLAIN, 0},
	{64, "48 25 00 ff ff ff", "andq $-0x100, %rax", TRF_X86_PLAIN, 0},
	{64, "48 b8 00 00 00 00 00 00 00 80", "movabsq $-0x8000000000000000, %rax", TRF_X86_PLAIN,
	 0},
	{64, "a1 88 77 66 55 44 33 22 11", "movabsl 0x1122334455667788, %eax", TRF_X86_PLAIN, 0},
	{64, "64 48 8b 04 25 28 00 00 00", "movq %fs:0x28, %rax", TRF_X86_PLAIN, 0},
	{64, "8d 44 3f 01", "leal 0x1(%rdi,%rdi), %eax", TRF_X86_PLAIN, 0},
	{64, "0f b6 07", "movzbl (%rdi), %eax", TRF_X86_PLAIN, 0},
	{64, "48 63 c7", "movslq %edi, %rax", TRF_X86_PLAIN, 0},
	{64, "48 98", "cltq", TRF_X86_PLAIN, 0},
	{64, "0f 97 c0", "seta %al", TRF_X86_PLAIN, 0},
	{64, "48 0f 4d c1", "cmovgeq %rcx, %rax", TRF_X86_PLAIN, 0},
	{64, "d1 e0", "shll %eax", TRF_X86_PLAIN, 0},
	{64, "48 d3 e8", "shrq %cl, %rax", TRF_X86_PLAIN, 0},
	{64, "91", "xchgl %ecx, %eax", TRF_X86_PLAIN, 0},
	{64, "87 07", "xchgl %eax, (%rdi)", TRF_X86_PLAIN, 0},
	{64, "c8 10 00 01", "enter $0x10, $0x1", TRF_X86_PLAIN, 0},
	{64, "8e e1", "movl %ecx, %fs", TRF_X86_PLAIN, 0},
	{64, "0f 03 c0", "lsll %ax, %eax", TRF_X86_PLAIN, 0},
	{64, "f2 0f 38 f0 07", "crc32b (%rdi), %eax", TRF_X86_PLAIN, 0},
	{64, "c4 e2 f1 f7 c7", "shlxq %rcx, %rdi, %rax", TRF_X86_PLAIN, 0},
	{64, "66 2e 0f 1f 84 00 00 00 00 00", "nopw %cs:(%rax,%rax)", TRF_X86_PLAIN, 0},
	{64, "66 90", "nop", TRF_X86_PLAIN, 0},
	{64, "f3 90", "pause", TRF_X86_PLAIN, 0},
	{64, "f0 ff 00", "lock incl (%rax)", TRF_X86_PLAIN, 0},
	{64, "f3 aa", "rep stosb %al, %es:(%rdi)", TRF_X86_PLAIN, 0},
	{64, "f2 ae", "repne scasb %es:(%rdi), %al", TRF_X86_PLAIN, 0},
	{64, "48 a5", "movsq (%rsi), %es:(%rdi)", TRF_X86_PLAIN, 0},
	{64, "6e", "outsb (%rsi), %dx", TRF_X86_PLAIN, 0},

	/* x87. */
	{64, "db 6c 24 08", "fldt 0x8(%rsp)", TRF_X86_PLAIN, 0},
	{64, "df 28", "fildll (%rax)", TRF_X86_PLAIN, 0},
	{64, "d9 00", "flds (%rax)", TRF_X86_PLAIN, 0},
	{64, "d9 c9", "fxch %st(1)", TRF_X86_PLAIN, 0},
	{64, "d8 c1", "fadd %st(1), %st", TRF_X86_PLAIN, 0},
	{64, "de e9", "fsubrp %st, %st(1)", TRF_X86_PLAIN, 0},
	{64, "dc f1", "fdiv %st, %st(1)", TRF_X86_PLAIN, 0},
	{64, "df e9", "fucompi %st(1), %st", TRF_X86_PLAIN, 0},
	{64, "df e0", "fnstsw %ax", TRF_X86_PLAIN, 0},

	/* Vectors. */
	{64, "66 0f 70 c1 ff", "pshufd $0xff, %xmm1, %xmm0", TRF_X86_PLAIN, 0},
	{64, "f2 48 0f 2a 07", "cvtsi2sdq (%rdi), %xmm0", TRF_X86_PLAIN, 0},
	{64, "f2 0f 10 05 10 00 00 00", "movsd 0x10(%rip), %xmm0", TRF_X86_PLAIN, 0},
	{64, "f2 0f c2 c1 01", "cmpltsd %xmm1, %xmm0", TRF_X86_PLAIN, 0},
	{64, "66 0f 38 10 ca", "pblendvb %xmm0, %xmm2, %xmm1", TRF_X86_PLAIN, 0},
	{64, "c5 fc c2 c1 1e", "vcmpgt_oqps %ymm1, %ymm0, %ymm0", TRF_X86_PLAIN, 0},
	{64, "c5 ff e6 07", "vcvtpd2dqy (%rdi), %xmm0", TRF_X86_PLAIN, 0},
	{64, "c4 e2 6d 90 04 8f", "vpgatherdd %ymm2, (%rdi,%ymm1,4), %ymm0", TRF_X86_PLAIN, 0},
	{64, "c4 e2 79 50 c1", "{vex} vpdpbusd %xmm1, %xmm0, %xmm0", TRF_X86_PLAIN, 0},
	{64, "8f e8 78 c2 c1 01", "vprotd $0x1, %xmm1, %xmm0", TRF_X86_PLAIN, 0},
	{64, "62 f1 7f c9 6f 47 01", "vmovdqu8 0x40(%rdi), %zmm0 {%k1} {z}", TRF_X86_PLAIN, 0},
	{64, "62 f1 74 58 58 07", "vaddps (%rdi){1to16}, %zmm1, %zmm0", TRF_X86_PLAIN, 0},
	{64, "62 f1 74 78 58 c2", "vaddps {rz-sae}, %zmm2, %zmm1, %zmm0", TRF_X86_PLAIN, 0},
	{64, "62 f1 74 18 c2 ca 01", "vcmpltps {sae}, %zmm2, %zmm1, %k1", TRF_X86_PLAIN, 0},
	{64, "62 f3 7d 22 3e 0f 04", "vpcmpnequb (%rdi), %ymm16, %k1 {%k2}", TRF_X86_PLAIN, 0},
	{64, "62 f1 f7 18 2a c0", "vcvtsi2sd %rax, {rn-sae}, %xmm1, %xmm0", TRF_X86_PLAIN, 0},
	{64, "c4 e2 7b 4b 04 08", "tileloadd (%rax,%rcx), %tmm0", TRF_X86_PLAIN, 0},

	/* 32-bit and 16-bit modes. */
	{32, "40", "incl %eax", TRF_X86_PLAIN, 0},
	{32, "8d b4 26 00 00 00 00", "leal (%esi,%eiz), %esi", TRF_X86_PLAIN, 0},
	{32, "65 ff 15 10 00 00 00", "calll *%gs:0x10", TRF_X86_INDIRECT_CALL, 0},
	{32, "e8 fb ff ff ff", "calll 0x401000", TRF_X86_CALL, -5},
	{32, "66 e9 10 00", "jmp 0x401014", TRF_X86_JUMP, 16},
	{32, "ce", "into", TRF_X86_FAR_CALL, 0},
	{32, "9a 00 10 00 00 08 00", "lcalll $0x8, $0x1000", TRF_X86_FAR_CALL, 0},
	{32, "ea 00 10 00 00 08 00", "ljmpl $0x8, $0x1000", TRF_X86_FAR_JUMP, 0},
	{32, "d5 10", "aad $0x10", TRF_X86_PLAIN, 0},
	{16, "8b 40 02", "movw 0x2(%bx,%si), %ax", TRF_X86_PLAIN, 0},
	{16, "0f 84 00 01", "je 0x401104", TRF_X86_CONDITIONAL, 256},
	{16, "c3", "retw", TRF_X86_RETURN, 0},
};

/* Newer than Zydis 4.0, so their text depends on its version. */
static const struct {
	const char *hex;
	enum trf_x86_flow flow;
} recent_examples[] = {
	{"d5 10 01 c8", TRF_X86_PLAIN},			     /* addl %ecx, %r16d */
	{"d5 18 b8 01 02 03 04 05 06 07 08", TRF_X86_PLAIN}, /* movabsq $578437695752307201, %r16 */
	{"66 d5 10 81 00 01 02", TRF_X86_PLAIN},	     /* addw $513, (%r16) */
	{"d5 10 f7 00 01 02 03 04", TRF_X86_PLAIN},	     /* testl $67305985, (%r16) */
	{"d5 10 f7 18", TRF_X86_PLAIN},			     /* negl (%r16) */
	{"d5 90 af 44 24 08", TRF_X86_PLAIN},		     /* imull 8(%r20,%riz), %eax */
	{"d5 08 50", TRF_X86_PLAIN},			     /* pushp %rax */
	{"d5 10 ff d0", TRF_X86_INDIRECT_CALL},		     /* callq *%r16 */
	{"d5 10 ff 60 08", TRF_X86_INDIRECT_JUMP},	     /* jmpq *8(%r16) */
	{"d5 00 c3", TRF_X86_RETURN},			     /* retq */
	{"d5 90 22 d8", TRF_X86_SET_CR3},		     /* movq %r16, %cr3 */
	{"f3 d5 90 ae e0", TRF_X86_PTWRITE},		     /* ptwritel %r16d */
	{"d5 00 a1 88 77 66 55 44 33 22 11",
	 TRF_X86_JUMP_ABSOLUTE},			  /* jmpabs $1234605616436508552 */
	{"62 f4 7c 18 01 ca", TRF_X86_PLAIN},		  /* addl %ecx, %edx, %eax */
	{"62 f4 7d 0c 81 c1 01 02", TRF_X86_PLAIN},	  /* {nf} addw $513, %cx */
	{"62 f4 fc 0c 69 c1 01 02 03 04", TRF_X86_PLAIN}, /* {nf} imulq $67305985, %rcx, %rax */
	{"62 f4 7c 18 24 ca 01", TRF_X86_PLAIN},	  /* shldl $1, %ecx, %edx, %eax */
	{"62 f4 04 04 f6 c1 01", TRF_X86_PLAIN},	  /* ctesteb {dfv=} $1, %cl */
	{"62 f4 7c 18 ff f1", TRF_X86_PLAIN},		  /* push2 %rcx, %rax */
	{"62 f9 7c 48 10 00", TRF_X86_PLAIN},		  /* vmovups (%r16), %zmm0 */
	{"62 f1 78 48 10 04 08", TRF_X86_PLAIN},	  /* vmovups (%rax,%r17), %zmm0 */
	{"62 f3 75 48 52 c2 01", TRF_X86_PLAIN},	  /* vminmaxps $1, %zmm2, %zmm1, %zmm0 */
	{"62 f5 75 48 58 c2", TRF_X86_PLAIN},		  /* vaddbf16 %zmm2, %zmm1, %zmm0 */
	{"c4 e2 69 6c c1", TRF_X86_PLAIN},		  /* tcmmimfp16ps %tmm2, %tmm1, %tmm0 */
	{"c4 e7 7b f8 c0 01 02 03 04", TRF_X86_PLAIN},	  /* urdmsr $67305985, %rax */
	{"62 f7 7f 08 f6 c0 01 02 03 04", TRF_X86_PLAIN}, /* rdmsr $67305985, %rax */
	{"0f 38 fc 08", TRF_X86_PLAIN},			  /* aaddl %ecx, (%rax) */
	{"f2 0f 01 ca", TRF_X86_FAR_RETURN},		  /* erets */
	{"f3 0f 01 ca", TRF_X86_FAR_RETURN},		  /* eretu */
};

/* Padded with no-ops, so that a length is never right merely because the input ends. */
struct code {
	uint8_t bytes[32];
	size_t size;
};

static struct code parse(const char *hex)
{
	struct code code = {.size = 0};

	memset(code.bytes, 0x90, sizeof(code.bytes));
	for (char *end; *hex; hex = end)
		code.bytes[code.size++] = strtoul(hex, &end, 16);
	return code;
}

static enum trf_x86_mode mode_of(int bits)
{
	return bits == 64 ? TRF_X86_64 : bits == 32 ? TRF_X86_32 : TRF_X86_16;
}

static struct trf_instruction_text format(const char *hex, int bits)
{
	struct code code = parse(hex);
	struct trf_instruction_text text;

	assert_true(trf_x86_format(code.bytes, code.size, mode_of(bits), ADDRESS, &text));
	return text;
}

static void check_decoding(const struct example *example)
{
	struct code code = parse(example->hex);
	enum trf_x86_mode mode = mode_of(example->bits);
	struct trf_x86_instruction found = {0};

	if (!trf_x86_decode(code.bytes, sizeof(code.bytes), mode, &found) ||
	    found.size != code.size || found.flow != example->flow ||
	    found.displacement != example->displacement)
		fail_msg("%s: size %d, flow %d, displacement %d", example->hex, found.size,
			 found.flow, found.displacement);
	for (size_t size = 0; size < code.size; size++)
		if (trf_x86_decode(code.bytes, size, mode, &found))
			fail_msg("%s: decodes from %zu bytes", example->hex, size);
}

static void decodes_length_and_flow(void **state)
{
	(void)state;
	for (size_t i = 0; i < TRF_COUNT(examples); i++)
		check_decoding(&examples[i]);
}

static void decodes_instructions_newer_than_zydis(void **state)
{
	(void)state;
	for (size_t i = 0; i < TRF_COUNT(recent_examples); i++)
		check_decoding(&(struct example){.bits = 64,
						 .hex = recent_examples[i].hex,
						 .flow = recent_examples[i].flow});
}

/* Intel's CPUs ignore the prefix here. AMD's do not, and LLVM follows them. */
static void keeps_branches_wide_in_64_bit_mode(void **state)
{
	(void)state;
	check_decoding(&(struct example){64, "66 e9 00 00 01 00", NULL, TRF_X86_JUMP, 0x10000});
}

static void formats_as_llvm_does(void **state)
{
	(void)state;
	for (size_t i = 0; i < TRF_COUNT(examples); i++) {
		struct trf_instruction_text text = format(examples[i].hex, examples[i].bits);
		char line[sizeof(text)];

		snprintf(line, sizeof(line), "%s%s%s", text.mnemonic, *text.operands ? " " : "",
			 text.operands);
		assert_string_equal(line, examples[i].text);
	}
}

static void puts_prefixes_in_the_mnemonic(void **state)
{
	(void)state;
	struct trf_instruction_text text = format("f0 ff 00", 64);

	assert_string_equal(text.mnemonic, "lock incl");
	assert_string_equal(text.operands, "(%rax)");
}

static void shows_the_bytes_of_unknown_instructions(void **state)
{
	(void)state;
	struct trf_instruction_text text = format("c4 e2 79 ff c1", 64);

	assert_string_equal(text.mnemonic, "(unknown)");
	assert_string_equal(text.operands, "c4 e2 79 ff c1");
}

static void finds_references(void **state)
{
	static const struct {
		const char *hex;
		uint64_t reference;
	} cases[] = {
		{"e8 4b 00 00 00", ADDRESS + 5 + 0x4b},
		{"c7 05 f0 ff ff ff 01 00 00 00", ADDRESS + 10 - 0x10},
		{"d5 00 a1 88 77 66 55 44 33 22 11", 0x1122334455667788},
		{"ff 24 c5 00 20 40 00", 0},
		{"b8 00 20 40 00", 0},
	};

	(void)state;
	for (size_t i = 0; i < TRF_COUNT(cases); i++) {
		struct trf_instruction_text text = format(cases[i].hex, 64);

		assert_int_equal(text.has_reference, cases[i].reference != 0);
		assert_int_equal(text.reference, cases[i].reference);
	}
}

static void refuses_what_no_cpu_runs(void **state)
{
	static const char *const cases[] = {
		"06",		     /* push %es is gone from 64-bit mode. */
		"f0 90",	     /* lock needs a memory operand. */
		"ff f8",	     /* A hole in group 5. */
		"d5 00 74 00",	     /* REX2 on a relative branch. */
		"48 d5 10 01 c8",    /* REX before REX2. */
		"66 c4 e2 69 6c c1", /* An operand-size prefix before VEX. */
		"c4 e9 79 00 c0",    /* An unassigned map. */
		"2e 2e 2e 2e 2e 2e 2e 2e 2e 2e 2e 2e d5 10 01 c8", /* 16 bytes. */
	};

	(void)state;
	for (size_t i = 0; i < TRF_COUNT(cases); i++) {
		struct code code = parse(cases[i]);
		struct trf_x86_instruction instruction;

		if (trf_x86_decode(code.bytes, sizeof(code.bytes), TRF_X86_64, &instruction))
			fail_msg("%s: decodes", cases[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(decodes_length_and_flow),
		cmocka_unit_test(decodes_instructions_newer_than_zydis),
		cmocka_unit_test(keeps_branches_wide_in_64_bit_mode),
		cmocka_unit_test(formats_as_llvm_does),
		cmocka_unit_test(puts_prefixes_in_the_mnemonic),
		cmocka_unit_test(shows_the_bytes_of_unknown_instructions),
		cmocka_unit_test(finds_references),
		cmocka_unit_test(refuses_what_no_cpu_runs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
