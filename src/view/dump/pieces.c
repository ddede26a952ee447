/*
 * A long listing of one thread, formatted in pieces on all cores. A piece is written as if nothing
 * came before it, and the join leaves out what would then repeat.
 */
#include "view/dump/plan.h"

/* The text goes out through one core, so more workers would only wait. */
enum { PIECE_ITEMS = 1 << 15, LEAST_PIECES = 8, AHEAD = 2, MOST_WORKERS = 8 };

/* It serves one piece after another, from its work to its join. */
struct piece {
	struct trf_out text;
	struct trf_first_context first_context;
	uint64_t last_context, counted;
	bool ends_in_error, has_met_function;
	enum trf_status status;
};

struct formatting {
	struct trf_dump_plan *plan;
	struct trf_dump_track *track;
	uint64_t items; /* How many are formatted in this round, from the track's position on. */
	enum trf_status status;
	unsigned worker_count;
	struct trf_dump_plan workers[MOST_WORKERS];
	struct piece pieces[AHEAD * MOST_WORKERS];
};

static struct piece *piece_for(struct formatting *formatting, size_t number)
{
	return &formatting->pieces[number % ((size_t)AHEAD * formatting->worker_count)];
}

static struct trf_range range_of(const struct formatting *formatting, size_t number)
{
	const struct trf_cursor *cursor = formatting->track->cursor;
	uint64_t start = cursor->position, near = number * (uint64_t)PIECE_ITEMS;
	uint64_t far = TRF_MIN(near + PIECE_ITEMS, formatting->items);

	return (struct trf_range){cursor->thread,
				  .from_id = cursor->forwards ? start + near : start + 1 - far,
				  .to_id = cursor->forwards ? start + far : start + 1 - near};
}

/* Neither has failed. */
static void swap_text(struct trf_out *a, struct trf_out *b)
{
	struct trf_out old = *a;

	*a = *b;
	*b = old;
}

static bool work(void *context, unsigned worker, size_t number)
{
	struct formatting *formatting = context;
	struct trf_dump_plan *own = &formatting->workers[worker];
	struct trf_dump *dump = &own->dump;
	struct piece *piece = piece_for(formatting, number);
	struct trf_dump_track track = {dump->cursor, .range = range_of(formatting, number)};

	trf_cursor_begin_range(dump->cursor, track.range.from_id, track.range.to_id);
	own->left = UINT64_MAX;
	dump->out.at = dump->out.begin;
	dump->json.has_members = true;
	dump->first_context = (struct trf_first_context){0};
	dump->context = 0;
	dump->follows_error = false;
	piece->status = trf_dump_rest(own, &track);
	if (dump->out.failure)
		return false;
	swap_text(&piece->text, &dump->out);
	piece->first_context = dump->first_context;
	piece->last_context = dump->context;
	piece->counted = UINT64_MAX - own->left;
	piece->ends_in_error = dump->follows_error;
	piece->has_met_function = own->has_met_function;
	return true;
}

/* How much of the start of a piece's text does not belong after what has been written. */
static size_t needless_start(const struct trf_dump *dump, const struct trf_out *text)
{
	size_t size = strlen(TRF_DUMP_MISSING_LINE);

	if (dump->options.style != TRF_DUMP_TEXT)
		return dump->json.has_members ? 0 : strlen(",");
	return dump->follows_error && trf_out_size(text) >= size &&
			       !memcmp(text->begin, TRF_DUMP_MISSING_LINE, size)
		       ? size
		       : 0;
}

static void write_piece(struct trf_dump *dump, const struct piece *piece)
{
	const struct trf_first_context *first = &piece->first_context;
	size_t from = needless_start(dump, &piece->text);

	if (first->context && first->context == dump->context) {
		trf_out_long_bytes(&dump->out, piece->text.begin + from, first->offset - from);
		from = first->offset + first->size;
	}
	trf_out_through(&dump->out, piece->text.begin + from, trf_out_size(&piece->text) - from);
	dump->json.has_members = true;
	dump->follows_error = piece->ends_in_error;
	if (piece->last_context)
		dump->context = piece->last_context;
}

