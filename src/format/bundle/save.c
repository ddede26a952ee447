/* Saving a PT trace as an LLDB bundle: `trace save`. */
#include "base/options.h"
#include "base/output/json.h"
#include "format/bundle/folder.h"
#include "format/bundle/save_buffers.h"
#include "source/pt/source.h"

#include <tracefold/write.h>

enum { STAND_IN_MODEL = 0x6a };

/* A module at a load address. */
struct load {
	struct trf_module *module;
	uint64_t address;
	bool is_clashing; /* Other code was at one of its addresses at another time. */
};

struct saver {
	struct trf_trace *trace;
	bool compact;
	struct trf_folder folder;
	struct trf_json_out json;
	TRF_VECTOR(struct load) loads;
	struct trf_map copies; /* By module: its number, or 1 if it is under its own path. */
	struct trf_map pids;
	struct trf_error *error;
};

static enum trf_status save_buffer(struct saver *saver, const struct trf_schedule *schedule,
				   const char *key, const char *name)
{
	struct trf_out out;

	TRF_TRY(trf_folder_create(&saver->folder, name, &out, saver->error));
	if (!strcmp(key, "iptTrace"))
		trf_out_pt_buffer(&out, saver->trace, schedule);
	else
		trf_out_switches(&out, saver->trace, schedule, saver->compact);
	trf_json_put_string(&saver->json, key, name);
	return trf_folder_close_file(&out, saver->error);
}

static bool has_own_thread(const struct trf_schedule *schedule)
{
	TRF_EACH(execution, &schedule->executions)
		if (execution->thread < TRF_THREAD_FOREIGN)
			return true;
	return false;
}

static enum trf_status save_cpus(struct saver *saver)
{
	char name[64];

	trf_json_begin(&saver->json, "cpus", '[');
	TRF_EACH(schedule, &saver->trace->schedules) {
		if (saver->compact && !has_own_thread(*schedule))
			continue;
		trf_json_begin(&saver->json, NULL, '{');
		snprintf(name, sizeof(name), "cpus/%u.perf_context_switch_trace", (*schedule)->cpu);
		TRF_TRY(save_buffer(saver, *schedule, "contextSwitchTrace", name));
		trf_json_put_number(&saver->json, "id", (*schedule)->cpu);
		snprintf(name, sizeof(name), "cpus/%u.intelpt_trace", (*schedule)->cpu);
		TRF_TRY(save_buffer(saver, *schedule, "iptTrace", name));
		trf_json_end(&saver->json, '}');
	}
	trf_json_end(&saver->json, ']');
	return TRF_OK;
}

static enum trf_status save_thread(struct saver *saver, const struct trf_thread *thread)
{
	const struct trf_schedule *own = NULL;
	char name[64];

	trf_json_begin(&saver->json, NULL, '{');
	if (!trf_trace_is_per_cpu(saver->trace)) {
		TRF_EACH(schedule, &saver->trace->schedules)
			if ((*schedule)->executions.items->thread == thread->number)
				own = *schedule;
		snprintf(name, sizeof(name), "threads/%" PRId64 ".intelpt_trace", thread->tid);
		if (!trf_folder_has_room(&saver->folder, name))
			snprintf(name, sizeof(name), "threads/%" PRId64 "-%u.intelpt_trace",
				 thread->tid, thread->number);
		TRF_TRY(save_buffer(saver, own, "iptTrace", name));
	}
	trf_json_put_number(&saver->json, "tid", (uint32_t)thread->tid);
	trf_json_end(&saver->json, '}');
	return TRF_OK;
}

/* False for code that is not an ELF file's segment, which a bundle has no way to name. */
static bool load_of(const struct trf_trace *trace, const struct trf_mapping *mapping,
		    struct load *load)
{
	const struct trf_image *image = &trace->modules.images.items[mapping->image];
	const struct trf_binary *binary = &image->module->binary;

