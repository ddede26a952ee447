/* Finds the command that the first argument names, and runs it. */
#include "commands/commands.h"

#include <stdlib.h>
#include <string.h>

static void print_usage(FILE *stream)
{
	fputs("Usage: tracefold COMMAND [OPTION...] [FILE]\n\n" PRODUCT_SUMMARY
	      ". FILE defaults to perf.data.\n\n"
	      "Commands:\n",
	      stream);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(stream, "  %-9s%s\n", (*command)->name, (*command)->summary);
	fputs("\n`tracefold COMMAND --help` lists a command's options, with examples.\n", stream);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_USAGE;
	}
	for (const struct command *const *command = commands; *command; command++)
		if (!strcmp(argv[1], (*command)->name))
			return run_command(*command, argc - 1, argv + 1);
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_usage(stdout);
	} else if (!strcmp(argv[1], "--version")) {
		printf("tracefold %s\n", trf_version());
	} else {
		return fail_usage("'%s' is not a command; see `tracefold --help`", argv[1]);
	}
	return EXIT_SUCCESS;
}
