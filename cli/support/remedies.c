#include "support/remedies.h"

#include <inttypes.h>

static const char *const phrases[] = {
	[TRF_REMEDY_BINARY_OR_ROOT] = "--binary FILE or --sysroot DIR",
	[TRF_REMEDY_BINARY_OPTION] = "--binary",
	[TRF_REMEDY_BINARY] = "--binary FILE",
	[TRF_REMEDY_BINARY_OR_ADDRESS] = "--binary FILE[@ADDRESS]",
	[TRF_REMEDY_SYSROOT] = "--sysroot DIR",
	[TRF_REMEDY_OWN_ROOT] = "--sysroot /",
	[TRF_REMEDY_KERNEL_FOLDER] = "--kernel-dir DIR or --sysroot DIR",
	[TRF_REMEDY_KERNEL_IMAGE] =
		"--binary vmlinux, or a new recording made with `perf record --kcore`",
	[TRF_REMEDY_VDSO] =
		"perf's build-id cache from the traced machine (`perf archive`), or --binary vdso.so",
	[TRF_REMEDY_GENERATED_CODE] =
		"a jitdump from the runtime (jit-PID.dump, beside the recording) or --binary FILE@ADDRESS",
	[TRF_REMEDY_COUNT_INSTRUCTIONS] = "--metric instructions",
	[TRF_REMEDY_CHOOSE_EVENT] = "--event",
	[TRF_REMEDY_CHOOSE_THREAD] = "--tid",
	[TRF_REMEDY_CHOOSE_IMAGE] = "--image",
	[TRF_REMEDY_SEE_SUMMARY] = "`tracefold info`",
	[TRF_REMEDY_SEE_BINARIES] = "`info`",
	[TRF_REMEDY_SEE_FUNCTIONS] = "`top --view flat`",
	[TRF_REMEDY_SEE_GAPS] = "`dump -a -E`",
	[TRF_REMEDY_SEE_CALLS] = "`calls` and `stack`",
	[TRF_REMEDY_SEE_RECORDS] = "`records`",
	[TRF_REMEDY_SEE_SLEDS] = "`tracefold records`",
	[TRF_REMEDY_NO_SIZE_LIMIT] = "`tracefold export --max-size 0`",
};

void add_shell_word(const char *word, char *text, size_t length, size_t room)
{
	if (length < room)
		length += snprintf(text + length, room - length, " '");
	for (; *word && length < room; word++)
		length += snprintf(text + length, room - length, *word == '\'' ? "'\\%c'" : "%c",
				   *word);
	if (length < room)
		snprintf(text + length, room - length, "'");
}

static void word_export(const struct trf_remedy *remedy, char *text, size_t room)
{
	const struct trf_profile_options *part = remedy->part;
	char thread[32] = "";

	if (part->filter.has_tid)
		snprintf(thread, sizeof(thread), " --tid %" PRId64, part->filter.tid);

	size_t length = snprintf(
		text, room,
		"tracefold export --format %s --max-size 0 -o part.%s%s%s%s%s --from %" PRIu64
		" --to %" PRIu64,
		remedy->format, remedy->ending, part->inlines ? " --inline" : "",
		part->metric ? " --metric " : "", part->metric ? part->metric : "", thread,
		part->filter.from.id, part->filter.to.id);
	add_shell_word(remedy->path, text, length, room);
}

bool word_remedy(const struct trf_remedy *remedy, char *text, size_t room)
{
	if (remedy->kind == TRF_REMEDY_BINARY_AT_ADDRESS)
		snprintf(text, room, "--binary %s@ADDRESS", remedy->path ? remedy->path : "FILE");
	else if (remedy->kind == TRF_REMEDY_XRAY_OBJECT)
		snprintf(text, room, "--binary FILE@%" PRIu32, remedy->object);
	else if (remedy->kind == TRF_REMEDY_EXPORT_RANGE)
		word_export(remedy, text, room);
	else if (remedy->kind < sizeof(phrases) / sizeof(*phrases) && phrases[remedy->kind])
		snprintf(text, room, "%s", phrases[remedy->kind]);
	else
		return false;
	return true;
}
