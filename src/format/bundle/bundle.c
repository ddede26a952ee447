/* LLDB's trace bundle: a JSON file that names the PT buffers and the binaries. */
#include "format/bundle/switches.h"
#include "format/foreign.h"
#include "format/reading/format.h"
#include "format/reading/json.h"
#include "format/supplied.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

static const uint64_t KERNEL_LOAD_ADDRESS = 0xffffffff81000000;

struct bundle {
	struct trf_trace *trace;
	struct trf_lister *lister;
	struct trf_json_document document;
	struct trf_json root;
	struct trf_bundle_tasks tasks;
	bool is_per_cpu;
	char path[2 * PATH_MAX]; /* The last that beside() made. */
	struct trf_error *error;
};

static const char *beside(struct bundle *bundle, const char *path)
{
	return trf_path_beside(bundle->path, sizeof(bundle->path),
			       *path == '/' ? "" : bundle->document.file_path, path);
}

static enum trf_status open_part(struct bundle *bundle, const struct trf_json *owner,
				 const char *key, struct trf_file *file)
{
	const char *path = beside(bundle, trf_json_string(owner, key));
	struct trf_error cause;

	TRF_TRY(bundle->document.status);
	if (trf_trace_add_file(bundle->trace, path, file, &cause) == TRF_OK)
		return TRF_OK;
	return trf_fail(bundle->error, cause.status,
			"%s; %s names it at %s.%s, so copy the bundle's whole folder",
			cause.message, bundle->document.file_path, owner->path, key);
}

static enum trf_status read_buffer(struct bundle *bundle, const struct trf_json *owner,
				   const struct trf_schedule *schedule)
{
	struct trf_file file;

	TRF_TRY(open_part(bundle, owner, "iptTrace", &file));

	struct trf_pt_part part = {.bytes = file.data, .size = file.size};
	return schedule && trf_pt_add_part(bundle->trace, schedule, part, false)
		       ? TRF_OK
		       : trf_no_memory(bundle->error);
}

/* As in LLDB, text that is not hexadecimal is no id. */
static struct trf_build_id parse_uuid(const char *text)
{
	struct trf_build_id id = {0};

	for (text += strspn(text, "- "); *text; text += 2, text += strspn(text, "- ")) {
		if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]) ||
		    id.size == TRF_BUILD_ID_MAX)
			return (struct trf_build_id){0};
		id.bytes[id.size++] = strtoul((const char[]){text[0], text[1], 0}, NULL, 16);
	}
	return id;
}

static enum trf_status load(struct bundle *bundle, struct trf_space *space, const char *system_path,
			    const char *file, struct trf_build_id id, uint64_t address)
{
	if (bundle->lister || bundle->document.status != TRF_OK)
		return bundle->document.status;

	struct trf_module *module = trf_modules_get(&bundle->trace->modules, system_path,
						    file ? beside(bundle, file) : NULL, &id);
	if (!module || !space)
		return trf_no_memory(bundle->error);
	module->is_unplaced = !trf_module_binary(module);
	if (module->state == TRF_MODULE_WRONG)
		return trf_fail(bundle->error, TRF_ERROR_INPUT,
				"%s: wrong binary for %s (%s); supply the right one with %s",
				bundle->document.file_path, system_path,
				module->problem ? module->problem : "out of memory",
				TRF_WORDS(module->all->wording, TRF_REMEDY_BINARY));
	if (module->is_unplaced)
		return TRF_OK;
	TRF_TRY(trf_check_load_address(module, address, bundle->error));
	return trf_space_load(space, module, address) ? TRF_OK : trf_no_memory(bundle->error);
}

static enum trf_status read_modules(struct bundle *bundle, const struct trf_json *process)
{
	struct trf_json modules = trf_json_field(process, "modules");
	uint32_t number =
		trf_map_get(&bundle->tasks.spaces, trf_json_integer(process, "pid", UINT32_MAX));

	for (size_t i = 0; i < trf_json_length(&modules); i++) {
		struct trf_json module = trf_json_element(&modules, i);
		const char *path = trf_json_string(&module, "systemPath");
		const char *file = *path == '/' ? NULL : path;
		const char *uuid =
			trf_json_has(&module, "uuid") ? trf_json_string(&module, "uuid") : "";

		if (trf_json_has(&module, "file"))
			file = trf_json_string(&module, "file");
		TRF_TRY(load(bundle, bundle->trace->spaces.items[number - 1], path, file,
			     parse_uuid(uuid), trf_json_big(&module, "loadAddress")));
	}
	return bundle->document.status;
}

/* A stack ends at each. */
static enum trf_status read_execs(struct bundle *bundle, const struct trf_json *process)
{
	struct trf_json execs = trf_json_field(process, "ptExecs");
	uint32_t number =
		trf_map_get(&bundle->tasks.spaces, trf_json_integer(process, "pid", UINT32_MAX));

