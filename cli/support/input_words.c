#include "support/input_words.h"

#include "support/options.h"

#include <stdlib.h>

/*
 * `dump`, `calls` and `explain` all take those of input_options. Only `calls` takes --inline, and
 * the page leaves it out for the other two.
 */
static bool shapes_input(const struct option_spec *spec)
{
	for (const struct option_spec *known = input_options; known->name; known++)
		if (known == spec)
			return spec->target != SHARED(open.jobs);
	return spec->target == SHARED(inlines);
}

static bool add_word(struct request *request, const char *dashes, const char *text)
{
	size_t count = 0;
	char *word;

	while (request->input_words && request->input_words[count])
		count++;

	const char **words = reallocarray(request->input_words, count + 2, sizeof(*words));
	if (!words)
		return false;
	request->input_words = words;
	words[count] = asprintf(&word, "%s%s", dashes, text) < 0 ? NULL : word;
	words[count + 1] = NULL;
	return words[count];
}

bool keep_input_words(struct request *request, const struct option_spec *spec, const char *value)
{
	if (!shapes_input(spec))
		return true;
	return (spec->letter ? add_word(request, "-", (char[]){spec->letter, 0})
			     : add_word(request, "--", spec->name)) &&
	       (!spec->value_name || add_word(request, "", value));
}

void free_input_words(struct request *request)
{
	for (const char **word = request->input_words; word && *word; word++)
		free((void *)*word);
	free(request->input_words);
}
