/* Where a result goes. A file is replaced only by a whole result, and an input never is. */
#ifndef TRF_CLI_SUPPORT_OUTPUT_H
#define TRF_CLI_SUPPORT_OUTPUT_H

#include "support/request.h"

/* By the ending of its name; NULL if none fits. */
const struct trf_export_format *format_of_output(const struct request *request);

/* For binary results. Says so if they would go to a terminal. */
bool refuses_terminal(const struct request *request);

/* Fails if the output is one of the trace's files. */
enum trf_status protect_inputs(const struct request *request, const struct trf_trace *trace,
			       struct trf_error *error);

/* @p trace may be NULL. */
enum trf_status open_output(struct request *request, const struct trf_trace *trace, FILE **stream,
			    struct trf_error *error);

/* Keeps the output if @p status is TRF_OK. Returns the first failure. */
enum trf_status close_output(struct request *request, const struct trf_trace *trace, FILE *stream,
			     enum trf_status status, struct trf_error *error);

#endif
