/* Files that are in none of the formats: what they are, and what to do with them. */
#ifndef TRF_FORMAT_FOREIGN_H
#define TRF_FORMAT_FOREIGN_H

#include "base/file.h"
#include "base/remedy.h"

#include <stdbool.h>

#define TRF_KNOWN_INPUTS                                                                           \
	"perf.data, an LLDB bundle's trace.json, raw Intel PT, an XRay log or profile, an hwpmc log, pprof, or folded stacks"

/* One of the formats that pprof had before protocol buffers. Some look like folded stacks. */
bool trf_is_legacy_pprof(const struct trf_file *file);

/* Whether it has no mark of any kind and is not text, as PT whose PSB is missing. */
bool trf_is_unmarked_binary(const struct trf_file *file);

enum trf_status trf_refuse_foreign(const struct trf_file *file, trf_wording *wording,
				   struct trf_error *error);

#endif
