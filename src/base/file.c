#include "base/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static enum trf_status map(int descriptor, const char *path, struct trf_file *file,
			   struct trf_error *error)
{
	struct stat facts;

	if (fstat(descriptor, &facts) != 0)
		return trf_fail(error, TRF_ERROR_IO, "%s: %s", path, strerror(errno));
	if (!S_ISREG(facts.st_mode))
		return trf_fail(error, TRF_ERROR_IO, "%s: %s", path,
				S_ISDIR(facts.st_mode) ? "is a folder" : "not a regular file");
	if (facts.st_size > 0) {
		void *data = mmap(NULL, facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);

		if (data == MAP_FAILED)
			return trf_fail(error, TRF_ERROR_IO, "%s: %s", path, strerror(errno));
		file->data = data;
		file->size = facts.st_size;
	}
	file->device = facts.st_dev;
	file->inode = facts.st_ino;
	file->path = strdup(path);
	return file->path ? TRF_OK : trf_no_memory(error);
}

enum trf_status trf_file_open(const char *path, struct trf_file *file, struct trf_error *error)
{
	*file = (struct trf_file){0};

	/* Paths come from recordings too, and opening a FIFO would wait for a writer. */
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (descriptor < 0)
		return trf_fail(error, TRF_ERROR_IO, "%s: %s", path, strerror(errno));

	enum trf_status status = map(descriptor, path, file, error);
	close(descriptor);
	if (status != TRF_OK)
		trf_file_close(file);
	return status;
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
