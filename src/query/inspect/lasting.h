/*
 * Which calls last through a whole chunk, told from the history alone.
 *
 * The history keeps an outcome, the stack that results, for each transfer that is not a plain call
 * or return (stack/replay/history.h). The plain ones between two outcomes never return from the top
 * frame of the first, and the second says if one replaced that frame by a tail call. So the frames
 * that all of a chunk's outcomes share, less any that was replaced, stay open all through it.
 */
#ifndef TRF_QUERY_INSPECT_LASTING_H
#define TRF_QUERY_INSPECT_LASTING_H

#include "stack/replay/history.h"

/* No call at all starts or ends in the chunk. */
enum { TRF_ALL_FRAMES = INT32_MAX };

/* How many frames, from the outermost, certainly last through the thread's chunk of that index. */
uint32_t trf_lasting_frames(const struct trf_history *history, const struct trf_thread *thread,
			    size_t chunk);

#endif
