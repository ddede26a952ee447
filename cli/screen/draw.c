/* Drawing the screen: the header, the rows of a view or a page of text, and the prompt. */
#include "screen/screen.h"

#include <curses.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
	FIRST_LINE = 3,
	MARGIN = 6,
	MOST_LINES_UNSELECTED = 3,
	LAST_WORDS_KEPT = 2,
	HELP_MARGIN = 13
};
enum { RED = 1, YELLOW, GREEN, CYAN };

/* A row being laid out. Only its lines from `skipped` on are drawn, from `top` down to `bottom`. */
struct layout {
	const struct trf_top_row *row;
	size_t word; /* The selected one, or row->count. */
	bool is_selected, draws;
	bool is_brief; /* Leave out the inner frames that have no cost shown. */
	int top, bottom;
	int elided, skipped; /* Lines left out after the first, and before it. */
	int word_line;	     /* Where the selected word came to be. */
};

const char *const screen_view_names[] = {"calltree", "callgraph", "flat",     "threads",
					 "callers",  "source",	  "assembly", "tree"};

void screen_set_up_colours(struct screen *screen)
{
	const char *refusal = getenv("NO_COLOR");
	const short colours[] = {[RED] = COLOR_RED,
				 [YELLOW] = COLOR_YELLOW,
				 [GREEN] = COLOR_GREEN,
				 [CYAN] = COLOR_CYAN};

	screen->has_colours = !(refusal && *refusal) && has_colors() && start_color() == OK;
	if (!screen->has_colours)
		return;

	short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
	for (short pair = RED; pair <= (short)CYAN; pair++)
		init_pair(pair, colours[pair], background);
}

/* The colours are those that pmcstat gives to such a percentage. */
static attr_t look_of(const struct screen *screen, double percent)
{
	if (!screen->has_colours)
		return percent > 10 ? A_BOLD : A_NORMAL;
	return COLOR_PAIR(percent > 10 ? RED : percent > 5 ? YELLOW : percent > 2.5 ? GREEN : 0);
}

/* Steps over a character. One that the terminal cannot show, or that would steer it, becomes ?. */
static wchar_t next_character(const char **text, int *width)
{
	mbstate_t state = {0};
	wchar_t character;
	size_t size = mbrtowc(&character, *text, MB_CUR_MAX, &state);
	bool is_valid = size && size <= MB_CUR_MAX;

	*text += is_valid ? size : 1;
	*width = is_valid ? wcwidth(character) : -1;
	if (*width >= 0)
		return character;
	*width = 1;
	return L'?';
}

static int width_of(const char *text)
{
	int total = 0;

	for (int width; *text; total += width)
		next_character(&text, &width);
	return total;
}

/* Draws what fits of @p *text, and leaves it at the rest. Line -1 is not drawn. */
static void put_part(int line, int column, const char **text)
{
	move(line, column);
	for (const char *next = *text; *next; *text = next) {
		int width;
		wchar_t character = next_character(&next, &width);

		if (column + width > COLS)
			break;
		if (line >= 0)
			addnwstr(&character, 1);
		column += width;
	}
}

/* Text that is cut ends with a mark. */
static void put(int line, int column, const char *text, attr_t look)
{
	if (column >= COLS)
		return;
	attrset(look);
	put_part(line, column, &text);
	if (text[strspn(text, " ")])
		mvaddch(line, COLS - 1, '>');
	attrset(A_NORMAL);
}

static void put_bar(int line, const char *text, attr_t look)
{
	mvhline(line, 0, ' ' | look, COLS);
	put(line, 0, text, look);
}

/* Where a line of the row is on the screen, or -1. */
static int screen_line(const struct layout *layout, int line)
{
	if (!layout->draws || (line && line <= layout->elided))
		return -1;
	line = layout->top + (line ? line - layout->elided : 0) - layout->skipped;
	return line >= layout->top && line < layout->bottom ? line : -1;
}

/* In the selected row, a word that is too long goes on in the next lines. Returns its end. */
static int place_word(const struct screen *screen, const struct layout *layout,
		      const struct trf_top_word *word, size_t index, int *line, int column)
{
	const char *text = word->text;
	attr_t look = look_of(screen, word->percent);

	if (layout->is_selected && (!index || index == layout->word))
		look |= A_REVERSE;
	while (layout->is_selected && (index >= layout->row->columns || word->function.name) &&
	       COLS > 2 * MARGIN && column + width_of(text) > COLS) {
		attrset(look);
		put_part(screen_line(layout, (*line)++), column, &text);
		attrset(A_NORMAL);
		column = MARGIN;
	}
	if (screen_line(layout, *line) >= 0)
		put(screen_line(layout, *line), column, text, look);
	return column + width_of(text);
}

