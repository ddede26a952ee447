/* The raw records of an input, whatever its format. */
#ifndef TRF_FORMAT_RECORDS_H
#define TRF_FORMAT_RECORDS_H

#include <tracefold/records.h>

/* trf_records_visit() with the filter and the monitor of @p options. */
enum trf_status trf_records_list(struct trf_trace *trace, const struct trf_records_options *options,
				 trf_record_visitor *visitor, void *context,
				 struct trf_error *error);

#endif
