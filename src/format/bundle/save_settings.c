#include "format/bundle/save_settings.h"

#include "source/pt/source.h"

enum { STAND_IN_MODEL = 0x6a };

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

void trf_bundle_put_settings(struct trf_json_out *json, struct trf_trace *trace)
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
		trf_json_put_format(json, "timeZero", "\"%" PRIu64 "\"", trace->timebase.zero_ns);
		trf_json_end(json, '}');
	}
	trf_json_put_string(json, "type", "intel-pt");
}
