#include "format/perf/samples/chain.h"
#include "format/perf/samples/hybrid.h"

#include <stdio.h>

/* Marks in a chain, as negative numbers. */
enum {
	CONTEXT_KERNEL = -128,
	CONTEXT_USER = -512,
	CONTEXT_DEFERRED = -640,
	CONTEXT_LOWEST = -4095,
};

enum { MODE_USER = 2, BRANCH_CALL_STACK = 1 << 11, BRANCH_SIZE = 24 };

struct chain {
	struct trf_perf_chains *chains;
	const struct trf_perf_sample *sample;
	struct trf_layout layout;
	int context; /* Of the sample itself. */
	struct trf_known_layout *known;
	uint32_t last_function;
	bool has_user_frame;
};

/* A hypervisor's or a guest's addresses are in no space that is known. */
static bool is_foreign(int context)
{
	return context != CONTEXT_KERNEL && context != CONTEXT_USER;
}

static inline bool push(struct chain *chain, int context, uint64_t address, bool is_return)
{
	struct trf_collector *collector = chain->chains->collector;
	struct trf_known_layout *known =
		is_foreign(context)
			? trf_resolver_layout(&collector->resolver, (struct trf_layout){0})
			: chain->known;
	const struct trf_sampled_frame *frame =
		known ? trf_resolve(&collector->resolver, known, address, is_return) : NULL;

	chain->has_user_frame |= context == CONTEXT_USER;
	if (!frame)
		return false;
	/* Without frame pointers a chain goes on into junk, of which one [unknown] says enough. */
	if (!frame->is_mapped && is_return && frame->function == chain->last_function)
		return true;
	chain->last_function = frame->function;
	trf_collector_locate(collector, frame, known->layout, address - is_return);
	return trf_collector_push(collector, frame);
}

/* With @p stops_in_user, another source has the callers in user code. */
static bool push_recorded(struct chain *chain, bool stops_in_user)
{
	struct trf_reader entries = chain->sample->callchain;
	bool is_first = true, is_return = false;

	for (int context = chain->context; trf_reader_left(&entries);) {
		uint64_t address = trf_read_uint(&entries, 8);

		if (address >= (uint64_t)CONTEXT_LOWEST) {
			context = (int)address;
			is_return = false;
			continue;
		}
		if (context == CONTEXT_DEFERRED ||
		    (stops_in_user && context == CONTEXT_USER && chain->has_user_frame))
			break;

		/* A chain's first entry repeats the sample's address, which can be more precise. */
		bool is_own =
			is_first && (context == chain->context || address == chain->sample->ip);
		if (!is_own && address && !push(chain, context, address, is_return))
			return false;
		is_first = false;
		is_return = true;
	}
	return true;
}

static bool push_branches(struct chain *chain)
{
	for (struct trf_reader branches = chain->sample->branches; trf_reader_left(&branches);) {
		struct trf_reader branch = trf_reader_take(&branches, BRANCH_SIZE);
		uint64_t call = trf_read_uint(&branch, 8);

		if (call && !push(chain, CONTEXT_USER, call, false))
			return false;
	}
	return true;
}

/* The recording does not name its processor to a pipe, but its set of registers does. */
static void load_registers(const struct chain *chain, struct trf_unwind_state *state)
{
	enum { X86_PC = 8, AARCH64_PC = 32, AARCH64_SP = 31 };
	/* perf's number for each of DWARF's. */
	static const uint8_t x86_64[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8};
	static const uint8_t x86_32[] = {0, 2, 3, 1, 7, 6, 4, 5, 8};
	struct trf_reader recorded = chain->sample->user_registers;
	uint64_t mask = chain->sample->origin.event->user_registers, values[64] = {0};

	for (uint64_t left = mask; left; left &= left - 1)
		values[__builtin_ctzll(left)] = trf_read_uint(&recorded, 8);
	if ((uint32_t)mask == UINT32_MAX) {
		*state = (struct trf_unwind_state){EM_AARCH64, 8, AARCH64_SP,
						   .pc = values[AARCH64_PC]};
		memcpy(state->registers, values, sizeof(state->registers));
		return;
	}

	struct trf_module *module = trf_layout_place(chain->layout, values[X86_PC]).module;
	bool is_32_bit = module && trf_module_binary(module) && module->binary.is_32_bit;
	*state = is_32_bit ? (struct trf_unwind_state){EM_386, 4, 4, .pc = values[X86_PC]}
			   : (struct trf_unwind_state){EM_X86_64, 8, 7, .pc = values[X86_PC]};
	for (size_t i = 0; i < (is_32_bit ? sizeof(x86_32) : sizeof(x86_64)); i++)
		state->registers[i] = values[is_32_bit ? x86_32[i] : x86_64[i]];
}