	for (size_t i = 0; execs.value && i < trf_json_length(&execs); i++) {
		struct trf_json exec = trf_json_element(&execs, i);

		if (!trf_space_exec_in_place(bundle->trace->spaces.items[number - 1],
					     trf_json_big(&exec, "tsc")))
			return trf_no_memory(bundle->error);
	}
	return bundle->document.status;
}

static enum trf_status read_threads(struct bundle *bundle, const struct trf_json *process)
{
	struct trf_trace *trace = bundle->trace;
	uint32_t pid = trf_json_integer(process, "pid", UINT32_MAX);
	struct trf_json threads = trf_json_field(process, "threads");

	if (trf_map_get(&bundle->tasks.spaces, pid))
		trf_json_refuse(process, "a pid is listed twice");
	if (!trf_trace_add_space(trace) ||
	    !trf_map_set(&bundle->tasks.spaces, pid, trace->spaces.count))
		return trf_no_memory(bundle->error);
	for (size_t i = 0; i < trf_json_length(&threads); i++) {
		struct trf_json entry = trf_json_element(&threads, i);
		uint32_t tid = trf_json_integer(&entry, "tid", UINT32_MAX);

		if (trf_map_get(&bundle->tasks.threads, trf_pair(pid, tid)))
			trf_json_refuse(&entry, "a tid is listed twice");

		struct trf_thread *thread = trf_bundle_thread(trace, &bundle->tasks, pid, tid);
		if (!thread)
			return trf_no_memory(bundle->error);
		if (!bundle->is_per_cpu)
			TRF_TRY(read_buffer(bundle, &entry,
					    trf_trace_add_thread_schedule(trace, thread)));
	}
	return bundle->document.status;
}

static enum trf_status read_processes(struct bundle *bundle)
{
	enum trf_status (*const parts[])(struct bundle *, const struct trf_json *) = {
		read_threads, read_modules, read_execs};
	struct trf_json processes = trf_json_field(&bundle->root, "processes");

	for (size_t part = 0; part < TRF_COUNT(parts); part++) {
		for (size_t i = 0; i < trf_json_length(&processes); i++) {
			struct trf_json process = trf_json_element(&processes, i);

			TRF_TRY(parts[part](bundle, &process));
		}
	}
	if (!bundle->is_per_cpu && !bundle->trace->threads.count)
		trf_json_refuse(&processes, "no thread is listed");
	return bundle->document.status;
}

static enum trf_status read_cpus(struct bundle *bundle, const struct trf_json *cpus)
{
	for (size_t i = 0; i < trf_json_length(cpus); i++) {
		struct trf_json cpu = trf_json_element(cpus, i);
		struct trf_schedule *schedule = trf_trace_add_schedule(
			bundle->trace, trf_json_integer(&cpu, "id", INT32_MAX));
		struct trf_file switches;

		TRF_TRY(read_buffer(bundle, &cpu, schedule));
		TRF_TRY(open_part(bundle, &cpu, "contextSwitchTrace", &switches));
		if (bundle->lister)
			trf_bundle_list_switches(bundle->lister, &switches, schedule->cpu);
		if (!trf_bundle_read_switches(bundle->trace, &bundle->tasks, &switches, schedule))
			return trf_no_memory(bundle->error);
	}
	return bundle->document.status;
}

/* One process, with a thread for each CPU. */
static enum trf_status read_kernel(struct bundle *bundle, const struct trf_json *cpus)
{
	struct trf_trace *trace = bundle->trace;
	struct trf_json kernel = trf_json_field(&bundle->root, "kernel");
	struct trf_json processes = trf_json_field(&bundle->root, "processes");
	struct trf_space *space = trf_trace_add_space(trace);
	const char *file = trf_json_string(&kernel, "file");

	if (processes.value && trf_json_length(&processes))
		trf_json_refuse(&processes,
				"a kernel bundle has no processes, yet some are listed");
	for (size_t i = 0; i < trf_json_length(cpus); i++) {
		struct trf_json cpu = trf_json_element(cpus, i);
		uint32_t id = trf_json_integer(&cpu, "id", INT32_MAX);

		TRF_TRY(read_buffer(bundle, &cpu,
				    trf_trace_add_thread_schedule(
					    trace, trf_trace_add_thread(trace, 1, id, space))));
	}
	return load(bundle, space, file, file, (struct trf_build_id){0},
		    trf_json_has(&kernel, "loadAddress") ? trf_json_big(&kernel, "loadAddress")
							 : KERNEL_LOAD_ADDRESS);
}

