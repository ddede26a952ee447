/*
 * The conditions of a recording, which two sides of a gate must share: how it was made repeatable,
 * and which regions of the run it covers. Each is a text, such as "region: function handle".
 */
#ifndef TRF_PROFILE_CONDITIONS_H
#define TRF_PROFILE_CONDITIONS_H

#include "profile/profile.h"

/* A profile has each as a comment that starts with this. */
#define TRF_CONDITION_MARK "recorded with "

enum trf_status trf_check_conditions(const struct trf_profile *const profiles[2],
				     struct trf_error *error);

#endif
