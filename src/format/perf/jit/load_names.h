/*
 * Names for the loads of a jitdump. tracefold's recorder sees generated code but not what it is,
 * and calls it all [generated]. The runtime's perf-PID.map or own jitdump says the rest.
 */
#ifndef TRF_FORMAT_PERF_JIT_LOAD_NAMES_H
#define TRF_FORMAT_PERF_JIT_LOAD_NAMES_H

#include "binary/space/module.h"
#include "format/perf/jit/jitdump.h"

/*
 * @p module is the jitdump. The names are from @p map_path or, if that is NULL, from @p runtimes,
 * the runtime's own jitdump, which may be empty. False if memory ran out.
 */
bool trf_name_loads(struct trf_module *module, const struct trf_jitdump *dump, const char *map_path,
		    const struct trf_jitdump *runtimes);

#endif
