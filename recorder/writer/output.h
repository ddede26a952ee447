/* Taking the output's place, without harm to an earlier recording or to one being written. */
#ifndef TRF_RECORDER_OUTPUT_H
#define TRF_RECORDER_OUTPUT_H

#include <tracefold/status.h>

/* A recording's folder of jitdumps is its name, this, and six letters that its notes give. */
#define JIT_FOLDER_INFIX ".jit-"
#define JIT_FOLDER_NOTE "jitdumps: "

/*
 * Opens an empty file, which no other recorder takes while the descriptor is open. A file that is
 * in the way becomes NAME.old, and what that replaces takes its jitdumps with it.
 */
enum trf_status output_claim(const char *path, int *descriptor, struct trf_error *error);

#endif
