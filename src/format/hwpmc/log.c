#include "format/hwpmc/log.h"

#include "base/monitor.h"

#include <stdio.h>

enum { FIRST_FIXED_EVENT = 0x10000 };

enum trf_status trf_pmc_log_create(struct trf_trace *trace, struct trf_reader start,
				   struct trf_pmc_log **out, struct trf_error *error)
{
	struct trf_pmc_log *log = *out = calloc(1, sizeof(*log));

	if (!log)
		return trf_no_memory(error);
	log->trace = trace;
	trace->modules.takes_any_machine = true;
	trace->modules.is_freebsd = true;
	log->processes = (struct trf_pmc_processes){.trace = trace, .dialect = &log->dialect};
	return trf_pmc_read_dialect(start, trace->path, &log->dialect, error);
}

void trf_pmc_log_free(void *state)
{
	struct trf_pmc_log *log = state;

	if (!log)
		return;
	trf_pmc_processes_free(&log->processes);
	free(log->counters.items);
	free(log->tenures.items);
	free(log->threads.items);
	trf_map_free(&log->counter_index);
	trf_map_free(&log->thread_index);
	free(log);
}

/* The user's names are OLD=NEW, with commas between them. OLD may leave out "event-". */
static void name_counter(const struct trf_pmc_log *log, struct trf_counter *counter,
			 const char *name)
{
	const char *number = strncmp(name, "event-", 6) ? name : name + 6;

	snprintf(counter->name, sizeof(counter->name), "%.127s", name);
	for (const char *pair = log->trace->event_names; pair && *pair;) {
		size_t size = strcspn(pair, ","), old_size = strcspn(pair, "=,");

		if (old_size < size &&
		    ((old_size == strlen(name) && !strncmp(pair, name, old_size)) ||
		     (old_size == strlen(number) && !strncasecmp(pair, number, old_size))))
			snprintf(counter->name, sizeof(counter->name), "%.*s",
				 (int)(size - old_size - 1), pair + old_size + 1);
		pair += size + (pair[size] == ',');
	}
}

/* Returns 1 + its index, or 0 if memory ran out. */
static uint32_t add_counter(struct trf_pmc_log *log, uint32_t id, const char *name,
			    struct trf_pmc_tenure tenure)
{
	if (!TRF_PUSH(&log->tenures, tenure) ||
	    !TRF_MAP_PUSH(&log->counter_index, id, &log->counters, (struct trf_counter){0}))
		return 0;
	name_counter(log, TRF_LAST(&log->counters), name);
	return log->counters.count;
}

/* The one that had @p id at @p time. Until it is announced, a counter is named after its id. */
static uint32_t find_counter(struct trf_pmc_log *log, uint32_t id, uint64_t time)
{
	uint32_t found = trf_map_get(&log->counter_index, id);
	char name[32];

	while (found && log->tenures.items[found - 1].earlier &&
	       time < log->tenures.items[found - 1].since)
		found = log->tenures.items[found - 1].earlier;
	if (found)
		return found;
	snprintf(name, sizeof(name), "pmcid-0x%" PRIx32, id);
	return add_counter(log, id, name, (struct trf_pmc_tenure){0});
}

/* Hardware events are numbers, which only the recording machine's libpmc can name. */
static bool note_counter(struct trf_pmc_log *log, struct trf_pmc_fields *fields, uint64_t time)
{
	static const char *const fixed[] = {"INSTR_RETIRED_ANY", "CPU_CLK_UNHALTED_CORE",
					    "CPU_CLK_UNHALTED_REF"};
	uint32_t id = fields->values[TRF_PMC_ID], found = find_counter(log, id, UINT64_MAX);
	uint64_t event = fields->values[TRF_PMC_EVENT];
	const char *name = fields->text;

	if (!*name && log->dialect.generation == TRF_PMC_A &&
	    event - FIRST_FIXED_EVENT < TRF_COUNT(fixed))
		name = fixed[event - FIRST_FIXED_EVENT];
	else if (!*name)
		snprintf(fields->text, sizeof(fields->text), "event-0x%" PRIx64, event);
	if (!found)
		return false;

	struct trf_pmc_tenure *tenure = &log->tenures.items[found - 1];
	struct trf_counter named = {0};
	name_counter(log, &named, name);
	if (tenure->is_announced && strcmp(named.name, log->counters.items[found - 1].name) != 0)
		return add_counter(log, id, name, (struct trf_pmc_tenure){time, found, true});
	tenure->is_announced = true;
	log->counters.items[found - 1] = named;
	return true;
}

static struct trf_pmc_thread *find_thread(struct trf_pmc_log *log, int32_t pid, int32_t tid)
{
	uint64_t key = trf_pair(pid, tid);
	uint32_t found = trf_map_get(&log->thread_index, key);

	if (found)
		return &log->threads.items[found - 1];

	struct trf_pmc_thread added = {pid, tid, .process = trf_pmc_process(&log->processes, pid)};
	return added.process && TRF_MAP_PUSH(&log->thread_index, key, &log->threads, added)
		       ? TRF_LAST(&log->threads)
		       : NULL;
}

