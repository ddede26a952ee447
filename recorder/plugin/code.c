/*
 * Where code comes from. Each block that QEMU translates is compared with what a decoder would
 * read at its address: a file's bytes, under any generated code that was reported since.
 */
#include "plugin.h"

#include "base/map.h"
#include "base/vector.h"

#include <elf.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct region {
	uint64_t start, end, offset;
	uint8_t *file; /* NULL unless it is mapped from an ELF file that still has its name. */
	size_t file_size;
	uint64_t device, inode; /* The path may come to name another file. */
	char *path; /* Set, and shared, while no code in it has run and so it is not reported. */
	bool is_private; /* QEMU then sees each write, and translates the whole page again. */
};

struct generated_page {
	uint64_t address;
	uint16_t *bytes; /* One more than each reported byte; 0 for the others. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TRF_VECTOR(struct region) regions;
static TRF_VECTOR(struct generated_page) pages;
static struct trf_map page_numbers;
static void *paths; /* A tree of <search.h>. */

static void lock_code(void)
{
	pthread_mutex_lock(&lock);
}

static void unlock_code(void)
{
	pthread_mutex_unlock(&lock);
}

void code_install(void)
{
	pthread_atfork(lock_code, unlock_code, unlock_code);
}

static uint16_t *find_page(uint64_t address)
{
	uint32_t number = trf_map_get(&page_numbers, address / PAGE);

	return number ? pages.items[number - 1].bytes : NULL;
}

static void remember_generated(uint64_t address, uint8_t byte)
{
	uint16_t *bytes = find_page(address);

	if (!bytes) {
		bytes = calloc(PAGE, sizeof(*bytes));
		if (!bytes ||
		    !TRF_PUSH(&pages, (struct generated_page){address / PAGE * PAGE, bytes}) ||
		    !trf_map_set(&page_numbers, address / PAGE, pages.count))
			abort();
	}
	bytes[address % PAGE] = byte + 1;
}

/* One mapping serves all of a file's regions, since ours count against the program's limit. */
static uint8_t *file_bytes(int descriptor, const struct stat *file)
{
	TRF_EACH(known, &regions)
		if (known->file && known->device == file->st_dev && known->inode == file->st_ino &&
		    known->file_size == (size_t)file->st_size)
			return known->file;

	void *bytes = mmap(NULL, file->st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
	return bytes == MAP_FAILED ? NULL : bytes;
}

static void map_file(struct region *region, const char *path)
{
	int descriptor = *path == '/' ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	char magic[SELFMAG];
	struct stat file;

	if (descriptor < 0)
		return;
	if (!fstat(descriptor, &file) && S_ISREG(file.st_mode) &&
	    (!region->inode || region->inode == file.st_ino) &&
	    read(descriptor, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG)) {
		region->file = file_bytes(descriptor, &file);
		region->file_size = file.st_size;
		region->device = file.st_dev;
		region->inode = file.st_ino;
	}
	close(descriptor);
}

/* A line is "start-end permissions offset device inode path". */
static bool read_region(uint64_t address, struct region *region, char *path)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[PATH_MAX + 128], *rest;
	bool is_found = false;

	while (maps && !is_found && fgets(line, sizeof(line), maps)) {
		uint64_t start = strtoull(line, &rest, 16) - process.guest_base;
		uint64_t end = strtoull(rest + 1, &rest, 16) - process.guest_base;

		is_found = address - start < end - start;
		if (is_found) {
			*region = (struct region){
				.start = start, .end = end, .is_private = rest[4] == 'p'};
			region->offset = strtoull(rest + 6, &rest, 16);
			rest += strcspn(rest, "/");
			snprintf(path, REQUEST_BYTES, "%.*s", (int)strcspn(rest, "\n"), rest);
		}
	}
	if (maps)
		fclose(maps);
	return is_found;
}

static void report_anonymous(uint64_t address, uint64_t size, struct request *request)
{
	request->address = address;
	request->size = size;
	channel_request(REQUEST_MAP_ANONYMOUS);
}

/* The request already has the file's path. */
static void report_region(const struct region *region, struct request *request)
{
	if (region->file) {
		request->address = region->start;
		request->size = region->end - region->start;
		request->offset = region->offset;
		channel_request(REQUEST_MAP);
	} else {
		report_anonymous(region->start, region->end - region->start, request);
	}
	process.code_version++;
	TRF_EACH(page, &pages)
		if (page->address >= region->start && page->address < region->end)
			memset(page->bytes, 0, PAGE * sizeof(*page->bytes));
}

static struct region find_region(uint64_t address, struct request *request)
{
	struct region region = {.start = address / PAGE * PAGE, .end = (address / PAGE + 1) * PAGE};

