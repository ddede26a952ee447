#include "base/options.h"
#include "binary/space/describe.h"
#include "binary/space/wanted.h"
#include "binary/symbols/name.h"
#include "index/index.h"
#include "query/items/cursor.h"
#include "recording/report.h"

#include <stdio.h>
#include <tracefold/explore.h>

enum { NO_MATCH = 1, MATCH = 2 };

struct trf_search {
	struct trf_watch watch; /* First, so that one is the other. */
	struct trf_trace *trace;
	struct trf_query query;
	char *text;
	struct trf_wanted function;
	bool codes[32];	       /* The events or errors that match. */
	struct trf_map places; /* Of an address, in each image that has ever been there. */
	atomic_bool failed;

	struct trf_map segments; /* Those that may hold a match. */
	struct trf_layout layout;
	struct trf_map verdicts; /* By address, under that layout. */
};

static bool is_about_code(const struct trf_search *search)
{
	return search->query.kind < TRF_QUERY_EVENT;
}

static uint64_t segment_key(const struct trf_search *search, struct trf_pt_segment segment)
{
	return trf_hash(segment.buffer - search->trace->buffers.items) + segment.offset;
}

static bool starts_function(struct trf_search *search, struct trf_module *module, uint64_t vaddr)
{
	struct trf_symbols *symbols = trf_module_symbols(module);
	uint64_t end;
	uint32_t index = symbols ? trf_symbols_find(symbols, vaddr, &end) : TRF_NO_SYMBOL;
	struct trf_scope scope;

	search->failed |= !symbols;
	if (index == TRF_NO_SYMBOL || trf_symbols_at(symbols, index)->vaddr != vaddr ||
	    !trf_symbols_at(symbols, index)->is_entry)
		return false;
	if (!trf_scope_describe(&search->trace->functions,
				TRF_FIRST_FUNCTION + module->first_function + index, &scope)) {
		search->failed = true;
		return false;
	}
	return trf_wanted_matches(&search->function, scope.name, scope.image);
}

static bool is_wanted_code(struct trf_search *search, struct trf_place place)
{
	struct trf_description found;
	uint64_t vaddr;

	if (!trf_binary_vaddr(&place.module->binary, place.file_offset, &vaddr))
		return false;
	if (search->query.kind == TRF_QUERY_FUNCTION)
		return starts_function(search, place.module, vaddr);
	search->failed |= !trf_describe_vaddr(place.module, vaddr, &found);
	return found.source.line == search->query.number &&
	       trf_path_matches(found.source.path, search->text);
}

static bool is_watched(struct trf_watch *watch, uint32_t number, uint64_t offset)
{
	struct trf_search *search = (struct trf_search *)watch;
	const struct trf_image *image = &search->trace->modules.images.items[number];

	if (search->query.kind == TRF_QUERY_ADDRESS)
		return trf_map_get(&search->places, trf_hash(number) + offset);
	return is_wanted_code(search,
			      (struct trf_place){image->module, image->file_offset + offset});
}

static bool note_places(struct trf_search *search, const struct trf_space *space)
{
	uint64_t address = search->query.number;

	TRF_EACH(mapping, &space->mappings)
		if (address >= mapping->start && address < mapping->end &&
		    !trf_map_set(&search->places,
				 trf_hash(mapping->image) + (address - mapping->start), 1))
			return false;
	return true;
}

static bool is_wanted_mark(const struct trf_search *search, unsigned kind, unsigned code)
{
	return !is_about_code(search) &&
	       kind == (search->query.kind == TRF_QUERY_ERROR ? TRF_ITEM_ERROR : TRF_ITEM_EVENT) &&
	       search->codes[code];
}

static bool join(void *context, struct trf_thread *thread, struct trf_batch *batch,
		 bool follows_gap)
{
	struct trf_search *search = context;
	size_t mark = 0;

	(void)thread, (void)follows_gap;
	TRF_EACH(walked, &batch->chunks) {
		bool may_match = is_about_code(search) && walked->ran_watched;

		for (size_t end = mark + walked->mark_count; mark < end; mark++)
			may_match |= is_wanted_mark(search, batch->marks.items[mark].kind,
						    batch->marks.items[mark].code);
		if (may_match &&
		    !trf_map_set(&search->segments, segment_key(search, walked->segment), 1))
			return false;
	}
	return true;
}

