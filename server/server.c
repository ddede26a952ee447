/*
 * The server's life. One thread prepares the viewer, the HTTP library's threads answer, and the
 * caller's watches for connections that close.
 */
#include "server.h"

#include "failure.h"
#include "http.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ADDRESS_ROOM = sizeof("http://127.0.0.1:65535//") + SECRET_LENGTH };

struct server {
	struct site site;
	struct http http;
	int listener; /* -1 once the HTTP library has it. */
	char address[ADDRESS_ROOM], own_address[ADDRESS_ROOM];
	struct query preparing;
	bool is_busy;

	/* Why the viewer could not be prepared. It is whole once has_failed is set. */
	struct trf_error failure;
	atomic_bool has_failed;
};

/* Connections inherit TCP_NODELAY, without which the end of an answer may wait 40 ms. */
static bool listen_on_loopback(struct server *server, uint16_t port)
{
	struct sockaddr_in place = {.sin_family = AF_INET,
				    .sin_port = htons(port),
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof(place);
	const int yes = 1;

	server->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (server->listener < 0 ||
	    setsockopt(server->listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) != 0 ||
	    setsockopt(server->listener, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes)) != 0 ||
	    bind(server->listener, (struct sockaddr *)&place, size) != 0 ||
	    listen(server->listener, SOMAXCONN) != 0 ||
	    getsockname(server->listener, (struct sockaddr *)&place, &size) != 0)
		return false;
	port = ntohs(place.sin_port);
	snprintf(server->address, sizeof(server->address), "http://127.0.0.1:%u/%s/", port,
		 server->site.secrets.token);
	snprintf(server->own_address, sizeof(server->own_address), "http://127.0.0.1:%u/%s", port,
		 server->site.secrets.ticket);
	return true;
}

static enum trf_status set_up(struct server *server, uint16_t port, struct trf_error *error)
{
	server->listener = -1;
	if (!work_open(&server->site.work) || !make_secrets(&server->site.secrets))
		return server_failure(error, TRF_ERROR_IO, "cannot start a server: %m");
	if (listen_on_loopback(server, port))
		return http_library_load(&server->http.library, error);
	if (!port)
		return server_failure(error, TRF_ERROR_IO, "cannot listen on 127.0.0.1: %m");
	return server_failure(error, TRF_ERROR_IO,
			      "cannot listen on port %u: %m; leave out --port to get a free one",
			      port);
}

enum trf_status server_listen(uint16_t port, struct server **out, struct trf_error *error)
{
	*out = calloc(1, sizeof(**out));
	if (!*out)
		return server_failure(error, TRF_ERROR_MEMORY, "out of memory");

	enum trf_status status = set_up(*out, port, error);
	if (status != TRF_OK) {
		server_close(*out);
		*out = NULL;
	}
	return status;
}

const char *server_address(const struct server *server)
{
	return server->address;
}

const char *server_own_address(const struct server *server)
{
	return server->own_address;
}

static void *prepare(void *context)
{
	struct server *server = context;
	struct work *work = &server->site.work;
	enum trf_status status = trf_viewer_prepare(server->site.viewer, server->preparing.monitor,
						    &server->failure);

	work->hooks->prepared(work->hooks->context);
	if (status != TRF_OK && status != TRF_ERROR_STOPPED) {
		server->has_failed = true;
		server_stop(server);
	}
	work_remove(work, &server->preparing);
	return NULL;
}

/* The query is listed before any request is taken, so no page finds the server idle too early. */
static enum trf_status start_preparing(struct server *server, pthread_t *thread,
				       struct trf_error *error)
{
	struct work *work = &server->site.work;

	server->preparing = (struct query){
		.question = "prepare", .socket = -1, .listener = &work->hooks->progress};
	if (work_add(work, &server->preparing, error) != TRF_OK)
		return error->status;

	int problem = pthread_create(thread, NULL, prepare, server);
	if (!problem)
		return TRF_OK;
	work_remove(work, &server->preparing);
	return server_failure(error, TRF_ERROR_MEMORY, "cannot start a thread: %s",
			      strerror(problem));
}

enum trf_status server_run(struct server *server, struct trf_viewer *viewer,
			   const struct server_hooks *hooks, struct trf_error *error)
{
	pthread_t preparer = {0};

	server->site.viewer = viewer;
	server->site.work.hooks = hooks;

	enum trf_status status = start_preparing(server, &preparer, error);
	if (status != TRF_OK)
		return status;
	if (http_start(&server->http, &server->site, server->listener)) {
		server->listener = -1;
		work_watch(&server->site.work);
	} else {
		status = server_failure(error, TRF_ERROR_IO, "cannot start a server: %m");
	}
	server->is_busy = !work_end(&server->site.work);
	if (server->is_busy) {
		pthread_detach(preparer);
	} else {
		pthread_join(preparer, NULL);
		http_stop(&server->http);
	}
	if (!server->has_failed)
		return status;
	*error = server->failure;
	return error->status;
}

void server_stop(struct server *server)
{
	work_ring(&server->site.work);
}

bool server_is_busy(const struct server *server)
{
	return server->is_busy;
}

void server_close(struct server *server)
{
	if (!server)
		return;
	if (server->listener >= 0)
		close(server->listener);
	work_close(&server->site.work);
	free(server);
}
