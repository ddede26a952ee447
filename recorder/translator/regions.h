/* What is mapped where the program runs code, and what the recording says is there. */
#ifndef TRF_RECORDER_TRANSLATOR_REGIONS_H
#define TRF_RECORDER_TRANSLATOR_REGIONS_H

#include "ranges.h"

#pragma GCC visibility push(hidden)

/* Code that can change with no system call, and so must be checked each time that it runs. */
enum { RANGE_VOLATILE = RANGE_WRITABLE | RANGE_SHARED };

/* Returns 0, or the si_code of the SIGSEGV that running at @p address would raise. */
int regions_find_code(struct thread *thread, uint64_t address, struct range *region);

/* Adds a region of a binary to the recording, if it is not there. Returns flags for the region. */
uint32_t show_binary(struct thread *thread, const struct range *region);

/*
 * True if a decoder would read these bytes for the instruction at @p address. Otherwise it adds
 * what is there now to the recording, and the instruction must be read again.
 */
bool show_instruction(struct thread *thread, uint64_t address, const uint8_t *bytes, size_t size,
		      bool is_anonymous);

#pragma GCC visibility pop

#endif
