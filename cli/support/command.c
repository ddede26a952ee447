#include "support/command.h"

#include "support/input_words.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 64, FIRST_CODE = 256, HELP_COLUMN = 30 };

struct listed_option {
	const struct option_spec *spec;
	const char *heading; /* NULL for the command's own options. */
};

/* Counts @p index down through the options that have a heading, or through those that have none. */
static struct listed_option find_among(const struct command *command, bool have_heading,
				       size_t *index)
{
	for (const struct option_spec *const *group = command->groups; *group; group++) {
		const char *heading = NULL;

		for (const struct option_spec *spec = *group; spec->name; spec++) {
			if (!*spec->name)
				heading = spec->help;
			else if ((heading != NULL) == have_heading && !(*index)--)
				return (struct listed_option){spec, heading};
		}
	}
	return (struct listed_option){0};
}

static struct listed_option find_option(const struct command *command, size_t index)
{
	static const struct option_spec help = {
		"help", 'h', NULL, "Show this help", take_flag, SHARED(wants_help), 0};
	struct listed_option own = find_among(command, false, &index);

	if (own.spec)
		return own;
	return index-- ? find_among(command, true, &index) : (struct listed_option){&help, NULL};
}

const struct option_spec *command_option(const struct command *command, size_t index)
{
	return find_option(command, index).spec;
}

const char *command_heading(const struct command *command, size_t index)
{
	if (!index)
		return "Options";

	const char *heading = find_option(command, index).heading;
	const char *previous = find_option(command, index - 1).heading;
	return heading && previous && !strcmp(heading, previous) ? NULL : heading;
}

struct parser {
	const struct option_spec *specs[MAX_OPTIONS];
	struct option options[MAX_OPTIONS + 1];
	char letters[2 * MAX_OPTIONS + 3];
	int count;
};

static void add_option(struct parser *parser, const struct option_spec *spec)
{
	char *letters = strchr(parser->letters, 0);

	if (spec->letter) {
		letters[0] = spec->letter;
		letters[1] = spec->value_name ? ':' : 0;
	}
	parser->options[parser->count] =
		(struct option){spec->name, spec->value_name ? required_argument : no_argument,
				NULL, spec->letter ? spec->letter : FIRST_CODE + parser->count};
	parser->specs[parser->count++] = spec;
}

static void print_help(const struct command *command, const struct parser *parser)
{
	printf("Usage: tracefold %s [OPTION...] %s\n\n%s.\n", command->name, command->operands,
	       command->summary);
	for (int i = 0; i < parser->count; i++) {
		const struct option_spec *spec = parser->specs[i];
		const char *heading = command_heading(command, i);

		if (heading)
			printf("\n%s:\n", heading);

		int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");
		width += printf("--%s %s", spec->name, spec->value_name ? spec->value_name : "");
		printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", spec->help);
	}
	if (command->more_help)
		command->more_help();
	printf("\nExamples:\n%s", command->examples);
}

static bool take_option(const struct command *command, const struct parser *parser,
			struct request *request, int code, const char *argument)
{
	for (int i = 0; i < parser->count; i++) {
		const struct option_spec *spec = parser->specs[i];

		if (parser->options[i].val != code)
			continue;

		const char *expected = spec->take((char *)request + spec->target, optarg);
		if (expected)
			say("error: --%s takes %s, not '%s'", spec->name, expected, optarg);
		if (spec->given)
			take_flag((char *)request + spec->given, NULL);
		if (!expected && !keep_input_words(request, spec, optarg)) {
			say("error: out of memory");
			exit(EXIT_FAILURE);
		}
		return !expected;
	}

	const char letter[] = {'-', (char)optopt, 0};
	say(code == ':' ? "error: %s needs a value; see `tracefold %s --help`"
			: "error: %s is not an option here; see `tracefold %s --help`",
	    optopt && strncmp(argument, "--", 2) != 0 ? letter : argument, command->name);
	return false;
}

static int parse_and_run(const struct command *command, struct request *request, int argc,
			 char **argv)
{
	struct parser parser = {0};

	request->passed_on = argv + argc;
	for (int i = 1; command->passes_on && i < argc; i++) {
		if (!strcmp(argv[i], "--")) {
			request->passed_on = argv + i + 1;
			argv[argc = i] = NULL;
		}
	}
	strcpy(parser.letters, command->options_come_first ? "+:" : ":");
	for (const struct option_spec *spec; (spec = command_option(command, parser.count));)
		add_option(&parser, spec);
	for (int code;
	     (code = getopt_long(argc, argv, parser.letters, parser.options, NULL)) != -1;)
		if (!take_option(command, &parser, request, code, argv[optind - 1]))
			return EXIT_USAGE;
	if (request->wants_help) {
		print_help(command, &parser);
		return EXIT_SUCCESS;
	}
	if (argc - optind > command->max_operands)
		return fail_usage("'%s' is one argument too many; see `tracefold %s --help`",
				  argv[optind + command->max_operands], command->name);
	if (request->has_mtc_period != (request->pt.tsc_ticks != 0))
		return fail_usage("--pt-mtc-period and --pt-clock-ratio go together");
	request->operands = argv + optind;
	return command->run(request);
}

int run_command(const struct command *command, int argc, char **argv)
{
	struct request *request = request_new(command->defaults, command->request_size);

	if (!request) {
		say("error: out of memory");
		return EXIT_FAILURE;
	}

	int status = parse_and_run(command, request, argc, argv);
	request_free(request);
	return status;
}
