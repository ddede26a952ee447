#include "binary/symbols/name.h"

#include "base/vector.h"
#include "binary/symbols/demangle.h"

#include <string.h>

#define DIGITS "0123456789"

static const struct suffix {
	const char *word;
	enum trf_copy_kind kind; /* With TRF_COPY_ORIGINAL, it names a compilation unit. */
	bool is_numbered;
} suffixes[] = {
	{".cold", TRF_COPY_FRAGMENT, false},	{".eh", TRF_COPY_FRAGMENT, false},
	{".__part", TRF_COPY_FRAGMENT, true},	{".constprop", TRF_COPY_CLONE, true},
	{".isra", TRF_COPY_CLONE, true},	{".part", TRF_COPY_CLONE, true},
	{".specialized", TRF_COPY_CLONE, true}, {".argprom", TRF_COPY_CLONE, false},
	{".argelim", TRF_COPY_CLONE, false},	{".localalias", TRF_COPY_CLONE, false},
	{".lto_priv", TRF_COPY_ORIGINAL, true}, {".llvm", TRF_COPY_ORIGINAL, true},
	{".__uniq", TRF_COPY_ORIGINAL, true},
};

static bool ends_word(char character)
{
	return !character || character == '.' || character == '@';
}

static const char *word_end(const char *text)
{
	return *text ? text + strcspn(text, ".@") : text;
}

/* The length of a dot and a number at @p text, or 0. */
static size_t number_length(const char *text)
{
	size_t digits = *text == '.' ? strspn(text + 1, DIGITS) : 0;

	return digits && ends_word(text[1 + digits]) ? 1 + digits : 0;
}

/* Steps over a suffix of the table, if one comes next. */
static const struct suffix *read_suffix(const char **text)
{
	for (const struct suffix *suffix = suffixes; suffix < suffixes + TRF_COUNT(suffixes);
	     suffix++) {
		size_t length = strlen(suffix->word);

		if (strncmp(*text, suffix->word, length) != 0 || !ends_word((*text)[length]) ||
		    (suffix->is_numbered && !number_length(*text + length)))
			continue;
		*text += length + number_length(*text + length);
		return suffix;
	}
	return NULL;
}

/* After a mangled name, whatever follows a dot is a compiler's: .avx2, .resume, or a number. */
static bool read_suffixes(const char *start, bool takes_any, struct trf_stem *stem)
{
	struct trf_stem found = {.has_suffix = true, .is_doubtful = !takes_any};

	for (const char *at = start; *at == '.';) {
		bool is_first = at == start, is_number = number_length(at);
		const struct suffix *suffix = read_suffix(&at);
		enum trf_copy_kind kind = is_number ? TRF_COPY_ORIGINAL : TRF_COPY_CLONE;

		if (suffix)
			kind = suffix->kind;
		else if (takes_any)
			at += 1 + strcspn(at + 1, ".@");
		else
			return false;
		if (is_first && kind == TRF_COPY_ORIGINAL)
			found.unit_length = at - start;
		found.kind = TRF_MAX(found.kind, kind);
		found.is_doubtful &= !strchr(DIGITS, at[-1]);
	}
	*stem = found;
	return true;
}

/* Rust's older names end with a hash, which tells the instances of a generic function apart. */
enum { RUST_HASH_DIGITS = 16, RUST_HASH_LENGTH = sizeof("17hE") - 1 + RUST_HASH_DIGITS };

static bool is_rust_hash(const char *at)
{
	return !memcmp(at, "17h", 3) && strspn(at + 3, DIGITS "abcdef") == RUST_HASH_DIGITS;
}

/*
 * Finds the hash in a Rust symbol, which ends the symbol or precedes a suffix at or after @p end.
 */
static const char *find_rust_hash(const char *symbol, const char *end)
{
	for (;; end++) {
		end = word_end(end);
		if (end - symbol >= RUST_HASH_LENGTH && end[-1] == 'E' &&
		    is_rust_hash(end - RUST_HASH_LENGTH))
			return end - RUST_HASH_LENGTH;
		if (!*end)
			return NULL;
	}
}

/* In the Itanium ABI, an L after the namespaces marks a static function. */
static bool has_internal_linkage(const char *symbol)
{
	const char *at = symbol + strspn(symbol, "_ZNK");

	for (char *end; *at >= '1' && *at <= '9';) {
		size_t length = strtoul(at, &end, 10);

		at = end + strnlen(end, length);
	}
	return *at == 'L' || strstr(symbol, "_GLOBAL__N");
}

/* @p end is where the suffixes start. */
static struct trf_stem take_apart(const char *symbol, const char **end)
{
	bool is_mangled = trf_is_mangled(symbol);
	const char *first_end = word_end(symbol + (*symbol != 0));
	const char *hash = is_mangled ? find_rust_hash(symbol, first_end) : NULL;
	struct trf_stem stem = {0};

	*end = hash ? hash + RUST_HASH_LENGTH : first_end;
	for (;; ++*end) {
		*end = word_end(*end);
		if (**end == '@' ? trf_is_version(symbol, *end)
				 : !**end || read_suffixes(*end, is_mangled, &stem))
			break;
	}
	stem.length = (hash ? hash : *end) - symbol;
	return stem;
}

struct trf_stem trf_symbol_stem(const char *symbol)
{
	const char *end;

	return take_apart(symbol, &end);
}

bool trf_symbol_is_unique(const char *symbol)
{
	return trf_is_mangled(symbol) &&
	       (find_rust_hash(symbol, symbol) || !has_internal_linkage(symbol));
}

size_t trf_symbol_length_without_suffix(const char *symbol)
{
	const char *end;
	struct trf_stem stem = take_apart(symbol, &end);

	return stem.has_suffix && !stem.is_doubtful ? (size_t)(end - symbol) : strlen(symbol);
}

char *trf_function_name(const char *symbol)
{
	size_t length = trf_symbol_length_without_suffix(symbol);

	if (!symbol[length])
		return trf_demangle(symbol);

	char *plain = strndup(symbol, length), *name = plain ? trf_demangle(plain) : NULL;
	free(plain);
	return name;
}

void trf_name_drop_clone(char *name)
{
	char *clone = strstr(name, " [clone .");
	const char *end;

	if (clone && name[strlen(name) - 1] == ']') {
		*clone = '\0';
	} else if (strchr(name, '.') && !strchr(name, '@')) {
		struct trf_stem stem = take_apart(name, &end);

		if (!stem.is_doubtful)
			name[end - name] = '\0';
	}
}

void trf_name_drop_pid(char *name)
{
	static const char *const forms[][2] = {{"jit-", ".dump"}, {"[anon-", "]"}};

	for (size_t i = 0; i < TRF_COUNT(forms); i++) {
		size_t length = strlen(forms[i][0]);

		if (!strncmp(name, forms[i][0], length) &&
		    !strcmp(name + length + strspn(name + length, DIGITS), forms[i][1]))
			memcpy(name + length - 1, forms[i][1], strlen(forms[i][1]) + 1);
	}
}

size_t trf_name_length_without_notes(const char *name)
{
	const char *note = strstr(name, TRF_HOME_NOTE);

	if (!note)
		note = strstr(name, TRF_SHARED_NOTE);
	return note && note[strlen(note) - 1] == ']' ? (size_t)(note - name) : strlen(name);
}

bool trf_path_matches(const char *path, const char *wanted)
{
	size_t length = path ? strlen(path) : 0, wanted_length = strlen(wanted);

	return path && length >= wanted_length && !strcmp(path + length - wanted_length, wanted) &&
	       (length == wanted_length || path[length - wanted_length - 1] == '/');
}
