/* Fedora and RHEL keep a stripped binary's symbols in .gnu_debugdata: an ELF file, packed by xz. */
#ifndef TRF_BINARY_ELF_MINI_DEBUG_H
#define TRF_BINARY_ELF_MINI_DEBUG_H

#include "binary/elf/binary.h"
#include "binary/elf/problem.h"

/* TRF_ERROR_NO_ITEM if there is none. On any failure, @p debug is zeroed. */
enum trf_status trf_mini_debug_open(const struct trf_binary *binary, struct trf_binary *debug,
				    struct trf_problem *problem);

#endif
