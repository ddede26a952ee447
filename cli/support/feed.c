#include "support/feed.h"

#include "support/messages.h"
#include "support/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 16, START_SIZE = 4 << 20, PIPE_SIZE = 1 << 20, LONGEST_WAIT_MS = 100 };

double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static enum trf_status failed(const char *what, struct trf_error *error)
{
	return refuse(error, TRF_ERROR_IO, "%s: %s", what, strerror(errno));
}

enum trf_status feed_open(struct feed *feed, const char *path, struct trf_error *error)
{
	bool is_input = !strcmp(path, "-");

	feed->name = is_input ? "standard input" : path;
	feed->descriptor = is_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				    : open(path, O_RDONLY | O_CLOEXEC);
	if (feed->descriptor < 0)
		return failed(feed->name, error);
	feed->follows &= lseek(feed->descriptor, 0, SEEK_CUR) >= 0;
	/* The writer should not have to wait while a frame is drawn. */
	fcntl(feed->descriptor, F_SETPIPE_SZ, PIPE_SIZE);
	return TRF_OK;
}

static size_t count_words(char *const *words)
{
	size_t count = 0;

	while (words[count])
		count++;
	return count;
}

static int spawn_perf(struct feed *feed, char *const *arguments, char *const *command, int output)
{
	char *const fixed[] = {"perf", "record", "--no-buffering", "-o", "-", NULL};
	char *const *const parts[] = {fixed, arguments, command};
	char **words =
		calloc(count_words(fixed) + count_words(arguments) + count_words(command) + 1,
		       sizeof(*words));
	posix_spawn_file_actions_t actions;

	if (!words)
		return ENOMEM;
	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
		memcpy(words + count_words(words), parts[i],
		       count_words(parts[i]) * sizeof(*words));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (feed->recorder_log) {
		posix_spawn_file_actions_adddup2(&actions, fileno(feed->recorder_log),
						 STDERR_FILENO);
		if (isatty(STDIN_FILENO))
			posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null",
							 O_RDONLY, 0);
	}

	int failure = posix_spawnp(&feed->recorder, *words, &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	free(words);
	return failure;
}

enum trf_status feed_record(struct feed *feed, char *const *arguments, char *const *command,
			    bool is_quiet, struct trf_error *error)
{
	int ends[2];

	feed->name = "perf's output";
	if ((is_quiet && !(feed->recorder_log = tmpfile())) || pipe2(ends, O_CLOEXEC) != 0)
		return failed("cannot start perf", error);
	fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
	feed->descriptor = ends[0];

	int failure = spawn_perf(feed, arguments, command, ends[1]);
	close(ends[1]);
	if (!failure)
		return TRF_OK;
	feed->recorder = 0;
	return refuse(error, TRF_ERROR_IO,
		      "cannot start perf: %s; install it (Debian's package is linux-perf)",
		      strerror(failure));
}

/* Never long, so that a signal that came just before is seen soon. */
static int milliseconds_until(double deadline)
{
	return (int)fmax(0, fmin(LONGEST_WAIT_MS, ceil(1000 * (deadline - seconds_now()))));
}

/* Returns the size read, with 0 at the end, or -1 if the time ran out first. */
static ssize_t read_start(struct feed *feed, char *bytes, double deadline)
{
	struct pollfd input = {feed->descriptor, POLLIN, 0};

	while (!is_interrupted && seconds_now() < deadline)
		if (poll(&input, 1, milliseconds_until(deadline)) > 0)
			return read(feed->descriptor, bytes, READ_SIZE);
	return -1;
}

static enum trf_status become_input(struct feed *feed, char *bytes, ssize_t size,
				    struct trf_error *error)
{
	int copy = memfd_create("tracefold", 0);

	while (copy >= 0 && size > 0)
		size = write(copy, bytes, size) == size ? read(feed->descriptor, bytes, READ_SIZE)
							: -1;

	bool is_done = copy >= 0 && size == 0 && lseek(copy, 0, SEEK_SET) == 0 &&
		       dup2(copy, STDIN_FILENO) >= 0;
	enum trf_status status = is_done ? TRF_OK : failed(feed->name, error);
	if (copy > STDIN_FILENO)
		close(copy);
	return status;
}