static bool push_unwound(struct chain *chain)
{
	struct trf_perf_chains *chains = chain->chains;
	struct trf_unwind_state state;
	enum trf_unwind_result result;

	load_registers(chain, &state);
	state.stack = chain->sample->user_stack;
	state.stack_start = state.registers[state.stack_pointer];
	if (!chain->has_user_frame && !push(chain, CONTEXT_USER, state.pc, false))
		return false;
	while ((result = trf_unwind_step(&chains->unwinder, chain->layout, &state)) ==
	       TRF_UNWIND_STEPPED)
		if (!push(chain, CONTEXT_USER, state.pc, state.is_return))
			return false;
	chains->short_copies += result == TRF_UNWIND_PAST_COPY;
	chains->failed_unwinds += result == TRF_UNWIND_NO_RULE;
	return result != TRF_UNWIND_NO_MEMORY;
}

static bool add_sample(struct chain chain, const struct trf_sample *counted)
{
	const struct trf_perf_sample *sample = chain.sample;
	const struct trf_perf_event *event = sample->origin.event;
	bool has_branches = event->branch_sample_type & BRANCH_CALL_STACK && sample->branches.size;
	bool has_stack = !has_branches && sample->user_registers.size && sample->user_stack.size;

	chain.last_function = UINT32_MAX;
	chain.known = trf_resolver_layout(&chain.chains->collector->resolver, chain.layout);
	if (event->sample_type & TRF_SAMPLE_IP && !push(&chain, chain.context, sample->ip, false))
		return false;
	if (!(event->sample_type & TRF_SAMPLE_IP))
		chain.context = 0;
	return push_recorded(&chain, has_branches || has_stack) &&
	       (!has_branches || push_branches(&chain)) && (!has_stack || push_unwound(&chain)) &&
	       trf_collector_end(chain.chains->collector, counted,
				 is_foreign(chain.context) ? (struct trf_layout){0} : chain.layout,
				 sample->ip);
}

/* A leader's sample reads the whole group, and counts for each member that has moved. */
static bool add_readings(const struct chain *chain, const struct trf_thread *thread, bool is_wanted)
{
	struct trf_perf_chains *chains = chain->chains;
	struct trf_reader values = chain->sample->counters;
	uint64_t format = chain->sample->origin.event->read_format;

	trf_read_bytes(&values, 8 + 8 * __builtin_popcountll(format & TRF_READ_TIMES));
	while (trf_reader_left(&values) && !values.overrun) {
		uint64_t value = trf_read_uint(&values, 8), id = trf_read_uint(&values, 8);
		uint32_t event = trf_map_get(&chains->header->event_of_id, id);
		uint32_t found = trf_map_get(&chains->reading_of_id, id);

		trf_read_bytes(&values, format & TRF_READ_LOST ? 8 : 0);
		if (!event)
			continue;
		if (!found &&
		    !(found = TRF_MAP_PUSH(&chains->reading_of_id, id, &chains->readings, 0)))
			return false;

		uint64_t *last = &chains->readings.items[found - 1];
		struct trf_sample counted = {
			thread, event - 1, {1, value - (value < *last ? 0 : *last)}};
		*last = value;
		if (is_wanted && counted.sum.period && !add_sample(*chain, &counted))
			return false;
	}
	return true;
}

