/* An account that also has a histogram of each function, made in the same pass. */
#ifndef TRF_QUERY_CALLS_ACCOUNT_H
#define TRF_QUERY_CALLS_ACCOUNT_H

#include "profile/bars.h"
#include "query/calls/calls_pass.h"

#include <tracefold/account.h>

/* As trf_account_from_trace(). Its functions have no source lines. @p carrier may be NULL. */
enum trf_status trf_account_with_bars(struct trf_trace *trace,
				      const struct trf_account_options *options,
				      const struct trf_carrier *carrier, struct trf_account **out,
				      struct trf_error *error);

/* Of a row of such an account. Its last bar has the row's slowest call. */
const struct trf_bars *trf_account_bars(const struct trf_account *account, size_t row);

#endif
