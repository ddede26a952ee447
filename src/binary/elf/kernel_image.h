/* Copies of the kernel's code: kcore, as it ran, or vmlinux, as it was linked. */
#ifndef TRF_BINARY_ELF_KERNEL_IMAGE_H
#define TRF_BINARY_ELF_KERNEL_IMAGE_H

#include "binary/elf/stores.h"

#define TRF_KERNEL_NAME "[kernel.kallsyms]"

/* The kernel moves at each boot, so a recording says where one of its symbols was. */
struct trf_kernel_anchor {
	char symbol[32];
	uint64_t address; /* 0 if unknown. */
};

/* A folder in perf's cache with kcore and kallsyms of this kernel at this address. */
bool trf_kernel_find_cached_kcore(char folder[PATH_MAX], const struct trf_build_id *id,
				  const struct trf_kernel_anchor *anchor);

/* Whether a kallsyms file has the anchor where the recording does. */
bool trf_kernel_fits_kallsyms(const char *path, const struct trf_kernel_anchor *anchor);

bool trf_kernel_is_kcore(const struct trf_binary *binary);

/* Sets @p slide to an address less its vaddr. False if memory ran out. */
bool trf_kernel_slide(const struct trf_binary *binary, const struct trf_kernel_anchor *anchor,
		      uint64_t *slide);

#endif