	*load = (struct load){.module = image->module};
	TRF_EACH(segment, &binary->segments) {
		if (binary->elf && segment->executable &&
		    segment->file_offset < image->file_offset + image->size &&
		    image->file_offset < segment->file_offset + segment->size) {
			load->address = mapping->start - image->file_offset + segment->file_offset -
					(segment->vaddr - binary->segments.items->vaddr);
			return true;
		}
	}
	return false;
}

static bool was_used(const struct trf_trace *trace, const struct trf_mapping *mapping)
{
	return trace->modules.images.items[mapping->image].module->state == TRF_MODULE_READY;
}

struct claim {
	const struct trf_trace *trace;
	const struct load *load;
};

static bool clashes(const struct trf_mapping *other, const void *context)
{
	const struct claim *claim = context;
	const struct trf_trace *trace = claim->trace;
	struct load rival;

	return (was_used(trace, other) ||
		trace->modules.images.items[other->image].module->missing_gaps) &&
	       (!load_of(trace, other, &rival) || rival.module != claim->load->module ||
		rival.address != claim->load->address);
}

static bool note_load(struct saver *saver, const struct trf_space *space,
		      const struct trf_mapping *mapping)
{
	struct load load;

	if (!was_used(saver->trace, mapping))
		return true;
	if (load_of(saver->trace, mapping, &load))
		load.is_clashing = trf_space_has_overlap(
			space, (struct trf_vaddr_range){mapping->start, mapping->end}, clashes,
			&(struct claim){saver->trace, &load});
	else
		load.is_clashing = true;
	TRF_EACH(known, &saver->loads) {
		if (known->module == load.module && known->address == load.address) {
			known->is_clashing |= load.is_clashing;
			return true;
		}
	}
	return TRF_PUSH(&saver->loads, load);
}

static enum trf_status save_binary(struct saver *saver, const struct trf_module *module)
{
	const char *path = module->path + strspn(module->path, "/");
	uint32_t number = trf_map_get(&saver->copies, (uintptr_t)module);
	bool is_new = !number;
	char name[PATH_MAX];
	struct trf_out out;

	snprintf(name, sizeof(name), "modules/%s", path);
	if (is_new)
		number = *trf_path_name(path) && trf_folder_has_room(&saver->folder, name)
				 ? 1
				 : 2 + saver->copies.count;
	if (number > 1)
		snprintf(name, sizeof(name), "other-modules/%u/%s", number,
			 *trf_path_name(path) && !strstr(trf_path_name(path), "..")
				 ? trf_path_name(path)
				 : "binary");
	trf_json_put_string(&saver->json, "file", name);
	if (!is_new)
		return TRF_OK;
	if (!trf_map_set(&saver->copies, (uintptr_t)module, number))
		return trf_no_memory(saver->error);
	TRF_TRY(trf_folder_create(&saver->folder, name, &out, saver->error));
	trf_out_bytes(&out, (const char *)module->binary.file.data, module->binary.file.size);
	return trf_folder_close_file(&out, saver->error);
}

static enum trf_status save_module(struct saver *saver, const struct load *load)
{
	const struct trf_build_id *id = &load->module->binary.build_id;
	struct trf_json_out *json = &saver->json;

	trf_json_begin(json, NULL, '{');
	TRF_TRY(save_binary(saver, load->module));
	trf_json_key(json, "loadAddress");
	trf_out_format(json->out, "\"0x%" PRIx64 "\"", load->address);
	trf_json_put_string(json, "systemPath", load->module->path);
	if (id->size) {
		trf_json_key(json, "uuid");
		for (unsigned i = 0; i < id->size; i++)
			trf_out_format(json->out, "%s%02X",
				       !i				 ? "\""
				       : strchr("\4\6\10\12\20", (int)i) ? "-"
									 : "",
				       id->bytes[i]);
		trf_out_char(json->out, '"');
	}
	trf_json_end(json, '}');
	return TRF_OK;
}

