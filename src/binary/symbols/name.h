/*
 * How a function is named. The name is that of its symbol, demangled and without the suffixes that
 * compilers give to clones and parts. Notes may follow, in this order:
 *
 *	helper [in util.c]			one of several static functions so called
 *	first [shared with second | 3 more]	code that the linker folded
 */
#ifndef TRF_BINARY_SYMBOLS_NAME_H
#define TRF_BINARY_SYMBOLS_NAME_H

#include <stdbool.h>
#include <stddef.h>

/* What the recorder calls all code that is in no file. */
#define TRF_GENERATED_NAME "[generated]"

#define TRF_HOME_NOTE " [in "
#define TRF_SHARED_NOTE " [shared with "
#define TRF_SHARED_SEPARATOR " | "
#define TRF_SHARED_OTHERS " more]"

/* From the most to the least fit to stand for the function. */
enum trf_copy_kind {
	TRF_COPY_ORIGINAL,
	TRF_COPY_CLONE,	   /* Calls arrive at its start: f.isra.0, f.part.0. */
	TRF_COPY_FRAGMENT, /* Only jumps from the function do: f.cold. */
};

/* What a symbol's spelling says. */
struct trf_stem {
	size_t length;	    /* Of the start that all copies of the function share. */
	size_t unit_length; /* Of what follows it to tell static functions apart: .lto_priv.1. */
	enum trf_copy_kind kind;
	bool has_suffix;
	/* The suffix counts only if the stem is a symbol too: Go's main.cold is a whole name. */
	bool is_doubtful;
};

struct trf_stem trf_symbol_stem(const char *symbol);

static inline bool trf_is_mangled(const char *symbol)
{
	return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

/* Whether the language allows only one function of this name in a program. */
bool trf_symbol_is_unique(const char *symbol);

size_t trf_symbol_length_without_suffix(const char *symbol);

/* The name, without notes, of a symbol's function. The caller frees it. NULL if memory ran out. */
char *trf_function_name(const char *symbol);

/* Cuts the suffixes of clones off a name that another tool has demangled. */
void trf_name_drop_clone(char *name);

/* "jit-12.dump" becomes "jit.dump", and "[anon-12]" "[anon]", so that runs can be compared. */
void trf_name_drop_pid(char *name);

size_t trf_name_length_without_notes(const char *name);

/* "b/c.c" matches "/a/b/c.c", but not "/a/bb/c.c". */
bool trf_path_matches(const char *path, const char *wanted);

#endif
