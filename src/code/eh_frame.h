/* The bounds of functions, from the unwind tables that stripping leaves in place. */
#ifndef TRF_CODE_EH_FRAME_H
#define TRF_CODE_EH_FRAME_H

#include "code/range.h"

/* Appends the range of each FDE, in file order. False only if memory ran out. */
bool trf_eh_frame_read(const struct trf_binary *binary, struct trf_vaddr_ranges *functions);

#endif
