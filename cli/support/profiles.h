/* What the commands that read several profiles share. */
#ifndef TRF_CLI_SUPPORT_PROFILES_H
#define TRF_CLI_SUPPORT_PROFILES_H

#include "support/request.h"

/*
 * Reads FILE, or FILE=BINARY, with @p jobs cores, and prints its warnings. With @p all_metrics it
 * is made for saving. Unless NULL, @p inlined gets one in which inlined functions are frames.
 * Thread-safe.
 */
enum trf_status load_profile(struct request *request, const char *operand, unsigned jobs,
			     bool all_metrics, struct trf_profile **profile,
			     struct trf_profile **inlined, struct trf_error *error);

/* Warns if @p profile, which was made from several inputs, has XRay ids in place of names. */
void warn_of_bare_ids(const struct trf_profile *profile);

#endif
