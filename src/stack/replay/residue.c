#include "stack/replay/residue.h"

#include "index/index.h"
#include "source/pt/packets/buffer.h"

#include <string.h>

/* Past the first, a residue is given up if it promises to pass the second. */
enum { TRIED_BYTES = 16 << 20, MOST_BYTES = 256 << 20 };

/* A provisional id is this flag, a walk's number and an item of its segment. */
static const uint64_t PROVISIONAL = (uint64_t)1 << 63;
enum { ITEM_BITS = 32 };

struct sifted_chunk {
	uint64_t first_item;
	uint64_t first_tsc,
		last_tsc;  /* Of the calls that were sifted. The last is 0 if none was. */
	uint64_t id_shift; /* From an item to its id. */
};

struct trf_kept_walk {
	struct trf_pt_segment segment;
	struct trf_timed_walk timed;
	TRF_VECTOR(struct sifted_chunk) chunks;
};

/* One worker's memory. Transfers are moved to the front of the walk as they prove to be left. */
struct trf_reducer {
	struct trf_residue *residue;
	unsigned worker;
	struct trf_timed_walk timed;
	TRF_VECTOR(uint64_t) sifted_ticks;
	size_t taken, left, hint;

	const struct trf_thread *thread; /* NULL in another program's chunk. */
	struct sifted_chunk *chunk;
	uint64_t pending_ticks; /* For the next transfer that is left. */
	uint8_t role;		/* Of the function at hand. */
	bool must_leave;	/* The next transfer is for the join, however plain it looks. */
	struct trf_sifter sifter;
};

bool trf_timed_walk_fill(struct trf_timed_walk *timed)
{
	struct trf_walk *walk = &timed->walk;

	if (!TRF_RESERVE(&timed->instructions, walk->transfers.count))
		return false;
	trf_walk_time_transfers(walk, timed->instructions.items);
	return true;
}

void trf_timed_walk_free(struct trf_timed_walk *timed)
{
	trf_walk_free(&timed->walk);
	free(timed->instructions.items);
	free(timed->sifted_ticks);
}

bool trf_residue_begin(struct trf_residue *residue)
{
	residue->worker_count = trf_worker_count(&residue->trace->pool, SIZE_MAX);
	residue->reducers = calloc(residue->worker_count, sizeof(struct trf_reducer *));
	return residue->reducers;
}

static void spoil_if(struct trf_residue *residue, bool condition)
{
	if (condition)
		residue->is_spoilt = true;
}

static void leave(struct trf_reducer *reducer, struct trf_transfer transfer, uint64_t instructions)
{
	if (reducer->residue->timed)
		reducer->timed.instructions.items[reducer->left] = instructions;
	reducer->sifted_ticks.items[reducer->left] = reducer->pending_ticks;
	reducer->timed.walk.transfers.items[reducer->left++] = transfer;
	reducer->pending_ticks = 0;
}

static void leave_next(struct trf_reducer *reducer, const struct trf_transfer_row *row)
{
	const struct trf_owner *to = &reducer->sifter.owners[row->transfers->target];

	if (trf_how_move(row->transfers->how) == TRF_MOVE_HINTED)
		reducer->timed.walk.hints.all.items[reducer->hint++].transfer = reducer->left;
	leave(reducer, *row->transfers, trf_row_instructions(row, 0));
	reducer->must_leave = TRF_MAX(reducer->role, to->role) >= TRF_ROLE_SETS_JUMP;
	reducer->role = to->role;
	reducer->sifter.function = to->function;
}

static bool sift(struct trf_reducer *reducer, struct trf_transfer_row *row)
{
	const struct trf_residue *residue = reducer->residue;
	struct trf_sifter *sifter = &reducer->sifter;
	uint64_t first_tsc = TRF_MAX(row->transfers->cost, sifter->ticks);
	size_t taken = trf_sift_all(sifter, row);

	if (!taken)
		return true;
	sifter->function = sifter->functions[taken];
	trf_row_advance(row, taken);
	for (const struct trf_left_edge *edge = sifter->left;
	     edge < sifter->left + sifter->left_count; edge++) {
		uint64_t instructions = edge->id - row->first_id;

		reducer->pending_ticks += edge->sifted_ticks;
		leave(reducer,
		      (struct trf_transfer){residue->timed ? edge->ticks : instructions, edge->run,
					    edge->how},
		      instructions);
	}
	reducer->pending_ticks += sifter->sifted_ticks;
	if (!sifter->sifted_count || !reducer->thread)
		return true;
	if (!reducer->chunk->last_tsc)
		reducer->chunk->first_tsc = first_tsc;
	reducer->chunk->last_tsc = sifter->ticks | !sifter->ticks;
	return residue->take(residue->context, reducer->worker, reducer->thread, sifter->whole,
			     sifter->sifted_count);
}

