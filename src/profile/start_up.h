/* The frames with which a runtime starts a program or a thread, before its own code. */
#ifndef TRF_PROFILE_START_UP_H
#define TRF_PROFILE_START_UP_H

#include "profile/profile.h"

#define TRF_START_UP_NAME "[start-up]"

/* By path, whether it has only such frames. The caller frees it. NULL if memory ran out. */
bool *trf_paths_start_up(const struct trf_profile *profile);

/* How many of a stack's outermost functions, which come first, are such frames. */
size_t trf_start_up_length(const struct trf_profile *profile, const uint32_t *functions,
			   size_t count);

#endif
