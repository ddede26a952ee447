#include "format/supplied.h"

#include "base/options.h"
#include "binary/space/locate.h"
#include "source/pt/source.h"

#include <string.h>
#include <sys/stat.h>

enum { PAGE = 4096, MAX_MTC_PERIOD = 15 };

enum trf_status trf_check_load_address(const struct trf_module *module, uint64_t address,
				       struct trf_error *error)
{
	const struct trf_binary *binary = &module->binary;

	if (!binary->segments.count)
		return trf_fail(
			error, TRF_ERROR_INPUT,
			"%s has no loadable segments; give the linked program, not an object file",
			binary->file.path);
	if (binary->elf && address % PAGE && (address - binary->segments.items->vaddr) % PAGE)
		return trf_fail(
			error, TRF_ERROR_INPUT,
			"%s cannot have been loaded at 0x%" PRIx64
			", which is not the start of a page; give the address of its lowest segment",
			binary->file.path, address);
	return TRF_OK;
}

static enum trf_status place(struct trf_trace *trace, struct trf_module *module, uint64_t address,
			     struct trf_error *error)
{
	TRF_TRY(trf_check_load_address(module, address, error));
	return trf_space_load(&trace->shared_space, module, address) ? TRF_OK
								     : trf_no_memory(error);
}

enum trf_status trf_supply_code(struct trf_trace *trace, const struct trf_open_options *options,
				struct trf_error *error)
{
	struct stat facts;

	if (options->sysroot && (stat(options->sysroot, &facts) != 0 || !S_ISDIR(facts.st_mode)))
		return trf_fail(error, TRF_ERROR_IO, "%s: the sysroot is not a folder",
				options->sysroot);
	if (options->sysroot && !(trace->modules.sysroot = strdup(options->sysroot)))
		return trf_no_memory(error);
	if ((options->kernel_dir && !(trace->kernel_dir = strdup(options->kernel_dir))) ||
	    (options->event_names && !(trace->event_names = strdup(options->event_names))))
		return trf_no_memory(error);
	for (size_t i = 0; i < options->code_count; i++) {
		const struct trf_code *code = options->code ? &options->code[i] : NULL;
		struct trf_module *module;

		if (!code || !code->path || (code->bytes && !code->size))
			return trf_fail(error, TRF_ERROR_ARGUMENT,
					"code %zu has no path or no size", i);
		TRF_TRY(trf_modules_supply(&trace->modules, code->path, code->bytes, code->size,
					   &module, error));
		if (code->has_address)
			TRF_TRY(place(trace, module, code->address, error));
	}
	return TRF_OK;
}

/* A file with no address that stands in for no module can only be where it was linked. */
static enum trf_status place_if_unused(struct trf_trace *trace, struct trf_module *supplied,
				       struct trf_error *error)
{
	const struct trf_binary *binary = &supplied->binary;

	TRF_EACH(module, &trace->modules.modules)
		if (!(*module)->is_supplied && trf_locate_stands_in(supplied, *module))
			return TRF_OK;
	if (binary->elf && !binary->is_relocatable && binary->segments.count)
		return place(trace, supplied, binary->segments.items->vaddr, error);
	return trf_fail(
		error, TRF_ERROR_INPUT,
		"%s has the name or build id of no binary in %s, and no fixed address; say where it ran with %s",
		supplied->path, trace->path,
		TRF_WORDS(trace->modules.wording, TRF_REMEDY_BINARY_AT_ADDRESS,
			  .path = supplied->path));
}

static enum trf_status apply(struct trf_trace *trace, const struct trf_pt_settings *settings,
			     struct trf_error *error)
{
	struct trf_pt_config *config = &trace->pt->config;

	TRF_TRY(trf_check_reserved("trf_pt_settings", settings->reserved,
				   sizeof(settings->reserved), error));
	if (settings->mtc_period > MAX_MTC_PERIOD || !settings->tsc_ticks != !settings->ctc_ticks ||
	    (settings->tsc_hz && settings->tsc_hz < 1000000) ||
	    (settings->range_count && !settings->ranges))
		return trf_fail(
			error, TRF_ERROR_ARGUMENT,
			"the MTC period is 0 to 15, the clock ratio needs both its parts, and the TSC runs at 1 MHz or more");
	if (settings->cpu_family)
		trf_pt_config_set_cpu(config, settings->cpu_family, settings->cpu_model);
	if (settings->tsc_ticks) {
		config->tsc_ticks = settings->tsc_ticks;
		config->ctc_ticks = settings->ctc_ticks;
		config->mtc_period = settings->mtc_period;
	}
	if (settings->nominal_ratio)
		config->nominal_ratio = settings->nominal_ratio;
	config->no_branches |= settings->no_branches;
	if (settings->tsc_hz) {
		unsigned shift = TRF_TIME_SHIFT_MAX;

		while (((uint64_t)1000000000 << shift) / settings->tsc_hz > UINT32_MAX)
			shift--;
		trace->timebase.shift = shift;
		trace->timebase.multiplier = ((uint64_t)1000000000 << shift) / settings->tsc_hz;
	}
	for (size_t i = 0; i < settings->range_count; i++) {
		const uint64_t *range = settings->ranges[i];

		if (!TRF_PUSH(
			    &config->filters,
			    (struct trf_pt_filter){.start = range[0], .size = range[1] - range[0]}))
			return trf_no_memory(error);
	}
	return TRF_OK;
}

enum trf_status trf_supply_settings(struct trf_trace *trace, const struct trf_open_options *options,
				    struct trf_error *error)
{
	for (size_t i = 0; i < options->code_count; i++) {
		struct trf_module *module = trace->modules.supplied.items[i];

		TRF_TRY(trf_locate_check_machine(module, error));
		if (!options->code[i].has_address)
			TRF_TRY(place_if_unused(trace, module, error));
		if (!module->binary.elf && !options->code[i].bytes &&
		    !trf_trace_warn(trace, "%s is not an ELF file, so it is read as flat code",
				    module->path))
			return trf_no_memory(error);
	}
	return options->pt ? apply(trace, options->pt, error) : TRF_OK;
}
