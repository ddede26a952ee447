/* What the server says to a request. This knows nothing of the HTTP library's connections. */
#ifndef TRF_SERVER_REPLY_H
#define TRF_SERVER_REPLY_H

#include "route.h"
#include "work.h"

enum { MAX_PARAMETERS = 32 };

/* What is served. */
struct site {
	struct secrets secrets;
	struct trf_viewer *viewer;
	struct work work;
};

struct site_request {
	struct request_head head;
	struct trf_parameter parameters[MAX_PARAMETERS];
	size_t parameter_count; /* It counts also those that found no room. */
	int socket;
};

struct reply {
	unsigned http_status;
	const char *type;
	char location[SECRET_LENGTH + 3]; /* Where it redirects to, or empty. */
	char *body;			  /* The caller frees it. */
	size_t size;
};

/* Takes as long as the query does. False if memory ran out even for an error's text. */
bool make_reply(struct site *site, const struct site_request *request, struct reply *reply);

#endif
