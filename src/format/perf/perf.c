/*
 * perf.data, in two steps: collect the records in file order, then replay those that change the
 * machine in time order.
 */
#include "base/sort.h"
#include "format/perf/file/emulation.h"
#include "format/perf/file/list.h"
#include "format/perf/file/losses.h"
#include "format/perf/file/walk.h"
#include "format/perf/jit/generated.h"
#include "format/perf/kernel.h"
#include "format/perf/pt/buffers.h"
#include "format/perf/pt/cpus.h"
#include "format/perf/samples/file.h"
#include "format/reading/format.h"

/* A record that waits for its turn. */
struct queued {
	uint64_t time_ns; /* First, as the key of the stable sort. */
	size_t copy_offset;
	const char *path;
	uint64_t file_offset;
};

/* A record's task and time. Which thread that was is known only once all forks and exits are. */
struct sighting {
	uint64_t time_ns;
	struct trf_perf_task task;
};

struct reading {
	struct trf_trace *trace;
	struct trf_lister *lister; /* NULL unless the records are to be listed. */
	struct trf_perf_walk walk;
	struct trf_perf_pt_info info;
	struct trf_perf_buffers buffers;
	struct trf_perf_machine machine;
	struct trf_perf_cpus cpus;
	struct trf_perf_kernel kernel;

	TRF_VECTOR(struct queued) queue;
	trf_bytes copies;
	TRF_VECTOR(struct sighting) samples;
	uint64_t first_sample_ns; /* 0 if none has a time. */
	bool has_kernel_samples;
	struct trf_perf_losses losses;
};

static bool enqueue(struct reading *reading, const struct trf_perf_record *record, uint64_t time_ns)
{
	struct queued entry = {time_ns, reading->copies.count, reading->walk.path, record->offset};
	size_t size = TRF_PERF_RECORD_HEADER_SIZE + record->body.size;

	if (!TRF_RESERVE(&reading->copies, reading->copies.count + size))
		return false;
	memcpy(reading->copies.items + reading->copies.count,
	       record->body.data - TRF_PERF_RECORD_HEADER_SIZE, size);
	reading->copies.count += size;
	return TRF_PUSH(&reading->queue, entry);
}

static bool collect_sample(struct reading *reading, const struct trf_perf_record *record)
{
	const struct trf_perf_header *header = &reading->walk.header;
	struct trf_perf_sample sample;

	if (!trf_perf_sample_read(header, record, &sample))
		trf_perf_note_damage(&reading->losses, reading->walk.path, record->offset);

	reading->has_kernel_samples |= (record->misc & TRF_PERF_MISC_MODE) == TRF_PERF_MODE_KERNEL;

	struct sighting sighting = {sample.origin.time_ns, {sample.origin.pid, sample.origin.tid}};
	return TRF_PUSH(&reading->samples, sighting) &&
	       trf_perf_buffers_take_sample(&reading->buffers, &sample, record->is_unpacked) &&
	       (!reading->info.is_pt || !trf_perf_is_switch_sample(header, &sample) ||
		enqueue(reading, record, sighting.time_ns));
}

static bool collect(void *context, struct trf_perf_record *record)
{
	struct reading *reading = context;
	struct trf_perf_record bare = *record;
	struct trf_perf_origin origin;

	if (reading->lister) {
		trf_perf_list_record(reading->lister, &reading->walk.header, reading->walk.path,
				     *record, -1);
		reading->walk.should_stop = reading->lister->is_done;
	}
	if (record->type == TRF_PERF_SAMPLE)
		return collect_sample(reading, record);
	if (!trf_perf_origin_read(&reading->walk.header, &bare, &origin))
		bare.body.overrun = true;
	trf_perf_losses_take(&reading->losses, &bare);
	if (!trf_perf_pt_info_take(&reading->info, reading->trace, &reading->walk.header, &bare) ||
	    !trf_perf_buffers_take(&reading->buffers, &bare, &origin, reading->walk.is_cut))
		return false;
	if (bare.body.overrun)
		trf_perf_note_damage(&reading->losses, reading->walk.path, record->offset);
	return bare.body.overrun || record->type >= TRF_PERF_FIRST_USER_TYPE ||
	       record->type == TRF_PERF_AUX || enqueue(reading, record, origin.time_ns);
}

