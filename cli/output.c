#include "output.h"

#include "faults.h"
#include "input.h"
#include "watch.h"

#include <errno.h>
#include <limits.h>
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

bool is_standard_output(void)
{
	return !output_path || !strcmp(output_path, "-");
}

/* The longest ending that fits wins, so .speedscope.json is not just .json. */
const struct trf_export_format *format_of_output(void)
{
	const struct trf_export_format *format, *found = NULL;
	size_t best = 0, length = output_path ? strlen(output_path) : 0;

	for (size_t i = 0; length && (format = trf_export_format(i)); i++) {
		for (const char *ending = format->endings; *ending;
		     ending += strcspn(ending, " ") + 1) {
			size_t size = strcspn(ending, " ");

			if (size > best && size <= length &&
			    !strncasecmp(output_path + length - size, ending, size)) {
				best = size;
				found = format;
			}
		}
	}
	return found;
}

static enum trf_status cannot_write(struct trf_error *error)
{
	return refuse(error, TRF_ERROR_IO, "cannot write %s: %s", output_path, strerror(errno));
}

bool refuses_terminal(void)
{
	if (!is_standard_output() || !isatty(STDOUT_FILENO))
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
	/* Through a link, it is the file at its end that is replaced. */
	if (!realpath(output_path, destination))
		snprintf(destination, sizeof(destination), "%s", output_path);
	snprintf(draft, sizeof(draft), "%s.XXXXXX", destination);

	int descriptor = mkstemp(draft);
	if (descriptor < 0)
		return NULL;
	remove_on_death(draft);
	fchmod(descriptor, mode);
	return fdopen(descriptor, "w");
}

/* As /dev/stdout, or a link to it. Such a file may be one that the shell appends to. */
static int standard_descriptor(const struct stat *file)
{
	struct stat facts;

	for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		if (fstat(descriptor, &facts) == 0 && facts.st_dev == file->st_dev &&
		    facts.st_ino == file->st_ino)
			return descriptor;
	return 0;
}

enum trf_status open_output(const struct trf_trace *trace, FILE **stream, struct trf_error *error)
{
	mode_t mask = umask(0);
	struct stat facts = {.st_mode = S_IFREG | (0666 & ~mask)};

	umask(mask);
	if (is_standard_output()) {
		*stream = watch_standard_output();
		return TRF_OK;
	}
	if (protect_inputs(trace, error) != TRF_OK)
		return error->status;
	if (lstat(output_path, &facts) == 0 &&
	    (stat(output_path, &facts) != 0 || access(output_path, W_OK) != 0))
		return cannot_write(error);

	int standard = standard_descriptor(&facts);
	if (!S_ISREG(facts.st_mode))
		*stream = fopen(output_path, "w");
	else if (standard)
		*stream = fdopen(dup(standard), "w");
	else
		*stream = open_draft(facts.st_mode & 0777);
	return *stream ? TRF_OK : cannot_write(error);
}

enum trf_status close_output(const struct trf_trace *trace, FILE *stream, enum trf_status status,
			     struct trf_error *error)
{
	watch_end();
	if (is_standard_output())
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
