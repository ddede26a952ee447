#include "output.h"

#include "base/error.h"
#include "format/perf/file/header.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LETTERS = 6, PATH_ROOM = PATH_MAX + NAME_MAX + 16 };

/* Leaves @p letters empty if the file is no recording with a folder of jitdumps. */
static void read_folder_letters(const char *path, char letters[LETTERS + 1])
{
	struct trf_perf_header header = {0};
	struct trf_file file;
	const char *note;

	*letters = 0;
	if (trf_file_open(path, &file, NULL) == TRF_OK && trf_perf_recognise(&file) &&
	    trf_perf_header_read(&header, &file, NULL) == TRF_OK && header.cpu_description &&
	    (note = strstr(header.cpu_description, "; " JIT_FOLDER_NOTE)))
		sscanf(note, "; " JIT_FOLDER_NOTE "%6[0-9A-Za-z]", letters);
	trf_perf_header_free(&header);
	trf_file_close(&file);
}

static bool has_copy_beside(const char *path, off_t size, const char *letters)
{
	char other[PATH_ROOM], other_letters[LETTERS + 1] = "";
	DIR *folder = opendir(trf_path_beside(other, sizeof(other), path, "."));
	struct stat file;

	for (const struct dirent *entry;
	     folder && strcmp(letters, other_letters) != 0 && (entry = readdir(folder));)
		if (!stat(trf_path_beside(other, sizeof(other), path, entry->d_name), &file) &&
		    file.st_size == size)
			read_folder_letters(other, other_letters);
	if (folder)
		closedir(folder);
	return !strcmp(letters, other_letters);
}

/* Whatever else the user has put there stays, and so does the folder then. */
static void remove_jitdumps(const char *output, const char *letters)
{
	char path[PATH_ROOM];

	snprintf(path, sizeof(path), "%s" JIT_FOLDER_INFIX "%s", output, letters);

	DIR *folder = opendir(path);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (!fnmatch("jit-*.dump", entry->d_name, 0) ||
		    !fnmatch("perf-*.map", entry->d_name, 0))
			unlinkat(dirfd(folder), entry->d_name, 0);
	closedir(folder);
	rmdir(path);
}

static enum trf_status keep_as_old(const char *path, struct trf_error *error)
{
	char old[PATH_ROOM], letters[LETTERS + 1] = "";
	struct stat replaced;

	snprintf(old, sizeof(old), "%s.old", path);
	if (!lstat(old, &replaced) && S_ISREG(replaced.st_mode) && replaced.st_nlink == 1)
		read_folder_letters(old, letters);
	if (rename(path, old))
		return trf_fail(error, TRF_ERROR_IO, "cannot keep %s as %s: %m", path, old);
	if (*letters && !has_copy_beside(path, replaced.st_size, letters))
		remove_jitdumps(path, letters);
	return TRF_OK;
}

/* Leaves @p is_claimed false if the path must be opened again. */
static enum trf_status try_to_claim(const char *path, int descriptor, bool *is_claimed,
				    struct trf_error *error)
{
	struct stat opened, named;

	/* Some file systems have no locks, and then nothing tells that a file is in use. */
	if (flock(descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return trf_fail(error, TRF_ERROR_IO,
				"another recording is being written to %s; choose a file with -o",
				path);
	if (fstat(descriptor, &opened) || stat(path, &named) || named.st_ino != opened.st_ino)
		return TRF_OK;
	*is_claimed = !opened.st_size && (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY;
	return *is_claimed ? TRF_OK : keep_as_old(path, error);
}

enum trf_status output_claim(const char *path, int *descriptor, struct trf_error *error)
{
	for (;;) {
		struct stat existing;
		bool exists = !stat(path, &existing);
		bool is_claimed = exists && S_ISCHR(existing.st_mode);

		if (exists && !is_claimed && !S_ISREG(existing.st_mode))
			return trf_fail(error, TRF_ERROR_IO, "%s: not a regular file", path);

		/* Private, like perf's: a trace tells much about a program's data. */
		int access = exists && existing.st_size ? O_RDONLY : O_WRONLY | O_CREAT;
		*descriptor = open(path, access | O_CLOEXEC, 0600);
		if (*descriptor < 0 && access == O_RDONLY) { /* It may be another user's. */
			if (errno != ENOENT)
				TRF_TRY(keep_as_old(path, error));
			continue;
		}
		if (*descriptor < 0)
			return trf_fail(error, TRF_ERROR_IO, "cannot write %s: %m", path);

		enum trf_status status =
			is_claimed ? TRF_OK : try_to_claim(path, *descriptor, &is_claimed, error);
		if (is_claimed)
			return TRF_OK;
		close(*descriptor);
		TRF_TRY(status);
	}
}