static bool note_name(struct trf_pmc_log *log, const struct trf_pmc_fields *fields, bool of_thread)
{
	int32_t pid = (int32_t)fields->values[TRF_PMC_PID];

	if (of_thread) {
		struct trf_pmc_thread *thread =
			find_thread(log, pid, (int32_t)fields->values[TRF_PMC_TID]);

		if (thread)
			snprintf(thread->name, sizeof(thread->name), "%.20s", fields->text);
		return thread;
	}

	struct trf_pmc_process *process = trf_pmc_process(&log->processes, pid);
	if (process)
		snprintf(process->name, sizeof(process->name), "%.20s", fields->text);
	return process;
}

static bool note_unreadable(struct trf_pmc_log *log)
{
	if (!log->unreadable_records++)
		log->first_unreadable = log->offset;
	return true;
}

static bool note_sample(struct trf_pmc_log *log, const struct trf_pmc_record *record)
{
	struct trf_pmc_sample sample;

	if (!trf_pmc_read_sample(&log->dialect, record, &sample))
		return note_unreadable(log);

	struct trf_pmc_thread *own = find_thread(log, sample.pid, sample.tid);
	if (own && !own->thread)
		own->thread = trf_trace_add_thread(log->trace, sample.pid, sample.tid,
						   &log->trace->shared_space);
	if (!own || !own->thread)
		return false;
	own->thread->samples++;
	return true;
}

static void note_clock(struct trf_pmc_log *log, uint64_t time, uint64_t hz)
{
	log->start_time = time;
	if (log->dialect.generation == TRF_PMC_A)
		log->ns_per_tick = 1;
	else
		log->ns_per_tick = hz ? 1e9 / (double)hz : NAN;
}

/* An exit changes nothing: samples may be written after it, and a new process starts afresh. */
static bool note_other(struct trf_pmc_log *log, const struct trf_pmc_record *record)
{
	struct trf_pmc_fields fields;

	if (!trf_pmc_type_name(record->type) ||
	    !trf_pmc_read_fields(&log->dialect, record, &fields))
		return note_unreadable(log);
	switch (record->type) {
	case TRF_PMC_INITIALIZE:
		if (!log->offset)
			note_clock(log, record->time, fields.values[TRF_PMC_FREQUENCY]);
		return true;
	case TRF_PMC_PMCALLOCATE:
	case TRF_PMC_PMCALLOCATEDYN:
		return note_counter(log, &fields, record->time);
	case TRF_PMC_PROCEXEC:
	case TRF_PMC_PROCFORK:
	case TRF_PMC_MAP_IN:
	case TRF_PMC_MAP_OUT:
		return trf_pmc_note_change(&log->processes, record, &fields);
	case TRF_PMC_THR_CREATE:
	case TRF_PMC_PROC_CREATE:
		return note_name(log, &fields, record->type == TRF_PMC_THR_CREATE);
	case TRF_PMC_DROPNOTIFY:
		log->drops++;
		log->lost_samples += fields.values[TRF_PMC_LOST];
		return true;
	default:
		return true;
	}
}

/* The log is read once, so it should not push the tables out of the caches. */
static inline bool read_ahead(const struct trf_monitor *monitor, const struct trf_reader *records,
			      const struct trf_pmc_record *record)
{
	enum { DISTANCE = 2048, CACHE_LINE = 64 };

	for (size_t at = 0; at < record->size; at += CACHE_LINE)
		__builtin_prefetch(record->body.data + DISTANCE + at, 0, 0);
	return trf_report_reading(monitor, records->offset - record->size, records->offset,
				  records->size);
}

bool trf_pmc_log_scan(struct trf_pmc_log *log, struct trf_reader *records, enum trf_pmc_step *step)
{
	struct trf_pmc_record record;

	for (struct trf_reader ahead = *records;
	     !log->dialect.knows_word &&
	     trf_pmc_next(&log->dialect, &ahead, &record) == TRF_PMC_GOT_RECORD;)
		trf_pmc_learn_word(&log->dialect, &record);
	while ((*step = trf_pmc_next(&log->dialect, records, &record)) == TRF_PMC_GOT_RECORD) {
		read_ahead(&log->trace->monitor, records, &record);
		if (!(trf_pmc_is_sample(&record) ? note_sample : note_other)(log, &record))
			return false;
		log->offset += record.size;
	}
	TRF_EACH(own, &log->threads)
		if (own->thread)
			snprintf(own->thread->name, sizeof(own->thread->name), "%s",
				 *own->name ? own->name : own->process->name);
	return true;
}

static struct trf_known_layout *layout_of(struct trf_pmc_log *log, struct trf_collector *collector,
					  struct trf_pmc_process *process, uint64_t time)
{
	const struct trf_space *space = process ? trf_pmc_space(&log->processes, process) : NULL;
	uint64_t until;

	return space ? trf_resolver_layout(&collector->resolver,
					   trf_space_layout(space, time, &until))
		     : NULL;
}

