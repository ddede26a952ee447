/* What the screen shows: the profile, the metric, and the places that the user has gone through. */
#include "screen/screen.h"
#include "support/messages.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void screen_say(struct screen *screen, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(screen->message, sizeof(screen->message), format, arguments);
	va_end(arguments);
}

static enum trf_status arrange(struct screen *screen, struct trf_error *error)
{
	struct trf_top_options *options = &screen->options;
	struct place *place = screen->place;

	screen->hidden.items[place->hidden_end] = NULL;
	options->hidden = screen->hidden.items + place->first_hidden;
	options->folds_start_up = !options->full_names;
	options->metric = *screen->metric ? screen->metric : NULL;
	options->made_with = &screen->made_with;
	options->folds_recursion = options->has_threshold = true;
	options->view = place->view;
	options->zoom = place->zoom;
	options->subject = place->subject;
	options->filter = place->thread;
	options->threshold_percent = place->threshold_percent;

	enum trf_status status = trf_top_arrange(screen->top, options, error);
	size_t count = trf_top_row_count(screen->top);
	if (place->row >= count)
		place->row = count ? count - 1 : 0;
	return status;
}

bool screen_arrange(struct screen *screen)
{
	struct trf_error error;

	if (arrange(screen, &error) == TRF_OK)
		return true;
	screen_say(screen, "%s", error.message);
	return false;
}

static void pop_place(struct screen *screen)
{
	struct place *place = screen->place;

	screen->place = place->before;
	free(place);
}

/* The names follow the place in its allocation, so that they outlast the profile. */
static bool push_place(struct screen *screen, struct place place)
{
	const char **names[] = {&place.zoom.name, &place.zoom.image, &place.subject.name,
				&place.subject.image};
	size_t size = sizeof(place);

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		size += *names[i] ? strlen(*names[i]) + 1 : 0;

	struct place *copy = malloc(size);
	if (!copy)
		return false;

	char *text = (char *)(copy + 1);
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		if (*names[i]) {
			*names[i] = memcpy(text, *names[i], strlen(*names[i]) + 1);
			text += strlen(text) + 1;
		}
	}
	place.before = screen->place;
	place.first_row = place.row = 0;
	place.word = SIZE_MAX;
	*copy = place;
	screen->place = copy;
	return true;
}

bool screen_go(struct screen *screen, struct place place)
{
	if (!push_place(screen, place)) {
		screen_say(screen, "out of memory");
		return false;
	}
	if (screen_arrange(screen))
		return true;
	screen_go_back(screen);
	return false;
}

void screen_go_back(struct screen *screen)
{
	if (screen->place->before)
		pop_place(screen);
	screen_arrange(screen);
}

/* Takes @p profile, even on failure. */
static enum trf_status show_profile(struct screen *screen, struct trf_profile *profile,
				    struct trf_error *error)
{
	struct trf_top *top;
	enum trf_status status = trf_top_open(profile, &top, error);

	if (status != TRF_OK) {
		trf_profile_free(profile);
		return status;
	}
	trf_top_take_folds(top, screen->top);
	trf_top_close(screen->top);
	trf_profile_free(screen->profile);
	screen->top = top;
	screen->profile = profile;
	screen_arrange(screen);
	return TRF_OK;
}

enum trf_status screen_refresh(struct screen *screen, bool is_new_interval, struct trf_error *error)
{
	struct trf_live *live = screen->feed->live;
	struct trf_profile *profile;
	bool shows_all = screen->accumulates || trf_live_has_ended(live);
	enum trf_status status =
		trf_live_profile(live, &screen->made_with,
				 shows_all ? TRF_LIVE_ALL : TRF_LIVE_DELTA, &profile, error);

	/* The event that was asked for may still come. */
	if (status == TRF_ERROR_UNAVAILABLE && !trf_live_has_ended(live)) {
		screen_say(screen, "%s", error->message);
		return TRF_OK;
	}
	if (status == TRF_OK)
		status = show_profile(screen, profile, error);
	return status == TRF_OK && is_new_interval ? trf_live_mark(live, error) : status;
}

