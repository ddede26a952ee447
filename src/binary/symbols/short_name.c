#include "binary/symbols/short_name.h"

#include "base/vector.h"
#include "binary/symbols/name.h"

#include <string.h>

#define ELLIPSIS "..."
enum { ELLIPSIS_WIDTH = sizeof(ELLIPSIS) - 1, MOST_NESTING = 8 };

/* Reading names */

static bool is_word(char character)
{
	return character == '_' || character == '$' || (character & 0x80) ||
	       (character >= '0' && character <= '9') ||
	       ((character | 0x20) >= 'a' && (character | 0x20) <= 'z');
}

/* The length of @p word if it comes next, or 0. */
static size_t match(const char *at, const char *end, const char *word)
{
	size_t length = *at == *word ? strlen(word) : 0;

	return length && (size_t)(end - at) >= length && !memcmp(at, word, length) ? length : 0;
}

static size_t match_any(const char *at, const char *end, const char *const *words)
{
	size_t length = 0;

	while (*words && !length)
		length = match(at, end, *words++);
	return length;
}

/* The length of "operator" and its sign, which may look like a bracket, or 0. */
static size_t operator_length(const char *start, const char *at, const char *end)
{
	static const char *const signs[] = {"()", "[]",	    "<=>",	 "<<=", ">>=", "->*",
					    "<<", ">>",	    "<=",	 ">=",	"->",  "<",
					    ">",  " new[]", " delete[]", NULL};
	size_t length = match(at, end, "operator");

	if (!length || (at > start && is_word(at[-1])) || is_word(at[length]))
		return 0;

	size_t sign = match_any(at + length, end, signs);
	return length +
	       (sign ?: TRF_MIN(strspn(at + length, "+-*/%^&|~!=,"), (size_t)(end - at) - length));
}

/* Past the bracket that closes the one at @p open. NULL if none does. */
static const char *group_end(const char *open, const char *end)
{
	size_t depth = 0, round = 0;

	for (const char *at = open; at < end; at++) {
		size_t length = operator_length(open, at, end) ?: match(at, end, "->");

		/* Between round brackets, < and > may be comparisons. */
		if (length)
			at += length - 1;
		else if (*at == '(' || *at == ')')
			round += *at == '(' ? 1 : -1;
		else if (!round && strchr("<[{", *at))
			depth++;
		else if (!round && strchr(">]}", *at))
			depth--;
		if (!depth && !round)
			return at + 1;
	}
	return NULL;
}

/* The next place outside brackets. */
static const char *step(const char *start, const char *at, const char *end)
{
	size_t length = operator_length(start, at, end);

	return length ? at + length : strchr("<([{", *at) ? group_end(at, end) ?: end : at + 1;
}

/* Of "example.com/app/" in Go's example.com/app/store.Get. */
static size_t import_path_length(const char *name, const char *end)
{
	const char *package = name, *at = name;

	for (; at < end && (is_word(*at) || strchr("./-~%", *at)); at++) {
		if (*at == '/')
			package = at + 1;
	}
	if (!is_word(*name) || (at < end && *at != '(' && *at != '['))
		return 0;
	return memchr(package, '.', at - package) ? package - name : 0;
}

/* Leaving parts out */

struct shortener {
	char *out; /* It never gets ahead of the input. */
	bool has_parameters, has_scopes;
	unsigned nesting;
};

static const char *copy(struct shortener *to, const char *at, const char *end)
{
	to->out = mempcpy(to->out, at, end - at);
	return end;
}

/* NOLINTBEGIN(misc-no-recursion): it goes no deeper than MOST_NESTING. */
static void shorten(struct shortener *to, const char *start, const char *end, unsigned levels);

static void keep_group(struct shortener *to, const char *open, const char *close, unsigned levels)
{
	*to->out++ = *open;
	shorten(to, open + 1, close - 1, levels);
	*to->out++ = close[-1];
}

