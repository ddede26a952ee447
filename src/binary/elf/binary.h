/* A file of code: an ELF image, or flat bytes. It says nothing of where it was loaded. */
#ifndef TRF_BINARY_ELF_BINARY_H
#define TRF_BINARY_ELF_BINARY_H

#include "base/file.h"
#include "base/vector.h"

#include <libelf.h>

enum { TRF_BUILD_ID_MAX = 64 };

struct trf_build_id {
	uint8_t bytes[TRF_BUILD_ID_MAX];
	uint8_t size; /* 0 if there is none. */
};

struct trf_build_id_text {
	char hex[2 * TRF_BUILD_ID_MAX + 1];
};

/* A PT_LOAD, cut to the bytes that the file holds. */
struct trf_load_segment {
	uint64_t vaddr, file_offset, size;
	bool executable, writable;
};

struct trf_binary {
	struct trf_file file;
	Elf *elf; /* NULL for flat code, which is one executable segment at vaddr 0. */
	unsigned machine;
	bool is_32_bit, is_relocatable;
	struct trf_build_id build_id;
	TRF_VECTOR(struct trf_load_segment) segments; /* By vaddr. */
};

/* Fails on a damaged ELF file. A file that is not ELF at all opens as flat code. */
enum trf_status trf_binary_open(const char *path, struct trf_binary *binary,
				struct trf_error *error);

/* The same for bytes in memory, which are copied. */
enum trf_status trf_binary_copy(const char *name, const void *bytes, size_t size,
				struct trf_binary *binary, struct trf_error *error);

/* Accepts a zeroed binary, and one whose opening failed. */
void trf_binary_close(struct trf_binary *binary);

/* The link-time address of a byte of the file. False if no segment holds it. */
bool trf_binary_vaddr(const struct trf_binary *binary, uint64_t file_offset, uint64_t *vaddr);

/* The bytes from @p vaddr to the end of its segment, or NULL. */
const uint8_t *trf_binary_bytes(const struct trf_binary *binary, uint64_t vaddr, size_t *size);

/* Whether it is an executable, position-independent or not, and so no library. */
bool trf_binary_is_program(const struct trf_binary *binary);

/* perf pads short ids to 20 bytes, so trailing zeros do not count. */
bool trf_build_id_equal(const struct trf_build_id *a, const struct trf_build_id *b);

struct trf_build_id_text trf_build_id_text(const struct trf_build_id *id);

struct trf_vaddr_range {
	uint64_t vaddr, end;
};

typedef TRF_VECTOR(struct trf_vaddr_range) trf_vaddr_ranges;

/* Whether @p vaddr is in executable code, unlike the 0 or -1 that linkers give discarded code. */
bool trf_is_code(const struct trf_binary *binary, uint64_t vaddr);

#endif
