/* What each key does on the screen, and the help that lists them. */
#include "screen/screen.h"

#include <curses.h>
#include <string.h>

enum { ESCAPE = 27, DELETE = 127, CONTROL_L = 12, CONTROL_U = 21 };

const char *const screen_help[] = {
	"n\tNext view: tree, calltree, callgraph, flat",
	"Up Down\tMove; also k j, PgUp PgDn, Home End",
	"Left Right\tClose or open a row of the tree, or choose a function in a chain; also h l",
	"*\tOpen all under the row",
	"i\tInvert the tree: functions by their own cost, with their callers",
	"o\tOrder the flat view by self or inclusive cost",
	"F\tFull names and start-up frames, or short names",
	"H\tHide a library or namespace: its callers take its cost",
	"Enter\tZoom into the function",
	"Esc\tGo back; also Backspace",
	"x\tThe function's callers and callees",
	"s\tIts source, with costs by line",
	"a\tIts assembly, with costs by instruction",
	"/\tSearch; N finds the next",
	"t\tChoose a thread; T returns to all",
	"p\tNext metric or counter",
	"m\tMerge the counters of one event, or part them",
	"f\tSkiplink: dots for frames with little cost of their own",
	"+ -\tRaise or lower the threshold",
	"Space\tPause live input",
	"c d\tDelta mode: each frame shows its own interval",
	"c a\tAccumulate mode",
	"w\tWarnings",
	"?\tThis help",
	"q\tQuit",
	NULL,
};

static void move_by(struct screen *screen, long long rows)
{
	long long last = (long long)trf_top_row_count(screen->top) - 1;
	long long row = (long long)screen->place->row + rows;

	screen->place->row = row > last ? (last < 0 ? 0 : last) : row < 0 ? 0 : row;
	screen->place->word = SIZE_MAX;
}

/* How far a key moves, or 0. */
static long long distance(int key, long long page)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -page;
	case KEY_NPAGE:
		return page;
	case KEY_HOME:
	case 'g':
		return -(INT32_MAX / 2);
	case KEY_END:
	case 'G':
		return INT32_MAX / 2;
	default:
		return 0;
	}
}

static void move_in_row(struct screen *screen, int step)
{
	struct trf_top_row row;
	size_t word;

	if (screen_selection(screen, &row, &word) && (word += step) < row.count &&
	    row.words[word].function.name)
		screen->place->word = word;
}

static void select_costliest(struct screen *screen)
{
	struct trf_top_row row;
	double most = 0;

	for (size_t i = 0; trf_top_row(screen->top, i, &row) == TRF_OK; i++) {
		if (row.words->percent > most) {
			most = row.words->percent;
			screen->place->row = i;
		}
	}
}

/* The selected word's function; or, in a view about one function, that one. */
static struct trf_top_function selected_function(struct screen *screen)
{
	struct trf_top_row row;
	size_t word;

	if (screen_selection(screen, &row, &word) && word < row.count)
		return row.words[word].function;
	return view_has_subject(screen->place->view) ? screen->place->subject
						     : (struct trf_top_function){0};
}

static void inspect(struct screen *screen, enum trf_top_view view)
{
	struct place place = *screen->place;

	place.view = view;
	place.subject = selected_function(screen);
	if (view != TRF_TOP_CALLERS)
		screen_show_busy();
	if (!place.subject.name)
		screen_say(screen, "No function is selected.");
	else if (screen_go(screen, place))
		select_costliest(screen);
}

/* The list of threads is passed over on the way back. */
static void choose_thread(struct screen *screen, struct trf_filter thread)
{
	if (screen->place->view == TRF_TOP_THREADS)
		screen_go_back(screen);

	struct place place = *screen->place;
	place.thread = thread;
	screen_go(screen, place);
}

static void list_threads(struct screen *screen)
{
	struct place place = *screen->place;

	place.thread = (struct trf_filter){0};
	place.view = TRF_TOP_THREADS;
	if (screen->place->view != TRF_TOP_THREADS)
		screen_go(screen, place);
}

