/* Object files that a kernel loads as they are, such as FreeBSD's amd64 modules. */
#ifndef TRF_BINARY_ELF_RELOCATABLE_H
#define TRF_BINARY_ELF_RELOCATABLE_H

#include "binary/elf/binary.h"

/*
 * Makes an ET_REL binary look linked at 0, in memory only: its sections follow each other in header
 * order, aligned as they would be from @p load_address. Its DWARF, which is not relocated, is
 * hidden. Other binaries are left alone. It must come before symbols are read. False if memory ran
 * out.
 */
bool trf_relocatable_lay_out(struct trf_binary *binary, uint64_t load_address);

#endif
