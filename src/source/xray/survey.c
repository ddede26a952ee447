/*
 * The first reading of a thread's records. It finds the functions, notes what does not nest, and
 * plans the seams: the callers that a stretch of records begins under show only when they exit.
 */
#include "base/sort.h"
#include "source/xray/log.h"

/* Coroutines make exits with no entry without end, and each would deepen every earlier stack. */
enum { MAX_UNENTERED = 1024 };

/* More calls than this at a thread's end are what exceptions left behind, rather than its stack. */
enum { MAX_LEFT_OPEN = 256 };

static bool note_function(struct trf_xray_log *log, const struct trf_xray_record *record)
{
	struct trf_xray_function *function = trf_xray_function(&log->names, record->id);

	if (function)
		function->kinds |= 1 << record->kind;
	return function;
}

/* For the open calls from @p depth up, which will have no exits of their own. */
static bool note_exitless(struct trf_xray_thread *thread, size_t depth, unsigned kind)
{
	const struct trf_xray_survey *survey = &thread->survey;

	for (; depth < survey->open.count; depth++)
		if (!TRF_PUSH(&thread->oddities,
			      (struct trf_xray_oddity){survey->open.items[depth].record, kind}))
			return false;
	return true;
}

static bool note_tail_exit(struct trf_xray_survey *survey, struct trf_xray_call_record exit)
{
	uint32_t known = trf_map_get(&survey->tail_exit_of_id, exit.id);

	if (known)
		survey->tail_exits.items[known - 1] = exit;
	return known || TRF_MAP_PUSH(&survey->tail_exit_of_id, exit.id, &survey->tail_exits, exit);
}

/*
 * Clang 14 logs a tail exit before a conditional tail call, whether that is taken or not. So this
 * is the tail exit of function @p id from a caller that is still open, or NULL.
 */
static struct trf_xray_call_record *find_tail_exit(const struct trf_xray_survey *survey,
						   uint32_t id)
{
	uint32_t known = trf_map_get(&survey->tail_exit_of_id, id);
	struct trf_xray_call_record *exit = known ? &survey->tail_exits.items[known - 1] : NULL;

	if (!exit || exit->depth > survey->open.count)
		return NULL;
	return exit->record > (exit->depth ? survey->open.items[exit->depth - 1].record
					   : survey->first_record)
		       ? exit
		       : NULL;
}

/* An exit that is not the innermost call's. */
static bool unwind(struct trf_xray_log *log, struct trf_xray_thread *thread, uint32_t id)
{
	struct trf_xray_survey *survey = &thread->survey;
	struct trf_xray_call_record *untaken = find_tail_exit(survey, id);
	size_t lowest = untaken ? untaken->depth : 0, depth = survey->open.count;

	while (depth > lowest && survey->open.items[depth - 1].id != id)
		depth--;

	bool is_open = depth > lowest, is_unentered = !is_open && !untaken;
	if (is_unentered && survey->unentered.count == MAX_UNENTERED) {
		log->counts[TRF_XRAY_STRAY_EXITS]++;
		return true;
	}
	log->counts[TRF_XRAY_UNWOUND] += survey->open.count - depth;
	if (!note_exitless(thread, depth, TRF_XRAY_ENTRY_UNWOUND))
		return false;
	survey->open.count = depth - is_open;
	if (is_open)
		return true;
	if (is_unentered)
		return TRF_PUSH(&survey->unentered, id) && trf_xray_function(&log->names, id);

	struct trf_xray_oddity oddity = {untaken->record, TRF_XRAY_EXIT_NOT_TAKEN};
	untaken->record = 0;
	log->counts[TRF_XRAY_EXITS_NOT_TAKEN]++;
	return TRF_PUSH(&thread->oddities, oddity);
}

static bool survey_records(struct trf_xray_log *log, struct trf_xray_thread *thread,
			   const struct trf_xray_record *records, size_t count)
{
	struct trf_xray_survey *survey = &thread->survey;
	size_t depth = survey->open.count, calls = 0, backward = 0;
	uint64_t ticks = survey->ticks;

	if (!TRF_RESERVE(&survey->open, depth + count))
		return false;

	struct trf_xray_call_record *open = survey->open.items;
	for (const struct trf_xray_record *record = records; record < records + count; record++) {
		struct trf_xray_call_record call = {survey->records + (record - records),
						    record->id, 0};

		if (record->kind >= TRF_XRAY_ARGUMENT) {
			log->counts[TRF_XRAY_EVENTS] += record->kind == TRF_XRAY_EVENT;
			continue;
		}
		backward += record->ticks < ticks;
		ticks = TRF_MAX(ticks, record->ticks);
		if (record->kind >= TRF_XRAY_TAIL_EXIT && !note_function(log, record))
			return false;
		if (record->kind == TRF_XRAY_ENTER ||
		    record->kind == TRF_XRAY_ENTER_WITH_ARGUMENTS) {
			if (!trf_xray_function(&log->names, record->id))
				return false;
			open[depth++] = call;
			calls++;
		} else if (depth && open[depth - 1].id == record->id) {
			depth--;
		} else {
			survey->open.count = depth;
			if (!unwind(log, thread, record->id))
				return false;
			depth = survey->open.count;
		}
		call.depth = depth;
		if (record->kind == TRF_XRAY_TAIL_EXIT && !note_tail_exit(survey, call))
			return false;
	}
	survey->open.count = depth;
	survey->ticks = ticks;
	log->end_ticks = TRF_MAX(log->end_ticks, ticks);
	survey->records += count;
	thread->thread->calls += calls;
	log->counts[TRF_XRAY_CALLS] += calls;
	log->counts[TRF_XRAY_RECORDS] += count;
	log->counts[TRF_XRAY_BACKWARD_STEPS] += backward;
	return true;
}

