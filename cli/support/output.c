#include "support/output.h"

#include "support/messages.h"
#include "support/signals.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The longest ending that fits wins, so .speedscope.json is not just .json. */
const struct trf_export_format *format_of_output(const struct request *request)
{
	const struct trf_export_format *format, *found = NULL;
	size_t best = 0, length = request->output_path ? strlen(request->output_path) : 0;

	for (size_t i = 0; length && (format = trf_export_format(i)); i++) {
		for (const char *ending = format->endings; *ending;
		     ending += strcspn(ending, " ") + 1) {
			size_t size = strcspn(ending, " ");

			if (size > best && size <= length &&
			    !strncasecmp(request->output_path + length - size, ending, size)) {
				best = size;
				found = format;
			}
		}
	}
	return found;
}

static enum trf_status cannot_write(const struct request *request, struct trf_error *error)
{
	return refuse(error, TRF_ERROR_IO, "cannot write %s: %s", request->output_path,
		      strerror(errno));
}

bool refuses_terminal(const struct request *request)
{
	if (!is_standard_output(request) || !isatty(STDOUT_FILENO))
		return false;
	say("error: the result is not text; name a file for it with -o");
	return true;
}

enum trf_status protect_inputs(const struct request *request, const struct trf_trace *trace,
			       struct trf_error *error)
{
	if (!trf_trace_reads_file(trace, request->output_path))
		return TRF_OK;
	return refuse(error, TRF_ERROR_IO, "%s is part of the input; write to another file",
		      request->output_path);
}

static FILE *open_draft(struct request *request, mode_t mode)
{
	/* Through a link, it is the file at its end that is replaced. */
	char *resolved = realpath(request->output_path, NULL), *name;

	request->destination = resolved ? resolved : strdup(request->output_path);
	if (!request->destination || asprintf(&name, "%s.XXXXXX", request->destination) < 0)
		return NULL;
	request->draft = name;

	int descriptor = mkstemp(request->draft);
	if (descriptor < 0)
		return NULL;
	remove_on_death(request->draft);
	fchmod(descriptor, mode);
	return fdopen(descriptor, "w");
}

/* 1 or 2 if @p file is standard output or error, or else 0. The shell may be appending to it. */
static int standard_descriptor(const struct stat *file)
{
	struct stat facts;

	for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		if (fstat(descriptor, &facts) == 0 && facts.st_dev == file->st_dev &&
		    facts.st_ino == file->st_ino)
			return descriptor;
	return 0;
}

enum trf_status open_output(struct request *request, const struct trf_trace *trace, FILE **stream,
			    struct trf_error *error)
{
	mode_t mask = umask(0);
	struct stat facts = {.st_mode = S_IFREG | (0666 & ~mask)};

	umask(mask);
	if (is_standard_output(request)) {
		*stream = watch_standard_output(&request->watch);
		return TRF_OK;
	}
	if (protect_inputs(request, trace, error) != TRF_OK)
		return error->status;
	if (lstat(request->output_path, &facts) == 0 &&
	    (stat(request->output_path, &facts) != 0 || access(request->output_path, W_OK) != 0))
		return cannot_write(request, error);

	int standard = standard_descriptor(&facts);
	if (!S_ISREG(facts.st_mode))
		*stream = fopen(request->output_path, "w");
	else if (standard)
		*stream = fdopen(dup(standard), "w");
	else
		*stream = open_draft(request, facts.st_mode & 0777);
	return *stream ? TRF_OK : cannot_write(request, error);
}

enum trf_status close_output(struct request *request, const struct trf_trace *trace, FILE *stream,
			     enum trf_status status, struct trf_error *error)
{
	watch_end(&request->watch);
	if (is_standard_output(request)) {
		if (stream != stdout)
			fclose(stream);
		return status;
	}
	if (fclose(stream) != 0 && status == TRF_OK)
		status = cannot_write(request, error);
	if (!request->draft)
		return status;
	/* Binaries are opened as they are needed, so there may be more inputs by now. */
	if (status == TRF_OK)
		status = protect_inputs(request, trace, error);
	if (status == TRF_OK && rename(request->draft, request->destination) != 0)
		status = cannot_write(request, error);
	if (status != TRF_OK)
		unlink(request->draft);
	return status;
}
