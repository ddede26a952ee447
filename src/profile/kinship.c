#include "profile/kinship.h"

#include "binary/space/image_names.h"
#include "binary/symbols/name.h"

enum { BOTH_SIDES = 3, HAS_COMMON_FORM = 4 };

struct form {
	const char *whole, *part;
	size_t part_length;
	uint64_t seed; /* Differs for functions and images, so that their hashes do too. */
};

static struct form form_of_name(const char *name)
{
	return (struct form){name, name, trf_name_length_without_notes(name), 0};
}

static struct form form_of_image(const char *image)
{
	struct form form = {.whole = image, .seed = 1};

	form.part = trf_image_file_name(image, &form.part_length);
	return form;
}

static uint64_t short_key(struct form form)
{
	return trf_hash_bytes(form.part, form.part_length, form.seed);
}

static bool mark(struct trf_map *map, uint64_t key, unsigned bits)
{
	return trf_map_set(map, key, trf_map_get(map, key) | bits);
}

static bool add_form(struct trf_kinship *kinship, struct form form, unsigned bits)
{
	size_t length = strlen(form.whole);

	if (length > form.part_length) {
		uint64_t key = trf_hash_bytes(form.whole, length, form.seed);

		if (!mark(&kinship->long_forms, key, bits))
			return false;
		if (trf_map_get(&kinship->long_forms, key) == BOTH_SIDES)
			bits |= HAS_COMMON_FORM;
	}
	return mark(&kinship->short_forms, short_key(form), bits);
}

bool trf_kinship_init(struct trf_kinship *kinship, const struct trf_profile *const profiles[2])
{
	*kinship = (struct trf_kinship){0};
	for (unsigned side = 0; side < 2; side++)
		TRF_EACH(function, &profiles[side]->functions)
			if (!add_form(kinship, form_of_name(function->name), 1U << side) ||
			    !add_form(kinship, form_of_image(function->image), 1U << side))
				return false;
	return true;
}

void trf_kinship_free(struct trf_kinship *kinship)
{
	trf_map_free(&kinship->short_forms);
	trf_map_free(&kinship->long_forms);
}

static void shorten(const struct trf_kinship *kinship, struct form form, char *text)
{
	if (trf_map_get(&kinship->short_forms, short_key(form)) != BOTH_SIDES)
		return;
	memmove(text, form.part, form.part_length);
	text[form.part_length] = '\0';
}

void trf_kinship_rename(const struct trf_kinship *kinship, char *name, char *image)
{
	shorten(kinship, form_of_name(name), name);
	shorten(kinship, form_of_image(image), image);
}