/*
 * A chain from the kernel may go on into its process, with no mark. Their addresses can overlap,
 * as on i386, so the process has all frames from the first that only it knows.
 */
static bool add_chain(struct trf_pmc_log *log, struct trf_collector *collector,
		      struct trf_pmc_sample *chain, const struct trf_sample *sample,
		      struct trf_known_layout *user, struct trf_known_layout *kernel)
{
	const struct trf_pmc_dialect *dialect = &log->dialect;
	struct trf_reader *addresses = &chain->addresses;
	struct trf_known_layout *known = chain->is_user ? user : kernel, *first_known = known;
	uint64_t first = trf_pmc_address(dialect, addresses);

	addresses->offset = 0;
	while (trf_reader_left(addresses)) {
		if (dialect->word == 8 && !dialect->is_big_endian)
			trf_collector_push_known(collector, known, addresses);
		if (!trf_reader_left(addresses))
			break;

		bool is_return = addresses->offset;
		uint64_t address = trf_pmc_address(dialect, addresses);
		const struct trf_sampled_frame *frame =
			trf_resolve(&collector->resolver, known, address, is_return);
		if (known != user && frame && !frame->is_mapped) {
			frame = trf_resolve(&collector->resolver, user, address, is_return);
			known = frame && frame->is_mapped ? user : kernel;
			first_known = is_return ? first_known : known;
		}
		trf_collector_locate(collector, frame, known->layout, address - is_return);
		if (!trf_collector_push(collector, frame))
			return false;
	}
	return trf_collector_end(collector, sample, first_known->layout, first);
}

bool trf_pmc_log_place_code(struct trf_pmc_log *log)
{
	struct trf_pmc_process *kernel = trf_pmc_process(&log->processes, TRF_PMC_KERNEL_PID);

	TRF_EACH(own, &log->threads)
		if (own->thread && !trf_pmc_space(&log->processes, own->process))
			return false;
	return kernel && trf_pmc_space(&log->processes, kernel);
}

enum trf_status trf_pmc_log_collect(struct trf_pmc_log *log, struct trf_reader records,
				    struct trf_collector *collector)
{
	struct trf_pmc_process *kernel = trf_pmc_process(&log->processes, TRF_PMC_KERNEL_PID);
	struct trf_pmc_record record;
	struct trf_pmc_sample chain;

	if (collector->resolver.edition &&
	    collector->resolver.edition != log->processes.edition + 1)
		trf_resolver_forget(&collector->resolver);
	collector->resolver.edition = log->processes.edition + 1;
	while (trf_pmc_next(&log->dialect, &records, &record) == TRF_PMC_GOT_RECORD) {
		if (!read_ahead(collector->monitor, &records, &record))
			return TRF_ERROR_STOPPED;
		if (!trf_pmc_is_sample(&record) ||
		    !trf_pmc_read_sample(&log->dialect, &record, &chain))
			continue;

		const struct trf_pmc_thread *own = find_thread(log, chain.pid, chain.tid);
		double time_ns =
			(double)(int64_t)(record.time - log->start_time) * log->ns_per_tick;
		if (!own || !own->thread ||
		    !trf_collector_wants(collector, own->thread, chain.cpu, time_ns))
			continue;

		struct trf_sample sample = {
			own->thread, find_counter(log, chain.id, record.time), {1, 1}};
		struct trf_known_layout *user_layout =
			layout_of(log, collector, own->process, record.time);
		struct trf_known_layout *kernel_layout =
			chain.is_user ? user_layout
				      : layout_of(log, collector, kernel, record.time);
		if (!sample.counter-- || !user_layout || !kernel_layout ||
		    !add_chain(log, collector, &chain, &sample, user_layout, kernel_layout))
			return TRF_ERROR_MEMORY;
	}
	return TRF_OK;
}

bool trf_pmc_log_report(struct trf_pmc_log *log, enum trf_pmc_step step, size_t left)
{
	struct trf_trace *trace = log->trace;
	const char *cause = step == TRF_PMC_DAMAGED ? "a record's header is damaged"
						    : "the log ends inside a record";
	char lost[64] = "";

	if (log->lost_samples)
		snprintf(lost, sizeof(lost), ", at least %" PRIu64 " in all", log->lost_samples);
	return (!left ||
		trf_trace_warn_of_loss(trace, "%s: offset %" PRIu64 ": %s; the rest is left out",
				       trace->path, log->offset, cause)) &&
	       (!log->unreadable_records ||
		trf_trace_warn_of_loss(trace,
				       "%s: offset %" PRIu64
				       ": a record is too short or of an unknown type; %" PRIu64
				       " such are left out",
				       trace->path, log->first_unreadable,
				       log->unreadable_records)) &&
	       (!log->drops ||
		trf_trace_warn_of_loss(
			trace,
			"%s: the kernel dropped samples %" PRIu64
			" time%s%s; sample less often, or raise kern.hwpmc.nbuffers_pcpu",
			trace->path, log->drops, log->drops == 1 ? "" : "s", lost));
}
