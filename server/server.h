/*
 * The HTTP server of `tracefold view`. On the loopback interface, it serves the viewer's page and
 * the answers to that page's questions, to those who know its address.
 */
#ifndef TRF_SERVER_SERVER_H
#define TRF_SERVER_SERVER_H

#include <tracefold/tracefold.h>

struct server;

/* How the server tells the command what happens. These are called from any of its threads. */
struct server_hooks {
	struct trf_progress progress; /* Of the work that is done ahead of the page's questions. */
	void (*prepared)(void *context);				 /* That work has ended. */
	void (*query_ended)(void *context, struct trf_monitor *monitor); /* It may have warnings. */
	void *context;
};

/* A @p port of 0 is any free one. Connections wait until server_run(). */
enum trf_status server_listen(uint16_t port, struct server **out, struct trf_error *error);

/* The page's address, which holds the secret token. */
const char *server_address(const struct server *server);

/*
 * An address that leads to the page, but only for this user's own processes. It is safe on a
 * command line, which every user of the machine can read.
 */
const char *server_own_address(const struct server *server);

/* Serves until server_stop(), or until the viewer cannot be prepared, which is the failure. */
enum trf_status server_run(struct server *server, struct trf_viewer *viewer,
			   const struct server_hooks *hooks, struct trf_error *error);

/* It may be called from a signal handler. */
void server_stop(struct server *server);

/*
 * Whether a query outlasted server_run(), which waits only a moment for them to stop. If so, the
 * server, the viewer and the trace are still in use, and all that is left to do is to exit.
 */
bool server_is_busy(const struct server *server);

/* Accepts NULL. */
void server_close(struct server *server);

/* Shows @p address in the user's browser if there is one, and does not wait for it. */
void open_browser(const char *address);

#endif
