/* libFuzzer's entry points. `./dev fuzz` names the target and its folder in the environment. */
#include "fuzz/views.h"

#include "format/reading/format.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Left to itself, a fuzzer drifts to whichever format is easiest to make. */
static bool is_for_another(const struct target *target, const uint8_t *bytes, size_t size)
{
	const struct trf_format *format =
		target->format ? trf_format_of(&(struct trf_file){.path = "", bytes, size}) : NULL;

	return format && strncmp(format->name, target->format, strlen(target->format)) != 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const struct target *target;
	static struct outcome outcome;

	if (!target)
		target = target_enter(getenv("FUZZ_FOLDER"), getenv("FUZZ_TARGET"));
	if (is_for_another(target, bytes, size))
		return 0;
	target_write(target, bytes, size);
	/* One view for each input, so that the parser gets its share of the time. */
	view_run(target, (trf_hash_bytes(bytes, size, 0) >> 32) % view_count(), &outcome);
	return 0;
}
