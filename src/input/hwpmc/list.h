/* An hwpmc log's records, as `records` shows them. */
#ifndef TRF_INPUT_HWPMC_LIST_H
#define TRF_INPUT_HWPMC_LIST_H

#include "input/hwpmc/record.h"
#include "input/lister.h"

/* False if memory ran out. */
bool trf_pmc_list(struct trf_lister *lister, const struct trf_pmc_dialect *dialect,
		  const char *path, struct trf_reader log);

#endif
