/* A command is its options and a function. Parsing and help both come from this description. */
#ifndef TRF_CLI_COMMAND_H
#define TRF_CLI_COMMAND_H

#include <tracefold/tracefold.h>

enum { EXIT_USAGE = 2 };

struct option_spec {
	const char *name; /* NULL ends a group. */
	char letter;
	const char *value_name; /* NULL if it takes no value. */
	const char *help;

	/* Returns NULL, or what was expected instead of @p value. */
	const char *(*take)(void *target, const char *value);
	void *target;
	bool *given; /* Set when the option is used; may be NULL. */
};

/* The common takers, by the type of their target. */
const char *take_flag(void *flag, const char *value);
const char *take_text(void *text, const char *value);
const char *take_u64(void *number, const char *value);
const char *take_i64(void *number, const char *value);
const char *take_u32(void *number, const char *value);
const char *take_positive(void *number, const char *value); /* A uint32_t. */
const char *take_point(void *target, const char *value);
const char *take_json(void *style, const char *value);
const char *take_pretty_json(void *style, const char *value);
const char *take_percent(void *number, const char *value);

/* Decimal, or hexadecimal after 0x. Returns the text after it, or NULL. */
const char *parse_number(const char *text, uint64_t *number);

/* With no unit, bytes. K and KiB are 1024, and kB is 1000; likewise M and G. */
bool parse_size(const char *text, uint64_t *bytes);

struct command {
	const char *name, *operands, *summary;
	const char *examples;
	void (*more_help)(void); /* May be NULL. */
	const struct option_spec *groups[10];
	int max_operands;
	bool options_come_first; /* The operands are another program's, options and all. */

	/* @p operands ends with NULL. Returns the exit status. */
	int (*run)(char **operands);
};

/* Its options in order, with --help as the last. NULL past that. */
const struct option_spec *command_option(const struct command *command, size_t index);

/* Parses the arguments that follow the command's name, which is argv[0], and runs it. */
int run_command(const struct command *command, int argc, char **argv);

/* Messages go to standard error, with names from the input made safe for a terminal. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
int fail(const struct trf_error *error);

#define PRODUCT_SUMMARY "Shows what a program ran and where its time went"

extern const struct command *const commands[]; /* Ends with NULL. */
extern const struct command record_command;
extern const struct command info_command, dump_command, top_command, export_command;

extern const struct command calls_command, stack_command, find_command, records_command;
extern const struct command account_command, merge_command, diff_command;

#endif
