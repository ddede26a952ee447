#include "query/calls/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_IN_MEMORY = 1 << 21 };

static const char *folder(void)
{
	const char *chosen = getenv("TMPDIR");

	return chosen && *chosen ? chosen : "/tmp";
}

static enum trf_status fail(struct trf_error *error)
{
	return trf_fail(
		error, TRF_ERROR_IO,
		"cannot sort the calls by strand in a temporary file in %s: %m; set TMPDIR, or choose fewer calls",
		folder());
}

static int open_nameless(void)
{
	char *path;

	if (asprintf(&path, "%s/tracefold-XXXXXX", folder()) < 0)
		return -1;

	int file = mkostemp(path, O_CLOEXEC);
	if (file >= 0)
		unlink(path);
	free(path);
	return file;
}

static enum trf_status write_out(struct trf_spool *spool, struct trf_error *error)
{
	const char *bytes = (const char *)spool->newest.items;
	size_t left = spool->newest.count * sizeof(*spool->newest.items);

	if (!spool->written && (spool->file = open_nameless()) < 0)
		return fail(error);
	spool->written += spool->newest.count;
	spool->newest.count = 0;
	for (ssize_t done; left; left -= done, bytes += done)
		if ((done = TEMP_FAILURE_RETRY(write(spool->file, bytes, left))) <= 0)
			return fail(error);
	return TRF_OK;
}

enum trf_status trf_spool_add(struct trf_spool *spool, const struct trf_call_event *events,
			      size_t count, struct trf_error *error)
{
	if (!count)
		return TRF_OK;
	if (spool->newest.count + count > MOST_IN_MEMORY && spool->newest.count)
		TRF_TRY(write_out(spool, error));
	if (!TRF_RESERVE(&spool->newest, spool->newest.count + count))
		return trf_no_memory(error);
	memcpy(spool->newest.items + spool->newest.count, events, count * sizeof(*events));
	spool->newest.count += count;
	return TRF_OK;
}

enum trf_status trf_spool_read(const struct trf_spool *spool, uint64_t first, size_t count,
			       struct trf_call_event *events, struct trf_error *error)
{
	size_t old = first < spool->written ? TRF_MIN(count, spool->written - first) : 0;
	size_t size = old * sizeof(*events);

	if (old && pread(spool->file, events, size, first * sizeof(*events)) != (ssize_t)size)
		return fail(error);
	if (count > old)
		memcpy(events + old, spool->newest.items + (first + old - spool->written),
		       (count - old) * sizeof(*events));
	return TRF_OK;
}

void trf_spool_free(struct trf_spool *spool)
{
	if (spool->written)
		close(spool->file);
	free(spool->newest.items);
}
