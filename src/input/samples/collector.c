#include "input/samples/collector.h"

#include "trace/range.h"

enum { MOST_KNOWN_ADDRESSES = 1 << 20, MOST_SEEN_WORDS = 4 << 20 };
enum { SEEN_TALLY, SEEN_STREAM, SEEN_LENGTH, SEEN_FUNCTIONS };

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
	collector->keeps_paths = true;
	if (collector->resolver.profile && trf_map_reserve(&collector->paths.index, 1) &&
	    trf_map_reserve(&collector->seen_index, 1))
		return collector;
	trf_collector_free(collector);
	return NULL;
}

static void free_tallies(struct trf_sample_tallies *tallies)
{
	free(tallies->all.items);
	free(tallies->marks.items);
	trf_map_free(&tallies->index);
}

void trf_collector_free(struct trf_collector *collector)
{
	if (!collector)
		return;
	trf_profile_free(collector->resolver.profile);
	trf_resolver_free(&collector->resolver);
	free(collector->streams.items);
	trf_map_free(&collector->stream_index);
	free_tallies(&collector->paths);
	free_tallies(&collector->addresses);
	free(collector->sites.items);
	trf_map_free(&collector->site_index);
	free(collector->seen.items);
	trf_map_free(&collector->seen_index);
	free(collector->functions.items);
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

/* Returns 1 + its index. */
static uint32_t find_tally(struct trf_sample_tallies *tallies, uint32_t stream, uint32_t place)
{
	uint32_t found = trf_map_get(&tallies->index, trf_pair(stream, place));

	if (!found && TRF_PUSH(&tallies->all, (struct trf_sample_tally){stream, .place = place}) &&
	    trf_map_set(&tallies->index, trf_pair(stream, place), tallies->all.count))
		found = tallies->all.count;
	return found;
}

static bool count(struct trf_sample_tallies *tallies, uint32_t found, struct trf_sum added)
{
	if (!found)
		return false;

	struct trf_sum *sum = &tallies->all.items[found - 1].sum;
	if (__builtin_add_overflow(sum->samples, added.samples, &sum->samples))
		sum->samples = UINT64_MAX;
	if (__builtin_add_overflow(sum->period, added.period, &sum->period))
		sum->period = UINT64_MAX;
	return true;
}

static inline __attribute__((always_inline)) void prefetch(const struct trf_map *map, uint64_t key)
{
	__builtin_prefetch(&map->slots[trf_map_home(map, key)]);
}

/* Leaves the tallies of the samples whose chains have been seen, and 0 for the others. */
static void recall_chains(struct trf_collector *collector)
{
	struct trf_waiting_sample *end = collector->waiting + collector->waiting_count;

	/* All at once, so that their misses in the TLB overlap too. */
	for (struct trf_waiting_sample *sample = collector->waiting; sample < end; sample++)
		prefetch(&collector->seen_index, sample->key);
	for (struct trf_waiting_sample *sample = collector->waiting; sample < end; sample++) {
		sample->found = trf_map_get(&collector->seen_index, sample->key);
		if (sample->found) {
			__builtin_prefetch(&collector->seen.items[sample->found - 1]);
			__builtin_prefetch(&collector->seen.items[sample->found - 1] + 16);
		}
	}
	for (struct trf_waiting_sample *sample = collector->waiting; sample < end; sample++) {
		if (!sample->found)
			continue;

		const uint32_t *seen = &collector->seen.items[sample->found - 1];
		bool is_equal =
			seen[SEEN_STREAM] == sample->stream &&
			seen[SEEN_LENGTH] == sample->length &&
			!memcmp(seen + SEEN_FUNCTIONS, collector->functions.items + sample->first,
				sample->length * sizeof(*seen));
		sample->found = is_equal ? seen[SEEN_TALLY] : 0;
		__builtin_prefetch(&collector->paths.all.items[seen[SEEN_TALLY] - 1]);
	}
}

static bool remember_chain(struct trf_collector *collector, const struct trf_waiting_sample *sample)
{
	size_t at = collector->seen.count, size = SEEN_FUNCTIONS + (size_t)sample->length;

	if (at + size > MOST_SEEN_WORDS)
		return true;
	if (!TRF_RESERVE(&collector->seen, at + size))
		return false;

	uint32_t *seen = &collector->seen.items[at];
	seen[SEEN_TALLY] = sample->found;
	seen[SEEN_STREAM] = sample->stream;
	seen[SEEN_LENGTH] = sample->length;
	memcpy(seen + SEEN_FUNCTIONS, collector->functions.items + sample->first,
	       sample->length * sizeof(*seen));
	collector->seen.count += size;
	return trf_map_set(&collector->seen_index, sample->key, at + 1);
}

/* Each step down the tree waits for memory, so all new chains take their steps together. */
static bool find_paths(struct trf_collector *collector)
{
	struct trf_tree *tree = &collector->resolver.profile->paths;
	struct trf_waiting_sample *walking[TRF_SAMPLE_BATCH];
	unsigned left = 0;

	for (unsigned i = 0; i < collector->waiting_count; i++)
		if (!collector->waiting[i].found)
			walking[left++] = &collector->waiting[i];
	for (uint32_t depth = 1; left; depth++) {
		unsigned kept = 0;

		for (unsigned i = 0; i < left; i++) {
			struct trf_waiting_sample *sample = walking[i];
			const uint32_t *function =
				&collector->functions.items[sample->first + sample->length - depth];

			sample->path = trf_tree_child(tree, sample->path, *function);
			if (!sample->path)
				return false;
			if (depth < sample->length) {
				trf_tree_prefetch(tree, sample->path, function[-1]);
				walking[kept++] = sample;
			} else {
				prefetch(&collector->paths.index,
					 trf_pair(sample->stream, sample->path));
			}
		}
		left = kept;
	}
	return true;
}

bool trf_collector_flush(struct trf_collector *collector)
{
	recall_chains(collector);

	bool has_memory = find_paths(collector);
	for (unsigned i = 0; has_memory && i < collector->waiting_count; i++) {
		struct trf_waiting_sample *sample = &collector->waiting[i];

		if (!sample->found) {
			sample->found = find_tally(&collector->paths, sample->stream, sample->path);
			has_memory = sample->found && remember_chain(collector, sample);
		}
		has_memory = has_memory && count(&collector->paths, sample->found, sample->sum);
	}
	collector->functions.count = collector->waiting_count = collector->chain_start = 0;
	/* Processes come and go, and each has addresses of its own. */
	if (collector->resolver.known_addresses > MOST_KNOWN_ADDRESSES)
		trf_resolver_forget(&collector->resolver);
	return has_memory;
}

static bool remember_address(const struct trf_collector *collector,
			     const struct trf_known_view *known, uint64_t address, uint32_t tag,
			     struct trf_recent_address *recent)
{
	uint32_t found = trf_map_get(&known->frames[tag & 1], address);
	const struct trf_sampled_frame *frames = collector->resolver.frames.items;

	if (!found || !frames[found - 1].is_mapped || frames[found - 1].outer)
		return false;
	*recent = (struct trf_recent_address){address, frames[found - 1].function, tag};
	return true;
}

void trf_collector_push_known(struct trf_collector *collector, const struct trf_known_view *known,
			      struct trf_reader *addresses)
{
	const uint8_t *bytes = addresses->data + addresses->offset;
	size_t count = trf_reader_left(addresses) / 8, taken = 0;
	uint32_t tag = 2 * known->serial + (addresses->offset > 0);

	if (known->serial > INT32_MAX ||
	    !TRF_RESERVE(&collector->functions, collector->functions.count + count))
		return;

	uint32_t *functions = collector->functions.items + collector->functions.count;
	for (; taken < count; taken++, tag |= 1) {
		uint64_t address = trf_load_le(bytes + 8 * taken, 8);
		struct trf_recent_address *recent =
			&collector->recent[(address / 4 + tag) % TRF_RECENT_ADDRESSES];

		if (((recent->address ^ address) | (recent->tag ^ tag)) &&
		    !remember_address(collector, known, address, tag, recent))
			break;
		functions[taken] = recent->function;
	}
	collector->functions.count += taken;
	addresses->offset += 8 * taken;
}

static void add_waiting(struct trf_collector *collector, uint32_t stream, struct trf_sum sum)
{
	struct trf_waiting_sample *sample = &collector->waiting[collector->waiting_count++];
	uint64_t key = stream;

	for (size_t i = collector->chain_start; i < collector->functions.count; i++)
		key = (key << 23 | key >> 41) + trf_hash(collector->functions.items[i] + 1);
	*sample = (struct trf_waiting_sample){
		.first = collector->chain_start,
		.length = collector->functions.count - collector->chain_start,
		.stream = stream,
		.key = key,
		.sum = sum,
	};
	collector->chain_start = collector->functions.count;
}

/* Returns 1 + its index. */
static uint32_t find_stream(struct trf_collector *collector, const struct trf_sample *sample)
{
	uint64_t key = trf_pair(sample->thread->number, sample->counter);
	uint32_t found = trf_map_get(&collector->stream_index, key);

	if (found)
		return found;
	return TRF_PUSH(&collector->streams,
			(struct trf_sample_stream){sample->thread, sample->counter}) &&
			       trf_map_set(&collector->stream_index, key, collector->streams.count)
		       ? collector->streams.count
		       : 0;
}

static bool count_address(struct trf_collector *collector, uint32_t stream, struct trf_place place,
			  struct trf_sum added)
{
	const struct trf_binary *binary = place.module ? trf_module_binary(place.module) : NULL;
	struct trf_address_cost site = {.module = place.module};
	uint32_t found;

	if (!binary || !trf_binary_vaddr(binary, place.file_offset, &site.vaddr))
		return true;

	uint64_t key = trf_hash((uintptr_t)site.module) + site.vaddr;
	while ((found = trf_map_get(&collector->site_index, key)) &&
	       collector->sites.items[found - 1].module != site.module)
		key = trf_hash(key);
	if (!found && (!TRF_PUSH(&collector->sites, site) ||
		       !trf_map_set(&collector->site_index, key, found = collector->sites.count)))
		return false;
	return count(&collector->addresses, find_tally(&collector->addresses, stream, found - 1),
		     added);
}

bool trf_collector_end(struct trf_collector *collector, const struct trf_sample *sample,
		       struct trf_view view, uint64_t address)
{
	uint32_t stream = find_stream(collector, sample), unknown;

	if (!stream--)
		return false;
	if (collector->keeps_addresses &&
	    !count_address(collector, stream, trf_view_place(view, address), sample->sum))
		return false;
	if (!collector->keeps_paths)
		return trf_collector_flush(collector);
	if (collector->functions.count == collector->chain_start &&
	    (!trf_profile_function(collector->resolver.profile, "[unknown]", "", &unknown) ||
	     !TRF_PUSH(&collector->functions, unknown)))
		return false;
	add_waiting(collector, stream, sample->sum);
	return collector->waiting_count < TRF_SAMPLE_BATCH || trf_collector_flush(collector);
}
