/* What a collector has counted, as a profile or as costs by address. */
#ifndef TRF_SOURCE_SAMPLES_RESULT_H
#define TRF_SOURCE_SAMPLES_RESULT_H

#include "source/samples/collector.h"

/* A pass over all of a recording's samples. */
typedef enum trf_status trf_sample_pass(struct trf_trace *trace, struct trf_collector *collector,
					struct trf_error *error);

/* The bodies of struct trf_streams' calls, for a file of samples. */
enum trf_status trf_samples_profile(struct trf_trace *trace, const trf_counters *counters,
				    trf_sample_pass *pass,
				    const struct trf_profile_options *options,
				    struct trf_profile **out, struct trf_error *error);
enum trf_status trf_samples_addresses(struct trf_trace *trace, const trf_counters *counters,
				      trf_sample_pass *pass,
				      const struct trf_profile_options *options,
				      trf_address_costs *costs, struct trf_error *error);

/* Makes a pass only to warn of the binaries that samples need and that are not there. */
enum trf_status trf_samples_check(struct trf_trace *trace, const trf_counters *counters,
				  trf_sample_pass *pass, struct trf_error *error);

/* For a collector that goes on: all that it has, or with @p is_delta what came since its mark. */
enum trf_status trf_collector_snapshot(struct trf_collector *collector,
				       const struct trf_profile_options *options, bool is_delta,
				       struct trf_profile **out, struct trf_error *error);
enum trf_status trf_collector_addresses(struct trf_collector *collector,
					const struct trf_profile_options *options,
					trf_address_costs *costs, struct trf_error *error);
bool trf_collector_mark(struct trf_collector *collector);

#endif