/* Takes the transfers from @p mark up to the one with the index @p end. */
static bool reduce_row(struct trf_reducer *reducer, const struct trf_mark *mark, size_t end,
		       uint64_t first_id)
{
	const struct trf_timed_walk *timed = &reducer->timed;

	if (end == reducer->taken)
		return true;

	struct trf_transfer_row row = {
		timed->walk.transfers.items + reducer->taken,
		reducer->residue->timed ? timed->instructions.items + reducer->taken : NULL,
		end - reducer->taken,
		first_id + mark->item - mark->instructions + (mark->kind != TRF_MARK_CONTEXT),
		UINT64_MAX,
	};

	for (reducer->taken = end; row.count;) {
		if (!reducer->must_leave && !sift(reducer, &row))
			return false;
		if (row.count) {
			leave_next(reducer, &row);
			trf_row_advance(&row, 1);
		}
	}
	return true;
}

static bool begin_chunk(struct trf_reducer *reducer, struct trf_kept_walk *kept,
			const struct trf_mark *context)
{
	struct trf_residue *residue = reducer->residue;
	uint32_t thread = kept->segment.buffer->schedule->executions.items[context->value].thread;

	/* A chunk ends with a stop or a gap, which takes the ticks of its last callees along. */
	spoil_if(residue, reducer->pending_ticks > 0);
	if (!TRF_PUSH(&kept->chunks, (struct sifted_chunk){.first_item = context->item}))
		return false;
	reducer->chunk = TRF_LAST(&kept->chunks);
	reducer->thread =
		thread < TRF_THREAD_FOREIGN ? residue->trace->threads.items[thread] : NULL;
	reducer->must_leave = true;
	reducer->sifter.ticks = context->detail; /* A replay lets no time be earlier. */
	return true;
}

/* A replay asks only for the times of the marks, of the items before them, and of the last item. */
static void thin_readings(struct trf_walk *walk)
{
	struct trf_reading *readings = walk->readings.items;
	size_t kept = 0, mark = 0, count = walk->readings.count;
	uint64_t earlier = 0;

	for (size_t i = 0; i < count; i++) {
		while (mark < walk->marks.count && walk->marks.items[mark].item < earlier)
			mark++;
		earlier = readings[i].items;
		if (i + 2 >= count || (mark < walk->marks.count &&
				       walk->marks.items[mark].item <= readings[i + 1].items))
			readings[kept++] = (struct trf_reading){readings[i].instructions, earlier,
								0, readings[i].tsc, 0};
	}
	walk->readings.count = kept;
}

static bool reduce(struct trf_reducer *reducer, struct trf_kept_walk *kept, uint64_t first_id)
{
	struct trf_walk *walk = &reducer->timed.walk;

	reducer->taken = reducer->left = reducer->hint = 0;
	if (!TRF_RESERVE(&reducer->sifted_ticks, walk->transfers.count) ||
	    (reducer->residue->timed && !trf_timed_walk_fill(&reducer->timed)))
		return false;
	TRF_EACH(mark, &walk->marks) {
		size_t end =
			mark == TRF_LAST(&walk->marks) ? walk->transfers.count : mark[1].transfers;

		mark->transfers = reducer->left;
		if ((mark->kind == TRF_MARK_CONTEXT && !begin_chunk(reducer, kept, mark)) ||
		    !reduce_row(reducer, mark, end, first_id))
			return false;
	}
	spoil_if(reducer->residue, reducer->pending_ticks > 0);
	walk->transfers.count = reducer->left;
	thin_readings(walk);
	return true;
}

static void *copy(const void *items, size_t size, uint64_t *bytes, bool *has_memory)
{
	void *own = size ? malloc(size) : NULL;

	*bytes += size;
	*has_memory &= own || !size;
	return own ? memcpy(own, items, size) : NULL;
}

#define COPY(to, from, how_many)                                                                   \
	((to)->count = (how_many),                                                                 \
	 (to)->items =                                                                             \
		 copy((from)->items, (to)->count * sizeof(*(to)->items), bytes, &has_memory))

static bool keep(struct trf_timed_walk *kept, const struct trf_reducer *reducer, uint64_t *bytes)
{
	const struct trf_walk *walk = &reducer->timed.walk;
	size_t count = walk->transfers.count;
	bool has_memory = true;

	kept->walk.items = walk->items;
	COPY(&kept->walk.marks, &walk->marks, walk->marks.count);
	COPY(&kept->walk.transfers, &walk->transfers, count);
	COPY(&kept->walk.readings, &walk->readings, walk->readings.count);
	COPY(&kept->walk.hints.all, &walk->hints.all, walk->hints.all.count);
	COPY(&kept->instructions, &reducer->timed.instructions,
	     reducer->residue->timed ? count : 0);
	kept->sifted_ticks =
		copy(reducer->sifted_ticks.items, count * sizeof(uint64_t), bytes, &has_memory);
	return has_memory;
}

/* Returns 1 + the walk's number, or 0 if memory ran out. */
static size_t enrol(struct trf_residue *residue, struct trf_kept_walk *kept)
{
	pthread_mutex_lock(&residue->lock);

	size_t count = kept && TRF_PUSH(&residue->walks, kept) ? residue->walks.count : 0;
	pthread_mutex_unlock(&residue->lock);
	if (!count)
		free(kept);
	return count;
}