static bool join(void *context, size_t number)
{
	struct formatting *formatting = context;
	struct trf_dump_plan *plan = formatting->plan;
	const struct piece *piece = piece_for(formatting, number);

	if (trf_out_size(&piece->text))
		write_piece(&plan->dump, piece);
	plan->left -= piece->counted;
	plan->has_met_function |= piece->has_met_function;
	formatting->status = piece->status;
	return piece->status == TRF_OK && !plan->dump.out.failure;
}

static enum trf_status prepare_worker(const struct formatting *formatting,
				      struct trf_dump_plan *own)
{
	const struct trf_dump_plan *plan = formatting->plan;
	const struct trf_cursor *cursor = formatting->track->cursor;
	struct trf_dump *dump = &own->dump;

	memcpy(own->shows, plan->shows, sizeof(own->shows));
	memcpy(own->counts, plan->counts, sizeof(own->counts));
	dump->options = plan->dump.options;
	dump->listing.options = &dump->options;
	dump->json = plan->dump.json;
	dump->json.out = &dump->out;
	TRF_TRY(trf_cursor_open(cursor->thread, &dump->cursor, NULL));
	dump->cursor->forwards = cursor->forwards;
	return trf_wanted_init(&dump->listing.function, dump->options.function,
			       &cursor->thread->trace->modules, NULL);
}

/* How many items are sure to be looked at, even if all of them count; 0 if they are too few. */
static uint64_t items_ahead(const struct trf_dump_plan *plan, const struct trf_dump_track *track)
{
	const struct trf_cursor *cursor = track->cursor;
	uint64_t id = cursor->position;
	uint64_t end = TRF_MIN(track->range.to_id, cursor->thread->index.items);
	uint64_t items = cursor->forwards ? end - id : id + 1 - track->range.from_id;

	items = TRF_MIN(items, plan->left);
	return trf_dump_is_inside(track) && items / PIECE_ITEMS >= LEAST_PIECES ? items : 0;
}

static enum trf_status format_all(struct formatting *formatting)
{
	struct trf_cursor *cursor = formatting->track->cursor;
	struct trf_tasks tasks = {.workers = formatting->worker_count,
				  .ahead = AHEAD,
				  .context = formatting,
				  .work = work,
				  .join = join};

	for (unsigned i = 0; i < formatting->worker_count; i++)
		TRF_TRY(prepare_worker(formatting, &formatting->workers[i]));
	while ((formatting->items = items_ahead(formatting->plan, formatting->track))) {
		int64_t items = (int64_t)formatting->items;

		tasks.count = (formatting->items + PIECE_ITEMS - 1) / PIECE_ITEMS;

		enum trf_status status = trf_tasks_run(&cursor->thread->trace->pool, &tasks);
		if (formatting->status != TRF_OK || formatting->plan->dump.out.failure)
			return formatting->status;
		TRF_TRY(status);
		cursor->position += cursor->forwards ? items : -items;
	}
	return TRF_OK;
}

enum trf_status trf_dump_in_pieces(struct trf_dump_plan *plan, struct trf_dump_track *track)
{
	unsigned workers = trf_worker_count(&track->cursor->thread->trace->pool, MOST_WORKERS);

	/* A search and a listing of events leap over most items. */
	if (workers < 2 || plan->dump.options.search || plan->dump.options.only_events ||
	    !items_ahead(plan, track))
		return TRF_OK;

	struct formatting *formatting = calloc(1, sizeof(*formatting));
	if (!formatting)
		return TRF_ERROR_MEMORY;
	formatting->plan = plan;
	formatting->track = track;
	formatting->worker_count = workers;

	enum trf_status status = format_all(formatting);
	for (unsigned i = 0; i < workers; i++) {
		struct trf_dump *dump = &formatting->workers[i].dump;

		trf_cursor_close(dump->cursor);
		trf_listing_free(&dump->listing);
		trf_out_finish(&dump->out, NULL);
	}
	for (size_t i = 0; i < TRF_COUNT(formatting->pieces); i++)
		trf_out_finish(&formatting->pieces[i].text, NULL);
	free(formatting);
	return status;
}