static bool replay_record(struct reading *reading, const struct queued *entry)
{
	const struct trf_perf_header *header = &reading->walk.header;
	struct trf_reader copies = {.data = reading->copies.items,
				    .size = reading->copies.count,
				    .offset = entry->copy_offset,
				    .is_big_endian = header->data.is_big_endian};
	struct trf_perf_record record;
	struct trf_perf_sample sample;

	trf_perf_record_read(&copies, &record);
	if (record.type == TRF_PERF_SAMPLE)
		trf_perf_sample_read(header, &record, &sample);
	else
		trf_perf_origin_read(header, &record, &sample.origin);

	/* Both read an MMAP record, each from its start. */
	struct trf_perf_record again = record;
	if (!trf_perf_machine_take(&reading->machine, &record, &sample.origin) ||
	    !trf_perf_kernel_take(&reading->kernel, &again, &sample.origin) ||
	    !trf_perf_cpus_take(&reading->cpus, &record, &sample.origin))
		return false;
	if (record.body.overrun || again.body.overrun)
		trf_perf_note_damage(&reading->losses, entry->path, entry->file_offset);
	return true;
}

static bool add_cpu_buffers(struct reading *reading)
{
	TRF_EACH(buffer, &reading->buffers.all) {
		if (buffer->cpu == -1 || !buffer->payloads.count)
			continue;

		struct trf_schedule *schedule = trf_perf_cpus_add(&reading->cpus, buffer->cpu);
		if (!schedule || !trf_perf_buffer_join(buffer, reading->trace, schedule))
			return false;
	}
	return true;
}

static bool add_thread_buffers(struct reading *reading)
{
	TRF_EACH(buffer, &reading->buffers.all) {
		if (buffer->cpu != -1 || !buffer->payloads.count)
			continue;

		/*
		 * perf's buffer is of the first thread with this tid. The emulator's may be of a
		 * later one.
		 */
		uint64_t time_ns = reading->trace->is_emulated
					   ? buffer->payloads.items->part.reference_tsc
					   : 0;
		struct trf_schedule *schedule = trf_trace_add_thread_schedule(
			reading->trace,
			trf_perf_machine_thread(&reading->machine,
						(struct trf_perf_task){-1, buffer->tid}, time_ns));
		if (!schedule || !trf_perf_buffer_join(buffer, reading->trace, schedule))
			return false;
	}
	return true;
}

static bool count_samples(struct reading *reading)
{
	TRF_EACH(sample, &reading->samples) {
		struct trf_thread *thread =
			trf_perf_machine_thread(&reading->machine, sample->task, sample->time_ns);

		if (!thread)
			return false;
		thread->samples++;
		if (sample->time_ns - 1 < reading->first_sample_ns - 1)
			reading->first_sample_ns = sample->time_ns;
	}
	return true;
}

static bool replay(struct reading *reading)
{
	if (!trf_perf_emulation_take(reading->trace, reading->walk.header.cpu_description))
		return false;
	if (reading->info.is_pt)
		reading->machine.clock =
			reading->info.has_tsc ? TRF_PERF_CLOCK_TSC : TRF_PERF_CLOCK_NONE;
	if (!TRF_SORT_BY_KEY(&reading->queue) || !add_cpu_buffers(reading))
		return false;
	TRF_EACH(entry, &reading->queue)
		if (!replay_record(reading, entry))
			return false;
	return trf_perf_cpus_finish(&reading->cpus, reading->info.traces_kernel) &&
	       count_samples(reading) && add_thread_buffers(reading);
}

static bool add_code(struct reading *reading)
{
	bool needs_kernel =
		reading->info.is_pt ? reading->info.traces_kernel : reading->has_kernel_samples;

	reading->trace->modules.takes_any_machine = !reading->info.is_pt;
	return reading->lister || (trf_perf_kernel_finish(&reading->kernel, needs_kernel) &&
				   trf_perf_add_generated_code(&reading->machine));
}

