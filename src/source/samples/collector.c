#include "source/samples/collector.h"

#include "base/parallel.h"

enum { MOST_KNOWN_ADDRESSES = 1 << 20 };

/* In frames. A large one is worth a thread, and a small one stays in the cache. */
enum { LARGE_BATCH = 1 << 18, SMALL_BATCH = 1 << 11 };

struct trf_collector *trf_collector_create(struct trf_trace *trace, const trf_counters *counters,
					   const struct trf_profile_options *options)
{
	struct trf_collector *collector = calloc(1, sizeof(*collector));

	if (!collector)
		return NULL;
	collector->resolver = (struct trf_resolver){
		.trace = trace, .profile = trf_profile_create(), .inlines = options->inlines};
	collector->counters = counters;
	collector->filter = options->filter;
	collector->monitor = trf_monitor_of(trace, options->monitor);
	collector->keeps_paths = true;
	collector->counts_aside = trf_worker_count(&trace->pool, 2) > 1;
	if (collector->resolver.profile) {
		collector->counter = (struct trf_chain_counter){&collector->resolver.profile->paths,
								.tallies = &collector->paths};
		return collector;
	}
	trf_collector_free(collector);
	return NULL;
}

void trf_collector_free(struct trf_collector *collector)
{
	if (!collector)
		return;
	trf_chain_counter_free(&collector->counter);
	trf_profile_free(collector->resolver.profile);
	trf_resolver_free(&collector->resolver);
	free(collector->streams.items);
	trf_map_free(&collector->stream_index);
	trf_tallies_free(&collector->paths);
	trf_tallies_free(&collector->addresses);
	free(collector->sites.items);
	trf_map_free(&collector->site_index);
	trf_chain_batch_free(&collector->batch);
	free(collector);
}

bool trf_collector_wants(struct trf_collector *collector, const struct trf_thread *thread,
			 uint32_t cpu, double time_ns)
{
	const struct trf_filter *filter = &collector->filter;

	if (trf_filter_has_range(filter)) {
		collector->has_missed_time |= isnan(time_ns) || filter->from.kind == TRF_POINT_ID ||
					      filter->to.kind == TRF_POINT_ID;
		if ((filter->from.kind && time_ns < filter->from.time_ns) ||
		    (filter->to.kind && time_ns > filter->to.time_ns))
			return false;
	}
	return trf_filter_has_thread(filter, thread->pid, thread->tid) &&
	       (!filter->has_cpu || filter->cpu == cpu);
}

static bool hand_over(struct trf_collector *collector, bool aside)
{
	collector->chain_start = 0;
	/* Processes come and go, and each has addresses of its own. */
	if (collector->resolver.known_addresses > MOST_KNOWN_ADDRESSES)
		trf_resolver_forget(&collector->resolver);
	return trf_chain_counter_take(&collector->counter, &collector->batch, aside);
}

bool trf_collector_flush(struct trf_collector *collector)
{
	return hand_over(collector, false);
}

static bool remember_address(const struct trf_collector *collector,
			     const struct trf_known_layout *known, uint64_t address, uint32_t tag,
			     struct trf_recent_address *recent)
{
	uint32_t found = trf_map_get(&known->frames[tag & 1], address);
	const struct trf_sampled_frame *frames = collector->resolver.frames.items;

	if (!found || !frames[found - 1].is_mapped || frames[found - 1].outer)
		return false;
	*recent = (struct trf_recent_address){address, frames[found - 1].function, tag};
	return true;
}

void trf_collector_push_known(struct trf_collector *collector, const struct trf_known_layout *known,
			      struct trf_reader *addresses)
{
	const uint8_t *bytes = addresses->data + addresses->offset;
	size_t count = trf_reader_left(addresses) / 8, taken = 0;
	uint32_t tag = 2 * known->serial + (addresses->offset > 0);

	if (known->serial > INT32_MAX || collector->seeks_caller ||
	    !TRF_RESERVE(&collector->batch.functions, collector->batch.functions.count + count))
		return;

	uint32_t *functions = collector->batch.functions.items + collector->batch.functions.count;
	for (; taken < count; taken++, tag |= 1) {
		uint64_t address = trf_load_le(bytes + 8 * taken, 8);
		struct trf_recent_address *recent =
			&collector->recent[(address / 4 + tag) % TRF_RECENT_ADDRESSES];

		if (((recent->address ^ address) | (recent->tag ^ tag)) &&
		    !remember_address(collector, known, address, tag, recent))
			break;
		functions[taken] = recent->function;
	}
	collector->batch.functions.count += taken;
	addresses->offset += 8 * taken;
}

static bool count_address(struct trf_collector *collector, uint32_t stream, struct trf_place place,
			  struct trf_sum added)
{
	const struct trf_binary *binary = place.module ? trf_module_binary(place.module) : NULL;
	struct trf_address_cost site = {.module = place.module};

	if (!binary || !trf_binary_vaddr(binary, place.file_offset, &site.vaddr))
		return true;

	uint64_t key = trf_hash((uintptr_t)site.module) + site.vaddr;
	uint32_t found = TRF_MAP_FIND(&collector->site_index, key, i,
				      collector->sites.items[i].module == site.module);
	if (!found)
		found = TRF_MAP_PUSH(&collector->site_index, key, &collector->sites, site);
	return found && trf_tallies_add(&collector->addresses, stream, found - 1, added);
}

void trf_collector_meet_caller(struct trf_collector *collector, struct trf_layout layout,
			       uint64_t address)
{
	if (!collector->has_met_caller && collector->batch.functions.count > collector->chain_start)
		collector->call = trf_layout_place(layout, address);
	collector->has_met_caller = true;
}

bool trf_collector_end(struct trf_collector *collector, const struct trf_sample *sample,
		       struct trf_layout layout, uint64_t address)
{
	struct trf_sample_stream own = {sample->thread, sample->counter};
	uint64_t key = trf_pair(own.thread->number, own.counter);
	uint32_t stream = TRF_MAP_INTERN(&collector->stream_index, key, &collector->streams, own);
	uint32_t unknown;

	if (!stream--)
		return false;
	if (collector->keeps_addresses &&
	    !count_address(collector, stream,
			   collector->seeks_caller ? collector->call
						   : trf_layout_place(layout, address),
			   sample->sum))
		return false;
	if (!collector->keeps_paths) {
		collector->has_met_caller = false;
		collector->call.module = NULL;
		return trf_collector_flush(collector);
	}
	if (collector->batch.functions.count == collector->chain_start &&
	    (!trf_profile_function(collector->resolver.profile, "[unknown]", "", &unknown) ||
	     !TRF_PUSH(&collector->batch.functions, unknown)))
		return false;

	struct trf_chain_batch *batch = &collector->batch;
	struct trf_sampled_chain chain = {collector->chain_start,
					  batch->functions.count - collector->chain_start, stream,
					  sample->sum};
	collector->chain_start = batch->functions.count;
	return TRF_PUSH(&batch->chains, chain) &&
	       (batch->functions.count < (collector->counts_aside ? LARGE_BATCH : SMALL_BATCH) ||
		hand_over(collector, collector->counts_aside));
}
