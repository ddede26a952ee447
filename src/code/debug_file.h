/* Finding a binary's separate debug file on this machine. */
#ifndef TRF_CODE_DEBUG_FILE_H
#define TRF_CODE_DEBUG_FILE_H

#include "code/binary.h"

/*
 * Looks by build id, then by .gnu_debuglink, under @p sysroot (NULL for none) and then the root.
 * Then in perf's cache, and last from debuginfod.
 * A file whose build id or checksum differs is passed over. On false, @p debug is zeroed, and errno
 * is ENOMEM or ENOENT.
 */
bool trf_debug_file_open(const struct trf_binary *binary, const char *sysroot,
			 struct trf_binary *debug);

/*
 * Opens the file that .gnu_debugaltlink names, where dwz puts the DWARF that several files share.
 * Its build id must match. It fails as the above does.
 */
bool trf_debug_file_open_shared(const struct trf_binary *debug, struct trf_binary *shared);

#endif
