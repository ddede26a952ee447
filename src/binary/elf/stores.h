/* Places that keep files by build id: perf's cache, and debuginfod servers. */
#ifndef TRF_BINARY_ELF_STORES_H
#define TRF_BINARY_ELF_STORES_H

#include "binary/elf/binary.h"

#include <limits.h>

/*
 * A path inside PERF_BUILDID_DIR, or else ~/.debug. False if there is neither, or it is too long.
 */
__attribute__((format(printf, 2, 3))) bool trf_cache_path(char path[PATH_MAX], const char *format,
							  ...);

/* @p leaf is "/elf", "/debug", "/vdso" or "/kallsyms"; or "", as before perf 4.8. */
bool trf_cache_entry(char path[PATH_MAX], const struct trf_build_id *id, const char *leaf);

/* Downloads the binary or its debug file. False at once unless DEBUGINFOD_URLS is set. */
bool trf_debuginfod_fetch(char path[PATH_MAX], const struct trf_build_id *id, bool wants_debug);

#endif