static void enter(struct screen *screen)
{
	struct place place = *screen->place;
	struct trf_top_row row;

	if (place.view == TRF_TOP_THREADS) {
		if (trf_top_row(screen->top, place.row, &row) == TRF_OK)
			choose_thread(screen, row.thread);
		return;
	}
	place.zoom = selected_function(screen);
	place.view = place.view == TRF_TOP_CALLTREE ? TRF_TOP_CALLTREE : TRF_TOP_TREE;
	if (place.zoom.name)
		screen_go(screen, place);
}

static void next_view(struct screen *screen)
{
	struct place *place = screen->place;

	if (place->view == TRF_TOP_TREE)
		place->view = TRF_TOP_CALLTREE;
	else
		place->view = place->view < TRF_TOP_FLAT ? place->view + 1 : TRF_TOP_TREE;
	move_by(screen, -(long long)place->row);
	screen_arrange(screen);
}

/* In another view, the key leads to the one that it is about. */
static void toggle_in_view(struct screen *screen, enum trf_top_view view, bool *option)
{
	struct place *place = screen->place;

	*option = place->view != view || !*option;
	place->view = view;
	move_by(screen, -(long long)place->row);
	screen_arrange(screen);
}

/* The start-up frames come and go with the names, so the selected function is looked for again. */
static void toggle_names(struct screen *screen)
{
	struct trf_top_function selected = selected_function(screen);
	size_t before = screen->place->row;

	screen->options.full_names = !screen->options.full_names;
	if (!screen_arrange(screen) || screen->place->view != TRF_TOP_TREE)
		return;

	size_t count = trf_top_row_count(screen->top), *row = &screen->place->row;
	for (size_t away = 0; selected.name && away < count + before; away++) {
		for (int side = -1; side <= 1; side += 2) {
			*row = before + side * away;
			if (selected_function(screen).name == selected.name)
				return;
		}
	}
	*row = before < count ? before : 0;
}

static void step_threshold(struct screen *screen, bool is_up)
{
	static const double steps[] = {0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50};
	const size_t count = sizeof(steps) / sizeof(*steps);
	double *threshold = &screen->place->threshold_percent;

	for (size_t i = 0; i < count; i++) {
		double step = steps[is_up ? i : count - 1 - i];

		if (is_up ? step > *threshold : step < *threshold) {
			*threshold = step;
			screen_arrange(screen);
			return;
		}
	}
}

/* From the selected row on, or from the one after it, and round to where it began. */
static bool find_in_rows(struct screen *screen, bool skips_selected)
{
	size_t count = trf_top_row_count(screen->top);
	struct trf_top_row row;

	for (size_t i = 0; i < count; i++) {
		size_t at = (screen->place->row + skips_selected + i) % count;

		if (trf_top_row(screen->top, at, &row) != TRF_OK)
			return false;
		for (size_t word = 0; word < row.count; word++) {
			const char *name = row.words[word].function.name;

			if (strcasestr(row.words[word].text, screen->sought) ||
			    (name && strcasestr(name, screen->sought))) {
				screen->place->row = at;
				screen->place->word = word;
				return true;
			}
		}
	}
	return false;
}

/* A function below the threshold is found in the flat view. */
static void search(struct screen *screen, bool skips_selected)
{
	struct place everything = *screen->place;

	if (!*screen->sought || find_in_rows(screen, skips_selected))
		return;
	everything.view = TRF_TOP_FLAT;
	everything.threshold_percent = 0;
	if (view_has_threshold(screen->place->view) && screen_go(screen, everything)) {
		if (find_in_rows(screen, false))
			return;
		screen_go_back(screen);
	}
	screen_say(screen, "Not found: %s", screen->sought);
}

static bool is_enter(int key)
{
	return key == '\n' || key == '\r' || key == KEY_ENTER;
}

static bool is_backspace(int key)
{
	return key == KEY_BACKSPACE || key == DELETE || key == '\b';
}

