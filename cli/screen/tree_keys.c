/* The keys that prune what is shown: opening and closing the tree's rows, and hiding frames. */
#include "screen/screen.h"

#include <ctype.h>
#include <curses.h>
#include <string.h>

static void fold(struct screen *screen, enum trf_top_fold how)
{
	struct trf_error error;

	if (trf_top_fold(screen->top, screen->place->row, how, &error) != TRF_OK)
		screen_say(screen, "%s", error.message);
}

static void select_parent(struct screen *screen, uint32_t depth)
{
	size_t *at = &screen->place->row;
	struct trf_top_row row = {.depth = depth};

	while (depth && row.depth >= depth && trf_top_row(screen->top, *at - 1, &row) == TRF_OK)
		--*at;
}

bool screen_take_tree_key(struct screen *screen, int key)
{
	struct trf_top_row row;

	if (screen->place->view != TRF_TOP_TREE ||
	    trf_top_row(screen->top, screen->place->row, &row) != TRF_OK)
		return false;
	switch (key) {
	case KEY_LEFT:
	case 'h':
		if (row.is_open)
			fold(screen, TRF_TOP_CLOSE);
		else
			select_parent(screen, row.depth);
		return true;
	case KEY_RIGHT:
	case 'l':
		if (row.is_closed)
			fold(screen, TRF_TOP_OPEN);
		else
			screen->place->row += row.is_open;
		return true;
	case '*':
		fold(screen, TRF_TOP_OPEN_ALL);
		return true;
	default:
		return false;
	}
}

/* Of "std::" in std::sort, or "runtime." in runtime.mallocgc. 0 if the name starts with neither. */
static int namespace_length(const char *name)
{
	int length = 0;

	while (isalnum((unsigned char)name[length]) || name[length] == '_')
		length++;

	const char *rest = name + length;
	if (!strncmp(rest, "::", 2))
		return length + 2;
	return rest[0] == '.' && rest[1] != '.' ? length + 1 : 0;
}

void screen_offer_to_hide(struct screen *screen)
{
	struct trf_top_row row;
	size_t index;

	screen->prompt = PROMPT_HIDE;
	*screen->typed = 0;
	if (!screen_selection(screen, &row, &index) || index == row.count)
		return;

	const struct trf_top_word *word = &row.words[index];
	int length = namespace_length(word->text);
	if (length)
		snprintf(screen->typed, TYPED_SIZE, "%.*s", length, word->text);
	else
		snprintf(screen->typed, TYPED_SIZE, "%s",
			 *word->function.image ? word->function.image : word->function.name);
}

/* An empty pattern shows all frames again. Going back undoes either. */
void screen_hide_typed(struct screen *screen)
{
	struct place place = *screen->place;
	struct patterns *hidden = &screen->hidden;

	if (!*screen->typed) {
		place.first_hidden = place.hidden_end;
	} else if (place.hidden_end == MOST_PATTERNS) {
		screen_say(screen, "There are too many patterns; go back to drop some.");
		return;
	} else {
		hidden->items[place.hidden_end] =
			memcpy(screen->typed_patterns[place.hidden_end], screen->typed, TYPED_SIZE);
		place.hidden_end++;
	}
	screen_show_busy();
	screen_go(screen, place);
}
