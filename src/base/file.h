/* Input files, mapped whole and read-only. */
#ifndef TRF_BASE_FILE_H
#define TRF_BASE_FILE_H

#include <tracefold/status.h>

#include <stddef.h>
#include <stdint.h>

struct trf_file {
	char *path;
	const uint8_t *data; /* NULL if the file is empty. */
	size_t size;
	uint64_t device, inode;
	double changed_s; /* Since 1970; 0 unless it is mapped. */
};

/* Maps a regular file; anything else is refused without blocking. */
enum trf_status trf_file_open(const char *path, struct trf_file *file, struct trf_error *error);

/* Also takes a pipe, or "-" for standard input, and reads that to its end. */
enum trf_status trf_file_open_any(const char *path, struct trf_file *file, struct trf_error *error);

/* What is left to read from @p descriptor, which stays open. */
enum trf_status trf_file_open_descriptor(int descriptor, const char *name, struct trf_file *file,
					 struct trf_error *error);

/* Reads a file that has no size, as those of /proc, to its end. */
enum trf_status trf_file_read(const char *path, struct trf_file *file, struct trf_error *error);

/* A file made of a copy of @p size bytes, at least one. Its inode is 0. */
enum trf_status trf_file_copy(const char *name, const void *bytes, size_t size,
			      struct trf_file *file, struct trf_error *error);

/* Accepts a zeroed file, and one whose opening failed. */
void trf_file_close(struct trf_file *file);

/* The part of @p path after its last slash. */
const char *trf_path_name(const char *path);

/* The path of @p name in the folder that holds @p file, cut to fit into @p room. */
char *trf_path_beside(char *path, size_t room, const char *file, const char *name);

#endif
