/* `tracefold record`: traces a command, with Intel PT if there is any. */
#include "commands/commands.h"
#include "commands/record_way.h"

#include <stdlib.h>
#include <string.h>

enum { MIN_SIZE = 4096 };

struct record_request {
	struct request request;
	struct recording recording;
	struct hardware_options hardware;
	struct choice timing;
	struct choice cpu_level;
	bool must_emulate, is_repeatable, has_cpu_level;
};
#define OWN(field) offsetof(struct record_request, field)

static const struct record_request defaults = {
	.recording = {.output = "perf.data", .say = say},
	.timing = {"normal|coarse|cycles", TIMING_NORMAL},
	.cpu_level = {"x86-64-v1|x86-64-v2|x86-64-v3|x86-64-v4", 2},
};

static const char *take_size(void *size, const char *value)
{
	return parse_size(value, size) && *(uint64_t *)size >= MIN_SIZE
		       ? NULL
		       : "a size of at least 4K, such as 500000, 64K, 10M or 2G";
}

static const char *take_period(void *target, const char *value)
{
	uint64_t *period = target;

	return parse_size(value, period) && *period >= MIN_PSB_PERIOD &&
			       *period <= MAX_PSB_PERIOD && !(*period & (*period - 1))
		       ? NULL
		       : "a power of two from 2K to 64M";
}

static const char *take_pid(void *pid, const char *value)
{
	return take_positive(pid, value) ? "a process id" : NULL;
}

static const char *take_watched(struct watched_list *list, enum watch_role role, const char *name)
{
	if (list->count == MAX_WATCHES)
		return "no more than 32 names in all";
	if (!*name || strlen(name) >= WATCHED_NAME_BYTES)
		return "a function's name, of up to 1,023 bytes";
	list->all[list->count].role = role;
	memcpy(list->all[list->count++].name, name, strlen(name) + 1);
	return NULL;
}

static const char *take_function(void *list, const char *name)
{
	return take_watched(list, WATCH_FUNCTION, name);
}

static const char *take_start(void *list, const char *name)
{
	return take_watched(list, WATCH_START, name);
}

static const char *take_stop(void *list, const char *name)
{
	return take_watched(list, WATCH_STOP, name);
}

static const char *take_trigger(void *list, const char *name)
{
	return take_watched(list, WATCH_TRIGGER, name);
}

/* Names may have colons of their own, so only digits after the last one are a count. */
static const char *take_arguments(void *target, const char *value)
{
	struct watched_list *list = target;
	const char *expected = take_watched(list, WATCH_ARGUMENTS, value);

	if (expected)
		return expected;

	struct watched *watched = &list->all[list->count - 1];
	char *colon = strrchr(watched->name, ':');
	if (colon && !take_u32(&watched->argument_count, colon + 1))
		*colon = 0;
	else
		watched->argument_count = 1;
	return *watched->name && watched->argument_count <= MAX_WATCHED_ARGUMENTS
		       ? NULL
		       : "NAME, or NAME:N with N from 0 to 6";
}

static const struct option_spec part_options[] = {
	HEADING("Regions, triggers and values"),
	{"function", 0, "NAME", "Trace only inside its calls; may be given several times",
	 take_function, OWN(recording.watches), 0},
	{"start", 0, "NAME", "Trace a thread from each call of this function ...", take_start,
	 OWN(recording.watches), 0},
	{"stop", 0, "NAME", "... up to a call of this one", take_stop, OWN(recording.watches), 0},
	{"trigger", 0, "NAME", "Keep only the window that ends when a call of it returns",
	 take_trigger, OWN(recording.watches), 0},
	{"slower-than", 0, "D", "Only a call longer than a time, such as 5ms, or D instructions",
	 take_point, OWN(recording.slower_than), 0},
	{"snapshots", 0, "N", "How many such windows to keep (default: 1)", take_positive,
	 OWN(recording.snapshots), 0},
	{"args", 0, "NAME[:N]", "Keep its first N integer arguments (default: 1), and its result",
	 take_arguments, OWN(recording.watches), 0},
	{0},
};

static const char *take_variable(void *target, const char *text)
{
	struct variable_list *list = target;
	const char *value = getenv(text);

	if (list->count == MAX_VARIABLES)
		return "no more than 64 variables in all";
	if (*text == '=' || (!value && !strchr(text, '=')))
		return "NAME=VALUE, or the name of a variable that is set";
	/* In the environment, a value comes right after its name and the sign. */
	list->all[list->count++] = strchr(text, '=') ? text : value - strlen(text) - 1;
	return NULL;
}