static enum trf_status save_modules(struct saver *saver, const struct trf_thread *first)
{
	saver->loads.count = 0;
	for (const struct trf_space *space = first->space; space; space = space->shared)
		TRF_EACH(index, &space->by_node)
			if (!note_load(saver, space, &space->mappings.items[*index]))
				return trf_no_memory(saver->error);
	trf_json_begin(&saver->json, "modules", '[');
	TRF_EACH(load, &saver->loads) {
		if (!load->is_clashing)
			TRF_TRY(save_module(saver, load));
		else if (
			!trf_trace_warn(
				saver->trace,
				"%s is left out of pid %" PRId64
				", and its code is a gap in the bundle: %s",
				load->module->path, first->pid,
				load->address
					? "other code had its addresses at another time, and a bundle's address map cannot change"
					: "a bundle can only name ELF files"))
			return trf_no_memory(saver->error);
	}
	trf_json_end(&saver->json, ']');
	return TRF_OK;
}

static enum trf_status save_process(struct saver *saver, const struct trf_thread *first)
{
	struct trf_trace *trace = saver->trace;

	trf_json_begin(&saver->json, NULL, '{');
	TRF_TRY(save_modules(saver, first));
	trf_json_put_number(&saver->json, "pid", (uint32_t)first->pid);
	trf_json_begin(&saver->json, "threads", '[');
	for (size_t i = first->number; i < trace->threads.count; i++) {
		const struct trf_thread *thread = trace->threads.items[i];
		uint64_t key = ~trf_pair(thread->pid, thread->tid);

		if (thread->pid != first->pid)
			continue;
		if (thread->space != first->space || trf_map_get(&saver->pids, key))
			return trf_fail(saver->error, TRF_ERROR_UNSUPPORTED,
					"%s uses pid %" PRId64
					" or one of its tids twice, which a bundle cannot express",
					trace->path, first->pid);
		if (thread->tid >= 0 && !trf_map_set(&saver->pids, key, 1))
			return trf_no_memory(saver->error);
		TRF_TRY(save_thread(saver, thread));
	}
	trf_json_end(&saver->json, ']');
	trf_json_put_string(&saver->json, "triple", "x86_64--linux");
	trf_json_end(&saver->json, '}');
	return TRF_OK;
}

/* LLDB refuses a CPU that its libipt (2.0.5) does not know. */
static bool is_known_to_lldb(const struct trf_pt_config *config)
{
	static const char models[] =
		"\x3d\x47\x4e\x4f\x55\x56\x5c\x5e\x5f\x66\x6a\x6c\x7a\x7d\x7e\x8c\x8d\x8e\x9e";

	return config->cpu_family == 6 && config->cpu_model <= UINT8_MAX &&
	       memchr(models, (int)config->cpu_model, sizeof(models) - 1);
}

static void put_cpu(struct trf_json_out *json, const char *key, unsigned family, unsigned model)
{
	trf_json_begin(json, key, '{');
	trf_json_put_number(json, "family", family);
	trf_json_put_number(json, "model", model);
	trf_json_put_number(json, "stepping", 0);
	trf_json_put_string(json, "vendor", family ? "GenuineIntel" : "unknown");
	trf_json_end(json, '}');
}