/* Rust's <Type as Trait> becomes Type. */
static void keep_self_type(struct shortener *to, const char *open, const char *close)
{
	const char *at = open + 1;

	while (at < close - 1 && !match(at, close, " as "))
		at = step(open, at, close - 1);
	shorten(to, open + 1, at, 0);
}

static const char *take_parameters(struct shortener *to, const char *open, const char *close,
				   const char *end, unsigned levels)
{
	static const char *const qualifiers[] = {" const", " volatile", " &&", " &", NULL};
	const char *after = close;

	for (size_t length; (length = match_any(after, end, qualifiers));)
		after += length;
	if (to->has_parameters || to->nesting > 1) {
		keep_group(to, open, close, levels ? levels - 1 : 0);
		copy(to, close, after);
	}
	return after;
}

static const char *take_lambda(struct shortener *to, const char *open, const char *close,
			       const char *end)
{
	const char *number = memrchr(open, '#', close - open) ?: close - 1;

	copy(to, open, open + strlen("{lambda"));
	copy(to, number, close);
	return close + match(close, end, "::operator()");
}

/* What says nothing to people. */
static size_t noise_length(const struct shortener *to, const char *at, const char *end)
{
	static const char *const scopes[] = {"(anonymous namespace)::", "__cxx11::", "__1::", NULL};

	if (to->has_scopes)
		return 0;
	if (match(at, end, "[abi:"))
		return (group_end(at, end) ?: at) - at;
	return match_any(at, end, scopes);
}

/* Where the group at @p at opens, if it holds template arguments: f<T>, f::<T> or Go's F[T]. */
static const char *find_arguments(const char *start, const char *at, const char *end,
				  bool follows_name)
{
	if (follows_name && (match(at, end, "::<") || match(at, end, " <"))) {
		const char *open = strchr(at, '<'), *close = group_end(open, end);

		if (*at == ' ')
			return is_word(at[-1]) ? NULL : open;
		return close && (close == end || match(close, end, "::")) ? open : NULL;
	}
	if (*at == '[')
		return follows_name && at[1] != ']' && memchr(start, '.', at - start) ? at : NULL;
	return follows_name && *at == '<' ? at : NULL;
}

/* Keeps so many @p levels of template arguments. */
static void shorten(struct shortener *to, const char *start, const char *end, unsigned levels)
{
	char *begin = to->out, *after_type = begin;
	bool follows_name = false, follows_arguments = false, in_operator = false;
	const char *at = ++to->nesting > MOST_NESTING ? copy(to, start, end) : start;

	while (at < end) {
		size_t noise =
			at > start && is_word(at[-1]) && *at != '[' ? 0 : noise_length(to, at, end);
		size_t sign = operator_length(start, at, end);
		const char *arguments = find_arguments(start, at, end, follows_name);
		const char *open = arguments ?: at;
		const char *close = strchr("<([{", *open) ? group_end(open, end) : at + 1;
		bool was_template = follows_arguments;

		follows_arguments = false;
		if (noise) {
			at += noise;
		} else if (!close) {
			at = copy(to, at, end);
		} else if (sign) {
			at = copy(to, at, at + sign);
			follows_name = in_operator = true;
		} else if (arguments) {
			if (levels) {
				copy(to, at, open);
				keep_group(to, open, close, levels - 1);
			}
			at = close;
			follows_arguments = true;
		} else if (*at == '(' && follows_name) {
			at = take_parameters(to, at, close, end, levels);
			/* Only the name of a template starts with its return type. */
			if (was_template && to->nesting == 1) {
				memmove(begin, after_type, to->out - after_type);
				to->out -= after_type - begin;
				after_type = begin;
			}
		} else if (*at == '<' && at == start && match(close, end, "::")) {
			if (levels)
				keep_group(to, at, close, levels - 1);
			else
				keep_self_type(to, at, close);
			at = close;
		} else if (match(at, end, "{lambda(")) {
			at = take_lambda(to, at, close, end);
			follows_name = true;
		} else if (match(at, end, "(*") && memchr(start, '.', at - start)) {
			/* A Go method's receiver, whose type may have arguments. */
			const char *bracket = levels ? NULL : memchr(at, '[', close - at);

			copy(to, at, bracket ?: close - 1);
			at = copy(to, close - 1, close);
		} else {
			follows_name = is_word(*at);
			at = copy(to, at, close);
			if (at[-1] == ' ' && !in_operator)
				after_type = to->out;
		}
	}
	to->nesting--;
}
/* NOLINTEND(misc-no-recursion) */

