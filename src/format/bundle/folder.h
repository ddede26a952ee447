/* A new folder of files that appears whole or not at all. */
#ifndef TRF_FORMAT_BUNDLE_FOLDER_H
#define TRF_FORMAT_BUNDLE_FOLDER_H

#include "base/output/out.h"

#include <limits.h>

struct trf_folder {
	struct trf_stage progress;
	char path[PATH_MAX];
	char draft[PATH_MAX + 16];
};

/* Refuses a path that holds anything. */
enum trf_status trf_folder_begin(struct trf_folder *folder, const char *path,
				 struct trf_error *error);

/* Starts a file, and the folders above it. No @p name leads outside. End it with the next call. */
enum trf_status trf_folder_create(const struct trf_folder *folder, const char *name,
				  struct trf_out *out, struct trf_error *error);
enum trf_status trf_folder_close_file(struct trf_out *out, struct trf_error *error);

/* Whether @p name can be created as it is: it is new, and has no ".." in it. */
bool trf_folder_has_room(const struct trf_folder *folder, const char *name);

/*
 * Puts the folder in place if @p status is TRF_OK, and otherwise removes it. Returns the first
 * failure.
 */
enum trf_status trf_folder_end(const struct trf_folder *folder, enum trf_status status,
			       struct trf_error *error);

#endif
