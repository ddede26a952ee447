/* The list of commands. Each is a file of this folder, and defines NAME_command. */
#ifndef TRF_CLI_COMMANDS_COMMANDS_H
#define TRF_CLI_COMMANDS_COMMANDS_H

#include "support/options.h"

#define PRODUCT_SUMMARY "Shows what a program ran and where its time went"

/* In the order of the help. */
#define EACH_COMMAND(X)                                                                            \
	X(record)                                                                                  \
	X(info)                                                                                    \
	X(dump)                                                                                    \
	X(calls)                                                                                   \
	X(stack)                                                                                   \
	X(find)                                                                                    \
	X(debug)                                                                                   \
	X(top)                                                                                     \
	X(view)                                                                                    \
	X(account)                                                                                 \
	X(explain)                                                                                 \
	X(merge)                                                                                   \
	X(diff)                                                                                    \
	X(export)                                                                                  \
	X(records)

#define DECLARE_COMMAND(name) extern const struct command name##_command;
EACH_COMMAND(DECLARE_COMMAND)

extern const struct command *const commands[]; /* Ends with NULL. */

#endif
