/*
 * Who may ask for what. This decides from a request's head alone, and knows no socket.
 *
 *   /TOKEN/              the page
 *   /TOKEN/api/progress  what the server is working on
 *   /TOKEN/api/QUESTION  the viewer's answer
 *   /TICKET              leads to the page, but only for the user who runs the server
 */
#ifndef TRF_SERVER_ROUTE_H
#define TRF_SERVER_ROUTE_H

#include <stdbool.h>

enum { SECRET_LENGTH = 32, MAX_QUESTION_LENGTH = 31 };

struct secrets {
	char token[SECRET_LENGTH + 1], ticket[SECRET_LENGTH + 1];
};

struct request_head {
	const char *method;
	const char *host; /* NULL unless there is exactly one such header. */
	const char *path; /* With its escapes undone, and without the parameters. */
	bool has_body;
	bool has_zero_byte; /* The address holds %00, which cuts its texts short. */
};

struct route {
	enum {
		ROUTE_REFUSED,
		ROUTE_PAGE,
		ROUTE_PROGRESS,
		ROUTE_QUESTION,
		ROUTE_TO_PAGE, /* The token without its last slash. */
		ROUTE_TICKET,
	} kind;
	const char *question; /* Only letters. It points into the path. */

	/* Of a refusal. */
	unsigned http_status;
	const char *reason;
};

/* False, with errno set, if the system gives no random bytes. */
bool make_secrets(struct secrets *secrets);

struct route find_route(const struct secrets *secrets, const struct request_head *head);

#endif
