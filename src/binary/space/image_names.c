#include "binary/space/image_names.h"

#include "binary/symbols/name.h"

#include <stdio.h>
#include <string.h>

enum { SHOWN_DIGITS = 8 };

/* How many characters the paths have in common at their ends. */
static size_t common_end(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b), count = 0;

	while (count < TRF_MIN(a_length, b_length) &&
	       a[a_length - 1 - count] == b[b_length - 1 - count])
		count++;
	return count;
}

/* By file name, and then by the path read backwards, so that the most alike are neighbours. */
static int by_ending(const void *left, const void *right)
{
	const char *a = ((const struct trf_image_name *)left)->path;
	const char *b = ((const struct trf_image_name *)right)->path;
	size_t count = common_end(a, b), a_rest = strlen(a) - count, b_rest = strlen(b) - count;
	int order = strcmp(trf_path_name(a), trf_path_name(b));

	return order ? order : TRF_ORDER(a_rest ? a[a_rest - 1] : 0, b_rest ? b[b_rest - 1] : 0);
}

static bool has_id(const struct trf_image_name *image)
{
	return image->build_id && image->build_id->size;
}

static bool are_one_binary(const struct trf_image_name *a, const struct trf_image_name *b)
{
	return has_id(a) && has_id(b) ? trf_build_id_equal(a->build_id, b->build_id)
				      : !strcmp(a->path, b->path);
}

/* Among @p count images with one file name. */
static bool lengthen(const struct trf_image_name *images, size_t count, size_t index)
{
	const struct trf_image_name *image = &images[index];
	size_t length = strlen(image->path), common = 0;
	bool needs_id = false;
	char *name;

	for (int step = -1; step <= 1; step += 2) {
		size_t other = index + step;

		while (other < count && are_one_binary(image, &images[other]))
			other += step;
		if (other < count && !strcmp(image->path, images[other].path))
			needs_id = true;
		else if (other < count)
			common = TRF_MAX(common, common_end(image->path, images[other].path));
	}

	const char *slash =
		needs_id ? strrchr(image->path, '/')
			 : memrchr(image->path, '/', length - common - (common < length));
	if (asprintf(&name, "%s%s%.*s", slash ? slash + 1 : image->path, needs_id ? "#" : "",
		     SHOWN_DIGITS, needs_id ? trf_build_id_text(image->build_id).hex : "") < 0)
		return false;
	free(*image->name);
	*image->name = name;
	return true;
}

bool trf_image_names_settle(trf_image_names *images)
{
	TRF_SORT(images, by_ending);
	for (size_t first = 0, end; first < images->count; first = end) {
		const struct trf_image_name *group = &images->items[first];
		bool differ = false;

		for (end = first + 1;
		     end < images->count &&
		     !strcmp(trf_path_name(group->path), trf_path_name(images->items[end].path));
		     end++)
			differ |= !are_one_binary(&images->items[end - 1], &images->items[end]);
		for (size_t i = 0; differ && i < end - first; i++)
			if (!lengthen(group, end - first, i))
				return false;
	}
	return true;
}

const char *trf_image_file_name(const char *image, size_t *length)
{
	const char *name = trf_path_name(image), *sign = strrchr(name, '#');
	bool has_build_id = sign && strspn(sign + 1, "0123456789abcdef") == SHOWN_DIGITS;

	*length = has_build_id ? (size_t)(sign - name) : strlen(name);
	return name;
}

bool trf_image_is_called(const char *image, const char *wanted)
{
	size_t length;
	const char *name = trf_image_file_name(image, &length);

	return trf_path_matches(wanted, image) || trf_path_matches(image, wanted) ||
	       (strlen(wanted) == length && !memcmp(wanted, name, length));
}
