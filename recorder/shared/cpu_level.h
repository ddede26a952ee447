/* The processor that a repeatable recording shows: a level of the x86-64 psABI, and no more. */
#ifndef TRF_RECORDER_SHARED_CPU_LEVEL_H
#define TRF_RECORDER_SHARED_CPU_LEVEL_H

#include <cpuid.h>
#include <stdint.h>

/*
 * The real processor and kernel save all the registers that they have, whatever is shown. So these
 * sizes are those of the largest known, with AMX.
 */
enum { SHOWN_XSAVE_BYTES = 11008, SHOWN_SIGNAL_STACK_BYTES = 11952 };

/* The words of cpuid that have a bit for each feature, and xgetbv's for each kind of register. */
struct cpu_features {
	uint32_t leaf1_ecx, leaf1_edx, leaf7_ebx, extended_ecx, extended_edx, xcr0;
};

/* @p level is from 1 to 4. */
static inline struct cpu_features features_of_level(unsigned level)
{
	enum { FPU = 1, TSC = 1 << 4, CLFLUSH = 1 << 19, SYSCALL = 1 << 11 };
	struct cpu_features features = {.leaf1_edx = FPU | TSC | bit_CMPXCHG8B | bit_CMOV |
						     CLFLUSH | bit_MMX | bit_FXSAVE | bit_SSE |
						     bit_SSE2,
					.extended_edx = SYSCALL | bit_LM};

	if (level >= 2) {
		features.leaf1_ecx = bit_SSE3 | bit_SSSE3 | bit_CMPXCHG16B | bit_SSE4_1 |
				     bit_SSE4_2 | bit_POPCNT;
		features.extended_ecx = bit_LAHF_LM;
	}
	if (level >= 3) {
		features.leaf1_ecx |=
			bit_FMA | bit_MOVBE | bit_XSAVE | bit_OSXSAVE | bit_AVX | bit_F16C;
		features.leaf7_ebx = bit_BMI | bit_AVX2 | bit_BMI2;
		features.extended_ecx |= bit_LZCNT;
		features.xcr0 = 0x07; /* x87, SSE and AVX */
	}
	if (level >= 4) {
		features.leaf7_ebx |=
			bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL;
		features.xcr0 |= 0xe0; /* The masks, and the two new parts of the vectors. */
	}
	return features;
}

static inline uint32_t read_xcr0(void)
{
	uint32_t low, high;

	__asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
	return low;
}

#endif