static const struct option_spec repeatable_options[] = {
	HEADING("Repeatable counts"),
	{"repeatable", 0, NULL,
	 "For benchmarks: fix the CPU, addresses, environment and randomness", take_flag,
	 OWN(is_repeatable), OWN(must_emulate)},
	{"cpu-level", 0, "LEVEL", "The CPU that it shows: x86-64-v1 to -v4 (default: x86-64-v3)",
	 take_choice, OWN(cpu_level), OWN(has_cpu_level)},
	{"env", 0, "NAME[=VALUE]", "Add to its environment; may be given several times",
	 take_variable, OWN(recording.variables), 0},
	{0},
};

static const struct option_spec options[] = {
	{"output", 'o', "FILE", "Write here (default: perf.data); an old file becomes FILE.old",
	 take_text, OWN(recording.output), 0},
	{"limit", 0, "SIZE", "Stop recording at this size, such as 500M", take_size,
	 OWN(recording.limit), 0},
	{"last", 0, "SIZE", "Keep only this much of the end of the trace", take_size,
	 OWN(recording.last), 0},
	{"psb-period", 0, "BYTES", "Bytes between sync points (default: 16K, or perf's)",
	 take_period, OWN(recording.psb_period), 0},
	{"no-return-compression", 0, NULL, "Write the target of every return", take_flag,
	 OWN(recording.no_return_compression), 0},
	{"timing", 0, "DETAIL", "Hardware: coarse, normal (default) or cycles", take_choice,
	 OWN(timing), 0},
	{"buffer", 0, "SIZE", "Hardware: each CPU's buffer (default: what fits, up to 32M)",
	 take_size, OWN(hardware.buffer_size), 0},
	{"kernel", 0, NULL, "Hardware: trace the kernel too", take_flag,
	 OWN(hardware.traces_kernel), 0},
	{"pid", 'p', "PID", "Trace this running process, while COMMAND runs or until Ctrl-C",
	 take_pid, OWN(recording.pid), 0},
	{"emulate", 0, NULL, "Record in software even if the CPU has Intel PT", take_flag,
	 OWN(must_emulate), 0},
	{"instructions", 0, "N", "Emulate, and stop tracing a thread after about N", take_u64,
	 OWN(recording.instructions), OWN(must_emulate)},
	{"truth", 0, "FILE", "Emulate, and list each thread's count and hash of addresses",
	 take_text, OWN(recording.truth), OWN(must_emulate)},
	{0},
};

static const char *find_misuse_of_parts(const struct recording *recording)
{
	const struct watched_list *watches = &recording->watches;
	bool has_trigger = find_watched(watches, WATCH_TRIGGER);

	if (!has_trigger && (recording->slower_than.kind || recording->snapshots))
		return "--slower-than and --snapshots need --trigger";
	if (find_watched(watches, WATCH_STOP) && !find_watched(watches, WATCH_START))
		return "--stop needs --start";
	if (has_trigger && recording->limit)
		return "--limit keeps the start and --trigger a window, so choose one";
	if ((has_trigger || has_regions(watches)) && (recording->truth || recording->instructions))
		return "--truth and --instructions count whole threads, not regions or windows";
	return NULL;
}

static const char *find_misuse(const struct record_request *own)
{
	if (!*own->recording.command && !own->recording.pid)
		return "name a command to record";
	if (own->recording.limit && own->recording.last)
		return "--limit keeps the start and --last the end, so choose one";
	if (own->recording.last && own->hardware.buffer_size)
		return "--last sets the size of the buffer too, so leave out --buffer";
	if (own->recording.last && own->recording.last < 2 * own->recording.psb_period)
		return "--last must be at least twice --psb-period";
	if (!strcmp(own->recording.output, "-"))
		return "a recording goes to a file, as standard output is the command's";
	if (!own->is_repeatable && (own->has_cpu_level || own->recording.variables.count))
		return "--cpu-level and --env need --repeatable";
	if (own->is_repeatable && own->recording.pid)
		return "--repeatable must start the program, so it cannot go with --pid";
	return find_misuse_of_parts(&own->recording);
}

static int run(struct request *request)
{
	struct record_request *own = (struct record_request *)request;

	own->hardware.timing = own->timing.index;
	own->recording.command = request->operands;
	own->recording.cpu_level = own->is_repeatable ? own->cpu_level.index + 1 : 0;
	if (find_misuse(own))
		return fail_usage("%s; see `tracefold record --help`", find_misuse(own));
	return record_some_way(&own->recording, &own->hardware, own->must_emulate);
}

const struct command record_command = {
	.name = "record",
	.operands = "-- COMMAND [ARGUMENT...]",
	.summary = "Trace a command, with Intel PT or under emulation",
	.examples = "  tracefold record -- ./app input.txt && tracefold top\n"
		    "  tracefold record --last 10M -o crash.data -- ./app\n",
	.groups = {options, part_options, repeatable_options},
	.max_operands = INT_MAX,
	.options_come_first = true,
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};
