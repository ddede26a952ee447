/* The optional sections of a recording. Each call returns false only if memory ran out. */
#ifndef TRF_FORMAT_PERF_FILE_FEATURE_H
#define TRF_FORMAT_PERF_FILE_FEATURE_H

#include "format/perf/file/header.h"

enum trf_perf_feature {
	TRF_PERF_FEATURE_TRACING_DATA = 1,
	TRF_PERF_FEATURE_BUILD_IDS = 2,
	TRF_PERF_FEATURE_HOSTNAME = 3,
	TRF_PERF_FEATURE_RELEASE = 4,
	TRF_PERF_FEATURE_CPU_DESCRIPTION = 8,
	TRF_PERF_FEATURE_CPUID = 9,
	TRF_PERF_FEATURE_EVENT_NAMES = 12,
	TRF_PERF_FEATURE_FOLDER = 24,
};

/* Damage leaves @p section overrun. */
bool trf_perf_feature_take(struct trf_perf_header *header, uint64_t feature,
			   struct trf_reader *section);
bool trf_perf_feature_take_build_id(struct trf_perf_header *header, uint16_t misc,
				    struct trf_reader *body);

/* The build id that the recording lists for a file. Its size is 0 if there is none. */
struct trf_build_id trf_perf_listed_build_id(const struct trf_perf_header *header,
					     const char *path);

/* Returns the path. */
const char *trf_perf_build_id_read(uint16_t misc, struct trf_reader *body, struct trf_build_id *id);

/* perf gives an id 20 bytes, of which @p size count. */
struct trf_build_id trf_perf_build_id(const uint8_t *bytes, unsigned size);

#endif
