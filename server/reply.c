#include "reply.h"

#include "failure.h"
#include "peer.h"

#include <microhttpd.h>
#include <stdlib.h>

static unsigned http_status_of(enum trf_status status)
{
	switch (status) {
	case TRF_OK:
		return MHD_HTTP_OK;
	case TRF_ERROR_ARGUMENT:
		return MHD_HTTP_BAD_REQUEST;
	case TRF_ERROR_NO_ITEM:
	case TRF_ERROR_WRONG_KIND:
	case TRF_ERROR_UNAVAILABLE:
	case TRF_ERROR_UNSUPPORTED:
		return MHD_HTTP_NOT_FOUND;
	case TRF_ERROR_STOPPED:
		return MHD_HTTP_SERVICE_UNAVAILABLE;
	default:
		return MHD_HTTP_INTERNAL_SERVER_ERROR;
	}
}

static enum trf_status answer(struct site *site, const struct site_request *request,
			      const char *question, FILE *body, struct trf_error *error)
{
	struct query query = {.question = question, .socket = request->socket};

	if (request->parameter_count > MAX_PARAMETERS)
		return server_failure(error, TRF_ERROR_ARGUMENT,
				      "a question takes at most %d parameters", MAX_PARAMETERS);

	enum trf_status status = work_add(&site->work, &query, error);
	if (status != TRF_OK)
		return status;
	status = trf_viewer_answer(site->viewer, question, request->parameters,
				   request->parameter_count, query.monitor, body, error);
	work_remove(&site->work, &query);
	return status;
}

/* Returns the HTTP status. From 400 up, @p error has the reason, and the body is not used. */
static unsigned follow_route(struct site *site, const struct site_request *request,
			     struct reply *reply, FILE *body, struct trf_error *error)
{
	struct route route = find_route(&site->secrets, &request->head);

	switch (route.kind) {
	case ROUTE_PAGE:
		reply->type = "text/html; charset=utf-8";
		return http_status_of(trf_write_viewer_page(body, error));
	case ROUTE_PROGRESS:
		work_write_progress(&site->work, body);
		return MHD_HTTP_OK;
	case ROUTE_QUESTION:
		return http_status_of(answer(site, request, route.question, body, error));
	case ROUTE_TICKET:
	case ROUTE_TO_PAGE:
		if (route.kind == ROUTE_TICKET && !is_own_connection(request->socket)) {
			server_failure(error, TRF_ERROR_ARGUMENT,
				       "this address is only for the user who started the server; "
				       "open the one that `tracefold view` printed");
			return MHD_HTTP_FORBIDDEN;
		}
		snprintf(reply->location, sizeof(reply->location), "/%s/", site->secrets.token);
		fputs("{}", body);
		return MHD_HTTP_SEE_OTHER;
	default:
		server_failure(error, TRF_ERROR_ARGUMENT, "%s", route.reason);
		return route.http_status;
	}
}

static bool close_body(FILE *body)
{
	bool is_whole = !ferror(body);

	return fclose(body) == 0 && is_whole;
}

/* A message may quote any bytes. Once they are safe for a terminal, little is left to escape. */
static bool make_error(const struct trf_error *error, struct reply *reply)
{
	char text[4 * sizeof(error->message)] = "";
	FILE *stream = fmemopen(text, sizeof(text), "w");

	if (!stream)
		return false;
	trf_write_text(error->message, stream);
	fclose(stream);
	stream = open_memstream(&reply->body, &reply->size);
	if (!stream)
		return false;
	fputs("{\"error\":\"", stream);
	for (const char *next = text; *next; next++)
		if (*next == '"' || *next == '\\' || (unsigned char)*next < ' ')
			fprintf(stream, "\\u%04x", *next);
		else
			fputc(*next, stream);
	fputs("\"}", stream);
	return close_body(stream);
}

bool make_reply(struct site *site, const struct site_request *request, struct reply *reply)
{
	static const char json[] = "application/json";
	struct trf_error error = {.message = "out of memory"};

	*reply = (struct reply){.type = json};

	FILE *body = open_memstream(&reply->body, &reply->size);
	if (!body)
		return false;

	unsigned http_status = follow_route(site, request, reply, body, &error);
	if (!close_body(body) || !reply->body)
		http_status = MHD_HTTP_INTERNAL_SERVER_ERROR;
	reply->http_status = http_status;
	if (http_status < MHD_HTTP_BAD_REQUEST)
		return true;
	free(reply->body);
	*reply = (struct reply){.http_status = http_status, .type = json};
	return make_error(&error, reply);
}
