/* `tracefold view`: serves an input to a browser, which asks only for what is in sight. */
#include "commands/commands.h"
#include "server.h"
#include "support/input.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every question can warn of something new, and a terminal should not fill up with that. */
enum { MAX_QUERY_WARNINGS = 100 };

struct view_request {
	struct request request;
	uint16_t port;
	bool opens_no_browser;
	struct trf_trace *trace;

	pthread_mutex_t lock; /* For the watch and the warnings, once the server runs. */
	char *query_warnings[MAX_QUERY_WARNINGS];
	size_t query_warning_count;
};
#define OWN(field) offsetof(struct view_request, field)

static const struct view_request defaults = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* It is here for the signal handler. */
static struct server *server;

static const char *take_port(void *target, const char *value)
{
	uint64_t port;

	if (take_u64(&port, value) || port > UINT16_MAX)
		return "a port, up to 65535";
	*(uint16_t *)target = port;
	return NULL;
}

static const struct option_spec options[] = {
	{"port", 0, "N", "Listen on this port of 127.0.0.1 (default: a free one)", take_port,
	 OWN(port), 0},
	{"no-open", 0, NULL, "Only print the address; open no browser", take_flag,
	 OWN(opens_no_browser), 0},
	{0},
};

static void say_once(struct view_request *own, const char *warning)
{
	const char *said;

	for (size_t i = 0; (said = trf_trace_warning(own->trace, i)); i++)
		if (!strcmp(said, warning))
			return;
	for (size_t i = 0; i < own->query_warning_count; i++)
		if (!strcmp(own->query_warnings[i], warning))
			return;

	char *copy = own->query_warning_count < MAX_QUERY_WARNINGS ? strdup(warning) : NULL;
	if (!copy)
		return;
	own->query_warnings[own->query_warning_count++] = copy;
	say("warning: %s", warning);
}

static void say_what_is_new(void *context, struct trf_monitor *monitor)
{
	struct view_request *own = context;
	const char *warning;

	pthread_mutex_lock(&own->lock);
	say_new_warnings(&own->request, own->trace);
	for (size_t i = 0; (warning = trf_monitor_warning(monitor, i)); i++)
		say_once(own, warning);
	pthread_mutex_unlock(&own->lock);
}

static void end_progress(void *context)
{
	struct view_request *own = context;

	pthread_mutex_lock(&own->lock);
	watch_end(&own->request.watch);
	pthread_mutex_unlock(&own->lock);
}

static void stop_server(int number)
{
	(void)number;
	server_stop(server);
}

static void handle_endings(void (*handler)(int))
{
	const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

/* A script reads the first line and may then close the pipe, which must not end the server. */
static enum trf_status announce(struct view_request *own, struct trf_error *error)
{
	watch_end(&own->request.watch);
	signal(SIGPIPE, SIG_IGN);
	if (puts(server_address(server)) < 0 || fflush(stdout) != 0)
		return refuse(error, TRF_ERROR_IO, "cannot write the address: %m");
	if (isatty(STDERR_FILENO))
		say("note: serving until Ctrl-C");
	note_emulation(&own->request, own->trace);
	say_new_warnings(&own->request, own->trace);
	if (!own->opens_no_browser)
		open_browser(server_own_address(server));
	watch_start(&own->request.watch, false);
	return TRF_OK;
}

/*
 * Finds a metric or an event that the input lacks before there is an address. A query that is
 * stopped from the start still checks its metric. Only all of the samples tell their events.
 */
static enum trf_status check_metric(struct trf_trace *trace, struct trf_profile_options part,
				    struct trf_error *error)
{
	struct trf_profile *profile;

	if (!part.metric && !part.event)
		return TRF_OK;
	if (trf_monitor_new(NULL, &part.monitor, error) != TRF_OK)
		return error->status;
	if (!part.event && trf_trace_has_stream(trace, TRF_STREAM_CALLS))
		trf_monitor_stop(part.monitor);

	enum trf_status status = trf_profile_from_trace(trace, &part, &profile, error);
	trf_profile_free(profile);
	trf_monitor_free(part.monitor);
	return status == TRF_ERROR_STOPPED ? TRF_OK : status;
}

static enum trf_status serve(struct request *request, struct trf_trace *trace, FILE *stream,
			     struct trf_error *error)
{
	struct view_request *own = (struct view_request *)request;
	const struct trf_profile_options part = chosen_profile_options(request);
	const struct trf_viewer_options settings = {
		.size = sizeof(settings), .part = &part, .input_words = request->input_words};
	const struct server_hooks hooks = {request->open.progress, end_progress, say_what_is_new,
					   own};
	struct trf_viewer *viewer;
	enum trf_status status = check_metric(trace, part, error);

	(void)stream;
	if (status == TRF_OK)
		status = trf_viewer_open(trace, &settings, &viewer, error);
	if (status != TRF_OK)
		return status;
	own->trace = trace;
	handle_endings(stop_server);
	status = announce(own, error);
	if (status == TRF_OK)
		status = server_run(server, viewer, &hooks, error);
	handle_endings(SIG_DFL);
	if (server_is_busy(server)) {
		end_progress(own);
		_exit(status == TRF_OK ? EXIT_SUCCESS : fail(error));
	}
	trf_viewer_close(viewer);
	return status;
}

/* The port comes first, so that a busy one is known before a large input is read. */
static int run(struct request *request)
{
	struct view_request *own = (struct view_request *)request;
	struct trf_error error;

	if (server_listen(own->port, &server, &error) != TRF_OK)
		return fail(&error);

	int status = show(request, *request->operands, serve);
	server_close(server);
	while (own->query_warning_count)
		free(own->query_warnings[--own->query_warning_count]);
	return status;
}

const struct command view_command = {
	.name = "view",
	.operands = "[FILE]",
	.summary = "Every call in a browser, zoomable down to one instruction",
	.examples =
		"  tracefold view\n"
		"  tracefold view -m ./server xray-log.server.a1B2c3\n"
		"  tracefold view --no-open --port 8123        # for ssh -L 8123:127.0.0.1:8123\n",
	.groups = {options, profile_options, cpu_options, range_options, thread_options,
		   input_options},
	.max_operands = 1,
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};