static bool is_left_out(const struct layout *layout, size_t index)
{
	const struct trf_top_row *row = layout->row;

	return layout->is_brief && index >= row->columns && index + LAST_WORDS_KEPT < row->count &&
	       row->words[index].percent == 0;
}

/* Returns the number of lines that the whole row takes. */
static int lay_out(const struct screen *screen, struct layout *layout)
{
	static const struct trf_top_word dots = {.text = "..."};
	const struct trf_top_row *row = layout->row;
	int line = 0, column = 0;

	for (size_t i = 0; i < row->count; i++) {
		const struct trf_top_word *word = is_left_out(layout, i) ? &dots : &row->words[i];

		if (word == &dots && is_left_out(layout, i - 1))
			continue;
		if (i >= row->columns && column > MARGIN && column + width_of(word->text) > COLS) {
			line++;
			column = MARGIN;
		}
		column = place_word(screen, layout, word, i, &line, column) + 1;
		if (i == layout->word)
			layout->word_line = line;
	}
	if (layout->elided && screen_line(layout, layout->elided + 1) >= 0)
		put(layout->top + 1, 2, "...", A_DIM);
	return line + 1;
}

/*
 * Draws a row from line @p top, or with 0 only measures it. A long chain shows its ends and its
 * costly frames, and all of it once it is selected. Returns its height.
 */
static int draw_row(struct screen *screen, size_t index, int top)
{
	struct trf_top_row row;
	struct layout layout = {.row = &row,
				.is_selected = index == screen->place->row,
				.top = top,
				.bottom = LINES - 1};
	int room = LINES - 1 - FIRST_LINE;

	if (layout.is_selected ? !screen_selection(screen, &row, &layout.word)
			       : trf_top_row(screen->top, index, &row) != TRF_OK)
		return 1;

	int height = lay_out(screen, &layout);
	layout.is_brief = !layout.is_selected && height > MOST_LINES_UNSELECTED;
	if (layout.is_brief && (height = lay_out(screen, &layout)) > MOST_LINES_UNSELECTED)
		layout.elided = height - MOST_LINES_UNSELECTED;
	if (layout.is_selected && layout.word_line >= room)
		layout.skipped = layout.word_line - room + 1;
	layout.draws = true;
	if (top)
		lay_out(screen, &layout);
	return height - layout.elided;
}

static void scroll_to_selection(struct screen *screen)
{
	struct place *place = screen->place;
	bool has_jumped = place->row >= place->first_row + 2 * screen->rows_shown;
	size_t first = place->row;
	int room = LINES - 1 - FIRST_LINE;

	/* After a jump, what follows the selection is of interest too. */
	if (has_jumped && trf_top_row_count(screen->top) - first > (size_t)room / 2 &&
	    place->row >= (size_t)room)
		room /= 2;
	room -= draw_row(screen, first, 0);
	while (first > place->first_row && (room -= draw_row(screen, first - 1, 0)) >= 0)
		first--;
	place->first_row = first;
}

static void draw_rows(struct screen *screen)
{
	size_t count = trf_top_row_count(screen->top), index;
	int line = FIRST_LINE;

	scroll_to_selection(screen);
	for (index = screen->place->first_row; index < count && line < LINES - 1; index++)
		line += draw_row(screen, index, line);
	screen->rows_shown =
		index > screen->place->first_row ? index - screen->place->first_row : 1;
	if (!count)
		put(line, MARGIN, "(nothing above the threshold)", A_DIM);
}

static void describe_place(const struct screen *screen, FILE *text)
{
	const struct place *place = screen->place;

	fputs(screen_view_names[place->view], text);
	if (place->view == TRF_TOP_TREE && screen->options.inverts)
		fputs(", inverted", text);
	if (place->view == TRF_TOP_FLAT && screen->options.sorts_by_inclusive)
		fputs(", by inclusive cost", text);
	if (screen->feed && trf_live_has_ended(screen->feed->live))
		fputs(" | input ended", text);
	else if (screen->feed)
		fprintf(text, " | live, %s", screen->accumulates ? "accumulate" : "delta");
	if (screen->is_paused)
		fputs(" | paused", text);
	if (view_has_threshold(place->view))
		fprintf(text, " | threshold %g%%", place->threshold_percent);
	if (place->thread.has_tid)
		fprintf(text, " | pid %" PRId64 " tid %" PRId64, place->thread.pid,
			place->thread.tid);
	if (place->zoom.name)
		fprintf(text, " | zoom %s", place->zoom.name);
}

