/* What the command tells its user, on standard error. */
#ifndef TRF_CLI_SUPPORT_MESSAGES_H
#define TRF_CLI_SUPPORT_MESSAGES_H

#include <tracefold/tracefold.h>

enum { EXIT_USAGE = 2 };

/* Names from the input are made safe for a terminal. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

/* Says @p error, and returns the exit status that fits it. */
int fail(const struct trf_error *error);

/* Says what is wrong with the command line, and returns EXIT_USAGE. */
__attribute__((format(printf, 1, 2))) int fail_usage(const char *format, ...);

/* Fills in @p error, for a fault that the command itself finds. */
__attribute__((format(printf, 3, 4))) enum trf_status
refuse(struct trf_error *error, enum trf_status status, const char *format, ...);

#endif
