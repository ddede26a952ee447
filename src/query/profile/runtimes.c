#include "query/profile/runtimes.h"

#include "binary/symbols/name.h"
#include "recording/trace.h"

enum { WORTH_ADVICE_PERCENT = 5 };

/* By the start of a binary's file name. Runtimes that others embed come first. */
static const struct {
	const char *binary, *advice;
} runtimes[] = {
	{"libjvm.so", "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"},
	{"libcoreclr.so", "set DOTNET_PerfMapEnabled=3"},
	{"libnode.so", "run node with --perf-basic-prof"},
	{"node", "run node with --perf-basic-prof"},
	{"libluajit", "build LuaJIT with -DLUAJIT_USE_PERFTOOLS"},
	{"luajit", "build LuaJIT with -DLUAJIT_USE_PERFTOOLS"},
	{"libruby", "run ruby with --yjit-perf"},
	{"ruby", "run ruby with --yjit-perf"},
	{"beam.", "run erl with +JPperf map"},
	{"wasmtime", "run wasmtime with --profile=perfmap"},
	{"php", "run php with -d opcache.jit_debug=0x10"},
	{"python", "run python with -X perf"},
};

static const char *advice_for(const struct trf_trace *trace)
{
	for (size_t i = 0; i < TRF_COUNT(runtimes); i++)
		TRF_EACH(module, &trace->modules.modules)
			if ((*module)->symbols &&
			    !strncmp(trf_path_name((*module)->path), runtimes[i].binary,
				     strlen(runtimes[i].binary)))
				return runtimes[i].advice;
	return "have the runtime write /tmp/perf-PID.map";
}

static bool is_nameless(const struct trf_function *function)
{
	return *function->name == '[' && (!strcmp(function->name, TRF_GENERATED_NAME) ||
					  !strncmp(function->name, "[anon-", strlen("[anon-")));
}

static uint64_t nameless_cost(const struct trf_profile *profile)
{
	uint64_t total = 0;

	TRF_EACH(block, &profile->blocks)
		TRF_EACH_COST(cost, block)
	if (!block->metric && is_nameless(trf_path_function(profile, cost->path)))
		total += cost->value;
	return total;
}

bool trf_advise_on_generated_code(struct trf_trace *trace, struct trf_monitor *monitor,
				  const struct trf_profile *profile)
{
	bool has_any = false;

	TRF_EACH(function, &profile->functions)
		has_any |= is_nameless(function);
	/* A saved profile has the advice among its warnings. */
	if (!has_any || !trace->modules.modules.count || !profile->metrics.count ||
	    (double)nameless_cost(profile) * 100 <=
		    (double)profile->metrics.items->total * WORTH_ADVICE_PERCENT)
		return true;
	return trf_query_warn(trace, monitor,
			      "much of this run is generated code with no names; to get them, %s",
			      advice_for(trace));
}
