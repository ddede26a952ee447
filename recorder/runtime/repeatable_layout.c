/*
 * Giving a new program the same addresses on every run. Containers refuse the personality() that
 * would ask the kernel for this, and its choice differs between versions anyway. But nothing has
 * run yet, so nothing holds an address: the program and its loader are simply moved.
 */
#include "repeatable.h"
#include "shared/cpu_level.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/prctl.h>
#include <sys/resource.h>

/* These lie just below where the kernel's random choices start. */
#define PROGRAM_BASE UINT64_C(0x550000000000)
#define HEAP_START UINT64_C(0x552000000000)

/*
 * Mappings go down from the ceiling. The stack is lowest, so that it comes first in
 * /proc/self/maps: glibc reads that file up to the stack's line.
 */
struct layout {
	uint64_t ceiling, stack_top;
};

/* With no limit on the stack, the kernel's own mappings start below the usual ceiling. */
static const struct layout usual_layout = {0x6f0000000000, 0x548000000000},
			   low_layout = {0x040000000000, 0x008000000000};

enum { HOME_DEPTH = 1 << 30, TEXT_STEP = 16 << 10 };
enum { MAX_MAPPINGS = 256, MAX_AUXILIARY = 20 };

struct mapping {
	uint64_t start, end;
	bool is_executable;
};

struct mappings {
	struct mapping all[MAX_MAPPINGS];
	unsigned count;
};

/* What takes up the addresses above the ceiling. */
static struct mappings fillers;

/* What the kernel has put on the stack. */
struct start {
	uint64_t argument_count, *arguments, variable_count, *variables;
	Elf64_auxv_t *auxiliary;
};

static uint64_t round_up(uint64_t value, uint64_t step)
{
	return (value + step - 1) / step * step;
}

/* A line of /proc/self/maps starts "start-end rwxp ". */
static void parse_character(struct mappings *mappings, unsigned *field, char character)
{
	enum { START, END, PERMISSIONS, REST };
	struct mapping *mapping = &mappings->all[mappings->count];
	uint64_t *number = *field == START ? &mapping->start : &mapping->end;

	if (character == '\n') {
		mappings->count++;
		*field = START;
	} else if (*field != REST && character == (*field == START ? '-' : ' ')) {
		++*field;
	} else if (*field < PERMISSIONS) {
		*number =
			*number * 16 + (character <= '9' ? character - '0' : character - 'a' + 10);
	} else if (*field == PERMISSIONS) {
		mapping->is_executable |= character == 'x';
	}
}

static bool read_mappings(struct mappings *mappings)
{
	long file = SYSTEM(open, (long)"/proc/self/maps", O_RDONLY), size;
	unsigned field = 0;
	char text[1024] = "";

	while ((size = SYSTEM(read, file, (long)text, sizeof(text))) > 0)
		for (long i = 0; i < size && mappings->count < MAX_MAPPINGS; i++)
			parse_character(mappings, &field, text[i]);
	SYSTEM(close, file);
	return !size && mappings->count < MAX_MAPPINGS;
}

static struct start read_start(uint64_t stack_pointer)
{
	uint64_t *stack = pointer_to(stack_pointer);
	struct start start = {*stack, stack + 1, 0, stack + *stack + 2, NULL};

	while (start.variables[start.variable_count])
		start.variable_count++;
	start.auxiliary = (Elf64_auxv_t *)&start.variables[start.variable_count + 1];
	return start;
}

/* The last entry, whose value is 0, stands for one that is missing. */
static uint64_t *auxiliary(const struct start *start, uint64_t type)
{
	Elf64_auxv_t *entry = start->auxiliary;

	while (entry->a_type != type && entry->a_type != AT_NULL)
		entry++;
	return &entry->a_un.a_val;
}

/* An ELF file in memory. Its bias is 0 if it runs only at its own addresses. */
struct loaded {
	uint64_t bias, start, end;
};

/* Without a PT_PHDR to give their address, the segments' headers are in the file's first page. */
static struct loaded measure(uint64_t headers_address, uint64_t count)
{
	const Elf64_Phdr *headers = pointer_to(headers_address), *own = NULL;
	uint64_t low = UINT64_MAX, high = 0;

	for (const Elf64_Phdr *header = headers; header < headers + count; header++) {
		if (header->p_type == PT_PHDR)
			own = header;
		if (header->p_type == PT_LOAD) {
			low = TRF_MIN(low, header->p_vaddr / PAGE * PAGE);
			high = TRF_MAX(high, round_up(header->p_vaddr + header->p_memsz, PAGE));
		}
	}

	uint64_t bias = own ? headers_address - own->p_vaddr : headers_address / PAGE * PAGE - low;
	return (struct loaded){bias, bias + low, bias + high};
}

