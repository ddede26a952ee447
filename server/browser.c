/* Starts the user's browser. No shell is involved, and having no browser is not an error. */
#include "server.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_WORDS = 64 };

/* It gets a session of its own and no terminal, so it outlives Ctrl-C and writes over nothing. */
static bool start_apart(char *const *words)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t all;
	pid_t child;

	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&files);
	for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
		posix_spawn_file_actions_addopen(&files, file, "/dev/null", O_RDWR, 0);
	posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

	/* Nobody waits for it, and it should not linger as a zombie. */
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDWAIT},
		  NULL);

	bool has_started = posix_spawnp(&child, words[0], &files, &attributes, words, environ) == 0;
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return has_started;
}

/* @p command is a program and its words. The address takes the place of %s, or else comes last. */
static bool start_command(char *command, const char *address)
{
	char *words[MAX_WORDS + 2] = {0}, *filled = NULL, *rest = NULL;
	size_t count = 0;

	/* A program's own path may hold spaces. */
	if (strchr(command, '/') && access(command, X_OK) == 0)
		return start_apart((char *[]){command, (char *)address, NULL});
	for (char *word = strtok_r(command, " \t", &rest); word && count < MAX_WORDS;
	     word = strtok_r(NULL, " \t", &rest)) {
		const char *mark = filled ? NULL : strstr(word, "%s");

		if (mark &&
		    asprintf(&filled, "%.*s%s%s", (int)(mark - word), word, address, mark + 2) < 0)
			return false;
		words[count++] = mark ? filled : word;
	}
	words[count] = filled ? NULL : (char *)address;

	bool has_started = count && words[0] && start_apart(words);
	free(filled);
	return has_started;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

void open_browser(const char *address)
{
	const char *chosen = getenv("BROWSER");
	char *commands = chosen ? strdup(chosen) : NULL, *rest = commands;
	bool has_started = false;

	/* By custom, the variable lists commands to try, with colons between them. */
	while (rest && !has_started)
		has_started = start_command(strsep(&rest, ":"), address);
	free(commands);

	/* With no display, xdg-open would look for a text browser, which cannot show the page. */
	if (!has_started && (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")))
		start_apart((char *[]){"xdg-open", (char *)address, NULL});
}
