#include "format/perf/samples/file.h"

#include "format/perf/file/walk.h"
#include "format/perf/samples/chain.h"
#include "source/samples/result.h"

struct samples {
	struct trf_samples source;
	trf_counters counters;
	struct trf_perf_machine machine;
	uint64_t start_ns; /* Of the earliest sample, which may lie anywhere in the file. */
};

static bool visit(void *chains, struct trf_perf_record *record)
{
	struct trf_thread *thread;

	return record->type != TRF_PERF_SAMPLE || trf_perf_chains_take(chains, record, &thread);
}

static enum trf_status pass(struct trf_samples *source, struct trf_collector *collector,
			    struct trf_error *error)
{
	struct samples *samples = (struct samples *)source;
	struct trf_trace *trace = source->trace;
	struct trf_file file = *trace->files.items;
	struct trf_perf_walk walk = {.trace = trace, .monitor = collector->monitor, .visit = visit};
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

static void free_samples(struct trf_samples *source)
{
	struct samples *samples = (struct samples *)source;

	trf_perf_machine_free(&samples->machine);
	free(samples->counters.items);
	free(samples);
}

bool trf_perf_samples_attach(struct trf_perf_machine *machine, uint64_t start_ns)
{
	const struct trf_perf_header *header = machine->header;
	struct samples *samples = calloc(1, sizeof(*samples));

	if (!samples)
		return false;
	samples->source =
		(struct trf_samples){machine->trace, &samples->counters, pass, free_samples};
	trf_samples_add_source(&samples->source, true);
	samples->start_ns = start_ns;
	samples->machine = *machine;
	samples->machine.header = NULL;
	*machine = (struct trf_perf_machine){0};
	return trf_perf_name_counters(header, &samples->counters);
}
