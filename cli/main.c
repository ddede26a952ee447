/* Finds the command that the first argument names, and runs it. */
#include "commands/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/*
 * A file that took the number of a closed standard stream would get our messages. What holds the
 * number instead can be neither read nor written, and a program that we start finds it closed.
 */
static void reserve_standard_descriptors(void)
{
	for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		if (fcntl(descriptor, F_GETFD) < 0)
			open("/dev/null", O_PATH | O_CLOEXEC);
}

static int dispatch(int argc, char **argv)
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

int main(int argc, char **argv)
{
	reserve_standard_descriptors();

	int status = dispatch(argc, argv);
	errno = EIO; /* For a write that failed earlier. */
	if (status != EXIT_SUCCESS || (fflush(stdout) == 0 && !ferror(stdout)))
		return status;
	say("error: cannot write the output: %m");
	return EXIT_FAILURE;
}
