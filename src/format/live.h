/* How a reader of samples takes its input as it comes. */
#ifndef TRF_FORMAT_LIVE_H
#define TRF_FORMAT_LIVE_H

#include "base/reader.h"
#include "format/reading/format.h"
#include "source/samples/collector.h"

/* A format is recognised once there are this many bytes. */
enum { TRF_LIVE_START_SIZE = 20 };

struct trf_live_format {
	const struct trf_format *format;

	/* From the first bytes, which read() gets too. @p *state is freed even on failure. */
	enum trf_status (*start)(struct trf_trace *trace, struct trf_reader start, void **state,
				 const trf_counters **counters, struct trf_error *error);

	/*
	 * Takes what it can of @p bytes; it gets the rest again, with more. After the last that it
	 * wants, it gives its warnings and returns TRF_ERROR_NO_ITEM.
	 */
	enum trf_status (*read)(void *state, struct trf_reader *bytes, bool is_last,
				struct trf_collector *collector, struct trf_error *error);
	void (*free)(void *state);
};

extern const struct trf_live_format trf_hwpmc_live, trf_perf_live;

#endif
