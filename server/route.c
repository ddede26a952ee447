#include "route.h"

#include <microhttpd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool make_secret(char *text)
{
	unsigned char bytes[SECRET_LENGTH / 2];

	if (getentropy(bytes, sizeof(bytes)) != 0)
		return false;
	for (size_t i = 0; i < sizeof(bytes); i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return true;
}

bool make_secrets(struct secrets *secrets)
{
	return make_secret(secrets->token) && make_secret(secrets->ticket);
}

/* What follows "/SECRET" in @p path, or NULL. It takes as long however near a guess is. */
static const char *after_secret(const char *path, const char *secret)
{
	volatile unsigned char difference = 0;

	if (*path++ != '/' || strcspn(path, "/") != SECRET_LENGTH)
		return NULL;
	for (size_t i = 0; i < SECRET_LENGTH; i++)
		difference |= path[i] ^ secret[i];
	return difference ? NULL : path + SECRET_LENGTH;
}

static bool is_port_or_nothing(const char *text)
{
	size_t digits = *text == ':' ? strspn(text + 1, "0123456789") : 0;

	return !*text || (digits && digits <= 5 && !text[1 + digits]);
}

/*
 * A web site can point a name of its own at 127.0.0.1, and a browser then lets it read from there.
 * Its requests carry that name. Any port will do, since `ssh -L` may forward another one.
 */
static bool is_loopback(const char *host)
{
	static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (!strncasecmp(host, names[i], strlen(names[i])))
			return is_port_or_nothing(host + strlen(names[i]));
	return false;
}

static bool is_question(const char *text)
{
	size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");

	return length && length <= MAX_QUESTION_LENGTH && !text[length];
}

static struct route refused(unsigned http_status, const char *reason)
{
	return (struct route){ROUTE_REFUSED, .http_status = http_status, .reason = reason};
}

static struct route route_after_token(const char *path)
{
	static const char api[] = "/api/";

	if (!*path)
		return (struct route){.kind = ROUTE_TO_PAGE};
	if (!strcmp(path, "/"))
		return (struct route){.kind = ROUTE_PAGE};
	if (strncmp(path, api, strlen(api)) != 0 || !is_question(path + strlen(api)))
		return refused(MHD_HTTP_NOT_FOUND, "there is only the page, and api/QUESTION");
	if (!strcmp(path + strlen(api), "progress"))
		return (struct route){.kind = ROUTE_PROGRESS};
	return (struct route){.kind = ROUTE_QUESTION, .question = path + strlen(api)};
}

struct route find_route(const struct secrets *secrets, const struct request_head *head)
{
	const char *after_token = after_secret(head->path, secrets->token);
	const char *after_ticket = after_secret(head->path, secrets->ticket);

	if (!head->host)
		return refused(MHD_HTTP_BAD_REQUEST, "a request needs one Host header");
	if (!is_loopback(head->host))
		return refused(MHD_HTTP_FORBIDDEN, "the host must be 127.0.0.1 or localhost");
	if (!after_token && (!after_ticket || *after_ticket))
		return refused(
			MHD_HTTP_FORBIDDEN,
			"the token is missing or wrong; each run of `tracefold view` prints a "
			"new address");
	if (strcmp(head->method, "GET") != 0 && strcmp(head->method, "HEAD") != 0)
		return refused(MHD_HTTP_METHOD_NOT_ALLOWED, "the method must be GET or HEAD");
	if (head->has_body)
		return refused(MHD_HTTP_BAD_REQUEST, "a request takes no body");
	if (head->has_zero_byte)
		return refused(MHD_HTTP_BAD_REQUEST, "an address may not hold %00");
	return after_token ? route_after_token(after_token) : (struct route){.kind = ROUTE_TICKET};
}