static void put_settings(struct trf_json_out *json, struct trf_trace *trace)
{
	const struct trf_pt_config *config = &trace->pt->config;

	put_cpu(json, "cpuInfo", 6, is_known_to_lldb(config) ? config->cpu_model : STAND_IN_MODEL);
	if (!is_known_to_lldb(config))
		put_cpu(json, "ptCpuInfo", config->cpu_family, config->cpu_model);
	if (trf_pt_config_has_fine_clock(config)) {
		trf_json_begin(json, "ptClock", '{');
		trf_json_put_number(json, "ctcTicks", config->ctc_ticks);
		trf_json_put_number(json, "mtcPeriod", config->mtc_period);
		trf_json_put_number(json, "nominalRatio", config->nominal_ratio);
		trf_json_put_number(json, "tscTicks", config->tsc_ticks);
		trf_json_end(json, '}');
	}
	if (trace->is_emulated)
		trf_json_put_true(json, "ptEmulated");
	if (trace->conditions.count) {
		trf_json_begin(json, "ptRecordedWith", '[');
		TRF_EACH(condition, &trace->conditions) {
			trf_json_begin(json, NULL, '{');
			trf_json_put_string(json, "condition", *condition);
			trf_json_end(json, '}');
		}
		trf_json_end(json, ']');
	}
	if (trace->recorded_losses) {
		trf_json_begin(json, "ptPartial", '[');
		for (size_t i = 0; i < trace->recorded_losses; i++) {
			trf_json_begin(json, NULL, '{');
			trf_json_put_string(json, "cause", trf_monitor_loss(&trace->monitor, i));
			trf_json_end(json, '}');
		}
		trf_json_end(json, ']');
	}
	if (trace->timebase.multiplier) {
		trf_json_begin(json, "tscPerfZeroConversion", '{');
		trf_json_put_number(json, "timeMult", trace->timebase.multiplier);
		trf_json_put_number(json, "timeShift", trace->timebase.shift);
		trf_json_key(json, "timeZero");
		trf_out_format(json->out, "\"%" PRIu64 "\"", trace->timebase.zero_ns);
		trf_json_end(json, '}');
	}
	trf_json_put_string(json, "type", "intel-pt");
}

static enum trf_status save_parts(struct saver *saver)
{
	trf_json_begin(&saver->json, NULL, '{');
	put_settings(&saver->json, saver->trace);
	if (trf_trace_is_per_cpu(saver->trace))
		TRF_TRY(save_cpus(saver));
	trf_json_begin(&saver->json, "processes", '[');
	TRF_EACH(thread, &saver->trace->threads) {
		if (trf_map_get(&saver->pids, (uint32_t)(*thread)->pid))
			continue;
		if (!trf_map_set(&saver->pids, (uint32_t)(*thread)->pid, 1))
			return trf_no_memory(saver->error);
		TRF_TRY(save_process(saver, *thread));
	}
	trf_json_end(&saver->json, ']');
	trf_json_end(&saver->json, '}');
	return TRF_OK;
}

static enum trf_status save(struct saver *saver)
{
	struct trf_out out;

	TRF_TRY(trf_folder_create(&saver->folder, "trace.json", &out, saver->error));
	saver->json = (struct trf_json_out){.out = &out, .pretty = true};

	enum trf_status status = save_parts(saver);
	saver->json.out = NULL;
	TRF_TRY(trf_folder_close_file(&out, status == TRF_OK ? saver->error : NULL));
	return status;
}

enum trf_status trf_save_bundle(struct trf_trace *trace, const char *folder, bool compact,
				struct trf_error *error)
{
	struct saver saver = {.trace = trace, .compact = compact, .error = error};

	TRF_REQUIRE(trace && folder, error);
	if (!trace->pt->buffers.count ||
	    (trf_trace_is_per_cpu(trace) && !trace->timebase.multiplier))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has no %s, so it cannot be a bundle", trace->path,
				trace->pt->buffers.count ? "clock for its context switches"
							 : "Intel PT");
	/* Decoding shows which binaries are needed. */
	TRF_TRY(trf_trace_decode(trace, error));
	saver.folder.progress = (struct trf_stage){&trace->monitor, "saving"};
	TRF_TRY(trf_folder_begin(&saver.folder, folder, error));

	enum trf_status status = trf_folder_end(&saver.folder, save(&saver), error);
	free(saver.loads.items);
	trf_map_free(&saver.copies);
	trf_map_free(&saver.pids);
	return status;
}
