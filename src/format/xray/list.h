/* The raw view of XRay's files. */
#ifndef TRF_FORMAT_XRAY_LIST_H
#define TRF_FORMAT_XRAY_LIST_H

#include "format/reading/lister.h"
#include "source/xray/log.h"

/* Both need only the log's header, and note damage in the log. */
void trf_xray_list_basic(struct trf_xray_log *log);
void trf_xray_list_fdr(struct trf_xray_log *log);

/* A record of a basic log or a YAML trace. */
void trf_xray_list_record(const struct trf_xray_log *log, const struct trf_xray_record *record,
			  size_t offset, size_t size, int64_t pid, int64_t tid);

#endif