static enum trf_status open_live(const struct request *request, struct feed *feed,
				 const char *bytes, size_t size, struct trf_error *error)
{
	struct trf_profile_options options = chosen_profile_options(request);
	struct trf_profile *first = NULL;
	enum trf_status status =
		trf_live_open(feed->name, &request->open, &options, &feed->live, error);

	if (status == TRF_OK && size)
		status = trf_live_feed(feed->live, bytes, size, error);
	/* Making a profile parses the bytes, which shows whether they are samples. */
	if (status == TRF_OK)
		status = trf_live_profile(feed->live, NULL, TRF_LIVE_ALL, &first, error);
	trf_profile_free(first);
	return status;
}

enum trf_status feed_start(const struct request *request, struct feed *feed, double patience,
			   struct trf_error *error)
{
	char *bytes = malloc(START_SIZE + READ_SIZE);

	if (!bytes)
		return failed(feed->name, error);

	/* Until the first bytes, the terminal is left to the writer: ssh may ask for a password. */
	ssize_t size = 0, got = read_start(feed, bytes, INFINITY);
	for (double deadline = seconds_now() + patience; got > 0 && (size += got) < START_SIZE;)
		got = read_start(feed, bytes + size, deadline);

	enum trf_status status = got || feed->follows ? open_live(request, feed, bytes, size, error)
						      : TRF_ERROR_UNSUPPORTED;
	if (status == TRF_ERROR_UNSUPPORTED) {
		trf_live_close(feed->live);
		feed->live = NULL;
		status = become_input(feed, bytes, size, error);
	}
	free(bytes);
	return status;
}

static enum trf_status read_more(struct feed *feed, struct trf_error *error)
{
	char bytes[READ_SIZE];
	ssize_t size = read(feed->descriptor, bytes, sizeof(bytes));

	if (size < 0)
		return errno == EINTR || errno == EAGAIN ? TRF_OK : failed(feed->name, error);
	feed->is_idle = feed->follows && !size;
	return feed->is_idle ? TRF_OK : trf_live_feed(feed->live, bytes, size, error);
}

enum trf_status feed_wait(struct feed *feed, int other, double seconds, struct trf_error *error)
{
	bool is_open = feed && !trf_live_has_ended(feed->live);
	enum trf_status status = TRF_OK;

	for (double deadline = seconds_now() + seconds; status == TRF_OK && !is_interrupted;) {
		struct pollfd inputs[] = {
			{other, POLLIN, 0},
			{is_open && !feed->is_idle ? feed->descriptor : -1, POLLIN, 0}};
		int ready = poll(inputs, 2, milliseconds_until(deadline));

		if (inputs[0].revents & (POLLHUP | POLLERR))
			is_interrupted = 1;
		if (is_open && (inputs[1].revents || feed->is_idle))
			status = read_more(feed, error);
		if (ready < 0 || inputs[0].revents || seconds_now() >= deadline ||
		    (is_open && trf_live_has_ended(feed->live)))
			break;
	}
	return status;
}

bool feed_close(struct feed *feed)
{
	bool is_cut_short = feed->live && !trf_live_has_ended(feed->live);
	char line[4096];
	int status = 0;

	if (feed->recorder && is_cut_short)
		kill(feed->recorder, SIGTERM);
	/* perf ends its command only after it has written all that it has. */
	while (feed->recorder && read(feed->descriptor, line, sizeof(line)) > 0)
		continue;
	if (feed->recorder)
		waitpid(feed->recorder, &status, 0);
	if (feed->descriptor >= 0)
		close(feed->descriptor);
	if (feed->recorder_log) {
		rewind(feed->recorder_log);
		for (size_t size; (size = fread(line, 1, sizeof(line), feed->recorder_log));)
			fwrite(line, 1, size, stderr);
		fclose(feed->recorder_log);
	}
	trf_live_close(feed->live);
	*feed = (struct feed){.descriptor = -1};
	return is_cut_short || !status;
}
