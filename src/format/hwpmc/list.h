/* An hwpmc log's records, as `records` shows them. */
#ifndef TRF_FORMAT_HWPMC_LIST_H
#define TRF_FORMAT_HWPMC_LIST_H

#include "format/hwpmc/record.h"
#include "format/reading/lister.h"

/* False if memory ran out. */
bool trf_pmc_list(struct trf_lister *lister, const struct trf_pmc_dialect *dialect,
		  const char *path, struct trf_reader log);

#endif
