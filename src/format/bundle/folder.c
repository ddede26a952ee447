#include "format/bundle/folder.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static enum trf_status cannot_write(const char *path, struct trf_error *error)
{
	return trf_fail(error, TRF_ERROR_IO, "cannot write %s: %s", path, strerror(errno));
}

static bool is_vacant(const char *path)
{
	DIR *listing = opendir(path);
	int entries = 0;

	if (!listing)
		return errno == ENOENT;
	while (entries <= 2 && readdir(listing))
		entries++;
	closedir(listing);
	return entries <= 2;
}

enum trf_status trf_folder_begin(struct trf_folder *folder, const char *path,
				 struct trf_error *error)
{
	if (!is_vacant(path))
		return trf_fail(error, TRF_ERROR_IO,
				"%s exists, and is not an empty folder; give a new one", path);
	if (!realpath(path, folder->path))
		snprintf(folder->path, sizeof(folder->path), "%s", path);
	for (size_t size = strlen(folder->path); size > 1 && folder->path[size - 1] == '/';)
		folder->path[--size] = 0;

	/* mkdtemp's folder is private, so the one that is kept is made inside it. */
	snprintf(folder->draft, sizeof(folder->draft), "%s.XXXXXX", folder->path);
	return mkdtemp(folder->draft) ? TRF_OK : cannot_write(path, error);
}

static bool locate(const struct trf_folder *folder, const char *name, char path[PATH_MAX])
{
	errno = ENAMETOOLONG;
	return snprintf(path, PATH_MAX, "%s/new/%s", folder->draft, name) < PATH_MAX &&
	       !strstr(name, "..");
}

bool trf_folder_has_room(const struct trf_folder *folder, const char *name)
{
	char path[PATH_MAX];

	return locate(folder, name, path) && access(path, F_OK) != 0 && errno == ENOENT;
}

enum trf_status trf_folder_create(const struct trf_folder *folder, const char *name,
				  struct trf_out *out, struct trf_error *error)
{
	char path[PATH_MAX];

	if (!locate(folder, name, path))
		return cannot_write(name, error);
	for (char *slash = path + strlen(folder->draft); (slash = strchr(slash + 1, '/'));) {
		*slash = 0;
		mkdir(path, 0777);
		*slash = '/';
	}
	*out = (struct trf_out){.stream = fopen(path, "wxe"), .progress = folder->progress};
	return out->stream ? TRF_OK : cannot_write(path, error);
}

enum trf_status trf_folder_close_file(struct trf_out *out, struct trf_error *error)
{
	FILE *stream = out->stream;
	enum trf_status status = trf_out_finish(out, error);

	return fclose(stream) != 0 && status == TRF_OK ? cannot_write("the output", error) : status;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
	(void)facts, (void)kind, (void)place;
	return remove(path);
}

enum trf_status trf_folder_end(const struct trf_folder *folder, enum trf_status status,
			       struct trf_error *error)
{
	char path[PATH_MAX];

	if (status == TRF_OK && (!locate(folder, "", path) || rename(path, folder->path) != 0))
		status = cannot_write(folder->path, error);
	nftw(folder->draft, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	return status;
}
