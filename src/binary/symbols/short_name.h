/*
 * Names for people. The name of a C++, Rust or Go function can run to thousands of characters, most
 * of which say nothing about what it does:
 *
 *	void std::vector<int, std::allocator<int>>::emplace<int>(int&&)	std::vector::emplace
 *	<app::Rows<T> as core::iter::Iterator>::next			app::Rows::next
 *	example.com/app/store.(*Cache[go.shape.int]).Get		store.(*Cache).Get
 *
 * A name of any other form stays as it is, and so do its notes. The results are not escaped.
 */
#ifndef TRF_BINARY_SYMBOLS_SHORT_NAME_H
#define TRF_BINARY_SYMBOLS_SHORT_NAME_H

#include <stdbool.h>
#include <stddef.h>

/* Each level tells more functions apart than the first, and the last tells all apart. */
enum trf_name_detail {
	TRF_NAME_BARE,
	TRF_NAME_PARAMETERS, /* With parameters, and no template arguments. */
	TRF_NAME_ARGUMENTS,  /* With the outermost template arguments, and no parameters. */
	TRF_NAME_BOTH,
	TRF_NAME_NESTED, /* With the template arguments' own arguments too. */
	TRF_NAME_FULL,
};

/* The caller frees it. NULL if memory ran out. */
char *trf_name_at_detail(const char *name, enum trf_name_detail detail);

/*
 * Gives each name the least detail that tells it from the others. Equal names get equal results.
 * Pass only the names that will be shown together. One free() releases the array and its texts.
 * NULL if memory ran out.
 */
char **trf_short_names(const char *const *names, size_t count);

/*
 * Cuts a name, in place, to at most @p width characters. "..." replaces the middle of what precedes
 * and follows the method, which is itself cut only if it does not fit alone.
 */
void trf_name_cut(char *name, size_t width);

/* The characters of UTF-8 text. */
size_t trf_name_width(const char *name);

#endif
