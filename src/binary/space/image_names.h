/*
 * What binaries are called. That is the file name, unless different binaries have the same: then
 * it is as much of the path as tells them apart, "old/prog", or failing that "prog#BUILD-ID".
 */
#ifndef TRF_BINARY_SPACE_IMAGE_NAMES_H
#define TRF_BINARY_SPACE_IMAGE_NAMES_H

#include "binary/elf/binary.h"

struct trf_image_name {
	const char *path;
	const struct trf_build_id *build_id; /* May be NULL. */
	char **name;			     /* Freed and replaced if the file name will not do. */
};

typedef TRF_VECTOR(struct trf_image_name) trf_image_names;

/* Reorders @p images. False if memory ran out. */
bool trf_image_names_settle(trf_image_names *images);

/* The file name in an image's name. */
const char *trf_image_file_name(const char *image, size_t *length);

/* Whether a user who gives the name or path @p wanted can mean this image. */
bool trf_image_is_called(const char *image, const char *wanted);

#endif
