#include "support/messages.h"

#include "support/watch.h"

#include <stdarg.h>
#include <stdlib.h>

__attribute__((format(printf, 2, 0))) static void say_after(const char *label, const char *format,
							    va_list arguments)
{
	char text[4096];

	vsnprintf(text, sizeof(text), format, arguments);
	flockfile(stderr);
	watch_erase();
	fputs(label, stderr);
	trf_write_text(text, stderr);
	fputc('\n', stderr);
	funlockfile(stderr);
}

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_after("tracefold: ", format, arguments);
	va_end(arguments);
}

int fail_usage(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_after("tracefold: error: ", format, arguments);
	va_end(arguments);
	return EXIT_USAGE;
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