static int context_of(const struct trf_perf_record *record)
{
	unsigned mode = record->misc & TRF_PERF_MISC_MODE;

	if (mode == TRF_PERF_MODE_KERNEL)
		return CONTEXT_KERNEL;
	return mode <= MODE_USER ? CONTEXT_USER : 0;
}

bool trf_perf_chains_take(struct trf_perf_chains *chains, const struct trf_perf_record *record,
			  struct trf_thread **thread)
{
	struct trf_perf_sample sample;
	const struct trf_perf_origin *origin = &sample.origin;
	uint64_t until;

	/* What could be read of a damaged one still counts. */
	trf_perf_sample_read(chains->header, record, &sample);
	*thread = trf_perf_machine_thread(
		chains->machine, (struct trf_perf_task){origin->pid, origin->tid}, origin->time_ns);
	if (!*thread || !origin->event)
		return *thread;
	if (!chains->start_ns)
		chains->start_ns = origin->time_ns;

	struct chain chain = {
		chains, &sample,
		trf_space_layout((*thread)->space,
				 trf_perf_machine_ticks(chains->machine, origin->time_ns), &until),
		.context = context_of(record)};
	bool is_wanted = trf_collector_wants(
		chains->collector, *thread, origin->cpu,
		origin->time_ns ? (double)(int64_t)(origin->time_ns - chains->start_ns) : NAN);
	if (sample.counters.size && (origin->event->read_format & (TRF_READ_GROUP | TRF_READ_ID)) ==
					    (TRF_READ_GROUP | TRF_READ_ID))
		return add_readings(&chain, *thread, is_wanted);
	return !is_wanted ||
	       add_sample(chain, &(struct trf_sample){*thread,
						      origin->event - chains->header->events.items,
						      {1, sample.period}});
}

bool trf_perf_chains_report(const struct trf_perf_chains *chains)
{
	struct trf_trace *trace = chains->machine->trace;

	return (!chains->short_copies ||
		trf_trace_warn(
			trace,
			"%s: %" PRIu64
			" chains lack their outer frames, as too little stack was copied; record with --call-graph dwarf,65528",
			trace->path, chains->short_copies)) &&
	       (!chains->failed_unwinds ||
		trf_trace_warn(
			trace,
			"%s: %" PRIu64
			" chains end early, in code without a binary or without unwind tables",
			trace->path, chains->failed_unwinds));
}

void trf_perf_chains_free(struct trf_perf_chains *chains)
{
	trf_unwinder_free(&chains->unwinder);
	free(chains->readings.items);
	trf_map_free(&chains->reading_of_id);
}

/* Older pipes and unfinished files have no names. */
static const char *generic_name(const struct trf_perf_event *event)
{
	static const char *const names[][10] = {
		{"cycles", "instructions", "cache-references", "cache-misses", "branches",
		 "branch-misses", "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend",
		 "ref-cycles"},
		{"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations",
		 "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"},
	};

	uint32_t config = event->config; /* On a hybrid CPU, the top half is the kind of core. */

	return event->type < TRF_COUNT(names) && config < TRF_COUNT(*names)
		       ? names[event->type][config]
		       : NULL;
}

bool trf_perf_name_counters(const struct trf_perf_header *header, trf_counters *counters)
{
	counters->count = 0;
	TRF_EACH(event, &header->events) {
		const char *name = *event->name ? event->name : generic_name(event);
		struct trf_counter counter = {.has_periods = true};

		if (name)
			snprintf(counter.name, sizeof(counter.name), "%s", name);
		else
			snprintf(counter.name, sizeof(counter.name), "event-%" PRIu32 "-0x%" PRIx64,
				 event->type, event->config);
		if (!TRF_PUSH(counters, counter))
			return false;
	}
	return trf_hybrid_join(counters);
}
