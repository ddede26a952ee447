/* Filling in errors, and the public calls that give a status's text and the version. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void trf_error_set(struct trf_error *error, enum trf_status status, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return;
	error->status = status;
	va_start(arguments, format);
	vsnprintf(error->message, sizeof(error->message), format, arguments);
	va_end(arguments);
}

const char *trf_status_text(enum trf_status status)
{
	switch (status) {
	case TRF_OK:
		return "success";
	case TRF_ERROR_MEMORY:
		return "out of memory";
	case TRF_ERROR_IO:
		return "input or output failed";
	case TRF_ERROR_INPUT:
		return "bad input";
	case TRF_ERROR_UNSUPPORTED:
		return "unsupported input";
	case TRF_ERROR_ARGUMENT:
		return "invalid argument";
	case TRF_ERROR_NO_ITEM:
		return "no such item";
	case TRF_ERROR_WRONG_KIND:
		return "the item is of another kind";
	case TRF_ERROR_UNAVAILABLE:
		return "not in this recording";
	case TRF_ERROR_STOPPED:
		return "stopped on request";
	}
	return "unknown status";
}

const char *trf_version(void)
{
	return TRF_VERSION;
}