static bool begin_stretch(struct trf_xray_log *log, struct trf_xray_thread *thread, size_t chunk,
			  const struct trf_xray_record *first)
{
	uint64_t ticks = first->kind == TRF_XRAY_ARGUMENT ? thread->chunks.items[chunk].first_ticks
							  : first->ticks;

	log->origin_ticks = TRF_MIN(log->origin_ticks, ticks);
	thread->survey.is_in_stretch = true;
	thread->survey.first_entered = first->id;
	thread->survey.first_record = thread->survey.records;
	return TRF_PUSH(&thread->seams, (struct trf_xray_seam){.chunk = chunk, .ticks = ticks});
}

bool trf_xray_survey_chunk(struct trf_xray_log *log, struct trf_xray_thread *thread, size_t chunk)
{
	struct trf_xray_record records[TRF_XRAY_BATCH];
	struct trf_xray_cursor cursor = {.window = log->window};

	trf_xray_seek(log, &cursor, &thread->chunks.items[chunk]);
	for (size_t count; (count = log->decode(log, &cursor, records));)
		if ((!thread->survey.is_in_stretch &&
		     !begin_stretch(log, thread, chunk, records)) ||
		    !survey_records(log, thread, records, count))
			return false;
	log->window = cursor.window;
	if (cursor.has_typed_event)
		log->counts[TRF_XRAY_SHORT_BUFFERS]++;
	if (cursor.problem && !(cursor.has_typed_event && cursor.is_cut))
		trf_xray_note_damage(log, cursor.reader.offset, trf_reader_left(&cursor.reader),
				     cursor.problem);
	return (!cursor.problem && !cursor.has_typed_event) || trf_xray_end_stretch(log, thread);
}

/*
 * Lays the callers that the stretch exits over the stack from before the loss, where most of them
 * agree. With no such callers, it is a sibling of the stretch's first call that must have ended.
 */
static void fit_seam(const struct trf_xray_survey *survey, struct trf_xray_seam *seam)
{
	const trf_xray_ids *before = &survey->before, *callers = &survey->unentered;
	size_t best = 0;

	seam->floor = before->count;
	for (size_t start = 0; start < before->count; start++) {
		size_t shared = 0;

		while (shared < callers->count && start + shared < before->count &&
		       before->items[start + shared] == callers->items[callers->count - 1 - shared])
			shared++;
		if (callers->count ? shared && shared >= best
				   : before->items[start] == survey->first_entered) {
			best = shared;
			seam->floor = start;
		}
	}
	seam->kept = seam->floor + best;
	seam->caller_count = callers->count - best;
}

bool trf_xray_end_stretch(struct trf_xray_log *log, struct trf_xray_thread *thread)
{
	struct trf_xray_survey *survey = &thread->survey;

	if (!survey->is_in_stretch)
		return true;

	struct trf_xray_seam *seam = TRF_LAST(&thread->seams);
	fit_seam(survey, seam);
	seam->first_caller = thread->callers.count;
	for (size_t i = seam->caller_count; i--;)
		if (!TRF_PUSH(&thread->callers, survey->unentered.items[i]))
			return false;
	if (thread->seams.count == 1)
		log->counts[TRF_XRAY_UNENTERED] += seam->caller_count;
	survey->before.count = seam->floor;
	TRF_EACH(call, &survey->open)
		if (!TRF_PUSH(&survey->before, call->id))
			return false;
	survey->open.count = survey->unentered.count = 0;
	survey->is_in_stretch = false;
	return true;
}

bool trf_xray_end_survey(struct trf_xray_log *log, struct trf_xray_thread *thread)
{
	bool is_a_stack = thread->survey.open.count <= MAX_LEFT_OPEN;

	if (!note_exitless(thread, 0,
			   is_a_stack ? TRF_XRAY_ENTRY_LEFT_OPEN : TRF_XRAY_ENTRY_UNWOUND) ||
	    !trf_xray_end_stretch(log, thread))
		return false;
	log->counts[TRF_XRAY_LEFT_OPEN] += thread->survey.before.count;
	return TRF_SORT_BY_KEY(&thread->oddities);
}
