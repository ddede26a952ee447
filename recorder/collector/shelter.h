/*
 * Work that must be finished even if the recorder is killed. Stopping a thread makes some system
 * calls fail with EINTR, and only a tracer that lives on can have them made again.
 */
#ifndef TRF_RECORDER_COLLECTOR_SHELTER_H
#define TRF_RECORDER_COLLECTOR_SHELTER_H

#include <stdbool.h>

/*
 * Calls the function in a process of its own, which shares the caller's memory and descriptors, and
 * waits for it. Whatever it has traced is let go when it ends. False if it did not return.
 */
bool run_sheltered(void (*function)(void *), void *argument);

#endif
