/* One pass for two sinks that both follow stacks. */
#ifndef TRF_INDEX_TOGETHER_H
#define TRF_INDEX_TOGETHER_H

#include "index/pass.h"

struct trf_sink_pair {
	const struct trf_sink *sinks[2];
};

/* One sink for @p sink and its rider, which has its context in @p pair. */
struct trf_sink trf_sink_with_rider(const struct trf_sink *sink, struct trf_sink_pair *pair);

#endif
