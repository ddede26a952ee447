#include "format/hwpmc/placement.h"

#include "base/reader.h"
#include "binary/elf/relocatable.h"
#include "binary/space/locate.h"

#include <gelf.h>

/* Records give no sizes, so a missing file is taken to reach this far, or to the next one. */
enum { MISSING_SIZE = 128 << 20, PAGE_SIZE_LEAST = 4096 };

static bool map(const struct trf_pmc_placement *placement, struct trf_module *module,
		uint64_t start, uint64_t size, uint64_t file_offset)
{
	struct trf_space *space = placement->space;
	const struct trf_mapping *below =
		trf_layout_find((struct trf_layout){space, UINT64_MAX - 1}, start);

	if (below && !trf_module_binary(space->modules->images.items[below->image].module) &&
	    !trf_space_unmap(space, placement->time, start, below->end))
		return false;
	return trf_space_map(space, placement->time, start, size, module, file_offset);
}

static bool place_missing(const struct trf_pmc_placement *placement, struct trf_module *module,
			  uint64_t start)
{
	uint64_t room = trf_space_next_start(placement->space, start) - start;

	return map(placement, module, start, TRF_MIN(MISSING_SIZE, room), 0);
}

static bool place(const struct trf_pmc_placement *placement, struct trf_module *module,
		  uint64_t bias)
{
	TRF_EACH(segment, &module->binary.segments)
		if (segment->executable && !map(placement, module, segment->vaddr + bias,
						segment->size, segment->file_offset))
			return false;
	return true;
}

bool trf_pmc_place_library(const struct trf_pmc_placement *placement, struct trf_module *module,
			   uint64_t start, uint64_t page_size)
{
	const struct trf_binary *binary = trf_module_binary(module);

	if (!binary)
		return place_missing(placement, module, start);
	TRF_EACH(segment, &binary->segments)
		if (segment->executable)
			return place(placement, module,
				     binary->is_relocatable ? start - (segment->vaddr & -page_size)
							    : 0);
	return true;
}

bool trf_pmc_place_kernel(const struct trf_pmc_placement *placement, struct trf_module *module,
			  uint64_t start)
{
	if (!trf_module_binary(module))
		return place_missing(placement, module, start);
	if (!trf_relocatable_lay_out(&module->binary, start))
		return false;
	if (!module->binary.segments.count)
		return true;

	uint64_t lowest = module->binary.segments.items->vaddr;
	return place(placement, module, start - lowest + (lowest - start) % PAGE_SIZE_LEAST);
}

static uint64_t entry_of(const struct trf_binary *binary)
{
	GElf_Ehdr header;

	return gelf_getehdr(binary->elf, &header) ? header.e_entry : 0;
}

/* "" for a static program. */
static const char *interpreter_of(const struct trf_binary *binary)
{
	struct trf_reader file = {.data = binary->file.data, .size = binary->file.size};
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++) {
		if (header.p_type == PT_INTERP) {
			struct trf_reader text =
				trf_reader_at(file, header.p_offset, header.p_filesz);

			return trf_read_string(&text);
		}
	}
	return "";
}

static bool place_rtld(const struct trf_pmc_placement *placement, const char *path, bool is_entry,
		       uint64_t address)
{
	struct trf_module *rtld =
		trf_modules_get(&placement->trace->modules, path, NULL, &(struct trf_build_id){0});

	if (!rtld)
		return false;
	if (!trf_module_binary(rtld))
		return place_missing(placement, rtld, address & -(uint64_t)PAGE_SIZE_LEAST);
	return place(placement, rtld, address - (is_entry ? entry_of(&rtld->binary) : 0));
}

static bool warn_of_lost_base(struct trf_trace *trace, const struct trf_module *program)
{
	TRF_EACH(supplied, &trace->modules.supplied)
		if (trf_locate_stands_in(*supplied, program))
			TRF_EACH(mapping, &trace->shared_space.mappings)
				if (trace->modules.images.items[mapping->image].module == *supplied)
					return true;
	return trf_trace_warn(
		trace,
		"%s is position-independent, and logs before FreeBSD 14 do not say where it was loaded; its frames are addresses unless you give %s",
		program->path,
		TRF_WORDS(trace->modules.wording, TRF_REMEDY_BINARY_AT_ADDRESS,
			  .path = program->binary.file.path));
}

bool trf_pmc_place_program(const struct trf_pmc_placement *placement,
			   enum trf_pmc_generation generation, struct trf_module *program,
			   uint64_t address, uint64_t bias)
{
	const struct trf_binary *binary = trf_module_binary(program);

	if (!binary) {
		program->is_sampled = true;
		return !bias || place_missing(placement, program, bias);
	}

	const char *rtld = interpreter_of(binary);
	if (*rtld && !place_rtld(placement, rtld, generation != TRF_PMC_C, address))
		return false;
	if (!binary->is_relocatable)
		return place(placement, program, 0);
	if (generation == TRF_PMC_C)
		return place(placement, program, bias);
	return *rtld ? warn_of_lost_base(placement->trace, program)
		     : place(placement, program, address - entry_of(binary));
}
