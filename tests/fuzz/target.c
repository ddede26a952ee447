#include "fuzz/target.h"

#include "binary/elf/section.h"

#include <err.h>
#include <fcntl.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

const struct target targets[] = {
	/* The bytes are code too, so that the flow is not bound to one program. */
	{"pt", "raw.pt", "raw.pt", .format = "raw-pt",
	 .code = {{.path = "../root/shapes"},
		  {"raw.pt", .has_address = true, .address = 0x500000}}},
	{"hints", "raw.pt", "raw.pt", .format = "raw-pt", .code = {{.path = "../root/shapes"}}},
	{"perf", "perf.data", "perf.data", .format = "perf.data", .is_live = true},
	{"emulated", "perf.data", "perf.data", .format = "perf.data"},
	{"gopclntab", "program", "raw.pt", .code = {{.path = "program"}}, .section = ".gopclntab"},
	{"gnu-debugdata", "program", "raw.pt", .code = {{.path = "program"}},
	 .section = ".gnu_debugdata"},
	{"bundle", "trace.json", "trace.json", .format = "lldb-bundle", .is_text = true},
	{"switches", "cpu0.switches", "trace.json", .record_size = 32},
	{"jitdump", "jit-100.dump", "perf.data", .format = NULL},
	{"perf-map", "perf-100.map", "perf.data", .format = NULL, .is_text = true},
	{"xray-basic", "basic.xray", "basic.xray", .format = "xray-basic",
	 .code = {{.path = "../root/map.yaml"}}},
	{"xray-fdr", "fdr.xray", "fdr.xray", .format = "xray-fdr"},
	{"xray-yaml", "log.yaml", "log.yaml", .format = "xray-yaml", .is_text = true},
	{"xray-profile", "profile.xray", "profile.xray", .format = "xray-profile",
	 .code = {{.path = "../root/map.yaml"}}},
	{"sled-map", "sleds", "basic.xray", .format = NULL, .code = {{.path = "sleds"}},
	 .is_text = true},
	{"hwpmc", "log.pmc", "log.pmc", .format = "hwpmc", .is_live = true},
	{"pprof", "saved.pprof", "saved.pprof", .format = "pprof"},
	{"folded", "stacks.folded", "stacks.folded", .format = "folded", .is_text = true},
	{"pmcstat-graph", "calls.graph", "calls.graph", .format = "pmcstat-graph", .is_text = true},
	{0},
};

const struct target *target_enter(const char *root, const char *name)
{
	/* Damaged inputs name other binaries: none is to come from a server or a cache. */
	unsetenv("DEBUGINFOD_URLS");
	setenv("PERF_BUILDID_DIR", "absent", 1);
	/* Zeroing huge pages would take longer than these small inputs. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	for (const struct target *target = targets; root && name && target->name; target++) {
		if (strcmp(target->name, name) != 0)
			continue;
		if (chdir(root) != 0 || chdir(name) != 0)
			err(EXIT_FAILURE, "%s/%s", root, name);
		return target;
	}
	errx(EXIT_FAILURE, "no such target; tests/fuzz/target.c lists them");
}

static void write_at(int file, const void *bytes, size_t size, size_t offset)
{
	if (pwrite(file, bytes, size, (off_t)offset) != (ssize_t)size)
		err(EXIT_FAILURE, "pwrite");
}

/* The section goes at the file's end, where a read beyond it is seen. Returns the file's size. */
static size_t write_as_section(int file, const char *name, const void *bytes, size_t size)
{
	struct trf_section section;
	struct trf_binary bare;
	GElf_Ehdr header;

	if (trf_binary_open("bare", &bare, NULL) != TRF_OK || !gelf_getehdr(bare.elf, &header) ||
	    !trf_section_by_name(bare.elf, name, &section))
		errx(EXIT_FAILURE, "bare is no ELF file with %s", name);
	section.header.sh_offset = bare.file.size;
	section.header.sh_size = size;
	write_at(file, bare.file.data, bare.file.size, 0);
	write_at(file, &section.header, sizeof(section.header),
		 header.e_shoff + elf_ndxscn(section.handle) * sizeof(section.header));
	write_at(file, bytes, size, bare.file.size);
	trf_binary_close(&bare);
	return section.header.sh_offset + size;
}

/* No change to a packed file gets past xz's checksums, so an ELF file is packed here. */
static const void *pack(const void *bytes, size_t *size)
{
	static uint8_t packed[1 << 16];
	size_t plain_size = *size;

	*size = 0;
	if (lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, bytes, plain_size, packed, size,
				    sizeof(packed)) != LZMA_OK)
		errx(EXIT_FAILURE, "cannot pack %zu bytes", plain_size);
	return packed;
}

void target_write(const struct target *target, const void *bytes, size_t size)
{
	int file = open(target->file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (file < 0)
		err(EXIT_FAILURE, "%s", target->file);
	if (target->section && size >= SELFMAG && !memcmp(bytes, ELFMAG, SELFMAG))
		bytes = pack(bytes, &size);
	if (target->section)
		size = write_as_section(file, target->section, bytes, size);
	else
		write_at(file, bytes, size, 0);
	if (ftruncate(file, (off_t)size) != 0)
		err(EXIT_FAILURE, "%s", target->file);
	close(file);
}

struct trf_open_options target_options(const struct target *target)
{
	static const struct trf_pt_settings clock = {.cpu_family = 6,
						     .cpu_model = 85,
						     .tsc_ticks = 100,
						     .ctc_ticks = 1,
						     .nominal_ratio = 24,
						     .tsc_hz = 1000000000};

	return (struct trf_open_options){
		.size = sizeof(struct trf_open_options),
		.jobs = 1,
		.code = target->code,
		.code_count = !!target->code[0].path + !!target->code[1].path,
		.sysroot = "../root",
		.pt = strcmp(target->input, "raw.pt") == 0 ? &clock : NULL,
	};
}
