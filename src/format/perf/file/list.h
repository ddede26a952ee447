/* perf's records as raw records. Their names are those of `perf report -D`. */
#ifndef TRF_FORMAT_PERF_FILE_LIST_H
#define TRF_FORMAT_PERF_FILE_LIST_H

#include "format/perf/file/header.h"
#include "format/reading/lister.h"

/* @p cpu is the one that the whole file is about, or -1. */
void trf_perf_list_record(struct trf_lister *lister, const struct trf_perf_header *header,
			  const char *path, struct trf_perf_record record, int32_t cpu);

#endif
