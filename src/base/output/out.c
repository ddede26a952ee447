#include "base/output/out.h"

#include "base/vector.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <tracefold/write.h>

enum { BUFFER_SIZE = 1 << 16 };

void trf_out_give_up(struct trf_out *out, int failure)
{
	if (!out->failure) {
		free(out->begin);
		out->failure = failure ? failure : EIO;
	}
	out->begin = out->at = out->waste;
	out->end = out->waste + sizeof(out->waste);
}

void trf_out_make_room(struct trf_out *out)
{
	size_t used = trf_out_size(out);

	if (out->failure) {
		out->at = out->begin;
	} else if (out->stream && out->begin) {
		out->at = out->begin;
		if (fwrite(out->begin, 1, used, out->stream) != used)
			trf_out_give_up(out, errno);
		else if (!trf_stage_report(out->progress, 0, 0))
			trf_out_give_up(out, ECANCELED);
	} else {
		size_t size = out->stream ? BUFFER_SIZE : 2 * (used + TRF_OUT_ROOM);
		char *grown = realloc(out->begin, size);

		if (!grown) {
			trf_out_give_up(out, ENOMEM);
			return;
		}
		out->begin = grown;
		out->at = grown + used;
		out->end = grown + size;
	}
}

void trf_out_long_bytes(struct trf_out *out, const char *bytes, size_t size)
{
	while (size) {
		trf_out_room(out, 1);

		size_t room = out->end - out->at;
		room = room < size ? room : size;
		out->at = mempcpy(out->at, bytes, room);
		bytes += room;
		size -= room;
	}
}

void trf_out_through(struct trf_out *out, const char *bytes, size_t size)
{
	trf_out_make_room(out);
	if (!out->failure && fwrite(bytes, 1, size, out->stream) != size)
		trf_out_give_up(out, errno);
}

void trf_out_spaces(struct trf_out *out, size_t count)
{
	for (size_t size; (size = TRF_MIN(count, TRF_OUT_ROOM)); count -= size)
		out->at = (char *)memset(trf_out_room(out, size), ' ', size) + size;
}

void trf_out_decimal(struct trf_out *out, double number, unsigned places)
{
	uint64_t scale = trf_power_of_ten(places),
		 whole = number < 0x1p63 ? (int64_t)number : INT64_MAX;
	uint64_t fraction =
		number < 0x1p63
			? (int64_t)((number - (double)(int64_t)whole) * (double)(int64_t)scale +
				    0.5)
			: 0;
	bool carries = fraction >= scale;

	trf_out_number(out, whole + carries);

	/* A 1 is put before the fraction to keep its leading zeros, and the point overwrites it. */
	char *point = trf_out_room(out, TRF_NUMBER_ROOM);
	trf_out_number(out, carries ? scale : scale + fraction);
	*point = '.';
}

/* Returns the length. The "C" locale takes no memory, so making it cannot fail. */
__attribute__((format(printf, 3, 0))) static size_t print(char *text, size_t room,
							  const char *format, va_list arguments)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers = uselocale(plain);
	int size = vsnprintf(text, room, format, arguments);

	uselocale(callers);
	freelocale(plain);
	return size < 0 ? 0 : TRF_MIN((size_t)size, room - 1);
}

void trf_print(char *text, size_t room, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print(text, room, format, arguments);
	va_end(arguments);
}

void trf_out_vformat(struct trf_out *out, const char *format, va_list arguments)
{
	char *at = trf_out_room(out, TRF_OUT_ROOM);

	out->at = at + print(at, TRF_OUT_ROOM, format, arguments);
}

void trf_out_format(struct trf_out *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	trf_out_vformat(out, format, arguments);
	va_end(arguments);
}

/* The length of the well-formed, printable character at @p text, or 0. */
static size_t printable_size(const unsigned char *text)
{
	static const uint32_t lowest[] = {0, 0, 0xa0, 0x800, 0x10000};
	size_t size = __builtin_clz(~((uint32_t)*text << 24));

	if (size < 2 || size > 4)
		return *text >= ' ' && *text < 0x7f;

	uint32_t point = *text & 0x7f >> size;
	for (size_t i = 1; i < size; i++) {
		if (text[i] >> 6 != 2)
			return 0;
		point = point << 6 | (text[i] & 0x3f);
	}
	return point >= lowest[size] && point <= 0x10ffff && point >> 11 != 0xd800 >> 11 ? size : 0;
}

/* Writes what is plain, and returns the first byte that is not. */
static const unsigned char *write_plain(struct trf_out *out, const unsigned char *text,
					const char *reserved)
{
	const unsigned char *end = text, *stop = text + strcspn((const char *)text, reserved);

	for (size_t size; end < stop && (size = printable_size(end));)
		end += size;
	trf_out_bytes(out, (const char *)text, end - text);
	return end;
}

void trf_out_name(struct trf_out *out, const char *name, const char *reserved)
{
	for (const unsigned char *at = (const void *)name; *(at = write_plain(out, at, reserved));
	     at++)
		trf_out_format(out, "\\x%02x", *at);
}

void trf_out_json_string(struct trf_out *out, const char *text)
{
	if (!text) {
		trf_out_string(out, "null");
		return;
	}
	trf_out_char(out, '"');
	for (const unsigned char *at = (const void *)text; *(at = write_plain(out, at, "\"\\"));
	     at++)
		trf_out_format(out,
			       *at >= 0x80		   ? "\\\\x%02x"
			       : *at == '"' || *at == '\\' ? "\\%c"
							   : "\\u%04x",
			       *at);
	trf_out_char(out, '"');
}

enum trf_status trf_out_finish(struct trf_out *out, struct trf_error *error)
{
	if (out->stream && out->begin)
		trf_out_make_room(out);
	if (out->stream && fflush(out->stream) != 0)
		trf_out_give_up(out, errno);

	int failure = out->failure;
	if (!failure)
		free(out->begin);
	*out = (struct trf_out){0};
	if (failure == ENOMEM || failure == ECANCELED)
		return trf_explain(error, failure == ENOMEM ? TRF_ERROR_MEMORY : TRF_ERROR_STOPPED);
	return failure ? trf_fail(error, TRF_ERROR_IO, "cannot write the output: %s",
				  strerror(failure))
		       : TRF_OK;
}

enum trf_status trf_write_text(const char *text, FILE *stream)
{
	struct trf_out out = {.stream = stream};

	if (!text || !stream)
		return TRF_ERROR_ARGUMENT;
	trf_out_name(&out, text, "");
	return trf_out_finish(&out, NULL);
}
