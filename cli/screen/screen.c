/* The terminal, and the loop that waits for keys and for samples. */
#include "screen/screen.h"

#include "support/messages.h"
#include "support/signals.h"

#include <curses.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 25 };

/* Keys are read from here when standard input carries the samples. */
static const char KEYBOARD[] = "/dev/tty";

static int open_keyboard(void)
{
	return isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				    : open(KEYBOARD, O_RDONLY | O_CLOEXEC);
}

bool screen_is_possible(void)
{
	const char *name = getenv("TERM");
	int keyboard = isatty(STDOUT_FILENO) && name && *name && strcmp(name, "dumb") != 0
			       ? open_keyboard()
			       : -1;

	return keyboard >= 0 && close(keyboard) == 0;
}

static enum trf_status loop(struct screen *screen, int keyboard, struct trf_error *error)
{
	struct feed *feed = screen->feed;
	double due = feed ? seconds_now() + fmin(screen->interval_seconds, 1) : INFINITY;
	enum trf_status status = TRF_OK;

	while (status == TRF_OK && !screen->wants_to_quit && !is_interrupted) {
		if (screen->options.width != (unsigned)COLS) {
			screen->options.width = COLS;
			if (screen->top)
				screen_arrange(screen);
		}
		screen_draw(screen);
		/* A second at most, as a resize may have been signalled before the wait began. */
		status = feed_wait(feed, keyboard,
				   screen->is_paused ? 1 : fmin(due - seconds_now(), 1), error);
		for (int key; !screen->wants_to_quit && (key = getch()) != ERR;)
			screen_take_key(screen, key);
		if (status != TRF_OK || !feed || screen->is_paused || isinf(due) ||
		    (seconds_now() < due && !trf_live_has_ended(feed->live)))
			continue;

		bool is_last = trf_live_has_ended(feed->live);
		status = screen_refresh(screen, true, error);
		due = is_last ? INFINITY : seconds_now() + screen->interval_seconds;
	}
	return status;
}

static enum trf_status run_on_terminal(struct screen *screen, FILE *keyboard,
				       struct trf_error *error)
{
	setlocale(LC_CTYPE, "");
	catch_interrupts();

	SCREEN *terminal = newterm(NULL, stdout, keyboard);
	if (!terminal)
		return refuse(error, TRF_ERROR_IO,
			      "the terminal type '%s' is unknown; set TERM, or use --once",
			      getenv("TERM"));
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	screen_set_up_colours(screen);

	enum trf_status status = loop(screen, fileno(keyboard), error);
	endwin();
	delscreen(terminal);
	return status;
}

enum trf_status screen_run(struct screen *screen, struct trf_error *error)
{
	FILE *keyboard = fdopen(open_keyboard(), "r");

	if (!keyboard)
		return refuse(error, TRF_ERROR_IO, "cannot open %s; use --once", KEYBOARD);

	struct winsize window;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0)
		screen->options.width = window.ws_col;

	enum trf_status status = screen_open_view(screen, error);
	if (status == TRF_OK)
		status = run_on_terminal(screen, keyboard, error);
	screen_close_view(screen);
	fclose(keyboard);
	return status;
}