static enum trf_status choose_codes(struct trf_search *search, struct trf_error *error)
{
	bool is_event = search->query.kind == TRF_QUERY_EVENT, has_any = false;
	char known[768] = "";
	const char *text;

	for (int code = 0; (text = is_event ? trf_event_text(code) : trf_gap_text(code)); code++) {
		search->codes[code] = strcasestr(text, search->text);
		has_any |= search->codes[code];
		snprintf(known + strlen(known), sizeof(known) - strlen(known), "%s%s",
			 code ? "; " : "", text);
	}
	return has_any ? TRF_OK
		       : trf_fail(error, TRF_ERROR_ARGUMENT, "'%s' is in none of these texts: %s",
				  search->text, known);
}

/* Which runs are watched is fixed when they are made, so a search for code needs its own table. */
static enum trf_status make_pass(struct trf_search *search, struct trf_error *error)
{
	struct trf_trace *trace = search->trace;
	struct trf_step_table own = {0}, *plain = &trace->tables[TRF_BY_BRANCH];
	struct trf_sink sink = {.context = search, .table = plain, .join = join};

	if (is_about_code(search)) {
		sink.table = plain->steps ? &own : plain;
		sink.watch = &search->watch;
	}

	enum trf_status status = trf_pass_run(trace, &sink, error);
	if (trace->indexed_with == &own)
		trace->indexed_with = plain;
	trf_step_table_free(&own);
	return status == TRF_OK && search->failed ? trf_no_memory(error) : status;
}

static enum trf_status prepare(struct trf_search *search, struct trf_error *error)
{
	struct trf_trace *trace = search->trace;

	search->text = strdup(search->query.text ? search->query.text : "");
	if (!search->text)
		return trf_no_memory(error);
	if ((unsigned)search->query.kind > TRF_QUERY_ERROR ||
	    (!*search->text && is_about_code(search) && search->query.kind != TRF_QUERY_ADDRESS))
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"the query has no name, or is of no known kind");
	if (search->query.kind == TRF_QUERY_FUNCTION)
		TRF_TRY(trf_wanted_init(&search->function, search->text, &trace->modules, error));
	if (!is_about_code(search))
		TRF_TRY(choose_codes(search, error));
	for (size_t i = 0; search->query.kind == TRF_QUERY_ADDRESS && i <= trace->spaces.count; i++)
		if (!note_places(search, i ? trace->spaces.items[i - 1] : &trace->shared_space))
			return trf_no_memory(error);
	pthread_mutex_lock(&trace->lock);

	enum trf_status status = make_pass(search, error);
	pthread_mutex_unlock(&trace->lock);
	if (status == TRF_OK && search->query.kind == TRF_QUERY_FUNCTION &&
	    !search->segments.count && !trf_report_no_function(trace, search->text))
		return trf_no_memory(error);
	return status;
}

enum trf_status trf_search_open(struct trf_trace *trace, const struct trf_query *query,
				struct trf_search **out, struct trf_error *error)
{
	struct trf_query own;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(trace && query, error);
	TRF_TAKE_OPTIONS(&own, query, error);

	struct trf_search *search = calloc(1, sizeof(*search));
	if (!search)
		return trf_no_memory(error);
	search->watch.is_watched = is_watched;
	search->trace = trace;
	search->query = own;

	enum trf_status status = prepare(search, error);
	if (status == TRF_OK)
		*out = search;
	else
		trf_search_close(search);
	return status;
}

void trf_search_close(struct trf_search *search)
{
	if (!search)
		return;
	trf_map_free(&search->places);
	trf_map_free(&search->segments);
	trf_map_free(&search->verdicts);
	trf_wanted_free(&search->function);
	free(search->text);
	free(search);
}

