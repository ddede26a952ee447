#include "binary/space/wanted.h"

#include "base/error.h"
#include "binary/space/image_names.h"
#include "binary/symbols/name.h"

#include <string.h>

struct span {
	const char *start, *end;
};

static struct span span_of(const char *text, size_t length)
{
	return (struct span){text, text + length};
}

static enum trf_status compile(struct trf_wanted *wanted, const char *text, struct trf_error *error)
{
	char cause[128];

	if (!(wanted->name = strndup(text + 1, strlen(text) - 2)))
		return trf_no_memory(error);

	int failure = regcomp(&wanted->pattern, wanted->name, REG_EXTENDED | REG_NOSUB);
	wanted->is_pattern = !failure;
	if (!failure)
		return TRF_OK;
	if (failure == REG_ESPACE)
		return trf_no_memory(error);
	regerror(failure, &wanted->pattern, cause, sizeof(cause));
	return trf_fail(error, TRF_ERROR_ARGUMENT, "%s is not a regular expression: %s", text,
			cause);
}

enum trf_status trf_wanted_init(struct trf_wanted *wanted, const char *text,
				struct trf_modules *modules, struct trf_error *error)
{
	*wanted = (struct trf_wanted){.modules = modules};
	if (!text)
		return TRF_OK;
	if (strlen(text) > 2 && *text == '/' && text[strlen(text) - 1] == '/')
		return compile(wanted, text, error);
	wanted->name = trf_is_mangled(text) ? trf_function_name(text) : strdup(text);
	if (!wanted->name)
		return trf_no_memory(error);
	trf_name_drop_clone(wanted->name);

	const char *sign = strrchr(wanted->name, '@');
	wanted->image = sign ? sign + 1 : NULL;
	return TRF_OK;
}

void trf_wanted_free(struct trf_wanted *wanted)
{
	if (wanted->is_pattern)
		regfree(&wanted->pattern);
	free(wanted->name);
	*wanted = (struct trf_wanted){0};
}

/* Past the bracket that closes the one at the start, or NULL. */
static const char *past_brackets(struct span text, char close)
{
	int depth = 0;

	for (const char *at = text.start; at < text.end; at++) {
		bool is_arrow = *at == '>' && at > text.start && at[-1] == '-';

		depth += (*at == *text.start) - (*at == close && !is_arrow);
		if (!depth)
			return at + 1;
	}
	return NULL;
}

/* Past what a user may leave out here: <int>, Rust's ::<T>, Go's [...], [abi:cxx11]. Or NULL. */
static const char *past_arguments(struct span name, const char *at)
{
	size_t operator_length = strlen("operator");
	const char *word_end = at - (at > name.start && at[-1] == '<');

	if (at == name.start || ((size_t)(word_end - name.start) >= operator_length &&
				 !memcmp(word_end - operator_length, "operator", operator_length)))
		return NULL;
	if (name.end - at > 2 && !memcmp(at, "::<", 3))
		at += 2;
	else if (name.end - at > 1 && !memcmp(at, " <", 2))
		at++;
	return *at == '<' || *at == '[' ? past_brackets((struct span){at, name.end}, *at + 2)
					: NULL;
}

/* Whether these parameters are the name's own, and not those of a function around a lambda. */
static bool are_own_parameters(struct span rest)
{
	const char *after = *rest.start == '(' ? past_brackets(rest, ')') : NULL;

	return after && !memmem(after, rest.end - after, "::", 2);
}

/* What is left of @p name after @p wanted, or NULL if it does not start so. */
static const char *past_wanted(struct span name, struct span wanted)
{
	const char *at = name.start;

	while (at < name.end) {
		const char *past = past_arguments(name, at);

		if (wanted.start < wanted.end && *at == *wanted.start &&
		    (!past ||
		     past_arguments((struct span){wanted.start - 1, wanted.end}, wanted.start))) {
			at++, wanted.start++;
		} else if (past) {
			at = past;
		} else {
			break;
		}
	}
	return wanted.start == wanted.end ? at : NULL;
}

/* "ns::f" matches "ns::f(int) const", and "int ns::f<int>(int)" as a template's name has it. */
static bool is_called(struct span name, struct span wanted)
{
	bool has_parameters = memchr(wanted.start, '(', wanted.end - wanted.start);

	for (const char *start = name.start; start;) {
		const char *rest = past_wanted((struct span){start, name.end}, wanted);

		if (rest && (rest == name.end ? start == name.start || has_parameters
					      : are_own_parameters((struct span){rest, name.end})))
			return true;
		start = memchr(start, ' ', name.end - start);
		start = start ? start + 1 : NULL;
	}
	return false;
}

static bool is_listed(const char *list, struct span wanted)
{
	for (;;) {
		const char *next = strstr(list, TRF_SHARED_SEPARATOR);

		if (is_called(span_of(list, next ? (size_t)(next - list) : strlen(list) - 1),
			      wanted))
			return true;
		if (!next)
			return false;
		list = next + strlen(TRF_SHARED_SEPARATOR);
	}
}

/* A note that is given must be the name's. */
static bool has_name(const char *name, struct span wanted)
{
	const char *notes = name + trf_name_length_without_notes(name);
	const char *given = memmem(wanted.start, wanted.end - wanted.start, TRF_HOME_NOTE,
				   strlen(TRF_HOME_NOTE));
	const char *shared = strstr(notes, TRF_SHARED_NOTE);

	if (strlen(name) == (size_t)(wanted.end - wanted.start) &&
	    !memcmp(name, wanted.start, strlen(name)))
		return true;
	if (given)
		return !strncmp(notes, given, wanted.end - given) &&
		       is_called((struct span){name, notes}, (struct span){wanted.start, given});
	return is_called((struct span){name, notes}, wanted) ||
	       (shared && is_listed(shared + strlen(TRF_SHARED_NOTE), wanted));
}

static bool matches_text(const struct trf_wanted *wanted, const char *name, const char *image)
{
	if (wanted->is_pattern)
		return regexec(&wanted->pattern, name, 0, NULL, 0) == 0;
	return has_name(name, span_of(wanted->name, strlen(wanted->name))) ||
	       (wanted->image && image && trf_image_is_called(image, wanted->image) &&
		has_name(name, (struct span){wanted->name, wanted->image - 1}));
}

static bool matches_sharer(const struct trf_wanted *wanted, struct trf_module *module,
			   const char *name, const char *image)
{
	const struct trf_sharer *sharers;
	bool is_found = false;

	pthread_mutex_lock(&module->lock);
	size_t count = module->symbols ? trf_symbols_sharers(module->symbols, name, &sharers) : 0;
	pthread_mutex_unlock(&module->lock);
	while (!is_found && count--) {
		char *other = trf_function_name(sharers[count].symbol);

		if (!other)
			module->all->lacks_memory = true;
		is_found = other && matches_text(wanted, other, image);
		free(other);
	}
	return is_found;
}

bool trf_wanted_matches(const struct trf_wanted *wanted, const char *name, const char *image)
{
	if (!wanted->name || !name)
		return false;
	if (matches_text(wanted, name, image))
		return true;
	if (wanted->modules && strstr(name, TRF_SHARED_OTHERS))
		TRF_EACH(module, &wanted->modules->modules)
			if (matches_sharer(wanted, *module, name, image))
				return true;
	return false;
}
