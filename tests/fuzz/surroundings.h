/*
 * Stand-ins for the library's allocations, linked with --wrap. One can be made to fail, and under
 * AddressSanitizer a mapped file ends at its last byte, not at the end of its page.
 */
#ifndef TRF_FUZZ_SURROUNDINGS_H
#define TRF_FUZZ_SURROUNDINGS_H

/* Counts down at each allocation; the one that brings it to 0 fails. Not for several threads. */
extern long allocations_to_failure;

#endif
