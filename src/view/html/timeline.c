/*
 * The timeline's tracks, and pictures of them. A report in one file has one picture of the whole;
 * a live page asks for what is in sight.
 */
#include "view/html/timeline.h"

#include "view/html/parameters.h"

enum { CELL_PIXELS = 3, MOST_PIXELS = 16384, MOST_ROWS = 4096, MOST_INSTANT_CALLS = 100000 };

/* There may be millions of strands, so a report leaves out some that have no long call. */
enum { REPORT_TRACKS = 10000 };

static bool stop_visit(void *context, const struct trf_long_call *call)
{
	(void)context;
	(void)call;
	return false;
}

static bool is_shown(const struct trf_call_writer *writer, const struct trf_track *track)
{
	const struct trf_overview *overview = writer->overview;

	return writer->report->viewer || track < overview->sketch.tracks.items + REPORT_TRACKS ||
	       !track->strand || track->gaps.count ||
	       !trf_overview_calls(overview, track->number, (struct trf_period){0, overview->last},
				   0, stop_visit, NULL);
}

static void put_track(struct trf_json_out *json, const struct trf_track *track)
{
	trf_json_begin(json, NULL, '{');
	trf_json_put_signed(json, "tid", track->thread->tid);
	trf_json_put_string(json, "name", track->thread->name);
	trf_json_put_number(json, "strand", track->strand);
	trf_json_put_number(json, "calls", track->calls);
	trf_json_put_number(json, "gapCount", track->gaps.count);
	trf_json_put_number(json, "depths", track->depths);
	trf_json_put_number(json, "first", track->first);
	trf_json_put_number(json, "last", track->last);
	trf_json_end(json, '}');
}

static void put_tracks(const struct trf_call_writer *writer)
{
	const struct trf_overview *overview = writer->overview;
	struct trf_json_out *json = &writer->report->json;
	uint64_t hidden = 0;

	trf_report_put_clock(writer->report, overview->plan.clock);
	trf_json_put_number(json, "first", overview->first);
	trf_json_put_number(json, "last", overview->last);
	if (trf_trace_has_stream(overview->plan.trace, TRF_STREAM_ITEMS))
		trf_json_put_true(json, "hasItems");
	trf_json_begin(json, "tracks", '[');
	TRF_EACH(track, &overview->sketch.tracks) {
		if (is_shown(writer, track))
			put_track(json, track);
		else
			hidden++;
	}
	trf_json_end(json, ']');
	trf_json_put_number(json, "hiddenStrands", hidden);
}

enum trf_status trf_report_tracks(struct trf_report *report, struct trf_error *error)
{
	struct trf_call_writer writer;
	enum trf_status status = trf_call_writer_open(&writer, report, error);

	if (status == TRF_OK)
		put_tracks(&writer);
	trf_call_writer_close(&writer);
	return status;
}

/*
 * A call is: depth, name, unseen ends, start, length, tid, id and how many ids. The start and the
 * id are less those of the call before. Then come pairs of a call's place and its values.
 */
static void put_calls(struct trf_call_writer *writer, const trf_long_calls *calls, size_t first,
		      size_t end)
{
	struct trf_report *report = writer->report;
	struct trf_json_out *json = &report->json;
	uint64_t last_start = 0, last_id = 0;
	struct trf_values values;

	trf_json_begin(json, "calls", '[');
	for (size_t at = first; at < end; at++) {
		const struct trf_long_call *call = &calls->items[at];

		TRF_REPORT_PUT(report, call->depth);
		TRF_REPORT_PUT(report, trf_call_writer_name(writer, call->function));
		TRF_REPORT_PUT(report, call->unseen);
		trf_json_put_signed(json, NULL, (int64_t)(call->start - last_start));
		TRF_REPORT_PUT(report, call->ticks);
		trf_json_put_signed(json, NULL, report->trace->threads.items[call->thread]->tid);
		trf_json_put_signed(json, NULL, (int64_t)(call->id - last_id));
		TRF_REPORT_PUT(report, trf_call_ids(call));
		last_start = call->start;
		last_id = call->id;
	}
	trf_json_end(json, ']');
	trf_json_begin(json, "values", '[');
	for (size_t at = first; at < end; at++) {
		if (!trf_call_values(writer->overview, &calls->items[at], &values))
			continue;
		trf_json_put_number(json, NULL, at - first);
		trf_report_put_values(report, NULL, &values);
	}
	trf_json_end(json, ']');
}

