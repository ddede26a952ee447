#include "format/perf/samples/file.h"

#include "format/perf/file/walk.h"
#include "format/perf/samples/chain.h"
#include "source/samples/result.h"

struct samples {
	trf_counters counters; /* First, so that the state is these too. */
	struct trf_perf_machine machine;
	uint64_t start_ns; /* Of the earliest sample, which may lie anywhere in the file. */
};

static bool visit(void *chains, struct trf_perf_record *record)
{
	struct trf_thread *thread;

	return record->type != TRF_PERF_SAMPLE || trf_perf_chains_take(chains, record, &thread);
}

static enum trf_status pass(struct trf_trace *trace, struct trf_collector *collector,
			    struct trf_error *error)
{
	struct samples *samples = trace->other_state;
	struct trf_file file = *trace->files.items;
	struct trf_perf_walk walk = {.trace = trace, .visit = visit};
	struct trf_perf_chains chains = {&samples->machine, &walk.header, .collector = collector,
					 .start_ns = samples->start_ns};

	walk.context = &chains;
	collector->resolver.hides_stray_callers = true;

	enum trf_status status = trf_perf_walk(&walk, &file, error);
	if (status == TRF_OK && !trf_perf_chains_report(&chains))
		status = trf_no_memory(error);
	trf_perf_chains_free(&chains);
	trf_perf_header_free(&walk.header);
	return status;
}

/* Beside PT, what the instructions lack is what matters. */
static enum trf_status decode(struct trf_trace *trace, struct trf_error *error)
{
	return trace->buffers.count ? TRF_OK
				    : trf_samples_check(trace, trace->other_state, pass, error);
}

static enum trf_status profile(struct trf_trace *trace, const struct trf_profile_options *options,
			       struct trf_profile **out, struct trf_error *error)
{
	return trf_samples_profile(trace, trace->other_state, pass, options, out, error);
}

static enum trf_status addresses(struct trf_trace *trace, const struct trf_profile_options *options,
				 trf_address_costs *costs, struct trf_error *error)
{
	return trf_samples_addresses(trace, trace->other_state, pass, options, costs, error);
}

static void free_samples(void *state)
{
	struct samples *samples = state;

	trf_perf_machine_free(&samples->machine);
	free(samples->counters.items);
	free(samples);
}

bool trf_perf_samples_attach(struct trf_perf_machine *machine, uint64_t start_ns)
{
	static const struct trf_streams streams = {
		.decode = decode, .profile = profile, .addresses = addresses, .free = free_samples};
	const struct trf_perf_header *header = machine->header;
	struct samples *samples = calloc(1, sizeof(*samples));

	if (!samples)
		return false;
	machine->trace->other = &streams;
	machine->trace->other_state = samples;
	samples->start_ns = start_ns;
	samples->machine = *machine;
	samples->machine.header = NULL;
	*machine = (struct trf_perf_machine){0};
	return trf_perf_name_counters(header, &samples->counters);
}
