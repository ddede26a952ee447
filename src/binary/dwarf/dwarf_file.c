#include "binary/dwarf/dwarf_file.h"

#include "base/pages.h"
#include "base/sort.h"
#include "base/text.h"
#include "binary/elf/debug_file.h"
#include "binary/elf/section.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <setjmp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

/* No deflate stream unpacks to more than this many times its size, and no DWARF packs better. */
enum { MOST_DEFLATION = 1032 };
enum { COMPRESSED_BY_ZSTD = 2 }; /* Older C libraries have no name for it. */

/* Set only while a guard runs. libdw's handler takes no argument that could carry it. */
static _Thread_local jmp_buf *escape;

__attribute__((noreturn)) static void abandon_work(void)
{
	longjmp(*escape, 1);
}

bool trf_dwarf_guard(bool (*work)(void *context), void *context)
{
	jmp_buf here, *outer = escape;

	if (setjmp(here)) {
		escape = outer;
		return false;
	}
	escape = &here;
	bool ok = work(context);
	escape = outer;
	return ok;
}

/*
 * libdw inflates every section that it knows at once, so those that we never read are hidden from
 * it. So is the link to the dwz file, which it would follow without checking the build id.
 */
static bool is_unused(const char *name)
{
	return TRF_STARTS_WITH(name, ".debug_loc", ".debug_mac", ".debug_pub", ".debug_aranges",
			       ".gnu_debugaltlink", ".debug_sup");
}

struct packed_section {
	uint64_t rank; /* The largest is first, as it sets how long they take side by side. */
	struct trf_section section;
	GElf_Chdr header;
	struct trf_reader packed;
	void *bytes;
	bool is_whole;
};

/* libdeflate is three times as fast as libdw's zlib, and libdw has zstd only from 0.189. */
static bool unpack(void *context, unsigned worker, size_t task)
{
	struct packed_section *job = (struct packed_section *)context + task;
	size_t size = job->header.ch_size;

	(void)worker;
	if (!job->bytes)
		return true;
	trf_pages_prefer_huge(job->bytes, size);
	if (job->header.ch_type == COMPRESSED_BY_ZSTD) {
		ZSTD_DCtx *unpacker = ZSTD_createDCtx();

		if (!unpacker)
			return false;
		job->is_whole = ZSTD_decompressDCtx(unpacker, job->bytes, size, job->packed.data,
						    job->packed.size) == size;
		ZSTD_freeDCtx(unpacker);
	} else if (job->header.ch_type == ELFCOMPRESS_ZLIB) {
		struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();

		if (!inflater)
			return false;
		job->is_whole =
			libdeflate_zlib_decompress(inflater, job->packed.data, job->packed.size,
						   job->bytes, size, NULL) == LIBDEFLATE_SUCCESS;
		libdeflate_free_decompressor(inflater);
	}
	return true;
}

static bool join_nothing(void *context, size_t task)
{
	(void)context, (void)task;
	return true;
}

/* It gets no room for its bytes if its header is damaged. */
static struct packed_section plan_unpacking(struct trf_dwarf_file *file, Elf *elf,
					    const struct trf_section *section)
{
	struct packed_section job = {.rank = ~section->header.sh_size, .section = *section};
	size_t header_size = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *raw = elf_rawdata(section->handle, NULL);

	if (!raw || !trf_section_data(section->handle) ||
	    !gelf_getchdr(section->handle, &job.header) ||
	    job.header.ch_size / MOST_DEFLATION > raw->d_size)
		return job;
	job.packed = (struct trf_reader){.data = (uint8_t *)raw->d_buf + header_size,
					 .size = raw->d_size - header_size};
	job.bytes = malloc(job.header.ch_size + 1);
	if (!job.bytes || !TRF_PUSH(&file->inflated, job.bytes)) {
		free(job.bytes);
		job.bytes = NULL;
		file->lacks_memory = true;
	}
	return job;
}

static void put_in_place(struct trf_dwarf_file *file, struct packed_section *job)
{
	struct trf_section *section = &job->section;

	if (job->is_whole) {
		Elf_Data *raw = elf_rawdata(section->handle, NULL),
			 *data = trf_section_data(section->handle);

		raw->d_buf = data->d_buf = job->bytes;
		raw->d_size = data->d_size = section->header.sh_size = job->header.ch_size;
		raw->d_type = data->d_type = ELF_T_BYTE;
		section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	} else {
		trf_problem_note(file->problem,
				 "offset %" PRIu64
				 ": %s is damaged, or packed by neither zlib nor zstd",
				 section->header.sh_offset, section->name);
		section->header.sh_type = SHT_NOBITS;
	}
	gelf_update_shdr(section->handle, &section->header);
}