static void read_cpu_info(struct bundle *bundle)
{
	struct trf_pt_config *config = &bundle->trace->pt->config;
	struct trf_json info = trf_json_field(
		&bundle->root, trf_json_has(&bundle->root, "ptCpuInfo") ? "ptCpuInfo" : "cpuInfo");
	bool is_intel = !strcmp(trf_json_string(&info, "vendor"), "GenuineIntel");
	unsigned family = trf_json_integer(&info, "family", UINT32_MAX);
	unsigned model = trf_json_integer(&info, "model", UINT32_MAX);

	trf_json_integer(&info, "stepping", UINT32_MAX);
	if (is_intel)
		trf_pt_config_set_cpu(config, family, model);

	/* LLDB has no keys for these, and ignores ours. */
	struct trf_json clock = trf_json_field(&bundle->root, "ptClock");
	bundle->trace->is_emulated = trf_json_has(&bundle->root, "ptEmulated");
	if (clock.value) {
		config->mtc_period = trf_json_integer(&clock, "mtcPeriod", 15);
		config->tsc_ticks = trf_json_integer(&clock, "tscTicks", UINT32_MAX);
		config->ctc_ticks = trf_json_integer(&clock, "ctcTicks", UINT32_MAX);
		config->nominal_ratio = trf_json_integer(&clock, "nominalRatio", UINT8_MAX);
	}
}

static void read_timebase(struct bundle *bundle, bool is_needed)
{
	struct trf_timebase *timebase = &bundle->trace->timebase;
	struct trf_json conversion = trf_json_field(&bundle->root, "tscPerfZeroConversion");

	if (!conversion.value && !is_needed)
		return;
	timebase->multiplier = trf_json_integer(&conversion, "timeMult", UINT32_MAX);
	timebase->shift = trf_json_integer(&conversion, "timeShift", TRF_TIME_SHIFT_MAX);
	timebase->zero_ns = trf_json_big(&conversion, "timeZero");
	if (!timebase->multiplier && is_needed)
		trf_json_refuse(&conversion, "timeMult is 0, so context switches have no times,");
}

static bool read_losses(struct bundle *bundle)
{
	struct trf_json losses = trf_json_field(&bundle->root, "ptPartial");

	for (size_t i = 0; losses.value && i < trf_json_length(&losses); i++) {
		struct trf_json loss = trf_json_element(&losses, i);

		if (!trf_trace_warn_of_loss(bundle->trace, "%s", trf_json_string(&loss, "cause")))
			return false;
	}
	return true;
}

static bool read_conditions(struct bundle *bundle)
{
	struct trf_json conditions = trf_json_field(&bundle->root, "ptRecordedWith");

	for (size_t i = 0; conditions.value && i < trf_json_length(&conditions); i++) {
		struct trf_json entry = trf_json_element(&conditions, i);

		if (!trf_trace_add_condition(bundle->trace, trf_json_string(&entry, "condition"),
					     SIZE_MAX))
			return false;
	}
	return true;
}

static enum trf_status read_parts(struct bundle *bundle)
{
	struct trf_json type = trf_json_field(&bundle->root, "type");
	struct trf_json cpus = trf_json_field(&bundle->root, "cpus");
	bool is_kernel = trf_json_has(&bundle->root, "kernel");

	if (bundle->document.status == TRF_OK && !type.value &&
	    !trf_json_has(&bundle->root, "cpuInfo"))
		return trf_fail(bundle->error, TRF_ERROR_INPUT,
				"%s is JSON, but no LLDB bundle; give " TRF_KNOWN_INPUTS,
				bundle->trace->path);
	if (strcmp(trf_json_string(&bundle->root, "type"), "intel-pt") != 0)
		trf_json_refuse(&type, "expected \"intel-pt\"");
	read_cpu_info(bundle);
	bundle->is_per_cpu = cpus.value;
	if (cpus.value && !trf_json_length(&cpus))
		trf_json_refuse(
			&cpus,
			"per-CPU mode is chosen with no CPU in it; to read the threads' own files, remove the empty list");
	read_timebase(bundle, bundle->is_per_cpu && !is_kernel);
	if (!read_losses(bundle) || !read_conditions(bundle))
		return trf_no_memory(bundle->error);
	TRF_TRY(bundle->document.status);
	if (is_kernel)
		return read_kernel(bundle, &cpus);
	TRF_TRY(read_processes(bundle));
	return bundle->is_per_cpu ? read_cpus(bundle, &cpus) : TRF_OK;
}

static enum trf_status read_bundle(struct trf_trace *trace, const struct trf_file *file,
				   struct trf_lister *lister, struct trf_error *error)
{
	struct bundle bundle = {.trace = trace, .lister = lister, .error = error};

	bundle.root = trf_json_open(&bundle.document, file, "traceBundle", error);

	enum trf_status status = read_parts(&bundle);
	trf_json_close(&bundle.document);
	trf_map_free(&bundle.tasks.spaces);
	trf_map_free(&bundle.tasks.threads);
	return status;
}

const struct trf_format trf_bundle_format = {"lldb-bundle", "trace.json", trf_json_recognise,
					     read_bundle,   true,	  NULL};
