#include "process.h"

#include <stdlib.h>

enum { EXIT_SYSTEM_CALL = 60, FIRST_SPARE_NUMBER = 1 << 23, MAX_CLOSING_EVENTS = 16 };

/* A little more than trf_cursor_go_to_time() takes for equal. */
#define INSTANT_NS 0.002

static enum trf_status read_item(struct track *track, int64_t id, struct trf_item *item)
{
	TRY(trf_cursor_go_to_id(track->cursor, id));
	return trf_cursor_item(track->cursor, item);
}

static void note_passage(struct passage *passage, const struct trf_item *item)
{
	passage->has_event = true;
	if (!passage->has_gap &&
	    (item->kind == TRF_ITEM_ERROR || item->code == TRF_EVENT_OMISSION)) {
		passage->has_gap = true;
		passage->gap = *item;
	}
}

enum trf_status place_from(struct track *track, int64_t id, bool forwards, struct place *found,
			   struct passage *passage)
{
	if (passage)
		*passage = (struct passage){0};
	for (struct trf_item item;; id += forwards ? 1 : -1) {
		if (track->last.track && (uint64_t)id == track->last.id) {
			*found = track->last;
			return TRF_OK;
		}
		TRY(read_item(track, id, &item));
		if (item.kind == TRF_ITEM_INSTRUCTION) {
			*found = (struct place){track, id, item.value, item.size};
			return TRF_OK;
		}
		if (passage)
			note_passage(passage, &item);
	}
}

enum trf_status place_beside(struct place place, bool forwards, struct place *found,
			     struct passage *passage)
{
	return place_from(place.track, (int64_t)place.id + (forwards ? 1 : -1), forwards, found,
			  passage);
}

static enum trf_status time_of(struct place place, double *time_ns)
{
	TRY(trf_cursor_go_to_id(place.track->cursor, place.id));

	/* What ran before the first reading of the clock is at the trace's start. */
	enum trf_status status = trf_cursor_time(place.track->cursor, time_ns);
	if (status != TRF_ERROR_UNAVAILABLE)
		return status;
	*time_ns = 0;
	return TRF_OK;
}

/* An instruction that faults has not run, so it is no item. A live debugger stops at it, though. */
static enum trf_status read_ending(struct track *track)
{
	uint64_t last_run = track->last.id;
	struct trf_item item;

	for (uint64_t id = last_run + 1;
	     id <= last_run + MAX_CLOSING_EVENTS && trf_cursor_has_id(track->cursor, id); id++) {
		TRY(read_item(track, (int64_t)id, &item));
		if (item.kind != TRF_ITEM_EVENT || item.code == TRF_EVENT_OMISSION)
			break;
		if (item.code == TRF_EVENT_SYSTEM_CALL)
			track->exits = item.value == EXIT_SYSTEM_CALL;
		if (item.code == TRF_EVENT_SOFTWARE_DISABLED && track->last.size &&
		    trf_thread_died(track->thread))
			track->last = (struct place){track, id, item.value, 0};
	}
	return TRF_OK;
}

static enum trf_status open_track(struct process *process, struct track *track)
{
	double time_ns;

	TRY(trf_cursor_open(track->thread, &track->cursor, NULL));
	TRY(place_from(track, trf_cursor_position(track->cursor), false, &track->last, NULL));
	process->has_times &= trf_cursor_time(track->cursor, &time_ns) == TRF_OK;
	TRY(place_from(track, 0, true, &track->first, NULL));
	TRY(read_ending(track));
	track->at = track->last;
	TRY(time_of(track->first, &track->first_ns));
	return time_of(track->last, &track->last_ns);
}

enum trf_status process_open(struct process *process, struct trf_trace *trace,
			     struct trf_thread *thread)
{
	size_t count = trf_trace_thread_count(trace);

	*process = (struct process){trace, calloc(count, sizeof(struct track)), .has_times = true};
	if (!process->tracks)
		return TRF_ERROR_MEMORY;
	for (size_t i = 0; i < count; i++) {
		struct trf_thread *other = trf_trace_thread(trace, i);
		struct trf_thread_stats stats = {.size = sizeof(stats)};
		int64_t tid = trf_thread_tid(other);

		TRY(trf_thread_stats(other, &stats, NULL));
		if (trf_thread_pid(other) != trf_thread_pid(thread) || !stats.instructions)
			continue;

		bool is_usable =
			tid > 0 && tid < FIRST_SPARE_NUMBER && !track_numbered(process, tid);
		struct track *track = &process->tracks[process->count++];
		track->thread = other;
		track->number = is_usable ? (uint64_t)tid : FIRST_SPARE_NUMBER + i;
		TRY(open_track(process, track));
	}
	process->current = track_of(process, thread);
	return process->current ? TRF_OK : TRF_ERROR_NO_ITEM;
}

void process_close(struct process *process)
{
	for (size_t i = 0; i < process->count; i++) {
		trf_navigator_close(process->tracks[i].navigator);
		trf_cursor_close(process->tracks[i].cursor);
	}
	free(process->tracks);
}

struct track *track_numbered(const struct process *process, uint64_t number)
{
	for (size_t i = 0; i < process->count; i++)
		if (process->tracks[i].number == number)
			return &process->tracks[i];
	return NULL;
}

struct track *track_of(const struct process *process, const struct trf_thread *thread)
{
	for (size_t i = 0; i < process->count; i++)
		if (process->tracks[i].thread == thread)
			return &process->tracks[i];
	return NULL;
}

/* The time from which on the places of @p track come after @p place. */
static enum trf_status moment_for(const struct track *track, struct place place, double *time_ns)
{
	TRY(time_of(place, time_ns));
	*time_ns += track < place.track ? INSTANT_NS : 0;
	return TRF_OK;
}

static enum trf_status id_at_time(struct track *track, double time_ns, int64_t *id)
{
	*id = (int64_t)(time_ns > track->last_ns ? track->last.id + 1 : track->first.id);
	if (time_ns > track->last_ns || time_ns <= track->first_ns)
		return TRF_OK;
	TRY(trf_cursor_go_to_time(track->cursor, time_ns));
	*id = trf_cursor_position(track->cursor);
	return TRF_OK;
}

enum trf_status id_at_moment(struct track *track, struct place place, int64_t *id)
{
	double time_ns;

	TRY(moment_for(track, place, &time_ns));
	return id_at_time(track, time_ns, id);
}

void process_move(struct process *process, struct place place)
{
	process->current = place.track;
	place.track->at = place;
	place.track->is_unborn = place.track->is_over = false;
}

enum trf_status process_align(struct process *process)
{
	for (size_t i = 0; process->has_times && i < process->count; i++) {
		struct track *track = &process->tracks[i];
		int64_t id;

		if (track == process->current)
			continue;
		TRY(id_at_moment(track, process->current->at, &id));
		track->is_unborn = (uint64_t)id <= track->first.id;
		track->is_over = (uint64_t)id > track->last.id;
		if (track->is_unborn || track->is_over)
			track->at = track->is_over ? track->last : track->first;
		else
			TRY(place_from(track, id, true, &track->at, NULL));
	}
	return TRF_OK;
}

struct place process_edge(const struct process *process, bool forwards)
{
	const struct track *best = process->current;

	for (size_t i = 0; process->has_times && i < process->count; i++) {
		const struct track *track = &process->tracks[i];

		if (forwards && trf_thread_died(track->thread))
			return track->last;
		if (forwards ? track->last_ns > best->last_ns : track->first_ns < best->first_ns)
			best = track;
	}
	return forwards ? best->last : best->first;
}
