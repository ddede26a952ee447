/* What the commands that read a trace share: its options, opening it, and its warnings. */
#ifndef TRF_CLI_INPUT_H
#define TRF_CLI_INPUT_H

#include "command.h"

extern const struct option_spec input_options[], thread_options[], profile_options[];
extern const struct option_spec cpu_options[], range_options[];

/* What those options set. */
extern struct trf_filter chosen_filter;
extern const char *chosen_metric;
extern struct trf_open_options open_options;
extern const char *chosen_event;
extern bool chosen_inlines, chosen_counters_apart;

void say_warnings(struct trf_trace *trace);

/* Says once, if times are shown, that they are an emulator's. */
void note_emulation(const struct trf_trace *trace);

/* A view that shows times sets this, unless --metric already says so. */
extern bool shows_time;

/* Writes a view of the trace to @p stream. */
typedef enum trf_status view_function(struct trf_trace *trace, FILE *stream,
				      struct trf_error *error);

/* Opens @p path, or perf.data if that is NULL, and the output. Returns the exit status. */
int show(const char *path, view_function *view);

/* The same with a trace from trf_records_open(), which has no format or threads yet. */
int show_raw(const char *path, view_function *view);

struct trf_profile_options chosen_profile_options(void);

/* The profile that the options ask for. It is a failure if nothing ran. */
enum trf_status make_profile(struct trf_trace *trace, struct trf_profile **profile,
			     struct trf_error *error);

enum trf_status refuse_empty(struct trf_error *error);

/* Whether a thread, a CPU or a range is chosen. */
bool is_filtered(void);
bool is_chosen(const struct trf_thread *thread);

/* Fills in @p error, for a fault that the command itself finds. */
__attribute__((format(printf, 3, 4))) enum trf_status
refuse(struct trf_error *error, enum trf_status status, const char *format, ...);

#endif
