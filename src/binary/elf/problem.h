/* Why debug data that is there cannot be read. Only the first cause is kept. */
#ifndef TRF_BINARY_ELF_PROBLEM_H
#define TRF_BINARY_ELF_PROBLEM_H

#include <stdarg.h>
#include <stdio.h>

struct trf_problem {
	char text[512]; /* Empty if there is none. */
};

/* @p problem may be NULL. */
__attribute__((format(printf, 2, 3))) static inline void
trf_problem_note(struct trf_problem *problem, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (problem && !*problem->text)
		vsnprintf(problem->text, sizeof(problem->text), format, arguments);
	va_end(arguments);
}

#endif
