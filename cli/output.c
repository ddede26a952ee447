#include "output.h"

#include "input.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *output_path;
static char destination[PATH_MAX], draft[PATH_MAX + 16];

const struct option_spec output_options[] = {
	{"output", 'o', "FILE", "Write to FILE", take_text, &output_path, NULL},
	{0},
};

static void remove_draft_and_die(int number)
{
	unlink(draft);
	raise(number);
}

static enum trf_status cannot_write(struct trf_error *error)
{
	return refuse(error, TRF_ERROR_IO, "cannot write %s: %s", output_path, strerror(errno));
}

bool refuses_terminal(void)
{
	if (output_path || !isatty(STDOUT_FILENO))
		return false;
	say("error: the result is not text; name a file for it with -o");
	return true;
}

enum trf_status protect_inputs(const struct trf_trace *trace, struct trf_error *error)
{
	if (!trf_trace_reads_file(trace, output_path))
		return TRF_OK;
	return refuse(error, TRF_ERROR_IO, "%s is part of the input; write to another file",
		      output_path);
}

static FILE *open_draft(mode_t mode)
{
	const struct sigaction action = {.sa_handler = remove_draft_and_die,
					 .sa_flags = SA_RESETHAND};
	const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGBUS, SIGXFSZ};

	/* Through a link, it is the file at its end that is replaced. */
	if (!realpath(output_path, destination))
		snprintf(destination, sizeof(destination), "%s", output_path);
	snprintf(draft, sizeof(draft), "%s.XXXXXX", destination);

	int descriptor = mkstemp(draft);
	if (descriptor < 0)
		return NULL;
	for (size_t i = 0; i < sizeof(fatal) / sizeof(*fatal); i++)
		if (signal(fatal[i], SIG_IGN) != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
	fchmod(descriptor, mode);
	return fdopen(descriptor, "w");
}

enum trf_status open_output(const struct trf_trace *trace, FILE **stream, struct trf_error *error)
{
	mode_t mask = umask(0);
	struct stat facts = {.st_mode = S_IFREG | (0666 & ~mask)};

	umask(mask);
	*stream = stdout;
	if (!output_path || !strcmp(output_path, "-"))
		return TRF_OK;
	if (protect_inputs(trace, error) != TRF_OK)
		return error->status;
	if (stat(output_path, &facts) == 0 && access(output_path, W_OK) != 0)
		return cannot_write(error);
	*stream =
		S_ISREG(facts.st_mode) ? open_draft(facts.st_mode & 0777) : fopen(output_path, "w");
	return *stream ? TRF_OK : cannot_write(error);
}

enum trf_status close_output(const struct trf_trace *trace, FILE *stream, enum trf_status status,
			     struct trf_error *error)
{
	if (stream == stdout)
		return status;
	if (fclose(stream) != 0 && status == TRF_OK)
		status = cannot_write(error);
	if (!*draft)
		return status;
	/* Binaries are opened as they are needed, so there may be more inputs by now. */
	if (status == TRF_OK)
		status = protect_inputs(trace, error);
	if (status == TRF_OK && rename(draft, destination) != 0)
		status = cannot_write(error);
	if (status != TRF_OK)
		unlink(draft);
	return status;
}
