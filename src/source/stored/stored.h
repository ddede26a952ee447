/* An input that is a profile already. Its reader fills one in, and views get parts of it. */
#ifndef TRF_SOURCE_STORED_STORED_H
#define TRF_SOURCE_STORED_STORED_H

#include "profile/profile.h"
#include "recording/trace.h"

/* An empty profile, which belongs to the trace. NULL if memory ran out. */
struct trf_profile *trf_stored_begin(struct trf_trace *trace);

/* Gives the trace the profile's threads, counts and warnings. False if memory ran out. */
bool trf_stored_end(struct trf_trace *trace);

/* Returns @p status, having put the file's name before a message that says the input is bad. */
enum trf_status trf_stored_blame(const struct trf_trace *trace, enum trf_status status,
				 struct trf_error *error);

#endif
