/* Turns what threads have spent under paths of scopes into a profile's paths of names. */
#ifndef TRF_QUERY_PROFILE_NAMING_H
#define TRF_QUERY_PROFILE_NAMING_H

#include "profile/profile.h"
#include "query/profile/path_maker.h"
#include "recording/trace.h"
#include "stack/charges.h"

/* Starts zeroed but for its first fields. The trace's scopes must all be known before it adds. */
struct trf_naming {
	struct trf_trace *trace;
	struct trf_profile *profile; /* Costs go to its first metric. */
	bool timed;		     /* Charges are ticks, which become nanoseconds if they can. */
	bool is_second_timed; /* The same for the second costs, which go to a second metric if there
				 is one. */

	/* A thread's first path is added even at no cost, so that a range of events is not empty.
	 */
	bool keeps_first_path;

	struct trf_scope_name *names; /* By scope. */
	struct trf_inline_chain chain;
	struct trf_path_maker maker; /* For the thread at hand. */
};

/* A profile with the one metric that such costs have. Free @p *out even on failure. */
enum trf_status trf_naming_new_profile(const struct trf_trace *trace, bool timed,
				       struct trf_profile **out, struct trf_error *error);

/* False if memory ran out. */
bool trf_naming_add_metric(const struct trf_trace *trace, bool timed, struct trf_profile *profile);

/* Adds a thread's finished charges, and frees them. */
enum trf_status trf_naming_add(struct trf_naming *naming, const struct trf_thread *thread,
			       struct trf_charges *charges, struct trf_error *error);
void trf_naming_free(struct trf_naming *naming);

#endif
