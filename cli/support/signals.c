#include "support/signals.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

atomic_int deferred_signal;
volatile sig_atomic_t is_interrupted;
static char doomed_path[PATH_MAX];
static atomic_bool is_death_deferred;

static void handle_fatal_signals(void (*handler)(int))
{
	const struct sigaction action = {.sa_handler = handler,
					 .sa_flags = SA_RESETHAND | SA_RESTART};
	const int fatal[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE, SIGXCPU, SIGXFSZ};
	struct sigaction old;

	for (size_t i = 0; i < sizeof(fatal) / sizeof(*fatal); i++)
		if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
}

static void remove_and_die(int number)
{
	unlink(doomed_path);
	raise(number);
}

void remove_on_death(const char *path)
{
	snprintf(doomed_path, sizeof(doomed_path), "%s", path);
	handle_fatal_signals(remove_and_die);
}

static void note_signal(int number)
{
	deferred_signal = number;
}

void defer_death(void)
{
	is_death_deferred = true;
	handle_fatal_signals(note_signal);
}

void die_if_signalled(void)
{
	is_death_deferred = false;
	handle_fatal_signals(SIG_DFL);
	if (deferred_signal == SIGBUS)
		_exit(EXIT_FAILURE);
	if (deferred_signal)
		raise(deferred_signal);
}

static void note_interrupt(int number)
{
	(void)number;
	is_interrupted = 1;
}

void catch_interrupts(void)
{
	const struct sigaction action = {.sa_handler = note_interrupt};

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
}

/*
 * A byte at a time, as stdio is not for signal handlers. Control characters become question marks.
 */
static bool read_line(int file, char *line, size_t room)
{
	size_t size = 0;

	for (char byte; read(file, &byte, 1) == 1 && byte != '\n';)
		if (size + 1 < room)
			line[size++] = (unsigned char)byte < ' ' ? '?' : byte;
	line[size] = 0;
	return size;
}

static const char *file_at(uintptr_t address, char *line, size_t room)
{
	int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);

	for (char *end; read_line(maps, line, room);)
		if (strtoull(line, &end, 16) <= address && address < strtoull(end + 1, NULL, 16) &&
		    strchr(line, '/'))
			return strchr(line, '/');
	return "an input";
}

static void report_shrinking(uintptr_t address)
{
	static char line[PATH_MAX + 128], message[sizeof(line) + 128];
	char *end = stpcpy(message, isatty(STDERR_FILENO) ? "\r\033[K" : "");

	end = stpcpy(stpcpy(end, "tracefold: error: "), file_at(address, line, sizeof(line)));
	end = stpcpy(
		end,
		" shrank or became unreadable while it was open; try again once it is whole\n");
	(void)!write(STDERR_FILENO, message, end - message);
}

/* Maps zeros over the lost page. The work reads them until it sees the signal and gives up. */
static bool replace_page(char *address)
{
	size_t size = getpagesize();

	return mmap(address - (uintptr_t)address % size, size, PROT_READ,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static void handle_shrinking(int number, siginfo_t *fault, void *context)
{
	static atomic_flag is_reported = ATOMIC_FLAG_INIT;

	(void)context;
	if (!atomic_flag_test_and_set(&is_reported))
		report_shrinking((uintptr_t)fault->si_addr);
	else
		while (!is_death_deferred)
			pause();
	deferred_signal = number;
	if (is_death_deferred && replace_page(fault->si_addr))
		return;
	if (*doomed_path)
		unlink(doomed_path);
	_exit(EXIT_FAILURE);
}

void catch_shrinking_inputs(void)
{
	sigaction(SIGBUS,
		  &(struct sigaction){.sa_sigaction = handle_shrinking, .sa_flags = SA_SIGINFO},
		  NULL);
}