static void describe_keys(const struct screen *screen, FILE *text)
{
	size_t count = trf_top_row_count(screen->top), warnings = 0;

	while (trf_trace_warning(screen->options.trace, warnings))
		warnings++;
	if (screen->prompt == PROMPT_SEARCH) {
		fprintf(text, "/%s", screen->typed);
	} else if (screen->prompt == PROMPT_HIDE) {
		fprintf(text, "Hide (Ctrl-U clears; nothing shows all): %s", screen->typed);
	} else if (screen->prompt == PROMPT_MODE) {
		fputs("Mode: d delta, a accumulate", text);
	} else if (*screen->message) {
		fputs(screen->message, text);
	} else {
		fprintf(text, "%zu/%zu  ? help  ", count ? screen->place->row + 1 : 0, count);
		if (warnings)
			fprintf(text, "w %zu warning%s  ", warnings, warnings == 1 ? "" : "s");
		if (COLS >= 80 && screen->place->view == TRF_TOP_TREE)
			fputs(warnings
				      ? "Right open  i invert  s source  n view  "
				      : "Right open  i invert  s source  H hide  F names  n view  ",
			      text);
		else if (COLS >= 80)
			fputs("n view  Enter zoom  x callers  s source  / search  ", text);
		fputs("q quit", text);
	}
}

static void draw_line(const struct screen *screen, int line, attr_t look,
		      void (*describe)(const struct screen *screen, FILE *text))
{
	char buffer[2048] = "";
	FILE *text = fmemopen(buffer, sizeof(buffer) - 1, "w");

	if (!text)
		return;
	describe(screen, text);
	fclose(text);
	put_bar(line, buffer, look);
}

/* Wraps at spaces. Lines before the screen's first are only counted. Returns the next line. */
static int draw_paragraph(int line, const char *text)
{
	int column = 0, margin = strchr(text, '\t') && COLS > 2 * HELP_MARGIN ? HELP_MARGIN : 2;

	while (*text) {
		char word[256];
		size_t size = strcspn(text, " \t");

		size = size < sizeof(word) ? size : sizeof(word) - 1;
		snprintf(word, sizeof(word), "%.*s", (int)size, text);
		if (column > margin && column + width_of(word) > COLS) {
			line++;
			column = margin;
		}
		if (line > 0 && line < LINES - 1)
			put(line, column, word, A_NORMAL);
		column += width_of(word) + 1;
		text += size;
		if (*text == '\t' && column < margin)
			column = margin;
		text += strspn(text, " \t");
	}
	return line + 1;
}

static int draw_paragraphs(const struct screen *screen, int line)
{
	const char *text;

	for (size_t i = 0;
	     (text = screen->page == PAGE_HELP ? screen_help[i]
					       : trf_trace_warning(screen->options.trace, i));
	     i++)
		line = draw_paragraph(line, text);
	return line;
}

static void draw_page(struct screen *screen)
{
	int most = draw_paragraphs(screen, LINES) - LINES - (LINES - 2);

	screen->page_line = screen->page_line > most ? most : screen->page_line;
	screen->page_line = screen->page_line < 0 ? 0 : screen->page_line;
	put_bar(0, screen->page == PAGE_HELP ? "Keys" : "Warnings", A_BOLD);
	draw_paragraphs(screen, 1 - (int)screen->page_line);
	put_bar(LINES - 1, most > 0 ? "Up and Down scroll; other keys return" : "Any key returns",
		A_REVERSE);
}

void screen_show_busy(void)
{
	put_bar(LINES - 1, "Reading...", A_REVERSE);
	refresh();
}

void screen_draw(struct screen *screen)
{
	erase();
	if (screen->page != PAGE_VIEW) {
		draw_page(screen);
	} else if (LINES > FIRST_LINE + 1) {
		put(0, 0, trf_top_heading(screen->top), A_BOLD);
		draw_line(screen, 1, screen->has_colours ? COLOR_PAIR(CYAN) : A_NORMAL,
			  describe_place);
		put_bar(2, trf_top_titles(screen->top), A_REVERSE);
		if (screen->place->view == TRF_TOP_CALLTREE)
			put(2, width_of(trf_top_titles(screen->top)) + 1,
			    "(each row includes the start that it shares with others)", A_REVERSE);
		draw_rows(screen);
		draw_line(screen, LINES - 1, A_REVERSE, describe_keys);
	} else {
		put(0, 0, trf_top_heading(screen->top), A_BOLD);
	}
	refresh();
}
