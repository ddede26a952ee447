/* The part of debug_file.c that only the DWARF reader needs. */
#ifndef TRF_CODE_DEBUG_LINK_H
#define TRF_CODE_DEBUG_LINK_H

#include "code/binary.h"

/*
 * Opens the file that .gnu_debugaltlink names, where dwz puts the DWARF that several files share.
 * Its build id must match. On false, @p shared is zeroed, and errno is ENOMEM or ENOENT.
 */
bool trf_debug_file_open_shared(const struct trf_binary *debug, struct trf_binary *shared);

#endif