enum trf_status screen_open_view(struct screen *screen, struct trf_error *error)
{
	const struct trf_top_options *options = &screen->options;
	struct place first = {
		.view = options->view,
		.zoom = options->zoom,
		.subject = options->subject,
		.threshold_percent = options->has_threshold ? options->threshold_percent
							    : TRF_TOP_THRESHOLD_PERCENT,
		.hidden_end = screen->hidden.count,
	};

	/* Going back from a function that the options named leads to the whole profile. */
	if (((first.zoom.name || !view_has_threshold(first.view)) &&
	     !push_place(screen, (struct place){.view = TRF_TOP_TREE,
						.threshold_percent = first.threshold_percent,
						.hidden_end = first.hidden_end})) ||
	    !push_place(screen, first))
		return refuse(error, TRF_ERROR_MEMORY, "out of memory");
	if (screen->feed)
		return screen_refresh(screen, false, error);

	enum trf_status status = trf_top_open(screen->profile, &screen->top, error);
	return status == TRF_OK ? arrange(screen, error) : status;
}

void screen_close_view(struct screen *screen)
{
	while (screen->place)
		pop_place(screen);
	trf_top_close(screen->top);
}

static bool remake(struct screen *screen, struct trf_profile_options options)
{
	struct trf_profile *profile;
	struct trf_error error;

	screen_show_busy();
	if (trf_profile_from_trace(screen->options.trace, &options, &profile, &error) != TRF_OK)
		return false;
	*screen->metric = 0;
	screen->made_with = options;
	return show_profile(screen, profile, &error) == TRF_OK;
}

/* A PT profile holds one metric, so showing the next metric means making a new profile. */
static bool remake_in_next_metric(struct screen *screen)
{
	static const char *const metrics[] = {"instructions", "time", "calls"};
	const size_t count = sizeof(metrics) / sizeof(*metrics);
	struct trf_profile_options options = screen->made_with;
	size_t at = 0;

	while (at < count && strcmp(metrics[at], trf_top_metric(screen->top, 0)) != 0)
		at++;
	for (size_t step = 1; at < count && step < count; step++) {
		options.metric = metrics[(at + step) % count];
		if (remake(screen, options))
			return true;
	}
	return false;
}

void screen_next_metric(struct screen *screen)
{
	const char *name;
	size_t at = 0;

	while (*screen->metric && (name = trf_top_metric(screen->top, at)) &&
	       strcmp(name, screen->metric) != 0)
		at++;
	name = trf_top_metric(screen->top, at + 1);
	if (!name && !at && (screen->feed || !remake_in_next_metric(screen)))
		screen_say(screen, "There is no other metric.");
	snprintf(screen->metric, sizeof(screen->metric), "%s", name ? name : "");
	screen_arrange(screen);
}

void screen_toggle_counters(struct screen *screen)
{
	struct trf_profile_options options = screen->made_with;
	struct trf_error error;

	options.counters_apart = !options.counters_apart;
	screen_say(screen, options.counters_apart ? "Counters are apart; p shows the next."
						  : "Counters of one event are merged.");
	if (screen->feed) {
		screen->made_with = options;
		*screen->metric = 0;
		if (screen_refresh(screen, false, &error) != TRF_OK)
			screen_say(screen, "%s", error.message);
	} else if (strcmp(trf_trace_format(screen->options.trace), "hwpmc") != 0 ||
		   !remake(screen, options)) {
		screen_say(screen, "There are no counters to merge or to part.");
	}
}

bool screen_selection(struct screen *screen, struct trf_top_row *row, size_t *word)
{
	const struct place *place = screen->place;

	if (trf_top_row(screen->top, place->row, row) != TRF_OK)
		return false;
	if (place->word < row->count && row->words[place->word].function.name) {
		*word = place->word;
		return true;
	}
	/* A chain is about its last function, and any other row about its first. */
	*word = place->view == TRF_TOP_CALLTREE ? row->count - 1 : 0;
	while (*word < row->count && !row->words[*word].function.name)
		++*word;
	return true;
}
