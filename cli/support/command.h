/* A command is its options and a function. Parsing and help both come from this description. */
#ifndef TRF_CLI_SUPPORT_COMMAND_H
#define TRF_CLI_SUPPORT_COMMAND_H

#include "support/messages.h"
#include "support/request.h"
#include "support/values.h"

#include <stddef.h>

struct option_spec {
	const char *name; /* NULL ends a group. */
	char letter;
	const char *value_name; /* NULL if it takes no value. */
	const char *help;

	/* Returns NULL, or what was expected instead of @p value. */
	const char *(*take)(void *target, const char *value);

	/* Offsets in the request. A target of 0 is the whole of it. */
	size_t target;
	size_t given; /* Of a bool that is set when the option is used, or 0. */
};

/*
 * An entry that puts the rest of its group under a heading in the help. Options with no heading are
 * the command's own, and come first.
 */
#define HEADING(text) {.name = "", .help = (text)}

/* The offset of a field that all commands have. Each command defines OWN() for its own. */
#define SHARED(field) offsetof(struct request, field)

struct command {
	const char *name, *operands, *summary;
	const char *examples;
	void (*more_help)(void); /* May be NULL. */
	const struct option_spec *groups[10];
	int max_operands;
	bool options_come_first; /* The operands are another program's, options and all. */
	bool passes_on;		 /* What follows "--" is for another program. */

	/* The command's request before any option is taken. It begins with a struct request. */
	const void *defaults;
	size_t request_size;

	/* Returns the exit status. */
	int (*run)(struct request *request);
};

/* Its options in the order of the help, --help among them. NULL past the last. */
const struct option_spec *command_option(const struct command *command, size_t index);

/* The heading that stands just before that option, or NULL. */
const char *command_heading(const struct command *command, size_t index);

/* Parses the arguments that follow the command's name, which is argv[0], and runs it. */
int run_command(const struct command *command, int argc, char **argv);

#endif
