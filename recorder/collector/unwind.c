#include "unwind.h"

#include "binary/elf/section.h"
#include "target.h"

#include <elfutils/libdwfl.h>
#include <string.h>

enum { MAX_CALLS = 4096, DWARF_RSP = 7, LONGEST_CALL = 7 };

struct unwinder {
	pid_t pid;
	Dwfl *dwfl;
	const maps_lines *lines;
	const char *rseq_user;
	bool is_ready;

	const struct user_regs_struct *registers;
	struct unwound *stack;
	bool is_innermost, is_interrupted; /* Of the next frame. */
	uint64_t last_pc;
	uint64_t cached_page;
	uint8_t page[PAGE];
};

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *argument)
{
	struct unwinder *unwinder = argument;
	uint64_t page = address / PAGE * PAGE;

	(void)dwfl;
	if (!page || address % PAGE > PAGE - sizeof(*word))
		return false;
	if (unwinder->cached_page != page)
		unwinder->cached_page =
			target_read(unwinder->pid, page, unwinder->page, PAGE) ? page : 0;
	memcpy(word, unwinder->page + address % PAGE, sizeof(*word));
	return unwinder->cached_page;
}

/* libdwfl is shown one thread, which has the registers of each real one in turn. */
static pid_t next_thread(Dwfl *dwfl, void *argument, void **thread_argument)
{
	bool is_first = !*thread_argument;

	(void)dwfl;
	*thread_argument = argument;
	return is_first ? ((struct unwinder *)argument)->pid : 0;
}

static bool set_registers(Dwfl_Thread *thread, void *argument)
{
	const struct user_regs_struct *own = ((struct unwinder *)argument)->registers;
	const Dwarf_Word words[] = {own->rax, own->rdx, own->rcx, own->rbx, own->rsi, own->rdi,
				    own->rbp, own->rsp, own->r8,  own->r9,  own->r10, own->r11,
				    own->r12, own->r13, own->r14, own->r15, own->rip};

	return dwfl_thread_state_registers(thread, 0, TRF_COUNT(words), words);
}

/* The tables for unwinding are in the binary itself, and looking elsewhere could take long. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			      const char *file, const char *link, GElf_Word checksum, char **found)
{
	(void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
		(void)found;
	return -1;
}

/* Looking for an address that has no entry makes libdw index a table that comes with no index. */
static void load_table(Dwarf_CFI *table)
{
	Dwarf_Frame *frame = NULL;

	if (table && !dwarf_cfi_addrframe(table, UINT64_MAX, &frame))
		free(frame);
}

static void load_module(struct unwinder *unwinder, const struct maps_line *line)
{
	Dwfl_Module *module = dwfl_addrmodule(unwinder->dwfl, line->range.start);
	Dwarf_Addr bias;
	Elf *elf = module ? dwfl_module_getelf(module, &bias) : NULL;

	if (!elf)
		return;
	if (trf_section_by_name(elf, "__rseq_cs", &(struct trf_section){0}))
		unwinder->rseq_user = line->path;
	load_table(dwfl_module_eh_cfi(module, &bias));
	load_table(dwfl_module_dwarf_cfi(module, &bias));
}

struct unwinder *unwinder_open(pid_t pid, const maps_lines *lines)
{
	static const Dwfl_Callbacks files = {.find_elf = dwfl_linux_proc_find_elf,
					     .find_debuginfo = find_no_debug_file};
	static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
						      .memory_read = read_word,
						      .set_initial_registers = set_registers};
	struct unwinder *unwinder = calloc(1, sizeof(*unwinder));

	if (!unwinder)
		return NULL;
	unwinder->pid = pid;
	unwinder->lines = lines;
	unwinder->dwfl = dwfl_begin(&files);
	if (!unwinder->dwfl || dwfl_linux_proc_report(unwinder->dwfl, pid) ||
	    dwfl_report_end(unwinder->dwfl, NULL, NULL))
		return unwinder;
	TRF_EACH(line, lines)
		if (line->range.flags & RANGE_EXECUTABLE && *line->path)
			load_module(unwinder, line);
	unwinder->is_ready = dwfl_attach_state(unwinder->dwfl, NULL, pid, &threads, unwinder);
	return unwinder;
}

void unwinder_close(struct unwinder *unwinder)
{
	if (unwinder)
		dwfl_end(unwinder->dwfl);
	free(unwinder);
}

