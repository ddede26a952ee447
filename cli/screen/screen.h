/* `top` on a terminal. */
#ifndef TRF_CLI_SCREEN_SCREEN_H
#define TRF_CLI_SCREEN_SCREEN_H

#include "support/feed.h"

enum page { PAGE_VIEW, PAGE_HELP, PAGE_WARNINGS };
enum prompt { PROMPT_NONE, PROMPT_MODE, PROMPT_SEARCH, PROMPT_HIDE };
enum { MOST_PATTERNS = 64, TYPED_SIZE = 128 };

struct patterns {
	const char *items[MOST_PATTERNS + 1]; /* A NULL follows the last. */
	size_t count;
};

static inline bool view_has_subject(enum trf_top_view view)
{
	return view == TRF_TOP_CALLERS || view == TRF_TOP_SOURCE || view == TRF_TOP_ASSEMBLY;
}

static inline bool view_has_threshold(enum trf_top_view view)
{
	return !view_has_subject(view) && view != TRF_TOP_THREADS;
}

/* Where the user is. Going back returns to the one before. It owns its functions' names. */
struct place {
	struct place *before;
	enum trf_top_view view;
	struct trf_top_function zoom, subject;
	struct trf_filter thread;
	double threshold_percent;
	size_t first_hidden, hidden_end; /* Those of the screen's patterns that apply. */
	size_t first_row, row;
	size_t word; /* The selected word. Any index past the row selects its main function. */
};

struct screen {
	/* Set by the caller. A saved input has a profile, and a live one a feed. */
	struct trf_top_options options;
	struct trf_profile_options made_with;
	struct patterns hidden;
	struct trf_profile *profile;
	struct feed *feed;
	double interval_seconds;
	bool accumulates;

	struct trf_top *top;
	struct place *place;
	char metric[160]; /* "" is the profile's first. */
	bool is_paused, has_colours, wants_to_quit;
	enum page page;
	long long page_line;
	enum prompt prompt;
	char typed[TYPED_SIZE], sought[TYPED_SIZE];
	char typed_patterns[MOST_PATTERNS][TYPED_SIZE];
	char message[sizeof(((struct trf_error *)0)->message)];
	size_t rows_shown;
};

/* By enum trf_top_view. */
extern const char *const screen_view_names[];

/* Whether standard output is a terminal that can show it, with a keyboard. */
bool screen_is_possible(void);

/* Runs until the user quits, and restores the terminal. The caller frees screen->profile. */
enum trf_status screen_run(struct screen *screen, struct trf_error *error);

/* state.c. Those that return false have left the reason in screen->message. */
enum trf_status screen_open_view(struct screen *screen, struct trf_error *error);
void screen_close_view(struct screen *screen);
enum trf_status screen_refresh(struct screen *screen, bool is_new_interval,
			       struct trf_error *error);
bool screen_arrange(struct screen *screen);
bool screen_go(struct screen *screen, struct place place);
void screen_go_back(struct screen *screen);
void screen_next_metric(struct screen *screen);
void screen_toggle_counters(struct screen *screen);

/* The selected row, or false. @p *word is its selected word, or row->count if it has none. */
bool screen_selection(struct screen *screen, struct trf_top_row *row, size_t *word);

__attribute__((format(printf, 2, 3))) void screen_say(struct screen *screen, const char *format,
						      ...);

/* keys.c */
void screen_take_key(struct screen *screen, int key);
extern const char *const screen_help[];

/* tree_keys.c. The first returns false for a key that does nothing to the tree's rows. */
bool screen_take_tree_key(struct screen *screen, int key);
void screen_offer_to_hide(struct screen *screen);
void screen_hide_typed(struct screen *screen);

/* draw.c */
void screen_set_up_colours(struct screen *screen);
void screen_draw(struct screen *screen);
void screen_show_busy(void); /* Before a pass over the input. */

#endif
