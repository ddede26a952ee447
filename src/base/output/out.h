/*
 * Buffered output that costs little per call. With no stream it collects the text in memory. A
 * failure is remembered, and later output is dropped, so writers check once.
 */
#ifndef TRF_BASE_OUTPUT_OUT_H
#define TRF_BASE_OUTPUT_OUT_H

#include "base/error.h"
#include "base/monitor.h"
#include "base/output/digits.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* What trf_out_room() may be asked for. */
enum { TRF_OUT_ROOM = 512 };

/* Start from a zeroed one, and set the stream if there is one. Do not move it while in use. */
struct trf_out {
	FILE *stream;
	struct trf_stage progress; /* May be left zeroed. Asked at each write whether to go on. */
	char *begin, *at, *end;
	int failure; /* An errno value. */
	char waste[TRF_OUT_ROOM];
};

/* Fails with an errno value, unless it has failed already. */
void trf_out_give_up(struct trf_out *out, int failure);
void trf_out_make_room(struct trf_out *out);

/* Where up to @p size bytes may be written; set out->at past those that count. */
static inline char *trf_out_room(struct trf_out *out, size_t size)
{
	if (__builtin_expect((size_t)(out->end - out->at) < size, 0))
		trf_out_make_room(out);
	return out->at;
}

void trf_out_long_bytes(struct trf_out *out, const char *bytes, size_t size);

/* The same for a stream and a very long text, which is not copied. */
void trf_out_through(struct trf_out *out, const char *bytes, size_t size);

static inline void trf_out_bytes(struct trf_out *out, const char *bytes, size_t size)
{
	if (size < (size_t)(out->end - out->at))
		out->at = mempcpy(out->at, bytes, size);
	else
		trf_out_long_bytes(out, bytes, size);
}

static inline void trf_out_string(struct trf_out *out, const char *text)
{
	trf_out_bytes(out, text, strlen(text));
}

static inline void trf_out_char(struct trf_out *out, char character)
{
	*trf_out_room(out, 1) = character;
	out->at++;
}

/* Of text that is collected in memory. */
static inline size_t trf_out_size(const struct trf_out *out)
{
	return out->at - out->begin;
}

static inline void trf_out_number(struct trf_out *out, uint64_t number)
{
	out->at = trf_write_digits(trf_out_room(out, TRF_NUMBER_ROOM), number);
}

static inline void trf_out_hex(struct trf_out *out, uint64_t number, unsigned least_digits)
{
	out->at = trf_write_hex(trf_out_room(out, TRF_NUMBER_ROOM), number, least_digits);
}

void trf_out_spaces(struct trf_out *out, size_t count);

/* As %.*f, but quickly. @p number is not negative, and @p places is 1 to 9. */
void trf_out_decimal(struct trf_out *out, double number, unsigned places);

/* As snprintf(), but with a decimal point even where the caller's locale has a comma. */
__attribute__((format(printf, 3, 4))) void trf_print(char *text, size_t room, const char *format,
						     ...);

/* Likewise. For short texts: at most TRF_OUT_ROOM - 1 bytes come out. */
__attribute__((format(printf, 2, 3))) void trf_out_format(struct trf_out *out, const char *format,
							  ...);
__attribute__((format(printf, 2, 0))) void trf_out_vformat(struct trf_out *out, const char *format,
							   va_list arguments);

/* A name from the input. Control characters, bad UTF-8 and those in @p reserved become \xNN. */
void trf_out_name(struct trf_out *out, const char *name, const char *reserved);

/* In quotes; null for NULL. */
void trf_out_json_string(struct trf_out *out, const char *text);

/* Flushes, frees, and says whether all went well. */
enum trf_status trf_out_finish(struct trf_out *out, struct trf_error *error);

#endif
