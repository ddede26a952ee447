/* What the commands that read a trace share: opening it, writing a view, and its warnings. */
#ifndef TRF_CLI_SUPPORT_INPUT_H
#define TRF_CLI_SUPPORT_INPUT_H

#include "support/request.h"

void say_warnings(struct trf_trace *trace);

/* Only those that an earlier call with this request has not said. */
void say_new_warnings(struct request *request, struct trf_trace *trace);

/* Says once, if times are shown, that they are an emulator's. */
void note_emulation(struct request *request, const struct trf_trace *trace);

/* Writes a view of the trace to @p stream. */
typedef enum trf_status view_function(struct request *request, struct trf_trace *trace,
				      FILE *stream, struct trf_error *error);

/* Opens @p path, or perf.data if that is NULL, and the output. Returns the exit status. */
int show(struct request *request, const char *path, view_function *view);

/* The same with a trace from trf_records_open(), which has no format or threads yet. */
int show_raw(struct request *request, const char *path, view_function *view);

/* The profile that the options ask for. It is a failure if nothing ran. */
enum trf_status make_profile(const struct request *request, struct trf_trace *trace,
			     struct trf_profile **profile, struct trf_error *error);

enum trf_status refuse_empty(const struct request *request, struct trf_error *error);

#endif
