/*
 * Code that changes while it runs, as the kernel's does. An instruction cannot span two mappings,
 * so each change maps a copy of the bytes around it. The copies go after the end of the module's
 * file, each with a segment that keeps its vaddr, and so its symbol.
 */
#ifndef TRF_BINARY_SPACE_PATCH_H
#define TRF_BINARY_SPACE_PATCH_H

#include "binary/space/space.h"

/* Set the first three in a zeroed one. The calls return false if memory ran out. */
struct trf_patches {
	struct trf_space *space;
	struct trf_module *module; /* It has its file, and nothing reads that yet. */
	uint64_t slide;		   /* An address less its vaddr. */

	struct trf_map changed; /* 1 + the byte that is at a vaddr now. */
	TRF_VECTOR(uint8_t) copies;
	TRF_VECTOR(struct trf_load_segment) segments;
};

/* In time order. The address may lie outside the file. */
bool trf_patches_write(struct trf_patches *patches, uint64_t tsc, uint64_t address,
		       const uint8_t *bytes, size_t size);

/* Whether the file, as patched so far, holds other bytes at this address. */
bool trf_patches_differ(const struct trf_patches *patches, uint64_t address, const uint8_t *bytes,
			size_t size);

/* Adds the copies to the module's binary. */
bool trf_patches_finish(struct trf_patches *patches);
void trf_patches_free(struct trf_patches *patches);

#endif
