/* The answers of the fixed processor: an Intel one, with one core. See CPUID in Intel's manual. */
#include "repeatable.h"
#include "shared/cpu_level.h"
#include "signals.h"

#define EXTENDED 0x80000000u

enum { LAST_LEAF = 0xd, LAST_EXTENDED_LEAF = 8, LINE_BYTES = 64 };

struct answer {
	uint32_t eax, ebx, ecx, edx;
};

static struct answer describe_cache(uint32_t index)
{
	enum { DATA = 1, CODE, UNIFIED, NEEDS_NO_SETUP = 1 << 8 };
	static const struct {
		uint32_t kind, level, ways, bytes;
	} caches[] = {{DATA, 1, 8, 32 << 10},
		      {CODE, 1, 8, 32 << 10},
		      {UNIFIED, 2, 8, 256 << 10},
		      {UNIFIED, 3, 16, 8 << 20}};

	if (index >= TRF_COUNT(caches))
		return (struct answer){0};
	return (struct answer){caches[index].kind | caches[index].level << 5 | NEEDS_NO_SETUP,
			       (caches[index].ways - 1) << 22 | (LINE_BYTES - 1),
			       caches[index].bytes / caches[index].ways / LINE_BYTES - 1, 0};
}

/* There is one thread in a core, and one in the package. */
static struct answer describe_topology(uint32_t index)
{
	return index < 2 ? (struct answer){0, 1, (index + 1) << 8 | index, 0}
			 : (struct answer){.ecx = index & 0xff};
}

/* The whole area, and then the size and offset of each kind of register in it. */
static struct answer describe_xsave(uint32_t xcr0, uint32_t index)
{
	static const struct answer parts[] = {[2] = {.eax = 256, .ebx = 576},
					      [5] = {.eax = 64, .ebx = 1088},
					      [6] = {.eax = 512, .ebx = 1152},
					      [7] = {.eax = 1024, .ebx = 1664}};

	if (index >= TRF_COUNT(parts) || !(xcr0 >> index & 1))
		return (struct answer){0};
	if (!index)
		return (struct answer){xcr0, SHOWN_XSAVE_BYTES, SHOWN_XSAVE_BYTES, 0};
	return parts[index];
}

static struct answer spell_brand(unsigned level, uint32_t part)
{
	char brand[3 * sizeof(struct answer)] = "tracefold x86-64-v";
	struct answer answer;

	brand[sizeof("tracefold x86-64-v") - 1] = (char)('0' + level);
	memcpy(&answer, brand + part * sizeof(answer), sizeof(answer));
	return answer;
}

static struct answer look_up(unsigned level, uint32_t leaf, uint32_t index)
{
	/* Libraries tune by model. These are Core 2, Nehalem, Haswell and Skylake for servers. */
	static const uint32_t models[] = {0x6f6, 0x106a5, 0x306c3, 0x50654};
	struct cpu_features features = features_of_level(level);

	switch (leaf) {
	case 0:
		return (struct answer){LAST_LEAF, signature_INTEL_ebx, signature_INTEL_ecx,
				       signature_INTEL_edx};
	case 1:
		return (struct answer){models[level - 1], 1 << 16 | LINE_BYTES / 8 << 8,
				       features.leaf1_ecx, features.leaf1_edx};
	case 2: /* Its one descriptor refers to leaf 4. */
		return (struct answer){.eax = 0xff01};
	case 4:
		return describe_cache(index);
	case 7:
		return (struct answer){.ebx = index ? 0 : features.leaf7_ebx};
	case 0xb:
		return describe_topology(index);
	case 0xd:
		return describe_xsave(features.xcr0, index);
	case EXTENDED:
		return (struct answer){.eax = EXTENDED + LAST_EXTENDED_LEAF};
	case EXTENDED + 1:
		return (struct answer){.ecx = features.extended_ecx, .edx = features.extended_edx};
	case EXTENDED + 2 ... EXTENDED + 4:
		return spell_brand(level, leaf - (EXTENDED + 2));
	case EXTENDED + 6: /* The second cache again: its KiB, a code for 8 ways, and its line. */
		return (struct answer){.ecx = 256 << 16 | 6 << 12 | LINE_BYTES};
	case EXTENDED + 8: /* The bits of a virtual and of a physical address. */
		return (struct answer){.eax = 48 << 8 | 46};
	default:
		return (struct answer){0};
	}
}

static void answer_cpuid(struct thread *thread)
{
	uint64_t *registers = thread->registers;
	uint32_t leaf = 0;

	/* Programs also use it to wait for changes to their code, which only a real one does. */
	__asm__ volatile("cpuid" : "+a"(leaf) : : "rbx", "rcx", "rdx", "memory");

	struct answer answer =
		look_up(space.session->cpu_level, registers[REG_RAX], registers[REG_RCX]);
	registers[REG_RAX] = answer.eax;
	registers[REG_RBX] = answer.ebx;
	registers[REG_RCX] = answer.ecx;
	registers[REG_RDX] = answer.edx;
}

static void answer_xgetbv(struct thread *thread)
{
	uint32_t xcr0 = features_of_level(space.session->cpu_level).xcr0;

	if (!xcr0)
		signals_raise(thread, SIGILL, ILL_ILLOPN, thread->registers[REG_RIP]);
	if ((uint32_t)thread->registers[REG_RCX])
		signals_raise(thread, SIGSEGV, SI_KERNEL, 0);
	thread->registers[REG_RAX] = xcr0;
	thread->registers[REG_RDX] = 0;
}

void answer_for_cpu(struct thread *thread, bool is_cpuid, uint64_t next)
{
	(is_cpuid ? answer_cpuid : answer_xgetbv)(thread);
	count_instruction(thread, thread->registers[REG_RIP]);
	thread->registers[REG_RIP] = next;
}
