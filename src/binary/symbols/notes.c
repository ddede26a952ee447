#include "binary/symbols/notes.h"

#include "binary/symbols/candidates.h"
#include "binary/symbols/name.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A linker can fold thousands of functions into one. Past this length, a name only counts them. */
enum { SHARERS_LENGTH = 120 };

/* A library that gives a function several names makes all but one weak, reserved or old. */
static bool is_alias_by_design(const struct trf_candidate *symbol)
{
	return !symbol->is_label && symbol->name && !trf_is_mangled(symbol->name) &&
	       (*symbol->name == '_' || symbol->binding == STB_WEAK || symbol->is_old_version ||
		strchr(symbol->name, '@'));
}

/* The variants of a constructor or destructor differ in one digit: C1 and C2. */
static bool are_one_function(const char *a, const char *b)
{
	size_t length = trf_symbol_stem(a).length, at = 0;

	if (length != trf_symbol_stem(b).length)
		return false;
	while (at < length && a[at] == b[at])
		at++;
	return at == length ||
	       (trf_is_mangled(a) && at && strchr("CD", a[at - 1]) && strchr("0125", a[at]) &&
		!memcmp(a + at + 1, b + at + 1, length - at - 1));
}

static int by_symbol(const void *left, const void *right)
{
	return strcmp(((const struct trf_sharer *)left)->symbol,
		      ((const struct trf_sharer *)right)->symbol);
}

static bool is_whole_function(const struct trf_candidate *symbol)
{
	return symbol->kind == TRF_SYMBOL_FUNCTION && symbol->is_sized && !symbol->is_label;
}

bool trf_notes_add_sharers(struct trf_notes *notes, const struct trf_candidate *chosen,
			   const struct trf_candidate *aliases, size_t count)
{
	size_t first = notes->sharers.count, kept = first;

	if (!is_whole_function(chosen))
		return true;
	for (size_t i = 0; i < count; i++)
		if (is_alias_by_design(&aliases[i]))
			return true;
	for (const struct trf_candidate *alias = aliases; alias < aliases + count; alias++)
		if (is_whole_function(alias) && strcmp(alias->name, chosen->name) != 0 &&
		    !are_one_function(alias->name, chosen->name) &&
		    !TRF_PUSH(&notes->sharers, (struct trf_sharer){alias->vaddr, alias->name}))
			return false;

	struct trf_sharer *all = notes->sharers.items;
	if (notes->sharers.count > first)
		qsort(all + first, notes->sharers.count - first, sizeof(*all), by_symbol);
	for (size_t i = first; i < notes->sharers.count; i++)
		if (i == first || !are_one_function(all[i].symbol, all[kept - 1].symbol))
			all[kept++] = all[i];
	notes->sharers.count = kept;
	return true;
}

size_t trf_notes_sharers(const struct trf_notes *notes, uint64_t vaddr,
			 const struct trf_sharer **first)
{
	size_t start =
		TRF_PARTITION(notes->sharers.count, i, notes->sharers.items[i].vaddr < vaddr);
	size_t count = TRF_COUNT_UP_TO(&notes->sharers, vaddr, vaddr) - start;

	*first = count ? &notes->sharers.items[start] : NULL;
	return count;
}

/* Replaces @p *name, by NULL if memory ran out. */
__attribute__((format(printf, 2, 3))) static void extend(char **name, const char *format, ...)
{
	char *old = *name, *more;
	va_list arguments;

	va_start(arguments, format);
	if (!old || vasprintf(&more, format, arguments) < 0)
		more = NULL;
	va_end(arguments);
	if (!more || asprintf(name, "%s%s", old, more) < 0)
		*name = NULL;
	free(more);
	free(old);
}

static void add_home(char **name, const struct trf_home *home)
{
	if (!*home->file)
		extend(name, TRF_HOME_NOTE "unit %u]", home->ordinal);
	else if (home->ordinal > 1)
		extend(name, TRF_HOME_NOTE "%s #%u]", trf_path_name(home->file), home->ordinal);
	else
		extend(name, TRF_HOME_NOTE "%s]", trf_path_name(home->file));
}

static void add_sharers(char **name, const struct trf_sharer *sharers, size_t count)
{
	size_t listed = 0;

	for (size_t length = 0; listed < count && length < SHARERS_LENGTH; listed++) {
		char *other = trf_function_name(sharers[listed].symbol);

		if (!other) {
			free(*name);
			*name = NULL;
			return;
		}
		extend(name, "%s%s", listed ? TRF_SHARED_SEPARATOR : TRF_SHARED_NOTE, other);
		length += strlen(other) + strlen(TRF_SHARED_SEPARATOR);
		free(other);
	}
	if (listed < count)
		extend(name, TRF_SHARED_SEPARATOR "%zu" TRF_SHARED_OTHERS, count - listed);
	else if (count)
		extend(name, "]");
}

char *trf_notes_name(const struct trf_notes *notes, uint64_t vaddr, const char *symbol)
{
	const struct trf_sharer *sharers;
	size_t count = trf_notes_sharers(notes, vaddr, &sharers);
	char *name = trf_function_name(symbol);

	for (size_t i = TRF_COUNT_UP_TO(&notes->homes, vaddr, vaddr);
	     i-- && notes->homes.items[i].vaddr == vaddr;) {
		if (!strcmp(notes->homes.items[i].symbol, symbol)) {
			add_home(&name, &notes->homes.items[i]);
			break;
		}
	}
	add_sharers(&name, sharers, count);
	return name;
}

void trf_notes_free(struct trf_notes *notes)
{
	free(notes->homes.items);
	free(notes->sharers.items);
}
