/*
 * The bounds of functions and where exceptions land, from the unwind tables that stripping leaves
 * in place.
 */
#ifndef TRF_BINARY_ELF_EH_FRAME_H
#define TRF_BINARY_ELF_EH_FRAME_H

#include "binary/elf/binary.h"

/* Appends the range of each FDE, in file order. False only if memory ran out. */
bool trf_eh_frame_read(const struct trf_binary *binary, trf_vaddr_ranges *functions);

struct trf_call_site {
	uint64_t vaddr, end, landing_pad;
};

typedef TRF_VECTOR(struct trf_call_site) trf_call_sites;

/* The code that has a landing pad, by address. False only if memory ran out. */
bool trf_eh_frame_call_sites(const struct trf_binary *binary, trf_call_sites *sites);

#endif