/* Whether code was replaced with no time to say what ran before and what after. */
static bool has_untimed_change(const struct reading *reading)
{
	bool has_times =
		reading->queue.count &&
		trf_perf_machine_ticks(&reading->machine, TRF_LAST(&reading->queue)->time_ns);

	if (has_times || !reading->trace->pt->buffers.count)
		return false;
	TRF_EACH(process, &reading->machine.processes)
		TRF_EACH(mapping, &process->space->mappings)
			if (mapping->died_tsc != UINT64_MAX)
				return true;
	return false;
}

static bool warn(struct reading *reading)
{
	struct trf_trace *trace = reading->trace;
	const struct {
		uint64_t count;
		const char *text;
	} counts[] = {
		{reading->buffers.foreign_bytes,
		 "bytes of AUX data are left out: the recording does not say that they are Intel PT"},
		{reading->buffers.partial_count,
		 "stretches of Intel PT have holes at unknown places, as when a virtual machine ran"},
	};

	if (!trf_perf_losses_report(&reading->losses, trace))
		return false;
	for (size_t i = 0; i < TRF_COUNT(counts); i++)
		if (counts[i].count &&
		    !trf_trace_warn_of_loss(trace, "%s: %" PRIu64 " %s", trace->path,
					    counts[i].count, counts[i].text))
			return false;

	uint64_t handovers = reading->info.has_tsc && !trf_pt_config_has_mtc(&trace->pt->config)
				     ? trf_perf_cpus_count_handovers(&reading->cpus)
				     : 0;
	if (handovers &&
	    !trf_trace_warn(
		    trace,
		    "%s: a thread directly followed another on a CPU %" PRIu64
		    " time%s, and there are no MTC packets to say where, so code may count for the wrong thread; record with mtc=1, or emulate",
		    trace->path, handovers, handovers == 1 ? "" : "s"))
		return false;
	if (trace->is_emulated && !trace->pt->buffers.count)
		return trf_trace_warn(trace,
				      "%s holds no trace: no region ran, or no trigger fired",
				      trace->path);
	if (reading->info.is_pt && !trace->pt->buffers.count)
		return trf_trace_warn(
			trace,
			"%s: Intel PT was set up, but the file holds none of its data; in snapshot mode, send perf SIGUSR2 or record with -Se",
			trace->path);
	return !has_untimed_change(reading) ||
	       trf_trace_warn(
		       trace,
		       "%s: code was replaced during the recording, and there are no times to say when, so the last mapping at each address is used; record with tsc=1 and -T",
		       trace->path);
}

static enum trf_status read_perf(struct trf_trace *trace, const struct trf_file *file,
				 struct trf_lister *lister, struct trf_error *error)
{
	struct reading reading = {
		.trace = trace,
		.lister = lister,
		.walk = {.trace = trace,
			 .monitor = &trace->monitor,
			 .context = &reading,
			 .visit = collect},
		.buffers = {.trace = trace, .info = &reading.info},
		.machine = {.trace = trace, .header = &reading.walk.header},
		.cpus = {.machine = &reading.machine},
		.kernel = {.machine = &reading.machine},
	};
	enum trf_status status = trf_perf_walk(&reading.walk, file, error);

	if (status == TRF_OK && !reading.walk.header.events.count)
		status = trf_fail(error, TRF_ERROR_INPUT,
				  "%s describes no event; check that the recorder started",
				  file->path);
	if (status == TRF_OK && !(replay(&reading) && add_code(&reading) && warn(&reading)))
		status = trf_no_memory(error);
	trf_perf_kernel_free(&reading.kernel);
	if (status == TRF_OK && (reading.samples.count || !reading.info.is_pt) &&
	    !trf_perf_samples_attach(&reading.machine, reading.first_sample_ns))
		status = trf_no_memory(error);
	trf_perf_cpus_free(&reading.cpus);
	trf_perf_machine_free(&reading.machine);
	trf_perf_buffers_free(&reading.buffers);
	trf_perf_header_free(&reading.walk.header);
	free(reading.queue.items);
	free(reading.copies.items);
	free(reading.samples.items);
	return status;
}

const struct trf_format trf_perf_format = {
	.name = "perf.data",
	.name_in_folder = "data",
	.recognises = trf_perf_recognise,
	.read = read_perf,
};
