/* The kernel that runs this machine, whose symbols serve a recording made since it started. */
#ifndef TRF_BINARY_SYMBOLS_RUNNING_KERNEL_H
#define TRF_BINARY_SYMBOLS_RUNNING_KERNEL_H

#include "binary/elf/kernel_image.h"

#define TRF_RUNNING_KALLSYMS "/proc/kallsyms"

/* It must have this release, the build id if there is one, and the anchor at the same address. */
bool trf_kernel_is_running(const char *release, const struct trf_build_id *id,
			   const struct trf_kernel_anchor *anchor);

/* This process's own, or NULL. */
const void *trf_running_vdso(size_t *size);

/* The build id of its vdso for 64-bit programs, if it has this release. Otherwise, none. */
struct trf_build_id trf_running_vdso_id(const char *release);

#endif
