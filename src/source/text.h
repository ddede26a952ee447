/* What the readers of text share. */
#ifndef TRF_SOURCE_TEXT_H
#define TRF_SOURCE_TEXT_H

#include "base/lines.h"
#include "recording/trace.h"

/* Nothing else shows that a number or a name has lost its end. False if memory ran out. */
bool trf_text_warn_if_cut(struct trf_trace *trace, const struct trf_file *file);

#endif