/* The cells at one depth, from this column on for as long as there is one in each next column. */
static void put_run(struct trf_call_writer *writer, const struct trf_grid *grid, size_t first,
		    size_t end, uint32_t depth)
{
	const struct trf_column *columns = grid->columns.items;
	unsigned width_shift = grid->shift - trf_cover_shift(grid->shift);
	size_t count = 1;

	while (first + count < end &&
	       columns[first + count].number == columns[first].number + count &&
	       trf_column_cell(grid, &columns[first + count], depth))
		count++;
	TRF_REPORT_PUT(writer->report, depth, columns[first].number, count);
	for (size_t at = first; at < first + count; at++) {
		const struct trf_cell *cell = trf_column_cell(grid, &columns[at], depth);
		uint64_t percent = (uint64_t)cell->covered * 100 >> width_shift;
		uint32_t name = trf_call_writer_name(writer, trf_cell_function(cell));

		TRF_REPORT_PUT(writer->report, name, cell->calls,
			       TRF_MIN(TRF_MAX(percent, 1), 100));
	}
}

/*
 * A run is: depth, the first cell's number and how many there are. Then each cell has: the name of
 * its longest call, how many calls end in it, and the percentage of it that they fill.
 */
static void put_dense(struct trf_call_writer *writer, const struct trf_picture *picture,
		      uint32_t track)
{
	const struct trf_grid *grid = &picture->grid;
	size_t first = trf_grid_find(grid, track, picture->period.from >> grid->shift);
	size_t end = trf_grid_find(grid, track, (picture->period.to >> grid->shift) + 1);

	trf_json_begin(&writer->report->json, "dense", '[');
	for (size_t at = first; at < end; at++) {
		const struct trf_column *column = &grid->columns.items[at];
		bool follows = at > first && column[-1].number + 1 == column->number;

		for (uint32_t i = 0, depth = column->first_depth; i < column->depths; i++, depth++)
			if (trf_column_cell(grid, column, depth) &&
			    !(follows && trf_column_cell(grid, column - 1, depth)))
				put_run(writer, grid, at, end, depth);
	}
	trf_json_end(&writer->report->json, ']');
}

/* A gap is: its ticks, its id, its code, and how many it stands for where there are too many. */
static void put_gaps(struct trf_report *report, const struct trf_picture *picture,
		     const struct trf_track *track)
{
	enum { MOST_LISTED = 5000 };
	size_t at = TRF_PARTITION(track->gaps.count, i,
				  track->gaps.items[i].ticks < picture->period.from);
	size_t end = TRF_COUNT_UP_TO(&track->gaps, ticks, picture->period.to);
	uint64_t spacing = (picture->period.to - picture->period.from) / MOST_LISTED;
	bool are_many = end - at > MOST_LISTED;

	trf_json_begin(&report->json, "gaps", '[');
	for (size_t next; at < end; at = next) {
		const struct trf_sketched_gap *gap = &track->gaps.items[at];

		next = are_many
			       ? TRF_MIN(TRF_COUNT_UP_TO(&track->gaps, ticks, gap->ticks + spacing),
					 end)
			       : at + 1;
		TRF_REPORT_PUT(report, gap->ticks, gap->id, gap->code, next - at);
	}
	trf_json_end(&report->json, ']');
}

static void put_picture(struct trf_call_writer *writer, const struct trf_picture *picture,
			const struct trf_track *track, size_t place)
{
	const trf_long_calls *calls = &picture->calls;
	struct trf_json_out *json = &writer->report->json;
	size_t first = TRF_PARTITION(calls->count, at, calls->items[at].track < track->number);

	trf_json_begin(json, NULL, '{');
	trf_json_put_number(json, "track", place);
	trf_json_put_number(json, "from", picture->period.from);
	trf_json_put_number(json, "to", picture->period.to);
	put_calls(writer, calls, first, TRF_COUNT_UP_TO(calls, track, track->number));
	put_dense(writer, picture, track->number);
	put_gaps(writer->report, picture, track);
	trf_json_end(json, '}');
}

static void begin_pictures(struct trf_json_out *json, const struct trf_picture *picture)
{
	trf_json_put_number(json, "threshold", picture->threshold);
	trf_json_put_number(json, "cell", (uint64_t)1 << picture->grid.shift);
	trf_json_begin(json, "pictures", '[');
}

static enum trf_status put_whole(struct trf_call_writer *writer, struct trf_picture *picture,
				 struct trf_error *error)
{
	size_t place = 0;