static void prepare_sections(struct trf_dwarf_file *file, struct trf_pool *pool, Elf *elf)
{
	TRF_VECTOR(struct packed_section) jobs = {0};
	struct trf_pool alone = {.jobs = 1};

	for (struct trf_section section = {0}; trf_section_next(elf, &section);) {
		if (is_unused(section.name)) {
			section.header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section.handle, &section.header);
		} else if (section.header.sh_flags & SHF_COMPRESSED &&
			   section.header.sh_type != SHT_NOBITS &&
			   !TRF_PUSH(&jobs, plan_unpacking(file, elf, &section))) {
			file->lacks_memory = true;
		}
	}
	pool = pool ? pool : &alone;

	struct trf_tasks tasks = {.count = jobs.count,
				  .workers = trf_worker_count(pool, jobs.count),
				  .context = jobs.items,
				  .work = unpack,
				  .join = join_nothing};
	if (jobs.count && (!TRF_SORT_BY_KEY(&jobs) || trf_tasks_run(pool, &tasks) != TRF_OK))
		file->lacks_memory = true;
	TRF_EACH(job, &jobs)
		put_in_place(file, job);
	free(jobs.items);
}

/* After libdw has begun, as that unpacks the sections with GNU's older names. */
static struct trf_reader unpacked(Elf *elf, const char *name, const char *gnu_name)
{
	struct trf_section section;
	Elf_Data *data = trf_section_by_name(elf, name, &section) ||
					 trf_section_by_name(elf, gnu_name, &section)
				 ? trf_section_data(section.handle)
				 : NULL;

	return (struct trf_reader){.data = data ? data->d_buf : NULL,
				   .size = data ? data->d_size : 0,
				   .is_big_endian = trf_elf_is_big_endian(elf)};
}

static struct trf_line_sections line_sections(Elf *elf)
{
	return (struct trf_line_sections){unpacked(elf, ".debug_line", ".zdebug_line"),
					  unpacked(elf, ".debug_line_str", ".zdebug_line_str"),
					  unpacked(elf, ".debug_str", ".zdebug_str")};
}

/* Inflating rewrites section headers, so the binary's own read-only handle will not do. */
static Dwarf *begin(struct trf_dwarf_file *owner, struct trf_pool *pool,
		    const struct trf_file *file, Elf **elf)
{
	int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	Dwarf *dwarf = NULL;
	struct stat facts;

	if (descriptor < 0) {
		trf_problem_note(owner->problem, "%s cannot be opened again: %m", file->path);
		return NULL;
	}
	errno = 0;
	if (fstat(descriptor, &facts) == 0 && facts.st_dev == file->device &&
	    facts.st_ino == file->inode)
		*elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (*elf) {
		prepare_sections(owner, pool, *elf);
		errno = 0; /* libdw passes over a section that it has no room to inflate. */
		dwarf = dwarf_begin_elf(*elf, DWARF_C_READ, NULL);
		elf_cntl(*elf, ELF_C_FDDONE);
	}
	owner->lacks_memory |= errno == ENOMEM;
	close(descriptor);
	if (dwarf)
		dwarf_new_oom_handler(dwarf, abandon_work);
	else
		trf_problem_note(owner->problem, "%s: %s", file->path,
				 *elf ? dwarf_errmsg(-1) : "it was replaced meanwhile");
	return dwarf;
}

bool trf_dwarf_file_is_in(const struct trf_binary *binary)
{
	struct trf_section section;

	return trf_elf_is_linked(binary->elf) && binary->file.inode &&
	       (trf_section_by_name(binary->elf, ".debug_info", &section) ||
		trf_section_by_name(binary->elf, ".zdebug_info", &section));
}

bool trf_dwarf_file_open(const struct trf_binary *binary, struct trf_pool *pool,
			 struct trf_dwarf_file *file, struct trf_problem *problem)
{
	struct trf_binary shared;

	*file = (struct trf_dwarf_file){.problem = problem};
	if (!trf_dwarf_file_is_in(binary))
		return false;
	file->dwarf = begin(file, pool, &binary->file, &file->elf);
	if (file->dwarf && trf_debug_file_open_shared(binary, &shared, problem)) {
		file->shared_dwarf = begin(file, pool, &shared.file, &file->shared_elf);
		dwarf_setalt(file->dwarf, file->shared_dwarf);
		trf_binary_close(&shared);
	} else if (file->dwarf) {
		file->lacks_memory |= errno == ENOMEM;
	}
	if (file->dwarf)
		file->lines = line_sections(file->elf);
	if (file->shared_dwarf)
		file->shared_lines = line_sections(file->shared_elf);

	bool is_open = file->dwarf, lacks_memory = file->lacks_memory;
	if (!is_open || lacks_memory)
		trf_dwarf_file_close(file);
	if (lacks_memory)
		abandon_work();
	return is_open;
}

void trf_dwarf_file_close(struct trf_dwarf_file *file)
{
	dwarf_end(file->dwarf);
	dwarf_end(file->shared_dwarf);
	elf_end(file->elf);
	elf_end(file->shared_elf);
	TRF_EACH(bytes, &file->inflated)
		free(*bytes);
	free(file->inflated.items);
	*file = (struct trf_dwarf_file){0};
}
