/*
 * A profile without the frames of some libraries or namespaces. Their costs go to the nearest
 * caller that is left, and so do the functions that they call back. With no such caller, it is
 * [hidden].
 */
#ifndef TRF_PROFILE_HIDING_H
#define TRF_PROFILE_HIDING_H

#include "profile/profile.h"

/*
 * Sets the flag in @p hidden, which is by function, of all that @p pattern matches: a binary, a
 * namespace, a package or a function, with the wildcards of a shell. False if memory ran out.
 */
bool trf_hiding_match(const struct trf_profile *profile, const char *pattern, bool *hidden,
		      bool *has_match);

/*
 * The result is only to be read. It borrows from @p whole, and has the same numbers for functions.
 * NULL if memory ran out.
 */
struct trf_profile *trf_hiding_apply(const struct trf_profile *whole, const bool *hidden);

/* Accepts NULL. */
void trf_hiding_free(struct trf_profile *profile);

#endif
