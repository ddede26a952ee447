#include "command.h"

#include "watch.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 64, FIRST_CODE = 256, HELP_COLUMN = 30 };

void say(const char *format, ...)
{
	char text[4096];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	flockfile(stderr);
	watch_erase();
	fputs("tracefold: ", stderr);
	trf_write_text(text, stderr);
	fputc('\n', stderr);
	funlockfile(stderr);
}

int fail(const struct trf_error *error)
{
	say("error: %s", error->message);
	return error->status == TRF_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
}

const char *parse_number(const char *text, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*text) && !errno ? end : NULL;
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const struct {
		const char *name;
		double bytes;
	} units[] = {{"", 1},	      {"B", 1},	     {"bytes", 1},    {"K", 0x1p10},
		     {"KiB", 0x1p10}, {"kB", 1e3},   {"M", 0x1p20},   {"MiB", 0x1p20},
		     {"MB", 1e6},     {"G", 0x1p30}, {"GiB", 0x1p30}, {"GB", 1e9}};
	char *unit;
	double number = strtod(text, &unit);

	for (size_t i = 0; isdigit((unsigned char)*text) && i < sizeof(units) / sizeof(*units);
	     i++) {
		if (!strcasecmp(unit + strspn(unit, " "), units[i].name) &&
		    number * units[i].bytes < 0x1p63) {
			*bytes = (uint64_t)(number * units[i].bytes);
			return *bytes || number == 0;
		}
	}
	return false;
}

const char *take_flag(void *flag, const char *value)
{
	(void)value;
	*(bool *)flag = true;
	return NULL;
}

const char *take_text(void *text, const char *value)
{
	*(const char **)text = value;
	return NULL;
}

const char *take_u64(void *number, const char *value)
{
	const char *end = parse_number(value, number);

	return end && !*end ? NULL : "a whole number, in decimal or after 0x";
}

const char *take_i64(void *number, const char *value)
{
	uint64_t size;

	if (take_u64(&size, value + (*value == '-')) || size > INT64_MAX)
		return "a whole number";
	*(int64_t *)number = *value == '-' ? -(int64_t)size : (int64_t)size;
	return NULL;
}

const char *take_u32(void *number, const char *value)
{
	uint64_t wide;

	if (take_u64(&wide, value) || wide > UINT32_MAX)
		return "a whole number below 2^32";
	*(uint32_t *)number = wide;
	return NULL;
}

const char *take_positive(void *number, const char *value)
{
	return take_u32(number, value) || !*(uint32_t *)number ? "a number from 1 up" : NULL;
}

const char *take_point(void *target, const char *value)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {{"ns", 1}, {"us", 1e3}, {"\xc2\xb5s", 1e3}, {"ms", 1e6}, {"s", 1e9}};
	struct trf_point *point = target;
	char *unit;
	double size = strtod(value, &unit);

	point->kind = TRF_POINT_ID;
	if (!take_u64(&point->id, value))
		return NULL;
	point->kind = TRF_POINT_TIME;
	for (size_t i = 0; unit > value && size >= 0 && i < sizeof(units) / sizeof(*units); i++) {
		point->time_ns = size * units[i].ns;
		if (!strcasecmp(unit + strspn(unit, " "), units[i].name))
			return NULL;
	}
	return "a whole number of items, or a time in ns, us, ms or s";
}

const char *take_json(void *style, const char *value)
{
	(void)value;
	*(enum trf_dump_style *)style = TRF_DUMP_JSON;
	return NULL;
}

const char *take_pretty_json(void *style, const char *value)
{
	(void)value;
	*(enum trf_dump_style *)style = TRF_DUMP_PRETTY_JSON;
	return NULL;
}

const char *take_percent(void *number, const char *value)
{
	char *end;
	double percent = strtod(value, &end);

	*(double *)number = percent;
	return end > value && !end[*end == '%'] && percent >= 0 && percent <= 100
		       ? NULL
		       : "a percentage from 0 to 100";
}

static bool wants_help;

const struct option_spec *command_option(const struct command *command, size_t index)
{
	static const struct option_spec help = {"help",	   'h',		NULL, "Show this help",
						take_flag, &wants_help, NULL};

	for (const struct option_spec *const *group = command->groups; *group; group++)
		for (const struct option_spec *spec = *group; spec->name; spec++)
			if (!index--)
				return spec;
	return index ? NULL : &help;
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
	printf("Usage: tracefold %s [OPTION...] %s\n\n%s.\n\nOptions:\n", command->name,
	       command->operands, command->summary);
	for (int i = 0; i < parser->count; i++) {
		const struct option_spec *spec = parser->specs[i];
		int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

		width += printf("--%s %s", spec->name, spec->value_name ? spec->value_name : "");
		printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", spec->help);
	}
	if (command->more_help)
		command->more_help();
	printf("\nExamples:\n%s", command->examples);
}

static bool take_option(const struct command *command, const struct parser *parser, int code,
			const char *argument)
{
	for (int i = 0; i < parser->count; i++) {
		const struct option_spec *spec = parser->specs[i];

		if (parser->options[i].val != code)
			continue;

		const char *expected = spec->take(spec->target, optarg);
		if (expected)
			say("error: --%s takes %s, not '%s'", spec->name, expected, optarg);
		if (spec->given)
			*spec->given = true;
		return !expected;
	}

	const char letter[] = {'-', (char)optopt, 0};
	say(code == ':' ? "error: %s needs a value; see `tracefold %s --help`"
			: "error: %s is not an option here; see `tracefold %s --help`",
	    optopt && strncmp(argument, "--", 2) != 0 ? letter : argument, command->name);
	return false;
}

int run_command(const struct command *command, int argc, char **argv)
{
	struct parser parser = {0};

	strcpy(parser.letters, command->options_come_first ? "+:" : ":");
	for (const struct option_spec *spec; (spec = command_option(command, parser.count));)
		add_option(&parser, spec);
	for (int code;
	     (code = getopt_long(argc, argv, parser.letters, parser.options, NULL)) != -1;)
		if (!take_option(command, &parser, code, argv[optind - 1]))
			return EXIT_USAGE;
	if (wants_help) {
		print_help(command, &parser);
		return EXIT_SUCCESS;
	}
	if (argc - optind > command->max_operands) {
		say("error: '%s' is one argument too many; see `tracefold %s --help`",
		    argv[optind + command->max_operands], command->name);
		return EXIT_USAGE;
	}
	return command->run(argv + optind);
}