const char *unwinder_rseq_user(const struct unwinder *unwinder)
{
	return unwinder->rseq_user;
}

/* @p code is the bytes before a return address. */
static bool ends_in_call(const uint8_t code[LONGEST_CALL])
{
	for (int at = 0; at < LONGEST_CALL - 1; at++)
		if (code[at] == 0xff && (code[at + 1] & 0x38) == 0x10)
			return true;
	return code[LONGEST_CALL - 5] == 0xe8;
}

static bool is_signal_return(const struct unwinder *unwinder, uint64_t address)
{
	static const char restorer[] =
		"\x48\xc7\xc0\x0f\0\0\0\x0f\x05"; /* mov $15, %rax; syscall */
	char code[sizeof(restorer) - 1];

	return target_read(unwinder->pid, address, code, sizeof(code)) &&
	       !memcmp(code, restorer, sizeof(code));
}

/*
 * Where there are no tables, libdwfl follows %rbp, which need not be a frame pointer. Generated
 * code, such as the JVM's interpreter, may push return addresses with no call.
 */
static bool is_return_address(struct unwinder *unwinder, struct caller call)
{
	const struct maps_line *line = maps_find(unwinder->lines, call.address);
	uint8_t code[LONGEST_CALL];
	Dwarf_Word stored;

	return line && line->range.flags & RANGE_EXECUTABLE &&
	       read_word(NULL, call.slot, &stored, unwinder) && stored == call.address &&
	       target_read(unwinder->pid, call.address - sizeof(code), code, sizeof(code)) &&
	       (ends_in_call(code) || !line->inode);
}

static int take_frame(Dwfl_Frame *frame, void *argument)
{
	struct unwinder *unwinder = argument;
	Dwarf_Word sp;

	if (!dwfl_frame_pc(frame, &unwinder->last_pc, NULL) ||
	    dwfl_frame_reg(frame, DWARF_RSP, &sp))
		return DWARF_CB_ABORT;

	struct caller call = {unwinder->last_pc, sp - sizeof(sp)};
	if (unwinder->is_innermost) {
		unwinder->is_innermost = false;
		return DWARF_CB_OK;
	}
	if (unwinder->is_interrupted) {
		unwinder->is_interrupted = false;
		call = (struct caller){0, sp};
	} else if (!is_return_address(unwinder, call)) {
		unwinder->is_interrupted = is_signal_return(unwinder, call.address);
		return unwinder->is_interrupted ? DWARF_CB_OK : DWARF_CB_ABORT;
	}
	return unwinder->stack->calls.count < MAX_CALLS && TRF_PUSH(&unwinder->stack->calls, call)
		       ? DWARF_CB_OK
		       : DWARF_CB_ABORT;
}

/* Only a table can say that a frame is the outermost. */
static bool has_table(const struct unwinder *unwinder, uint64_t pc)
{
	Dwfl_Module *module = dwfl_addrmodule(unwinder->dwfl, pc);
	Dwarf_Frame *frame = NULL;
	Dwarf_Addr bias;
	Dwarf_CFI *table = module ? dwfl_module_eh_cfi(module, &bias) : NULL;
	bool has_entry = table && !dwarf_cfi_addrframe(table, pc - 1 - bias, &frame);

	free(frame);
	return has_entry;
}

void unwind(struct unwinder *unwinder, const struct user_regs_struct *registers,
	    struct unwound *stack)
{
	unwinder->registers = registers;
	unwinder->stack = stack;
	unwinder->is_innermost = true;
	unwinder->is_interrupted = false;
	stack->is_whole =
		unwinder->is_ready &&
		!dwfl_getthread_frames(unwinder->dwfl, unwinder->pid, take_frame, unwinder) &&
		has_table(unwinder, unwinder->last_pc);
}

void unwound_seed(struct unwound *stack, struct packer *packer)
{
	size_t first = stack->seeded;

	while (stack->seeded < stack->calls.count && stack->calls.items[stack->seeded].address)
		stack->seeded++;
	callers_seed(packer, stack->calls.count ? stack->calls.items + first : NULL,
		     stack->seeded - first, !stack->is_whole || stack->seeded < stack->calls.count);
}

bool unwound_resume(struct unwound *stack, struct packer *packer, uint64_t sp)
{
	if (stack->seeded == stack->calls.count || stack->calls.items[stack->seeded].slot != sp)
		return false;
	stack->seeded++;
	unwound_seed(stack, packer);
	return true;
}