static void type_text(struct screen *screen, int key)
{
	size_t length = strlen(screen->typed);

	if (is_enter(key) && screen->prompt == PROMPT_HIDE) {
		screen->prompt = PROMPT_NONE;
		screen_hide_typed(screen);
	} else if (key == CONTROL_U) {
		*screen->typed = 0;
	} else if (is_enter(key) || key == ESCAPE) {
		screen->prompt = PROMPT_NONE;
		if (key != ESCAPE && length)
			memcpy(screen->sought, screen->typed, sizeof(screen->sought));
		if (key != ESCAPE)
			search(screen, !length);
	} else if (is_backspace(key)) {
		while (length && (screen->typed[--length] & 0xc0) == 0x80)
			continue;
		screen->typed[length] = 0;
	} else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof(screen->typed)) {
		screen->typed[length] = (char)key;
		screen->typed[length + 1] = 0;
	}
}

static void choose_mode(struct screen *screen, int key)
{
	struct trf_error error;

	screen->prompt = PROMPT_NONE;
	if (key != 'a' && key != 'd')
		return;
	screen->accumulates = key == 'a';
	if (screen_refresh(screen, false, &error) != TRF_OK)
		screen_say(screen, "%s", error.message);
}

static void take_live_key(struct screen *screen, int key)
{
	if (!screen->feed)
		screen_say(screen, "The input is not live.");
	else if (key == ' ')
		screen->is_paused = !screen->is_paused;
	else
		screen->prompt = PROMPT_MODE;
}

static void take_command(struct screen *screen, int key)
{
	switch (key) {
	case KEY_LEFT:
	case 'h':
		move_in_row(screen, -1);
		break;
	case KEY_RIGHT:
	case 'l':
		move_in_row(screen, 1);
		break;
	case 'n':
		next_view(screen);
		break;
	case 'i':
		toggle_in_view(screen, TRF_TOP_TREE, &screen->options.inverts);
		break;
	case 'o':
		toggle_in_view(screen, TRF_TOP_FLAT, &screen->options.sorts_by_inclusive);
		break;
	case 'F':
		toggle_names(screen);
		break;
	case 'H':
		screen_offer_to_hide(screen);
		break;
	case 'x':
	case 's':
	case 'a':
		inspect(screen, key == 'x'   ? TRF_TOP_CALLERS
				: key == 's' ? TRF_TOP_SOURCE
					     : TRF_TOP_ASSEMBLY);
		break;
	case '/':
		screen->prompt = PROMPT_SEARCH;
		*screen->typed = 0;
		break;
	case 'N':
		search(screen, true);
		break;
	case 't':
		list_threads(screen);
		break;
	case 'T':
		choose_thread(screen, (struct trf_filter){0});
		break;
	case 'p':
		screen_next_metric(screen);
		break;
	case 'm':
		screen_toggle_counters(screen);
		break;
	case 'f':
		screen->options.skiplink = !screen->options.skiplink;
		screen_arrange(screen);
		break;
	case '+':
	case '=':
	case '-':
		step_threshold(screen, key != '-');
		break;
	case ' ':
	case 'c':
		take_live_key(screen, key);
		break;
	case '?':
	case 'w':
		screen->page = key == '?' ? PAGE_HELP : PAGE_WARNINGS;
		screen->page_line = 0;
		break;
	default:
		screen->wants_to_quit = key == 'q';
	}
}

void screen_take_key(struct screen *screen, int key)
{
	if (key == KEY_RESIZE || key == CONTROL_L) {
		clearok(curscr, true);
		return;
	}
	*screen->message = 0;
	if (screen->prompt == PROMPT_SEARCH || screen->prompt == PROMPT_HIDE)
		type_text(screen, key);
	else if (screen->prompt == PROMPT_MODE)
		choose_mode(screen, key);
	else if (screen->page != PAGE_VIEW && distance(key, 1))
		screen->page_line += distance(key, LINES - 2);
	else if (screen->page != PAGE_VIEW)
		screen->page = PAGE_VIEW;
	else if (distance(key, 1))
		move_by(screen, distance(key, (long long)screen->rows_shown));
	else if (is_enter(key))
		enter(screen);
	else if (key == ESCAPE || is_backspace(key))
		screen_go_back(screen);
	else if (!screen_take_tree_key(screen, key))
		take_command(screen, key);
}