static bool move(const struct mappings *mappings, struct loaded loaded, uint64_t shift)
{
	for (unsigned i = 0; shift && i < mappings->count; i++) {
		uint64_t start = mappings->all[i].start, size = mappings->all[i].end - start;

		if (start >= loaded.start && start < loaded.end &&
		    is_error(SYSTEM(mremap, start, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
				    start + shift)))
			return false;
	}
	return true;
}

static bool move_program(const struct mappings *mappings, const struct start *start,
			 uint64_t *entry)
{
	struct loaded program = measure(*auxiliary(start, AT_PHDR), *auxiliary(start, AT_PHNUM));
	uint64_t shift = program.bias ? PROGRAM_BASE - program.bias : 0;

	if (!move(mappings, program, shift))
		return false;
	*auxiliary(start, AT_PHDR) += shift;
	*auxiliary(start, AT_ENTRY) += shift;
	*entry += *auxiliary(start, AT_BASE) ? 0 : shift;
	return true;
}

static bool move_loader(const struct mappings *mappings, const struct start *start,
			uint64_t ceiling, uint64_t *entry)
{
	uint64_t *base = auxiliary(start, AT_BASE);
	const Elf64_Ehdr *header = pointer_to(*base);

	if (!header)
		return true;

	struct loaded loader = measure(*base + header->e_phoff, header->e_phnum);
	uint64_t shift = ceiling - loader.end;
	if (!move(mappings, loader, shift))
		return false;
	*base += shift;
	*entry += shift;
	return true;
}

/*
 * The kernel puts a mapping into the highest gap below a random address. With all gaps above the
 * ceiling taken, which costs no memory, its choices are no longer random.
 */
static bool fill_above(uint64_t ceiling)
{
	struct rlimit limit = {0};

	if (SYSTEM(getrlimit, RLIMIT_AS, (long)&limit) || limit.rlim_cur != RLIM_INFINITY)
		return false;
	for (uint64_t size = UINT64_C(1) << 44; fillers.count < MAX_MAPPINGS;) {
		long result = SYSTEM(mmap, 0, size, PROT_NONE,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);

		if (!is_error(result) && (uint64_t)result >= ceiling) {
			SYSTEM(madvise, result, size, MADV_DONTDUMP);
			fillers.all[fillers.count++] =
				(struct mapping){.start = result, .end = result + size};
			continue;
		}
		if (!is_error(result))
			SYSTEM(munmap, result, size);
		if (size == PAGE)
			return !is_error(result);
		size /= 2;
	}
	return false;
}

void release_filled_addresses(void)
{
	for (const struct mapping *at = fillers.all; at < fillers.all + fillers.count; at++)
		SYSTEM(munmap, at->start, at->end - at->start);
	fillers.count = 0;
	space.session->has_random_addresses = true;
}

/*
 * Some kernels and file systems align a large mapping for huge pages, and others do not. By default
 * none aligns shared memory, so a trial with that finds the plain place.
 */
long map_in_plain_place(struct thread *thread, const long arguments[6])
{
	long size = arguments[1], flags = arguments[3];

	if (arguments[0] || size < HUGE_PAGE ||
	    flags & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT | MAP_HUGETLB))
		return pass_to_kernel(thread, SYS_mmap, arguments);

	long place =
		SYSTEM(mmap, 0, size, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	if (!is_error(place)) {
		SYSTEM(munmap, place, size);
		place = pass_to_kernel(thread, SYS_mmap,
				       (long[6]){place, size, arguments[2],
						 flags | MAP_FIXED_NOREPLACE, arguments[4],
						 arguments[5]});
	}
	/* Another thread may have taken the place. */
	return is_error(place) ? pass_to_kernel(thread, SYS_mmap, arguments) : place;
}

/* A run of strings that lie one after another, as the kernel leaves them, and its new place. */
struct text {
	uint64_t old_start, size, start, end;
};

/* Each run ends at a round address, so that its length moves nothing else. */
static struct text place_text(const uint64_t *strings, uint64_t count, uint64_t *top)
{
	struct text text = {.old_start = count ? *strings : 0, .end = *top};

	if (count)
		text.size = strings[count - 1] - *strings +
			    length_of(pointer_to(strings[count - 1])) + 1;
	text.start = text.end - text.size;
	*top -= round_up(text.size + 1, TEXT_STEP);
	return text;
}

static uint64_t *copy_text(uint64_t *to, struct text text, const uint64_t *strings, uint64_t count)
{
	memcpy(pointer_to(text.start), pointer_to(text.old_start), text.size);
	for (uint64_t i = 0; i < count; i++)
		*to++ = strings[i] - text.old_start + text.start;
	return to;
}

/*
 * Kernels differ in their entries, so the list is our own. It names no vDSO, whose code differs
 * between kernels and loops when the clock is updated; libraries then make system calls.
 */