static void count_bytes(struct trf_residue *residue, uint64_t raw_bytes, uint64_t bytes)
{
	pthread_mutex_lock(&residue->lock);
	residue->raw_bytes += raw_bytes;
	residue->bytes += bytes;
	spoil_if(residue, residue->bytes > TRIED_BYTES &&
				  (double)residue->bytes * (double)residue->trace->raw_bytes >
					  (double)MOST_BYTES * (double)residue->raw_bytes);
	pthread_mutex_unlock(&residue->lock);
}

bool trf_residue_add(struct trf_residue *residue, unsigned worker, struct trf_pt_segment segment,
		     struct trf_walk *walk, const struct trf_owner *owners)
{
	struct trf_reducer **reducer = &residue->reducers[worker];
	struct trf_kept_walk *kept = calloc(1, sizeof(*kept));
	size_t count = enrol(residue, kept);
	uint64_t bytes = sizeof(*kept);

	spoil_if(residue,
		 walk->items >> ITEM_BITS || count > INT32_MAX ||
			 (residue->timed && walk->transfers.count && !walk->readings.count));
	if (!count || residue->is_spoilt ||
	    (!*reducer && !(*reducer = calloc(1, sizeof(**reducer)))))
		return false;
	kept->segment = segment;
	(*reducer)->residue = residue;
	(*reducer)->worker = worker;
	(*reducer)->sifter.owners = owners;
	(*reducer)->sifter.names_callers = residue->names_callers;
	(*reducer)->timed.walk = *walk;

	bool has_memory = reduce(*reducer, kept, PROVISIONAL | (count - 1) << ITEM_BITS) &&
			  keep(&kept->timed, *reducer, &bytes);
	*walk = (*reducer)->timed.walk;
	count_bytes(residue, segment.size, bytes);
	return has_memory;
}

static int compare(struct trf_pt_segment a, struct trf_pt_segment b)
{
	return a.buffer != b.buffer ? TRF_ORDER(a.buffer, b.buffer) : TRF_ORDER(a.offset, b.offset);
}

static int by_segment(const void *left, const void *right)
{
	const struct trf_kept_walk *const *a = left, *const *b = right;

	return compare((*a)->segment, (*b)->segment);
}

static struct trf_kept_walk *find(const struct trf_residue *residue, struct trf_pt_segment segment)
{
	struct trf_kept_walk *const *all = residue->sorted.items;

	return all[TRF_PARTITION(residue->sorted.count, at,
				 compare(all[at]->segment, segment) < 0)];
}

static struct sifted_chunk *chunk_at(const struct trf_kept_walk *kept, uint64_t item)
{
	return &kept->chunks.items[TRF_COUNT_UP_TO(&kept->chunks, first_item, item) - 1];
}

/* A replay would have moved any time that lies outside its chunk's. */
static void check_chunks(struct trf_residue *residue, const struct trf_index *index)
{
	TRF_EACH(chunk, &index->chunks) {
		if (!chunk->segment.buffer)
			continue;

		struct sifted_chunk *own =
			chunk_at(find(residue, chunk->segment), chunk->first_item);
		own->id_shift = chunk->first_id - chunk->first_item;
		spoil_if(residue, residue->timed && own->last_tsc &&
					  (own->first_tsc < TRF_MAX(chunk->start_tsc,
								    residue->trace->first_tsc) ||
					   own->last_tsc > trf_chunk_end_tsc(index, chunk)));
	}
}

bool trf_residue_end(struct trf_residue *residue)
{
	TRF_EACH(kept, &residue->walks)
		if (!TRF_PUSH(&residue->sorted, *kept))
			return false;
	TRF_SORT(&residue->sorted, by_segment);
	spoil_if(residue, residue->timed && !residue->trace->first_tsc);
	TRF_EACH(thread, &residue->trace->threads)
		check_chunks(residue, &(*thread)->index);
	return true;
}

const struct trf_timed_walk *trf_residue_walk(const struct trf_residue *residue,
					      struct trf_pt_segment segment)
{
	return &find(residue, segment)->timed;
}

uint64_t trf_residue_id(const struct trf_residue *residue, uint64_t id)
{
	if (!(id & PROVISIONAL))
		return id;

	uint64_t item = (uint32_t)id;
	return item +
	       chunk_at(residue->walks.items[(id ^ PROVISIONAL) >> ITEM_BITS], item)->id_shift;
}

void trf_residue_free(struct trf_residue *residue)
{
	TRF_EACH(kept, &residue->walks) {
		trf_timed_walk_free(&(*kept)->timed);
		free((*kept)->chunks.items);
		free(*kept);
	}
	for (unsigned i = 0; residue->reducers && i < residue->worker_count; i++) {
		if (!residue->reducers[i])
			continue;
		free(residue->reducers[i]->timed.instructions.items);
		free(residue->reducers[i]->sifted_ticks.items);
		free(residue->reducers[i]);
	}
	free(residue->reducers);
	free(residue->walks.items);
	free(residue->sorted.items);
}
