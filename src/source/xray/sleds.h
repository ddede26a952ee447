/* A program's instrumentation map, from its ELF file or from the YAML that llvm-xray extracts. */
#ifndef TRF_SOURCE_XRAY_SLEDS_H
#define TRF_SOURCE_XRAY_SLEDS_H

#include "binary/elf/binary.h"

struct trf_sled {
	uint64_t address, function;
	uint64_t file_offset, file_size;
	char *name; /* Only a YAML map has names. */
	uint32_t id;
	uint8_t kind; /* The first four are those of enum trf_xray_kind. */
	uint8_t version;
	bool is_always_instrumented;
};

typedef TRF_VECTOR(struct trf_sled) trf_sleds;

/* As LLVM spells it. NULL for an unknown kind. */
const char *trf_sled_kind_text(unsigned kind);

/* Sorted by id. Release @p sleds with trf_sleds_free(), whether this fails or not. */
enum trf_status trf_sleds_read(const struct trf_binary *binary, trf_sleds *sleds,
			       struct trf_error *error);
void trf_sleds_free(trf_sleds *sleds);

/* Whether @p file starts as a YAML map does. */
bool trf_sleds_are_yaml(const struct trf_file *file);

#endif
