/* Where live samples come from: a pipe, a growing file, or a perf that `top` starts. */
#ifndef TRF_CLI_SUPPORT_FEED_H
#define TRF_CLI_SUPPORT_FEED_H

#include "support/request.h"

#include <sys/types.h>

struct feed {
	const char *name;
	int descriptor;
	bool follows;	/* Go on reading when the file grows. */
	bool is_idle;	/* It follows a file, and has read all that there is. */
	pid_t recorder; /* 0 if there is none. */
	FILE *recorder_log;
	struct trf_live *live;
};

double seconds_now(void);

enum trf_status feed_open(struct feed *feed, const char *path, struct trf_error *error);

/* Runs `perf record` with these further arguments. If @p is_quiet, what it prints is held back. */
enum trf_status feed_record(struct feed *feed, char *const *arguments, char *const *command,
			    bool is_quiet, struct trf_error *error);

/*
 * Reads the first bytes, for about @p patience seconds, and opens feed->live. If they turn out to
 * be all, or not to be samples, that stays NULL and standard input becomes a file of the input.
 */
enum trf_status feed_start(const struct request *request, struct feed *feed, double patience,
			   struct trf_error *error);

/* Reads for up to @p seconds; less if it ends, a signal comes or @p other (or -1) is readable. */
enum trf_status feed_wait(struct feed *feed, int other, double seconds, struct trf_error *error);

/* Stops the recorder and passes on what it printed. False if that had failed by itself. */
bool feed_close(struct feed *feed);

#endif
