#include "base/options.h"

/* No options will grow past this, so a larger size is a field that was never set. */
enum { MOST_BYTES = 4096 };

/* The index of the first byte from @p start on that is not zero, or at least @p size. */
static size_t first_set_byte(const void *memory, size_t start, size_t size)
{
	const unsigned char *bytes = memory;

	while (start < size && !bytes[start])
		start++;
	return start;
}

enum trf_status trf_check_reserved(const char *type, const uint64_t *reserved, size_t size,
				   struct trf_error *error)
{
	if (first_set_byte(reserved, 0, size) == size)
		return TRF_OK;
	return trf_fail(
		error, TRF_ERROR_ARGUMENT,
		"struct %s sets a field that libtracefold %s lacks; zero it, or use a newer library",
		type, trf_version());
}

enum trf_status trf_check_filter(const struct trf_filter *filter, struct trf_error *error)
{
	return filter ? trf_check_reserved("trf_filter", filter->reserved, sizeof(filter->reserved),
					   error)
		      : TRF_OK;
}

enum trf_status trf_options_copy(void *own, size_t own_size, size_t filter_offset,
				 const void *given, struct trf_error *error)
{
	size_t size = given ? *(const size_t *)given : sizeof(size);

	memset(own, 0, own_size);
	if (size < sizeof(size) || size > MOST_BYTES)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"the options' size field is %zu; set it to their sizeof", size);
	if (!given)
		return TRF_OK;

	size_t unknown = first_set_byte(given, own_size, size);
	if (unknown < size)
		return trf_fail(
			error, TRF_ERROR_ARGUMENT,
			"the options set a field at byte %zu, but libtracefold %s knows only %zu bytes; zero it, or use a newer library",
			unknown, trf_version(), own_size);
	size = size < own_size ? size : own_size;
	memcpy(own, given, size);
	*(size_t *)own = size;
	return trf_check_filter(filter_offset ? (void *)((char *)own + filter_offset) : NULL,
				error);
}
