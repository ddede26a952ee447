/* Connections and headers. libmicrohttpd parses the requests, on a thread for each connection. */
#ifndef TRF_SERVER_HTTP_H
#define TRF_SERVER_HTTP_H

#include "http_library.h"
#include "reply.h"

struct http {
	struct http_library library;
	struct site *site;
	struct MHD_Daemon *daemon;
};

/* The library must be loaded. On success, @p listener is closed by http_stop(). */
bool http_start(struct http *http, struct site *site, int listener);

/* Closes all connections, and waits for their queries. */
void http_stop(struct http *http);

#endif
