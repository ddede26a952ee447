#include "command.h"

#include <stdlib.h>
#include <string.h>

static const struct command *const commands[] = {
	&record_command,
	&info_command,
	&dump_command,
	&calls_command,
	&stack_command,
	&find_command,
	&top_command,
	&account_command,
	&merge_command,
	&diff_command,
	&export_command,
	&records_command,
	NULL,
};

static void print_usage(FILE *stream)
{
	fputs("Usage: tracefold COMMAND [OPTION...] [FILE]\n\n"
	      "Shows what a program ran and where its time went. FILE defaults to perf.data.\n\n"
	      "Commands:\n",
	      stream);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(stream, "  %-9s%s\n", (*command)->name, (*command)->summary);
	fputs("\n`tracefold COMMAND --help` lists a command's options.\n", stream);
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
		say("error: '%s' is not a command; see `tracefold --help`", argv[1]);
		return EXIT_USAGE;
	}
	return EXIT_SUCCESS;
}
