#include "support/watch.h"

#include "support/signals.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATIENCE_MS = 500, TICK_MS = 100 };

/* Whether the progress line is on standard error, which the process has one of. Under its lock. */
static bool is_shown;

bool watch_report(void *context, const char *stage, uint64_t done, uint64_t total)
{
	struct watch *watch = context;

	watch->percent = done < total ? (unsigned)(100 * (double)done / (double)total) : 100;
	watch->stage = stage;
	return !deferred_signal;
}

void watch_erase(void)
{
	if (is_shown)
		fputs("\r\033[K", stderr);
	is_shown = false;
}

static void draw(const struct watch *watch, int elapsed_ms)
{
	const char *stage = watch->stage;
	unsigned percent = watch->percent;

	/* A job in the background would write over the prompt. */
	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	flockfile(stderr);
	if (stage && percent < 100)
		fprintf(stderr, "\rtracefold: %s, %u%% (%d s)\033[K", stage, percent,
			elapsed_ms / 1000);
	else
		fprintf(stderr, "\rtracefold: working (%d s)\033[K", elapsed_ms / 1000);
	is_shown = true;
	funlockfile(stderr);
}

static bool can_draw(void)
{
	const char *terminal = getenv("TERM");

	return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

static bool writes_to(const struct watch *watch, mode_t kind)
{
	struct stat facts;

	return watch->uses_standard_output && fstat(STDOUT_FILENO, &facts) == 0 &&
	       (facts.st_mode & S_IFMT) == kind;
}

static void *keep_watch(void *context)
{
	const struct watch *watch = context;
	struct pollfd end = {.fd = watch->bell[0]},
		      reader = {.fd = writes_to(watch, S_IFIFO) ? STDOUT_FILENO : -1};
	bool draws = can_draw();

	for (int elapsed_ms = PATIENCE_MS, wait_ms = PATIENCE_MS; poll(&end, 1, wait_ms) <= 0;
	     elapsed_ms += wait_ms = TICK_MS) {
		if (poll(&reader, 1, 0) > 0 && !deferred_signal) {
			flockfile(stderr);
			watch_erase();
			funlockfile(stderr);
			raise(SIGPIPE);
		} else if (draws) {
			draw(watch, elapsed_ms);
		}
	}
	return NULL;
}

/* A thread that cannot be started only costs the display. */
void watch_start(struct watch *watch, bool uses_standard_output)
{
	watch->uses_standard_output = uses_standard_output;
	catch_shrinking_inputs();
	if ((!can_draw() && !writes_to(watch, S_IFIFO)) || pipe(watch->bell) != 0)
		return;
	watch->is_running = pthread_create(&watch->thread, NULL, keep_watch, watch) == 0;
	if (watch->is_running)
		return;
	close(watch->bell[0]);
	close(watch->bell[1]);
}

void watch_end(struct watch *watch)
{
	if (!watch->is_running)
		return;
	close(watch->bell[1]);
	watch->is_running = false;
	pthread_join(watch->thread, NULL);
	close(watch->bell[0]);
	watch_erase();
}

static ssize_t write_output(void *watch, const char *bytes, size_t size)
{
	watch_end(watch);
	return fwrite(bytes, 1, size, stdout) == size && fflush(stdout) == 0 ? (ssize_t)size : 0;
}

FILE *watch_standard_output(struct watch *watch)
{
	if (!watch->is_running ||
	    !(writes_to(watch, S_IFIFO) || writes_to(watch, S_IFSOCK) || isatty(STDOUT_FILENO)))
		return stdout;

	FILE *stream = fopencookie(watch, "w", (cookie_io_functions_t){.write = write_output});
	if (!stream) {
		watch_end(watch);
		return stdout;
	}
	setbuf(stream, NULL);
	setbuf(stdout, NULL);
	return stream;
}
