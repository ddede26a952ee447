/* The members of a bundle's JSON that say how the trace was recorded. */
#ifndef TRF_FORMAT_BUNDLE_SAVE_SETTINGS_H
#define TRF_FORMAT_BUNDLE_SAVE_SETTINGS_H

#include "base/output/json.h"
#include "recording/trace.h"

void trf_bundle_put_settings(struct trf_json_out *json, struct trf_trace *trace);

#endif
