/* Comparing the names that users type with those in binaries. */
#ifndef TRF_CODE_NAME_H
#define TRF_CODE_NAME_H

#include <stdbool.h>
#include <string.h>

/* Whether the parameters at @p text are the name's own, not those of a function around a lambda. */
static inline bool trf_are_own_parameters(const char *text)
{
	if (*text != '(')
		return false;
	for (int depth = 0; *text && (depth += (*text == '(') - (*text == ')'));)
		text++;
	return !strstr(text, "::");
}

/* "ns::f" matches "ns::f(int) const", and "int ns::f(int)" as a template's name has it. */
static inline bool trf_function_matches(const char *name, const char *wanted)
{
	size_t length = strlen(wanted);

	for (const char *at = name; at; at = *at ? strchr(at + 1, ' ') : NULL) {
		const char *start = at + (at != name);

		if (!strncmp(start, wanted, length) &&
		    (trf_are_own_parameters(start + length) || (!start[length] && at == name)))
			return true;
	}
	return false;
}

/* "b/c.c" matches "/a/b/c.c", but not "/a/bb/c.c". */
static inline bool trf_path_matches(const char *path, const char *wanted)
{
	size_t length = path ? strlen(path) : 0, wanted_length = strlen(wanted);

	return path && length >= wanted_length && !strcmp(path + length - wanted_length, wanted) &&
	       (length == wanted_length || path[length - wanted_length - 1] == '/');
}

#endif
