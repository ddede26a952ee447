/* What the answers to a live page share: the trace, and what is worth keeping between them. */
#ifndef TRF_VIEW_HTML_VIEWER_H
#define TRF_VIEW_HTML_VIEWER_H

#include "base/once.h"
#include "view/html/profiles.h"

#include <tracefold/view.h>

struct trf_viewer {
	struct trf_trace *trace;
	struct trf_profile_options part; /* It has no monitor. */
	const char *const *input_words;
	struct trf_profiles profiles;
	struct trf_once overviews[2]; /* Of the timeline, on each of its axes. */

	/* Without a selection these take a pass over all of the trace, so their texts are kept. */
	struct trf_once whole_latencies, whole_source;
};

#endif
