#include "failure.h"

#include <stdarg.h>
#include <stdio.h>

enum trf_status server_failure(struct trf_error *error, enum trf_status status, const char *format,
			       ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->message, sizeof(error->message), format, arguments);
	va_end(arguments);
	return error->status = status;
}
