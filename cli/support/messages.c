#include "support/messages.h"

#include "support/watch.h"

#include <stdarg.h>
#include <stdlib.h>

void say(const char *format, ...)
{
	char text[4096];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	flockfile(stderr);
	watch_erase();
	fputs("tracefold: ", stderr);
	trf_write_text(text, stderr);
	fputc('\n', stderr);
	funlockfile(stderr);
}

int fail(const struct trf_error *error)
{
	say("error: %s", error->message);
	return error->status == TRF_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
}

enum trf_status refuse(struct trf_error *error, enum trf_status status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->message, sizeof(error->message), format, arguments);
	va_end(arguments);
	return error->status = status;
}
