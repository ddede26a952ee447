/* The checksums of source files in DWARF 5's line tables, which libdw passes over. */
#ifndef TRF_BINARY_DWARF_LINE_HEADER_H
#define TRF_BINARY_DWARF_LINE_HEADER_H

#include "base/reader.h"

enum { TRF_MD5_SIZE = 16 };

/* The MD5 of file number @p file in the table that @p table starts with, or NULL. */
const uint8_t *trf_line_header_md5(struct trf_reader table, size_t file);

#endif