static uint64_t *write_auxiliary(uint64_t *to, const struct start *start, uint64_t path,
				 uint64_t stack_top)
{
	static const uint8_t kept[] = {AT_PAGESZ, AT_CLKTCK, AT_PHDR,  AT_PHENT, AT_PHNUM,
				       AT_BASE,	  AT_FLAGS,  AT_ENTRY, AT_UID,	 AT_EUID,
				       AT_GID,	  AT_EGID,   AT_SECURE};
	static const struct {
		char random[16], platform[16];
	} constants = {"Not random here", "x86_64"};
	const uint64_t place = stack_top - sizeof(constants);
	const uint64_t fixed[][2] = {
		{AT_MINSIGSTKSZ, SHOWN_SIGNAL_STACK_BYTES},
		{AT_HWCAP, features_of_level(space.session->cpu_level).leaf1_edx},
		{AT_HWCAP2, 0},
		{AT_RANDOM, place},
		{AT_PLATFORM, place + sizeof(constants.random)},
		{AT_EXECFN, path},
		{AT_NULL, 0}};

	_Static_assert(TRF_COUNT(kept) + TRF_COUNT(fixed) == MAX_AUXILIARY, "they have room");
	memcpy(pointer_to(place), &constants, sizeof(constants));
	for (size_t i = 0; i < TRF_COUNT(kept); i++) {
		*to++ = kept[i];
		*to++ = *auxiliary(start, kept[i]);
	}
	memcpy(to, fixed, sizeof(fixed));
	return to + 2 * TRF_COUNT(fixed);
}

static bool map_stack(const struct mappings *mappings, const struct start *start, uint64_t bottom,
		      uint64_t top)
{
	uint64_t old = (uintptr_t)start->arguments;
	int protection = PROT_READ | PROT_WRITE;

	for (unsigned i = 0; i < mappings->count; i++)
		if (old >= mappings->all[i].start && old < mappings->all[i].end &&
		    mappings->all[i].is_executable)
			protection |= PROT_EXEC;
	return SYSTEM(mmap, bottom, top - bottom, protection,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_FIXED_NOREPLACE,
		      -1) == (long)bottom;
}

/* The kernel learns of the new places, for brk() and for the files in /proc/self. */
static bool move_stack_and_heap(const struct mappings *mappings, const struct start *start,
				uint64_t stack_top, uint64_t *stack_pointer)
{
	uint64_t top = stack_top - PAGE, *old_path = auxiliary(start, AT_EXECFN), path;
	struct text variables = place_text(start->variables, start->variable_count, &top);
	struct text arguments = place_text(start->arguments, start->argument_count, &top);
	struct text path_text = place_text(old_path, 1, &top);
	uint64_t words = start->argument_count + start->variable_count + 3 + 2 * MAX_AUXILIARY;
	uint64_t bottom = top - round_up(words * sizeof(uint64_t), PAGE), *to = pointer_to(bottom);

	if (!map_stack(mappings, start, bottom - TEXT_STEP, stack_top))
		return false;
	*stack_pointer = bottom;
	*to = start->argument_count;
	to = copy_text(to + 1, arguments, start->arguments, start->argument_count);
	to = copy_text(to + 1, variables, start->variables, start->variable_count) + 1;
	copy_text(&path, path_text, old_path, 1);

	struct loaded program = measure(*auxiliary(start, AT_PHDR), *auxiliary(start, AT_PHNUM));
	struct prctl_mm_map map = {.start_code = program.start,
				   .end_code = program.end,
				   .start_data = program.end,
				   .end_data = program.end,
				   .start_brk = HEAP_START,
				   .brk = HEAP_START,
				   .start_stack = bottom,
				   .arg_start = arguments.start,
				   .arg_end = arguments.end,
				   .env_start = variables.start,
				   .env_end = variables.end,
				   .auxv = (__u64 *)to,
				   .auxv_size = (write_auxiliary(to, start, path, stack_top) - to) *
						sizeof(uint64_t),
				   .exe_fd = UINT32_MAX};
	return !SYSTEM(prctl, PR_SET_MM, PR_SET_MM_MAP, (long)&map, sizeof(map));
}

void settle_program(uint64_t registers[SAVED_REGISTERS])
{
	static struct mappings mappings;
	struct start start = read_start(registers[REG_RSP]);
	struct layout layout =
		space.home > usual_layout.ceiling + HOME_DEPTH ? usual_layout : low_layout;

	if (read_mappings(&mappings) && move_program(&mappings, &start, &registers[REG_RIP]) &&
	    move_loader(&mappings, &start, layout.ceiling, &registers[REG_RIP]) &&
	    move_stack_and_heap(&mappings, &start, layout.stack_top, &registers[REG_RSP]) &&
	    fill_above(layout.ceiling))
		space.home = layout.ceiling - HOME_DEPTH;
	else
		release_filled_addresses();
}