	TRF_TRY(trf_picture_of_all(writer->overview, picture, error));
	begin_pictures(&writer->report->json, picture);
	TRF_EACH(track, &writer->overview->sketch.tracks)
		if (is_shown(writer, track))
			put_picture(writer, picture, track, place++);
	trf_json_end(&writer->report->json, ']');
	return TRF_OK;
}

/* Reads a number of a list, and the @p separator after it or else the list's end. */
static bool read_listed(const char **text, char separator, uint32_t *number)
{
	char *end;

	if (**text < '0' || **text > '9')
		return false;

	unsigned long long value = strtoull(*text, &end, 10);
	*number = value;
	*text = end + (*end == separator);
	return value < UINT32_MAX && (*end == separator ? end[1] : !*end);
}

static int by_track(const void *left, const void *right)
{
	return TRF_ORDER(((const struct trf_rows *)left)->track,
			 ((const struct trf_rows *)right)->track);
}

typedef TRF_VECTOR(struct trf_rows) row_list;

/* From "3,4" and "0-39,0-7". */
static enum trf_status read_rows(const struct trf_call_writer *writer, row_list *all,
				 struct trf_error *error)
{
	const struct trf_sketch *sketch = &writer->overview->sketch;
	const char *tracks = trf_report_text(writer->report, "tracks");
	const char *depths = trf_report_text(writer->report, "rows");
	uint64_t count = 0;

	do {
		uint32_t place, first, last;

		if (!tracks || !depths || !read_listed(&tracks, ',', &place) ||
		    !read_listed(&depths, '-', &first) || !read_listed(&depths, ',', &last) ||
		    first > last)
			return trf_fail(
				error, TRF_ERROR_ARGUMENT,
				"give tracks, as in 3,4, and rows for each, as in 0-39,0-7");
		if (place >= sketch->tracks.count)
			return trf_fail(error, TRF_ERROR_NO_ITEM, "there is no track %u", place);

		const struct trf_track *track = &sketch->tracks.items[place];
		uint32_t end = TRF_MAX(TRF_MIN(last + 1, track->depths), first);
		if ((count += TRF_MAX(end - first, 1)) > MOST_ROWS)
			return trf_fail(error, TRF_ERROR_ARGUMENT, "a picture has %d rows at most",
					MOST_ROWS);
		if (!TRF_PUSH(all, (struct trf_rows){track->number, first, end}))
			return trf_no_memory(error);
	} while (*tracks || *depths);
	TRF_SORT(all, by_track);
	for (size_t i = 1; i < all->count; i++)
		if (all->items[i].track == all->items[i - 1].track)
			return trf_fail(error, TRF_ERROR_ARGUMENT, "a track is given twice");
	return TRF_OK;
}

static enum trf_status put_sight(struct trf_call_writer *writer, row_list *rows,
				 struct trf_picture *picture, struct trf_error *error)
{
	struct trf_report *report = writer->report;
	struct trf_sight sight = {.most_calls = MOST_INSTANT_CALLS, .monitor = report->monitor};
	uint64_t width;

	TRF_TRY(trf_report_needed(report, "from", &sight.period.from, error));
	TRF_TRY(trf_report_needed(report, "to", &sight.period.to, error));
	TRF_TRY(trf_report_needed(report, "width", &width, error));
	if (sight.period.from > sight.period.to || !width || width > MOST_PIXELS)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"'from' must not be after 'to', and 'width' is 1 to %d",
				MOST_PIXELS);
	TRF_TRY(read_rows(writer, rows, error));
	sight.rows = rows->items;
	sight.row_count = rows->count;
	sight.shift = trf_shift_for(
		((sight.period.to - sight.period.from) * CELL_PIXELS + width - 1) / width);
	TRF_TRY(trf_picture_take(writer->overview, &sight, picture, error));
	begin_pictures(&report->json, picture);
	TRF_EACH(each, rows)
		put_picture(writer, picture, trf_overview_track(writer->overview, each->track),
			    trf_call_writer_track(writer, each->track));
	trf_json_end(&report->json, ']');
	return TRF_OK;
}

enum trf_status trf_report_timeline(struct trf_report *report, struct trf_error *error)
{
	struct trf_call_writer writer;
	struct trf_picture picture = {0};
	row_list rows = {0};
	enum trf_status status = trf_call_writer_open(&writer, report, error);

	if (status == TRF_OK)
		status = report->viewer ? put_sight(&writer, &rows, &picture, error)
					: put_whole(&writer, &picture, error);
	free(rows.items);
	trf_picture_free(&picture);
	trf_call_writer_close(&writer);
	return status;
}
