/* Readable names for C++ and Rust symbols. */
#ifndef TRF_BINARY_SYMBOLS_DEMANGLE_H
#define TRF_BINARY_SYMBOLS_DEMANGLE_H

#include <stdbool.h>

/* Whether the @ at @p sign starts a version, and is not in a path within a JIT's name. */
bool trf_is_version(const char *name, const char *sign);

/*
 * Drops a version suffix and demangles the rest, if it is mangled. The caller frees the result,
 * which is NULL only if memory ran out.
 */
char *trf_demangle(const char *name);

#endif
