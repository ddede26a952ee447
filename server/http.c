#include "http.h"

#include <stdlib.h>
#include <string.h>

enum {
	MAX_CONNECTIONS = 64, /* A browser opens six. */
	IDLE_SECONDS = 30,
	MAX_HEAD_BYTES = 256 << 10, /* A question may hold the full name of a C++ function. */
};

static const char *const headers[][2] = {
	{"Cache-Control", "no-store"},
	{"X-Content-Type-Options", "nosniff"},
	{"Referrer-Policy", "no-referrer"},
	{"Cross-Origin-Resource-Policy", "same-origin"},
	{"Cross-Origin-Opener-Policy", "same-origin"},
	{"Content-Security-Policy",
	 "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "
	 "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
	{"Allow", "GET, HEAD"},
};

/* The library keeps a pointer for each request, which is NULL or points to one of these. */
static char has_zero_byte, has_waited;

/* This alone sees the address before its escapes are undone. */
static void *check_address(void *context, const char *address, struct MHD_Connection *connection)
{
	(void)context;
	(void)connection;
	return address && strstr(address, "%00") ? &has_zero_byte : NULL;
}

struct header_scan {
	struct request_head *head;
	unsigned host_count;
};

static enum MHD_Result take_header(void *context, enum MHD_ValueKind kind, const char *name,
				   const char *value)
{
	struct header_scan *scan = context;

	(void)kind;
	if (!strcasecmp(name, "Host"))
		scan->head->host = scan->host_count++ ? NULL : value;
	if (!strcasecmp(name, "Transfer-Encoding") ||
	    (!strcasecmp(name, "Content-Length") && value && strcmp(value, "0") != 0))
		scan->head->has_body = true;
	return MHD_YES;
}

static enum MHD_Result take_parameter(void *context, enum MHD_ValueKind kind, const char *name,
				      const char *value)
{
	struct site_request *request = context;

	(void)kind;
	if (request->parameter_count < MAX_PARAMETERS)
		request->parameters[request->parameter_count] =
			(struct trf_parameter){.name = name, .value = value ? value : ""};
	request->parameter_count++;
	return MHD_YES;
}

/* Takes over the reply's body. */
static enum MHD_Result send_reply(const struct http_library *library,
				  struct MHD_Connection *connection, const struct reply *reply)
{
	struct MHD_Response *response = library->create_response_from_buffer_with_free_callback(
		reply->size, reply->body, free);

	if (!response) {
		free(reply->body);
		return MHD_NO;
	}

	bool is_whole = library->add_response_header(response, "Content-Type", reply->type);
	for (size_t i = 0; i < sizeof(headers) / sizeof(*headers); i++)
		is_whole &= library->add_response_header(response, headers[i][0], headers[i][1]);
	if (*reply->location)
		is_whole &= library->add_response_header(response, "Location", reply->location);

	enum MHD_Result result =
		is_whole ? library->queue_response(connection, reply->http_status, response)
			 : MHD_NO;
	library->destroy_response(response);
	return result;
}

static enum MHD_Result
handle_request(void *context, struct MHD_Connection *connection, const char *path,
	       const char *method, const char *version, const char *upload,
	       size_t *upload_size, /* NOLINT(readability-non-const-parameter) */
	       void **state)
{
	const struct http *http = context;
	const struct http_library *library = &http->library;
	struct site_request request = {.head = {.method = method,
						.path = path,
						.has_zero_byte = *state == &has_zero_byte}};
	struct reply reply;

	(void)version;
	(void)upload;
	(void)upload_size;
	library->get_connection_values(connection, MHD_HEADER_KIND, take_header,
				       &(struct header_scan){.head = &request.head});

	/* The library calls twice. Replying to the first call ends the connection. */
	if (!*state && !request.head.has_body) {
		*state = &has_waited;
		return MHD_YES;
	}
	library->get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_parameter, &request);
	request.socket = library->get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
				 ->connect_fd;
	if (make_reply(http->site, &request, &reply))
		return send_reply(library, connection, &reply);
	free(reply.body);
	return MHD_NO;
}

bool http_start(struct http *http, struct site *site, int listener)
{
	struct MHD_OptionItem options[] = {
		{MHD_OPTION_LISTEN_SOCKET, listener, NULL},
		{MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL},
		{MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
		{MHD_OPTION_CONNECTION_MEMORY_LIMIT, MAX_HEAD_BYTES, NULL},
		{MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)check_address, NULL},
		{MHD_OPTION_END, 0, NULL},
	};

	http->site = site;
	http->daemon = http->library.start_daemon(
		MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL,
		NULL, handle_request, http, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
	return http->daemon;
}

void http_stop(struct http *http)
{
	if (http->daemon)
		http->library.stop_daemon(http->daemon);
	http->daemon = NULL;
}