static bool is_wanted_address(struct trf_search *search, struct trf_layout layout, uint64_t address)
{
	if (search->query.kind == TRF_QUERY_ADDRESS)
		return address == search->query.number;
	if (!trf_layout_equal(layout, search->layout))
		trf_map_free(&search->verdicts);
	search->layout = layout;

	uint32_t verdict = trf_map_get(&search->verdicts, address);
	if (!verdict) {
		verdict = is_wanted_code(search, trf_layout_place(layout, address)) ? MATCH
										    : NO_MATCH;
		search->failed |= !trf_map_set(&search->verdicts, address, verdict);
	}
	return verdict == MATCH;
}

static bool loops_within(struct trf_search *search, struct trf_layout layout,
			 const struct trf_item *branch, uint64_t target)
{
	struct trf_place place = trf_layout_place(layout, branch->value);
	struct trf_x86_instruction decoded;
	struct trf_description from, to;

	if (!trf_x86_decode(place.module->binary.file.data + place.file_offset, branch->size,
			    trf_x86_mode_of_width(branch->code), &decoded) ||
	    (decoded.flow != TRF_X86_JUMP && decoded.flow != TRF_X86_CONDITIONAL))
		return false;
	search->failed |= !trf_describe(layout, branch->value, &from);
	search->failed |= !trf_describe(layout, target, &to);
	return !search->failed && from.symbol && to.symbol && from.module == to.module &&
	       from.symbol->owner == to.symbol->owner;
}

/*
 * Whether the cursor's instruction only carries on from the one before, on one line or in one call.
 */
static enum trf_status carries_on(struct trf_search *search, struct trf_cursor *cursor,
				  uint64_t address, bool *verdict)
{
	int64_t position = cursor->position;
	struct trf_item before = {.kind = TRF_ITEM_EVENT};
	enum trf_status status = TRF_OK;

	while (search->query.kind != TRF_QUERY_ADDRESS && status == TRF_OK &&
	       before.kind == TRF_ITEM_EVENT && cursor->position-- > 0)
		status = trf_cursor_item(cursor, &before);
	*verdict = status == TRF_OK && before.kind == TRF_ITEM_INSTRUCTION &&
		   (search->query.kind == TRF_QUERY_LINE
			    ? is_wanted_address(search, cursor->chunk->layout, before.value)
			    : loops_within(search, cursor->chunk->layout, &before, address));
	cursor->position = position;
	return status;
}

static enum trf_status is_match(struct trf_search *search, struct trf_cursor *cursor, bool *verdict)
{
	TRF_TRY(trf_cursor_load(cursor));

	const struct trf_item *item = &cursor->window[cursor->position - cursor->window_id];
	bool is_old = false;

	if (item->kind != TRF_ITEM_INSTRUCTION || !is_about_code(search)) {
		*verdict = item->kind != TRF_ITEM_INSTRUCTION &&
			   is_wanted_mark(search, item->kind, item->code);
		return TRF_OK;
	}
	*verdict = is_wanted_address(search, cursor->chunk->layout, item->value);
	if (*verdict)
		TRF_TRY(carries_on(search, cursor, item->value, &is_old));
	*verdict &= !is_old;
	return search->failed ? TRF_ERROR_MEMORY : TRF_OK;
}

enum trf_status trf_search_next(struct trf_search *search, struct trf_cursor *cursor)
{
	if (!search || !cursor || cursor->thread->trace != search->trace)
		return TRF_ERROR_ARGUMENT;

	const struct trf_index *index = &cursor->thread->index;
	int step = cursor->forwards ? 1 : -1;

	while (trf_cursor_has_item(cursor)) {
		const struct trf_chunk *chunk = trf_index_find(index, cursor->position);
		int64_t past = cursor->forwards ? (int64_t)trf_chunk_end(index, chunk)
						: (int64_t)chunk->first_id - 1;
		bool found = false;

		if (chunk->segment.buffer &&
		    !trf_map_get(&search->segments, segment_key(search, chunk->segment)))
			cursor->position = past;
		for (; cursor->position != past; cursor->position += step) {
			if (!is_about_code(search))
				TRF_TRY(trf_cursor_skip_instructions(cursor));
			if ((cursor->position - past) * step >= 0)
				break;
			TRF_TRY(is_match(search, cursor, &found));
			if (found)
				return TRF_OK;
		}
	}
	return TRF_ERROR_NO_ITEM;
}
