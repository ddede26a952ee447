#include "code/running_kernel.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

static bool has_build_id(const struct trf_build_id *id)
{
	FILE *file = fopen("/sys/kernel/notes", "re");
	uint8_t notes[4096];
	size_t size = file ? fread(notes, 1, sizeof(notes), file) : 0;

	if (file)
		fclose(file);
	return memmem(notes, size, id->bytes, id->size);
}

/* The kernel makes the list as it is read, which is slow, and the anchor is near its start. */
static bool has_anchor(const struct trf_kernel_anchor *anchor)
{
	FILE *file = fopen(TRF_RUNNING_KALLSYMS, "re");
	char line[1024], wanted[sizeof(anchor->symbol) + 2];
	uint64_t address = 0;

	snprintf(wanted, sizeof(wanted), " %s\n", anchor->symbol);
	while (file && fgets(line, sizeof(line), file)) {
		if (strstr(line, wanted)) {
			address = strtoull(line, NULL, 16);
			break;
		}
	}
	if (file)
		fclose(file);
	return address && address == anchor->address;
}

bool trf_kernel_is_running(const char *release, const struct trf_build_id *id,
			   const struct trf_kernel_anchor *anchor)
{
	struct utsname own;

	return uname(&own) == 0 && !strcmp(own.release, release) &&
	       (!id->size || has_build_id(id)) && has_anchor(anchor);
}
