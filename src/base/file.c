#include "base/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static enum trf_status blame_errno(const char *path, struct trf_error *error)
{
	enum trf_status status = errno == ENOMEM ? TRF_ERROR_MEMORY : TRF_ERROR_IO;

	return trf_fail(
		error, status, "%s: %s", path,
		errno == E2BIG
			? "a pipe may bring half of the machine's memory, which is the limit; save it to a file"
			: strerror(errno));
}

static enum trf_status check_kind(const struct stat *facts, const char *path,
				  struct trf_error *error)
{
	return S_ISREG(facts->st_mode)
		       ? TRF_OK
		       : trf_fail(error, TRF_ERROR_IO, "%s: %s", path,
				  S_ISDIR(facts->st_mode) ? "is a folder" : "not a regular file");
}

static enum trf_status map(int descriptor, const char *path, struct trf_file *file,
			   struct trf_error *error)
{
	struct stat facts;

	if (fstat(descriptor, &facts) != 0)
		return blame_errno(path, error);
	TRF_TRY(check_kind(&facts, path, error));
	file->changed_s = (double)facts.st_mtim.tv_sec + (double)facts.st_mtim.tv_nsec / 1e9;
	if (facts.st_size > 0) {
		void *data = mmap(NULL, facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);

		if (data == MAP_FAILED)
			return blame_errno(path, error);
		file->data = data;
		file->size = facts.st_size;
	}
	file->device = facts.st_dev;
	file->inode = facts.st_ino;
	file->path = strdup(path);
	return file->path ? TRF_OK : trf_no_memory(error);
}

/* Closes @p descriptor. If that is negative, errno says why. */
static enum trf_status adopt(int descriptor, const char *path, struct trf_file *file,
			     struct trf_error *error)
{
	*file = (struct trf_file){0};
	if (descriptor < 0)
		return blame_errno(path, error);

	enum trf_status status = map(descriptor, path, file, error);
	close(descriptor);
	if (status != TRF_OK)
		trf_file_close(file);
	return status;
}

enum trf_status trf_file_open(const char *path, struct trf_file *file, struct trf_error *error)
{
	struct stat facts;

	/*
	 * Paths come from recordings too: opening a device can set it off, and a FIFO would wait.
	 */
	*file = (struct trf_file){0};
	if (stat(path, &facts) == 0)
		TRF_TRY(check_kind(&facts, path, error));
	return adopt(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), path, file, error);
}

/* Copies a stream to a file in memory, and closes it. Returns the copy, or -1 and errno. */
static int spool(int stream)
{
	char buffer[1 << 16];
	int copy = stream < 0 ? -1 : memfd_create("tracefold", MFD_CLOEXEC);
	ssize_t size = copy < 0 ? -1 : 1;

	/* An endless stream must not take the machine down, so stop at half of its memory. */
	for (int64_t room = sysconf(_SC_PHYS_PAGES) / 2 * getpagesize(); size > 0; room -= size) {
		size = TEMP_FAILURE_RETRY(read(stream, buffer, sizeof(buffer)));
		if (size >= 0)
			errno = size > room ? E2BIG : ENOSPC; /* A short write sets no errno. */
		if (size > room || (size > 0 && write(copy, buffer, size) != size))
			size = -1;
	}

	int cause = errno;
	if (stream >= 0)
		close(stream);
	if (size < 0 && copy >= 0)
		close(copy);
	errno = cause;
	return size < 0 ? -1 : copy;
}

enum trf_status trf_file_open_descriptor(int descriptor, const char *name, struct trf_file *file,
					 struct trf_error *error)
{
	struct stat facts;
	int input = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
	bool is_file = input >= 0 && fstat(input, &facts) == 0 && S_ISREG(facts.st_mode) &&
		       lseek(input, 0, SEEK_CUR) == 0;

	return adopt(is_file ? input : spool(input), name, file, error);
}

enum trf_status trf_file_read(const char *path, struct trf_file *file, struct trf_error *error)
{
	return adopt(spool(open(path, O_RDONLY | O_CLOEXEC)), path, file, error);
}

enum trf_status trf_file_open_any(const char *path, struct trf_file *file, struct trf_error *error)
{
	struct stat facts;

	if (!strcmp(path, "-"))
		return trf_file_open_descriptor(STDIN_FILENO, "standard input", file, error);
	if (stat(path, &facts) == 0 && S_ISFIFO(facts.st_mode))
		return trf_file_read(path, file, error);
	return trf_file_open(path, file, error);
}

enum trf_status trf_file_copy(const char *name, const void *bytes, size_t size,
			      struct trf_file *file, struct trf_error *error)
{
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	*file = (struct trf_file){0};
	if (copy == MAP_FAILED)
		return trf_no_memory(error);
	*file = (struct trf_file){
		.path = strdup(name), .data = memcpy(copy, bytes, size), .size = size};
	if (file->path)
		return TRF_OK;
	trf_file_close(file);
	return trf_no_memory(error);
}

void trf_file_close(struct trf_file *file)
{
	if (file->data)
		munmap((void *)file->data, file->size);
	free(file->path);
	*file = (struct trf_file){0};
}

const char *trf_path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *trf_path_beside(char *path, size_t room, const char *file, const char *name)
{
	snprintf(path, room, "%.*s%s", (int)(trf_path_name(file) - file), file, name);
	return path;
}