	for (size_t i = regions.count; i--;) {
		struct region *known = &regions.items[i];

		if (address < known->start || address >= known->end)
			continue;
		if (known->path) {
			snprintf(request->data, REQUEST_BYTES, "%s", known->path);
			known->path = NULL;
			map_file(known, request->data);
			report_region(known, request);
		}
		return *known;
	}
	if (read_region(address, &region, request->data))
		map_file(&region, request->data);
	/* The kernel merges mappings. One that is known may hold patches, which must stay. */
	TRF_EACH(known, &regions) {
		if (known->end <= address && known->end > region.start) {
			region.offset += known->end - region.start;
			region.start = known->end;
		} else if (known->start > address) {
			region.end = TRF_MIN(region.end, known->start);
		}
	}
	if (!TRF_PUSH(&regions, region))
		abort();
	report_region(&region, request);
	return region;
}

/* The bytes lie in one page. */
static bool is_known(const struct region *region, uint64_t address, size_t size)
{
	const uint16_t *generated = find_page(address);
	const uint8_t *actual = guest_memory(address);
	uint64_t offset = region->offset + (address - region->start);
	const uint8_t *stored =
		region->file && offset + size <= region->file_size ? region->file + offset : NULL;

	for (size_t i = 0; i < size; i++) {
		unsigned reported = generated ? generated[address % PAGE + i] : 0;

		if (reported ? reported != actual[i] + 1U : !stored || stored[i] != actual[i])
			return false;
	}
	return true;
}

static void report_generated(uint64_t address, size_t size, struct request *request)
{
	request->address = address;
	request->size = size;
	memcpy(request->data, guest_memory(address), size);
	for (size_t i = 0; i < size; i++)
		remember_generated(address + i, request->data[i]);
	channel_request(REQUEST_GENERATED);
	process.code_version++;
}

/*
 * New code in anonymous memory is reported with all its page, so that a function mostly stays in
 * one piece. An instruction must not lie in two, so a block that spans pages is a piece too.
 */
static bool report_block(uint64_t start, uint64_t end, struct request *request)
{
	uint64_t split = TRF_MIN(end, (start / PAGE + 1) * PAGE);
	struct region first = find_region(start, request), last = find_region(end - 1, request);
	bool is_head_new = !is_known(&first, start, split - start);
	bool is_rest_new = split < end && !is_known(&last, split, end - split);

	if (!is_head_new && !is_rest_new && first.file && last.file)
		return false;
	if (is_head_new && !first.file && first.is_private) {
		start = start / PAGE * PAGE;
		end = TRF_MAX(end, start + PAGE);
	}
	if (is_rest_new && !last.file && last.is_private)
		end = split + PAGE;
	/* Decoders look for generated code only where no file is mapped. */
	if (first.file || last.file)
		report_anonymous(start, end - start, request);
	if (is_head_new || is_rest_new || split < end)
		report_generated(start, end - start, request);
	return true;
}

bool code_report(uint64_t address, size_t size)
{
	struct slot *slot = channel_slot();

	if (!slot) /* If the recording is over, all threads must stop before this code. */
		process.code_version++;
	if (!slot || !size)
		return false;
	lock_code();
	bool is_generated = report_block(address, address + size, &slot->request);
	unlock_code();
	return is_generated;
}

static void unmap_if_unused(const struct region *old)
{
	TRF_EACH(region, &regions)
		if (region->file == old->file)
			return;
	if (old->file)
		munmap(old->file, old->file_size);
}

/* What stays of a region is kept: to report it again would hide the patches in it. */
void code_forget(uint64_t address, uint64_t size)
{
	uint64_t end = (address + size + PAGE - 1) / PAGE * PAGE;

	lock_code();
	for (size_t i = regions.count; i--;) {
		struct region *region = &regions.items[i];

		if (region->end <= address || region->start >= end)
			continue;

		struct region head = *region, tail = *region;
		*region = regions.items[--regions.count];
		head.end = address;
		tail.offset += end - tail.start;
		tail.start = end;
		if ((head.start < head.end && !TRF_PUSH(&regions, head)) ||
		    (tail.start < tail.end && !TRF_PUSH(&regions, tail)))
			abort();
		unmap_if_unused(&head);
	}
	unlock_code();
}

static int by_text(const void *left, const void *right)
{
	return strcmp(left, right);
}

void code_expect(uint64_t address, uint64_t size, int descriptor, uint64_t offset, bool is_private)
{
	struct stat file;
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", descriptor);

	char *path = fstat(descriptor, &file) ? NULL : realpath(link, NULL);
	if (!path)
		return;
	lock_code();

	char **known = tsearch(path, &paths, by_text);
	if (!known ||
	    !TRF_PUSH(&regions, (struct region){address, (address + size + PAGE - 1) / PAGE * PAGE,
						offset, .inode = file.st_ino, .path = *known,
						.is_private = is_private}))
		abort();
	if (*known != path)
		free(path);
	unlock_code();
}
