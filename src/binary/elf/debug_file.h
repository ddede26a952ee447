/* Finding a binary's separate debug file on this machine. */
#ifndef TRF_BINARY_ELF_DEBUG_FILE_H
#define TRF_BINARY_ELF_DEBUG_FILE_H

#include "binary/elf/binary.h"
#include "binary/elf/problem.h"

/*
 * Looks by build id, then by .gnu_debuglink, under @p sysroot (NULL for none) and then the root.
 * Then in perf's cache, from debuginfod, and last in .gnu_debugdata.
 * A file whose build id or checksum differs is passed over, which is a @p problem if no other is
 * found. On false, @p debug is zeroed, and errno is ENOMEM or ENOENT.
 */
bool trf_debug_file_open(const struct trf_binary *binary, const char *sysroot,
			 struct trf_binary *debug, struct trf_problem *problem);

/*
 * Opens the file that .gnu_debugaltlink or .debug_sup names, where dwz puts the DWARF that several
 * files share. Its build id or checksum must match. It fails as the above does.
 */
bool trf_debug_file_open_shared(const struct trf_binary *debug, struct trf_binary *shared,
				struct trf_problem *problem);

#endif
