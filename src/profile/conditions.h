/*
 * The conditions of a recording, which two sides of a gate must share: how it was made repeatable,
 * and which regions of the run it covers. Each is a text, such as "region: function handle".
 */
#ifndef TRF_PROFILE_CONDITIONS_H
#define TRF_PROFILE_CONDITIONS_H

#include "profile/profile.h"

/* A profile has each as a comment that starts with this. */
#define TRF_CONDITION_MARK "recorded with "

/* A sum has this comment if some of its inputs were emulated, and some not. */
#define TRF_PARTLY_EMULATED_COMMENT "only some inputs were emulated"

/*
 * Call it before adding @p input to @p sum. Where their conditions differ, the sum keeps each
 * input's, so that it is like only a sum of the same mix. False if memory ran out.
 */
bool trf_note_unlike_inputs(struct trf_profile *sum, const struct trf_profile *input);

enum trf_status trf_check_conditions(const struct trf_profile *const profiles[2],
				     struct trf_error *error);

#endif
