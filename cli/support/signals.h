/* Signals that end a command, and what it must not leave behind. */
#ifndef TRF_CLI_SUPPORT_SIGNALS_H
#define TRF_CLI_SUPPORT_SIGNALS_H

#include <signal.h>
#include <stdatomic.h>

/* @p path is removed if a signal ends the command. */
void remove_on_death(const char *path);

/* From defer_death() to die_if_signalled(), signals are only noted, so that work can clean up. */
extern atomic_int deferred_signal;
void defer_death(void);
void die_if_signalled(void);

/* For live views. Set by SIGINT, SIGTERM and SIGHUP, once catch_interrupts() has been called. */
extern volatile sig_atomic_t is_interrupted;
void catch_interrupts(void);

/*
 * Inputs are mapped, so one that shrinks is a SIGBUS. This makes it an error that names the file.
 */
void catch_shrinking_inputs(void);

#endif
