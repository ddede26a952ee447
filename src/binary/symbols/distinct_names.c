/* Choosing for each of some names the least detail that tells it from the others. */
#include "base/map.h"
#include "binary/symbols/short_name.h"

#include <stdlib.h>
#include <string.h>

struct naming {
	const char *const *names;
	size_t count;
	struct choice {
		char *text;
		uint32_t twin; /* The first with the same full name. */
		bool is_open, is_shared;
	} *choices;
};

static bool find_twins(struct naming *naming)
{
	struct trf_map seen = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < naming->count; i++) {
		uint64_t key = trf_hash_text(naming->names[i], 0);
		uint32_t found = TRF_MAP_FIND(&seen, key, other,
					      !strcmp(naming->names[other], naming->names[i]));

		naming->choices[i] =
			(struct choice){.twin = found ? found - 1 : i, .is_open = !found};
		ok = found || trf_map_set(&seen, key, i + 1);
	}
	trf_map_free(&seen);
	return ok;
}

/* Words the open names at @p detail, and settles those that then equal no other. */
static bool try_detail(struct naming *naming, enum trf_name_detail detail, bool *is_settled)
{
	struct choice *choices = naming->choices;
	struct trf_map seen = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < naming->count; i++) {
		if (choices[i].twin != i)
			continue;
		if (choices[i].is_open) {
			free(choices[i].text);
			choices[i].text = trf_name_at_detail(naming->names[i], detail);
		}
		if (!(ok = choices[i].text))
			break;

		uint64_t key = trf_hash_text(choices[i].text, 0);
		uint32_t found = TRF_MAP_FIND(&seen, key, other,
					      !strcmp(choices[other].text, choices[i].text));
		choices[i].is_shared = found;
		if (found)
			choices[found - 1].is_shared = true;
		else
			ok = trf_map_set(&seen, key, i + 1);
	}
	*is_settled = true;
	for (size_t i = 0; i < naming->count; i++) {
		choices[i].is_open &= choices[i].is_shared;
		*is_settled &= !choices[i].is_open;
	}
	trf_map_free(&seen);
	return ok;
}

static char **pack(const struct naming *naming)
{
	size_t size = (naming->count + 1) * sizeof(char *);

	for (size_t i = 0; i < naming->count; i++)
		size += naming->choices[i].text ? strlen(naming->choices[i].text) + 1 : 0;

	char **texts = malloc(size);
	if (!texts)
		return NULL;

	char *at = (char *)(texts + naming->count);
	for (size_t i = 0; i < naming->count; i++) {
		const struct choice *choice = &naming->choices[i];

		texts[i] = choice->text ? at : texts[choice->twin];
		if (choice->text)
			at = stpcpy(at, choice->text) + 1;
	}
	return texts;
}

char **trf_short_names(const char *const *names, size_t count)
{
	struct naming naming = {names, count, calloc(count + 1, sizeof(struct choice))};
	bool ok = naming.choices && find_twins(&naming), is_settled = false;

	for (unsigned detail = 0; ok && !is_settled && detail <= TRF_NAME_FULL; detail++)
		ok = try_detail(&naming, detail, &is_settled);

	char **texts = ok ? pack(&naming) : NULL;
	for (size_t i = 0; naming.choices && i < count; i++)
		free(naming.choices[i].text);
	free(naming.choices);
	return texts;
}
