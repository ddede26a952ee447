/* Text and bytes as YAML scalars. */
#ifndef TRF_BASE_OUTPUT_YAML_H
#define TRF_BASE_OUTPUT_YAML_H

#include "base/output/out.h"

/* In quotes. Bytes past ASCII are escaped one by one, under the tag !bytes. */
void trf_out_yaml_bytes(struct trf_out *out, const void *bytes, size_t size);

static inline void trf_out_yaml_string(struct trf_out *out, const char *text)
{
	trf_out_yaml_bytes(out, text, strlen(text));
}

#endif
