#include "watch.h"

#include "faults.h"
#include "output.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATIENCE_MS = 500, TICK_MS = 100 };

static const char *_Atomic stage_name;
static atomic_uint stage_percent;

static pthread_t watcher;
static int bell[2] = {-1, -1}; /* A pipe, which is closed to end the watch. */
static bool is_shown;	       /* Under standard error's lock. */

bool watch_report(void *context, const char *stage, uint64_t done, uint64_t total)
{
	(void)context;
	stage_percent = done < total ? (unsigned)(100 * (double)done / (double)total) : 100;
	stage_name = stage;
	return !deferred_signal;
}

void watch_erase(void)
{
	if (is_shown)
		fputs("\r\033[K", stderr);
	is_shown = false;
}

static void draw(int elapsed_ms)
{
	const char *stage = stage_name;
	unsigned percent = stage_percent;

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

static bool writes_to(mode_t kind)
{
	struct stat facts;

	return is_standard_output() && fstat(STDOUT_FILENO, &facts) == 0 &&
	       (facts.st_mode & S_IFMT) == kind;
}

static void *watch(void *unused)
{
	struct pollfd end = {.fd = bell[0]},
		      reader = {.fd = writes_to(S_IFIFO) ? STDOUT_FILENO : -1};
	bool draws = can_draw();

	for (int elapsed_ms = PATIENCE_MS, wait_ms = PATIENCE_MS; poll(&end, 1, wait_ms) <= 0;
	     elapsed_ms += wait_ms = TICK_MS) {
		if (poll(&reader, 1, 0) > 0 && !deferred_signal) {
			flockfile(stderr);
			watch_erase();
			funlockfile(stderr);
			raise(SIGPIPE);
		} else if (draws) {
			draw(elapsed_ms);
		}
	}
	return unused;
}

/* A thread that cannot be started only costs the display. */
void watch_start(void)
{
	catch_shrinking_inputs();
	if ((!can_draw() && !writes_to(S_IFIFO)) || pipe(bell) != 0)
		return;
	if (pthread_create(&watcher, NULL, watch, NULL) == 0) {
		atexit(watch_end);
		return;
	}
	close(bell[0]);
	close(bell[1]);
	bell[1] = -1;
}

void watch_end(void)
{
	if (bell[1] < 0)
		return;
	close(bell[1]);
	bell[1] = -1;
	pthread_join(watcher, NULL);
	close(bell[0]);
	watch_erase();
}

static ssize_t write_output(void *unused, const char *bytes, size_t size)
{
	(void)unused;
	watch_end();
	return fwrite(bytes, 1, size, stdout) == size && fflush(stdout) == 0 ? (ssize_t)size : 0;
}

FILE *watch_standard_output(void)
{
	static FILE *stream;

	if (bell[1] < 0 || !(writes_to(S_IFIFO) || writes_to(S_IFSOCK) || isatty(STDOUT_FILENO)))
		return stdout;
	stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_output});
	if (!stream) {
		watch_end();
		return stdout;
	}
	setbuf(stream, NULL);
	setbuf(stdout, NULL);
	return stream;
}
