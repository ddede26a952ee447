/* write_manual FOLDER: the man pages and the shells' completions, from the commands' own tables. */
#include "commands/commands.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Everything goes through standard output, as a command's more_help() does. */
static void end_file(void)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return;
	perror("write_manual");
	exit(EXIT_FAILURE);
}

static void begin_file(const char *name, const char *ending)
{
	char path[256];

	end_file();
	snprintf(path, sizeof(path), "%s%s", name, ending);
	if (freopen(path, "w", stdout))
		return;
	perror(path);
	exit(EXIT_FAILURE);
}

static void put_roff(const char *text)
{
	for (bool starts_line = true; *text; starts_line = *text++ == '\n') {
		if (starts_line)
			fputs("\\&", stdout);
		if (*text == '-' || *text == '\\' || *text == '\'' || *text == '`')
			fputs(*text == '-'    ? "\\-"
			      : *text == '\\' ? "\\e"
			      : *text == '`'  ? "\\(ga"
					      : "\\(aq",
			      stdout);
		else
			putchar(*text);
	}
}

static void begin_page(const char *name, const char *summary)
{
	begin_file(name, ".1");
	printf(".TH %s 1 \"\" \"tracefold %s\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", name, trf_version(),
	       name);
	put_roff(summary);
	puts("\n.SH SYNOPSIS");
}

static void write_command_page(const struct command *command)
{
	const struct option_spec *option;
	char name[64];

	snprintf(name, sizeof(name), "tracefold-%s", command->name);
	begin_page(name, command->summary);
	printf(".B tracefold %s\n[OPTION...] ", command->name);
	put_roff(command->operands);
	puts("\n.SH OPTIONS");
	for (size_t i = 0; (option = command_option(command, i)); i++) {
		if (i && command_heading(command, i)) {
			fputs(".SS ", stdout);
			put_roff(command_heading(command, i));
			putchar('\n');
		}
		fputs(".TP\n\\fB", stdout);
		if (option->letter)
			printf("\\-%c, ", option->letter);
		fputs("\\-\\-", stdout);
		put_roff(option->name);
		fputs("\\fR \\fI", stdout);
		put_roff(option->value_name ? option->value_name : "");
		puts("\\fR");
		put_roff(option->help);
		putchar('\n');
	}
	puts(".PP\n.nf");
	if (command->more_help)
		command->more_help();
	puts(".SH EXAMPLES\n.nf");
	put_roff(command->examples);
	puts(".fi\n.SH SEE ALSO\n.BR tracefold (1)");
}

static void write_main_page(void)
{
	begin_page("tracefold", PRODUCT_SUMMARY);
	puts(".B tracefold\nCOMMAND [OPTION...] [FILE]\n.SH DESCRIPTION\n"
	     "FILE is an Intel PT trace, an XRay log, samples of perf or hwpmc, or a stored profile.\n"
	     "It defaults to perf.data, and \\- is standard input.\n"
	     "The manual is in share/doc/tracefold, under the installation's prefix.\n.SH COMMANDS");
	for (const struct command *const *command = commands; *command; command++) {
		printf(".TP\n.BR tracefold\\-%s (1)\n", (*command)->name);
		put_roff((*command)->summary);
		putchar('\n');
	}
	puts(".SH EXIT STATUS\n0 for a result, 1 for a failure and 2 for wrong usage.\n"
	     "record passes on the status of its command.");
}

static void write_bash(void)
{
	const struct option_spec *option;

	begin_file("tracefold", "");
	printf("_tracefold() {\n\tlocal word=${COMP_WORDS[COMP_CWORD]} words\n"
	       "\tif ((COMP_CWORD == 1)); then\n\t\twords='--help --version");
	for (const struct command *const *command = commands; *command; command++)
		printf(" %s", (*command)->name);
	puts("'\n\telif [[ $word == -* ]]; then\n\t\tcase ${COMP_WORDS[1]} in");
	for (const struct command *const *command = commands; *command; command++) {
		printf("\t\t%s) words='", (*command)->name);
		for (size_t i = 0; (option = command_option(*command, i)); i++)
			printf(" --%s", option->name);
		puts("' ;;");
	}
	puts("\t\tesac\n\tfi\n\tmapfile -t COMPREPLY < <(compgen -W \"${words-}\" -- \"$word\")\n}\n"
	     "complete -o default -F _tracefold tracefold");
}

/* For a description in single quotes. */
static void put_zsh(const char *text)
{
	for (; *text; text++) {
		if (*text == '\'')
			fputs("'\\''", stdout);
		else
			printf(strchr("[]:\\", *text) ? "\\%c" : "%c", *text);
	}
}

static void put_zsh_option(const struct option_spec *option)
{
	if (option->letter)
		printf(" \\\n\t\t'*'{-%c%s,--%s%s}'[", option->letter,
		       option->value_name ? "+" : "", option->name, option->value_name ? "=" : "");
	else
		printf(" \\\n\t\t'*--%s%s[", option->name, option->value_name ? "=" : "");
	put_zsh(option->help);
	putchar(']');
	if (option->value_name) {
		putchar(':');
		put_zsh(option->value_name);
		fputs(strstr(option->value_name, "FILE")  ? ":_files"
		      : strstr(option->value_name, "DIR") ? ":_directories"
							  : ": ",
		      stdout);
	}
	putchar('\'');
}

static void write_zsh(void)
{
	const struct option_spec *option;

	begin_file("_tracefold", "");
	puts("#compdef tracefold\nif ((CURRENT == 2)); then\n\tlocal -a choices=(");
	for (const struct command *const *command = commands; *command; command++) {
		printf("\t\t'%s:", (*command)->name);
		put_zsh((*command)->summary);
		puts("'");
	}
	puts("\t)\n\t_describe command choices\n\treturn\nfi\nshift words\n((CURRENT--))\ncase $words[1] in");
	for (const struct command *const *command = commands; *command; command++) {
		printf("%s)\n\t_arguments -s -S '%s'", (*command)->name,
		       (*command)->options_come_first ? "*::command:_normal" : "*:file:_files");
		for (size_t i = 0; (option = command_option(*command, i)); i++)
			put_zsh_option(option);
		puts(" ;;");
	}
	puts("esac");
}

int main(int argc, char **argv)
{
	if (argc != 2 || chdir(argv[1]) != 0) {
		fputs("usage: write_manual FOLDER\n", stderr);
		return EXIT_USAGE;
	}
	write_bash();
	write_zsh();
	for (const struct command *const *command = commands; *command; command++)
		write_command_page(*command);
	write_main_page();
	end_file();
	return EXIT_SUCCESS;
}
