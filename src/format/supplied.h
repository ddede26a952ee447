/* What the caller adds to a recording: code, and settings. */
#ifndef TRF_FORMAT_SUPPLIED_H
#define TRF_FORMAT_SUPPLIED_H

#include "recording/trace.h"

/* Before the recording is read, so that its modules find these files. */
enum trf_status trf_supply_code(struct trf_trace *trace, const struct trf_open_options *options,
				struct trf_error *error);

/* After it is read. */
enum trf_status trf_supply_settings(struct trf_trace *trace, const struct trf_open_options *options,
				    struct trf_error *error);

/* Refuses an address at which no loader could have put the module's file. */
enum trf_status trf_check_load_address(const struct trf_module *module, uint64_t address,
				       struct trf_error *error);

#endif
