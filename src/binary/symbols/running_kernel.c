#include "binary/symbols/running_kernel.h"

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

static bool has_release(const char *release)
{
	struct utsname own;

	return uname(&own) == 0 && !strcmp(own.release, release);
}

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
	return has_release(release) && (!id->size || has_build_id(id)) && has_anchor(anchor);
}

const void *trf_running_vdso(size_t *size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number. */
	const ElfW(Ehdr) *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);

	*size = vdso ? vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize : 0;
	return vdso;
}

struct trf_build_id trf_running_vdso_id(const char *release)
{
	struct trf_binary binary = {0};
	size_t size;
	const void *vdso = trf_running_vdso(&size);

	if (vdso && sizeof(void *) == 8 && has_release(release))
		trf_binary_copy("[vdso]", vdso, size, &binary, NULL);

	struct trf_build_id id = binary.build_id;
	trf_binary_close(&binary);
	return id;
}
