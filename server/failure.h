/* How the server's parts fill in an error. */
#ifndef TRF_SERVER_FAILURE_H
#define TRF_SERVER_FAILURE_H

#include <tracefold/status.h>

/* Returns @p status. */
__attribute__((format(printf, 3, 4))) enum trf_status
server_failure(struct trf_error *error, enum trf_status status, const char *format, ...);

#endif
