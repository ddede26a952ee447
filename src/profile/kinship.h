/*
 * Names that two profiles spell differently. One build may need "helper [in a.c]" or "old/prog" to
 * tell things apart where the other has "helper" or "prog". Where the profiles have no long form
 * in common, all forms are compared under the short one.
 */
#ifndef TRF_PROFILE_KINSHIP_H
#define TRF_PROFILE_KINSHIP_H

#include "profile/profile.h"

/* The keys are hashes. */
struct trf_kinship {
	struct trf_map short_forms, long_forms; /* Which sides have them. */
};

/* False if memory ran out. Release @p kinship with trf_kinship_free() either way. */
bool trf_kinship_init(struct trf_kinship *kinship, const struct trf_profile *const profiles[2]);
void trf_kinship_free(struct trf_kinship *kinship);

/* Shortens either text where need be. */
void trf_kinship_rename(const struct trf_kinship *kinship, char *name, char *image);

#endif
