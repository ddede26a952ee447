#include "choice.h"

#include <string.h>

const char *take_choice(void *choice, const char *value)
{
	struct choice *own = choice;
	const char *word = own->words;

	for (own->index = 0;; own->index++) {
		size_t length = strcspn(word, "|");

		if (length == strlen(value) && !strncasecmp(word, value, length))
			return NULL;
		if (!word[length])
			return own->words;
		word += length + 1;
	}
}
