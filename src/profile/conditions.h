/*
 * What the two sides of a gate must share. Both are whole runs that count the same event, under
 * the same conditions: how they were made repeatable, and which regions they cover. A condition is
 * a text, such as "region: function handle".
 */
#ifndef TRF_PROFILE_CONDITIONS_H
#define TRF_PROFILE_CONDITIONS_H

#include "profile/profile.h"

/* A profile has each condition as a comment that starts with this. */
#define TRF_CONDITION_MARK "recorded with "

/* A sum has this comment if some of its inputs were emulated, and some not. */
#define TRF_PARTLY_EMULATED_COMMENT "only some inputs were emulated"

/*
 * Call it before adding @p input to @p sum. Where their conditions differ, the sum keeps each
 * input's, so that it is like only a sum of the same mix. False if memory ran out.
 */
bool trf_note_unlike_inputs(struct trf_profile *sum, const struct trf_profile *input);

/* TRF_ERROR_UNAVAILABLE, with the cause, unless a gate may compare these metrics of theirs. */
enum trf_status trf_check_sides(const struct trf_profile *const profiles[2],
				const struct trf_metric *const metrics[2], struct trf_error *error);

#endif
