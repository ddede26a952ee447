#include "fuzz/target.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

const struct target targets[] = {
	/* The bytes are code too, so that the flow is not bound to one program. */
	{"pt", "raw.pt", "raw.pt", .format = "raw-pt",
	 .code = {{.path = "../root/shapes"},
		  {"raw.pt", .has_address = true, .address = 0x500000}}},
	{"perf", "perf.data", "perf.data", .format = "perf.data", .is_live = true},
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

void target_write(const struct target *target, const void *bytes, size_t size)
{
	int file = open(target->file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (file < 0 || write(file, bytes, size) != (ssize_t)size ||
	    ftruncate(file, (off_t)size) != 0)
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
		.pt = target->code[1].path ? &clock : NULL,
	};
}
