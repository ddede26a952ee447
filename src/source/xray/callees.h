/* Which functions another calls directly, by its machine code. A log alone cannot tell. */
#ifndef TRF_SOURCE_XRAY_CALLEES_H
#define TRF_SOURCE_XRAY_CALLEES_H

#include "source/xray/names.h"

/* What has been looked up so far. Starts zeroed; release it with trf_map_free(). */
typedef struct trf_map trf_xray_callees;

/*
 * Both are the names' numbers. The answer is no for a function that no x86-64 ELF file has named.
 * False if memory ran out.
 */
bool trf_xray_calls_directly(trf_xray_callees *known, const struct trf_xray_names *names,
			     uint32_t caller, uint32_t callee, bool *answer);

#endif