char *trf_name_at_detail(const char *name, enum trf_name_detail detail)
{
	const char *end = name + trf_name_length_without_notes(name);
	char *text = strdup(name);
	struct shortener to = {
		.out = text,
		.has_parameters = detail != TRF_NAME_BARE && detail != TRF_NAME_ARGUMENTS,
		.has_scopes = detail == TRF_NAME_NESTED,
	};

	if (!text || detail == TRF_NAME_FULL || !strpbrk(name, "<([/:"))
		return text;
	shorten(&to, name + (to.has_scopes ? 0 : import_path_length(name, end)), end,
		detail == TRF_NAME_NESTED ? 2 : detail >= TRF_NAME_ARGUMENTS);
	if (to.out == text)
		copy(&to, name, end);
	copy(&to, end, end + strlen(end) + 1);
	return text;
}

/* Cutting to a width */

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static size_t width_of(const char *at, const char *end)
{
	size_t width = 0;

	for (; at < end; at++)
		width += !continues_character(*at);
	return width;
}

size_t trf_name_width(const char *name)
{
	return width_of(name, name + strlen(name));
}

static const char *skip_characters(const char *at, const char *end, size_t count)
{
	for (; at < end && (continues_character(*at) || count--); at++)
		;
	return at;
}

/* Moves a part of a name down to @p out, without its middle if it is wider than @p width. */
static char *fit(char *out, const char *at, const char *end, size_t width)
{
	size_t whole = width_of(at, end), dots = TRF_MIN(width, ELLIPSIS_WIDTH);

	if (whole > width) {
		size_t front = (width - dots) / 2;
		const char *cut = skip_characters(at, end, front);
		const char *rest = skip_characters(cut, end, whole - (width - dots));

		memmove(out, at, cut - at);
		out = mempcpy(out + (cut - at), ELLIPSIS, dots);
		at = rest;
	}
	memmove(out, at, end - at);
	return out + (end - at);
}

/* The last word outside brackets that follows "::" or a dot. A closure is not a method. */
static const char *find_method(const char *name, const char *end, const char **method_end)
{
	const char *method = name, *at;

	for (at = name; at < end; at = step(name, at, end)) {
		const char *next = at + (match(at, end, "::") ?: match(at, end, "."));
		bool is_closure = match(next, end, "func") && next[4] >= '0' && next[4] <= '9';

		if (next > at && (is_word(*next) || *next == '~') && !is_closure &&
		    !(at > name && at[-1] == '}' && match(next, end, "operator()")))
			method = next;
	}
	at = method + operator_length(method, method, end);
	while (at < end && (is_word(*at) || *at == '~'))
		at++;
	*method_end = at;
	return method;
}

void trf_name_cut(char *name, size_t width)
{
	const char *end = name + strlen(name), *tail;

	if (width_of(name, end) <= width)
		return;

	const char *method = find_method(name, name + trf_name_length_without_notes(name), &tail);
	size_t before = width_of(name, method), own = width_of(method, tail);
	size_t after = width_of(tail, end);

	if (own + TRF_MIN(before, ELLIPSIS_WIDTH) + TRF_MIN(after, ELLIPSIS_WIDTH) > width) {
		*fit(name, method, own <= width ? tail : end, width) = '\0';
		return;
	}

	/* Each side gets half of the room, and what the other does not need. */
	size_t room = width - own, half = TRF_MAX(room / 2, TRF_MIN(room, ELLIPSIS_WIDTH));
	size_t for_tail = TRF_MIN(after, before < room - half ? room - before : half);
	char *out = fit(name, name, method, room - for_tail);

	out = fit(out, method, tail, own);
	*fit(out, tail, end, for_tail) = '\0';
}
