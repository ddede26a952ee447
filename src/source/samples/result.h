/* What a collector has counted, as a profile or as costs by address. */
#ifndef TRF_SOURCE_SAMPLES_RESULT_H
#define TRF_SOURCE_SAMPLES_RESULT_H

#include "source/samples/collector.h"

/* A file of samples as a source. It is the first member of its reader's own struct. */
struct trf_samples {
	struct trf_trace *trace;
	const trf_counters *counters;

	/* Gives all the samples to @p collector. Several passes may run side by side. */
	enum trf_status (*pass)(struct trf_samples *samples, struct trf_collector *collector,
				struct trf_error *error);
	void (*free)(struct trf_samples *samples);
};

/* Its trace then owns @p samples. @p has_addresses is false where samples name only functions. */
void trf_samples_add_source(struct trf_samples *samples, bool has_addresses);

/* For a collector that goes on: all that it has, or with @p is_delta what came since its mark. */
enum trf_status trf_collector_snapshot(struct trf_collector *collector,
				       const struct trf_profile_options *options, bool is_delta,
				       struct trf_profile **out, struct trf_error *error);
enum trf_status trf_collector_addresses(struct trf_collector *collector,
					const struct trf_profile_options *options,
					trf_address_costs *costs, struct trf_error *error);
bool trf_collector_mark(struct trf_collector *collector);

#endif
