/*
 * `tracefold debug`: gdb on a trace. A child opens the trace and is the stub. This process becomes
 * gdb, so a terminal or an editor that signals it, or waits for it, deals with gdb itself.
 */
#include "commands/commands.h"
#include "debugger.h"
#include "support/input.h"
#include "support/place.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct debug_request {
	struct request request;
	struct trf_point point;
	const char *gdb;
	int to_stub[2], from_stub[2];
};
#define OWN(field) offsetof(struct debug_request, field)

static const struct debug_request defaults = {.gdb = "gdb"};

static const struct option_spec options[] = {
	{"id", 'i', "ID", "Start at this item or time (default: the crash, or the end)", take_point,
	 OWN(point), 0},
	{"gdb", 0, "PROGRAM", "Run this gdb, such as rust-gdb", take_text, OWN(gdb), 0},
	{0},
};

static enum trf_status open_stub(const struct debug_request *own, struct trf_trace *trace,
				 struct stub **stub, struct trf_error *error)
{
	struct trf_thread *thread = NULL;
	struct trf_cursor *cursor = NULL;
	enum trf_status status = trf_trace_follow_stacks(trace, false, error);

	if (status == TRF_OK)
		status = pick_thread(&own->request, trace, &thread, error);
	if (status == TRF_OK)
		status = trf_cursor_open(thread, &cursor, error);
	if (status == TRF_OK)
		status = go_to(cursor, &own->point, error);
	if (status == TRF_OK)
		status = stub_open(trace, thread, trf_cursor_position(cursor), stub, error);
	trf_cursor_close(cursor);
	return status;
}

static enum trf_status serve(struct request *request, struct trf_trace *trace, FILE *stream,
			     struct trf_error *error)
{
	struct debug_request *own = (struct debug_request *)request;
	struct stub *stub = NULL;
	enum trf_status status = open_stub(own, trace, &stub, error);

	(void)stream;
	if (status == TRF_OK) {
		watch_end(&request->watch);
		say_warnings(trace);

		/* From here on the terminal, with its Ctrl-C, is gdb's. */
		setsid();
		signal(SIGPIPE, SIG_IGN);
		if (freopen("/dev/null", "w", stderr) && write(own->from_stub[1], "+", 1) == 1)
			stub_serve(stub, own->to_stub[0], own->from_stub[1]);
	}
	stub_close(stub);
	return status;
}

/* The stub has said why it failed. */
static int status_of(pid_t stub)
{
	int status = 0;

	waitpid(stub, &status, 0);
	return WIFEXITED(status) && WEXITSTATUS(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static int run(struct request *request)
{
	struct debug_request *own = (struct debug_request *)request;
	pid_t stub = pipe(own->to_stub) == 0 && pipe(own->from_stub) == 0 ? fork() : -1;
	char ready;

	if (stub < 0) {
		say("error: cannot start the stub for gdb: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	close(own->to_stub[stub ? 0 : 1]);
	close(own->from_stub[stub ? 1 : 0]);
	if (!stub)
		return show(request, *request->operands, serve);
	if (read(own->from_stub[0], &ready, 1) != 1)
		return status_of(stub);
	become_gdb(own->gdb, own->from_stub[0], own->to_stub[1], request->passed_on);
	say("error: cannot run %s: %s; install gdb, or name one with --gdb", own->gdb,
	    strerror(errno));
	return EXIT_FAILURE;
}

const struct command debug_command = {
	.name = "debug",
	.operands = "[FILE] [-- GDB-ARGUMENT...]",
	.summary = "Run gdb on a trace, forwards and backwards",
	.examples = "  tracefold debug                             # at the crash, or the end\n"
		    "  tracefold debug --tid 4711 --id 5000000 -- -tui\n"
		    "  tracefold debug -- -batch -ex 'break free' -ex reverse-continue -ex bt\n",
	.groups = {options, thread_options, input_options},
	.max_operands = 1,
	.passes_on = true,
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};
