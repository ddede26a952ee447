/* The packets of gdb's remote protocol, in all-stop mode. An empty reply means "not supported". */
#include "stub.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TRANSFER = 8000, RIP_NUMBER = 16 };

typedef enum trf_status answer_function(struct stub *stub, const char *text, FILE *reply);

static enum trf_status write_stop(struct stub *stub, const struct stop *stop, bool forwards,
				  FILE *reply)
{
	enum { NO_SIGNAL = 0, INTERRUPT = 2, TRAP = 5 };
	static const struct {
		int signal;
		const char *cause;
	} kinds[] = {
		[STOP_STEPPED] = {TRAP, ""},	    [STOP_BREAKPOINT] = {TRAP, "swbreak:;"},
		[STOP_EDGE] = {TRAP, "replaylog:"}, [STOP_LIBRARIES] = {TRAP, "library:;"},
		[STOP_SURPRISE] = {NO_SIGNAL, ""},  [STOP_INTERRUPTED] = {INTERRUPT, ""},
	};

	if (*stop->note)
		link_say(&stub->link, stop->note);
	stub->examined = stop->place.track;
	fprintf(reply, "T%02xthread:%" PRIx64 ";%x:", kinds[stop->reason].signal,
		stop->place.track->number, RIP_NUMBER);
	write_hex(reply, &stop->place.address, sizeof(uint64_t));
	fprintf(reply, ";%s", kinds[stop->reason].cause);
	if (stop->reason == STOP_EDGE)
		fputs(forwards ? "end;" : "begin;", reply);
	return TRF_OK;
}

static enum trf_status tell_stop(struct stub *stub, const char *text, FILE *reply)
{
	(void)text;
	return write_stop(stub, &(struct stop){STOP_STEPPED, stub->process.current->at, ""}, true,
			  reply);
}

static enum trf_status resume_as(struct stub *stub, const struct resumption *how, FILE *reply)
{
	struct track *track = how->thread    ? track_numbered(&stub->process, how->thread)
			      : how->is_step ? stub->examined
					     : stub->process.current;

	if (!track)
		return TRF_ERROR_ARGUMENT;

	struct stop stop = resume(stub, track, how);
	return write_stop(stub, &stop, how->forwards, reply);
}

static enum trf_status go_forwards(struct stub *stub, const char *text, FILE *reply)
{
	struct resumption how;

	return parse_actions(text, &how) ? resume_as(stub, &how, reply) : TRF_ERROR_ARGUMENT;
}

static enum trf_status go_backwards(struct stub *stub, const char *text, FILE *reply)
{
	struct resumption how = {
		.is_step = *text == 's', .is_alone = stub->resumed, .thread = stub->resumed};

	return *text == 's' || *text == 'c' ? resume_as(stub, &how, reply) : TRF_OK;
}

static bool is_listed(const struct track *track)
{
	return !track->is_unborn && !(track->is_over && track->exits);
}

static enum trf_status choose_thread(struct stub *stub, const char *text, FILE *reply)
{
	bool is_for_resuming = take_prefix(&text, "c");
	uint64_t number;

	if ((!is_for_resuming && !take_prefix(&text, "g")) || !take_thread(&text, &number) ||
	    (number && !track_numbered(&stub->process, number)))
		return TRF_ERROR_ARGUMENT;
	if (is_for_resuming)
		stub->resumed = number;
	else
		stub->examined =
			number ? track_numbered(&stub->process, number) : stub->process.current;
	fputs("OK", reply);
	return TRF_OK;
}

static enum trf_status check_thread(struct stub *stub, const char *text, FILE *reply)
{
	uint64_t number;
	const struct track *track =
		take_hex(&text, &number) ? track_numbered(&stub->process, number) : NULL;

	fputs("OK", reply);
	return track && is_listed(track) ? TRF_OK : TRF_ERROR_NO_ITEM;
}

/* "x" stands for a digit that is not known. gdb takes the registers after %rip for unknown too. */
static enum trf_status read_registers(struct stub *stub, const char *text, FILE *reply)
{
	(void)text;
	for (size_t i = 0; i < RIP_NUMBER * sizeof(uint64_t); i++)
		fputs("xx", reply);
	write_hex(reply, &stub->examined->at.address, sizeof(uint64_t));
	return TRF_OK;
}

static enum trf_status read_memory(struct stub *stub, const char *text, FILE *reply)
{
	struct place place = stub->examined->at;
	uint8_t bytes[MAX_TRANSFER];
	uint64_t address, size;

	if (!take_hex_pair(&text, &address, &size))
		return TRF_ERROR_ARGUMENT;
	size = size < sizeof(bytes) ? size : sizeof(bytes);

	size_t count = read_frames(stub, address, bytes, size);
	if (!count)
		TRY(trf_thread_read_memory(place.track->thread, place.id, address, bytes, size,
					   &count, NULL));
	write_hex(reply, bytes, count);
	return TRF_OK;
}

static enum trf_status insert_breakpoint(struct stub *stub, const char *text, FILE *reply)
{
	struct command_state *command = &stub->command;
	uint64_t kind, address;

	if (!take_hex_pair(&text, &kind, &address) || kind > 1)
		return TRF_ERROR_UNSUPPORTED;

	/* The one at the step's start is only being put back. */
	if (command->has_stepped && address != command->stepped_from &&
	    !addresses_have(&stub->breakpoints.of_user, address) &&
	    !addresses_have(&stub->breakpoints.ignored, address))
		command->way_out = address;
	fputs("OK", reply);
	return addresses_add(&stub->breakpoints.inserted, address);
}

static enum trf_status remove_breakpoint(struct stub *stub, const char *text, FILE *reply)
{
	struct command_state *command = &stub->command;
	uint64_t kind, address;

	if (!take_hex_pair(&text, &kind, &address) || kind > 1)
		return TRF_ERROR_UNSUPPORTED;
	addresses_remove(&stub->breakpoints.inserted, address);
	if (address == command->way_out)
		command->way_out = 0;

	/* The goal outlasts its breakpoint only while gdb steps off that on the way. */
	struct place present = stub->process.current->at;
	if (address == command->goal_address &&
	    (address != present.address || command->goal.id == present.id))
		command->has_goal = false;
	fputs("OK", reply);
	return TRF_OK;
}

/* gdb asks for the threads whenever a command has stopped for good, and not on the way there. */
static enum trf_status write_threads(struct stub *stub, FILE *stream)
{
	stub->command = (struct command_state){0};
	stub->link.has_interrupt = false;
	TRY(process_align(&stub->process));
	fputs("<threads>", stream);
	for (size_t i = 0; i < stub->process.count; i++) {
		const struct track *track = &stub->process.tracks[i];

		if (!is_listed(track))
			continue;
		fprintf(stream, "<thread id=\"%" PRIx64 "\" name=\"", track->number);
		for (const char *letter = trf_thread_name(track->thread); *letter; letter++)
			write_xml_text(
				(char[]){*letter >= ' ' && *letter <= '~' ? *letter : '?', 0},
				stream);
		fprintf(stream, "\">%s</thread>",
			track->is_over ? "past the end of its trace" : "");
	}
	fputs("</threads>", stream);
	return TRF_OK;
}

static enum trf_status write_object(struct stub *stub, const char *name, FILE *stream)
{
	struct place present = stub->process.current->at;

	if (take_prefix(&name, "threads:read:"))
		return write_threads(stub, stream);
	if (take_prefix(&name, "exec-file:read:"))
		return write_program(present, stream);
	if (take_prefix(&name, "auxv:read:"))
		return write_auxiliary_vector(present, stream);
	if (take_prefix(&name, "features:read:target.xml:")) {
		fputs("<target><architecture>i386:x86-64</architecture><osabi>GNU/Linux</osabi></target>",
		      stream);
		return TRF_OK;
	}
	if (!take_prefix(&name, "libraries-svr4:read:"))
		return TRF_ERROR_UNSUPPORTED;

	/* If gdb finds probes in the loader as it connects, it trusts them and never asks again. */
	TRY(mark_images(present, &stub->known_images));
	return write_libraries(present, stub->is_extension_ready, stream);
}

/* "OBJECT:read:ANNEX:OFFSET,SIZE" */
static enum trf_status transfer(struct stub *stub, const char *text, FILE *reply)
{
	const char *part = strrchr(text, ':');
	uint64_t offset, wanted;
	char *object = NULL;
	size_t size = 0;

	if (!part || !take_prefix(&part, ":") || !take_hex_pair(&part, &offset, &wanted))
		return TRF_ERROR_ARGUMENT;

	FILE *stream = open_memstream(&object, &size);
	enum trf_status status = stream ? write_object(stub, text, stream) : TRF_ERROR_MEMORY;
	if (stream && fclose(stream) != 0)
		status = TRF_ERROR_MEMORY;
	if (status == TRF_OK) {
		size_t left = offset < size ? size - offset : 0;

		wanted = wanted < MAX_TRANSFER ? wanted : MAX_TRANSFER;
		fputc(left > wanted ? 'm' : 'l', reply);
		fwrite(object + (size - left), 1, left > wanted ? wanted : left, reply);
	}
	free(object);
	return status;
}

static enum trf_status refuse_change(struct stub *stub, const char *text, FILE *reply)
{
	(void)stub, (void)text;
	fputs("E.a trace cannot be changed", reply);
	return TRF_OK;
}

static enum trf_status finish(struct stub *stub, const char *text, FILE *reply)
{
	(void)text;
	stub->is_finished = true;
	fputs("OK", reply);
	return TRF_OK;
}

static enum trf_status skip_acknowledgements(struct stub *stub, const char *text, FILE *reply)
{
	(void)text;
	stub->link.skips_acknowledgements = true;
	fputs("OK", reply);
	return TRF_OK;
}

/* The first whose prefix fits answers, with a function or with a fixed text. */
static const struct {
	const char *prefix;
	answer_function *answer;
	const char *fixed;
} packets[] = {
	{"qtracefold.", answer_extension, NULL},
	{"qSupported", NULL,
	 "PacketSize=4000;QStartNoAckMode+;ReverseStep+;ReverseContinue+;swbreak+;hwbreak+;"
	 "vContSupported+;qXfer:threads:read+;qXfer:exec-file:read+;qXfer:auxv:read+;"
	 "qXfer:features:read+;qXfer:libraries-svr4:read+"},
	{"QStartNoAckMode", skip_acknowledgements, NULL},
	{"qAttached", NULL, "1"},
	{"qXfer:", transfer, NULL},
	{"vCont?", NULL, "vCont;c;C;s;S;r"},
	{"vCont", go_forwards, NULL},
	{"b", go_backwards, NULL},
	{"?", tell_stop, NULL},
	{"H", choose_thread, NULL},
	{"T", check_thread, NULL},
	{"g", read_registers, NULL},
	{"m", read_memory, NULL},
	{"Z", insert_breakpoint, NULL},
	{"z", remove_breakpoint, NULL},
	{"G", refuse_change, NULL},
	{"P", refuse_change, NULL},
	{"M", NULL, "E01"},
	{"D", finish, NULL},
	{"k", finish, NULL},
	{"vKill", finish, NULL},
};

static enum trf_status answer(struct stub *stub, const char *text, FILE *reply)
{
	for (size_t i = 0; i < sizeof(packets) / sizeof(*packets); i++) {
		if (!take_prefix(&text, packets[i].prefix))
			continue;
		if (packets[i].answer)
			return packets[i].answer(stub, text, reply);
		fputs(packets[i].fixed, reply);
		break;
	}
	return TRF_OK;
}

void stub_serve(struct stub *stub, int input, int output)
{
	stub->link.input = input;
	stub->link.output = output;
	for (const char *text; !stub->is_finished && (text = link_receive(&stub->link));) {
		char *bytes = NULL, failure[sizeof("E00")];
		size_t size = 0;
		FILE *reply = open_memstream(&bytes, &size);
		enum trf_status status = reply ? answer(stub, text, reply) : TRF_ERROR_MEMORY;

		if (reply && fclose(reply) != 0)
			status = TRF_ERROR_MEMORY;
		snprintf(failure, sizeof(failure), "E%02x", (uint8_t)status);
		if (status == TRF_OK)
			link_send(&stub->link, bytes, size);
		else
			link_send(&stub->link, failure, strlen(failure));
		free(bytes);
	}
}

static bool is_wanted(void *link, const char *stage, uint64_t done, uint64_t total)
{
	(void)stage, (void)done, (void)total;
	return !link_is_interrupted(link);
}

static enum trf_status begin(struct stub *stub, struct trf_trace *trace, struct trf_thread *thread,
			     uint64_t id, const char **problem)
{
	struct trf_item item;

	stub->breakpoints.progress =
		(struct trf_progress){.report = is_wanted, .context = &stub->link};
	*problem = "the thread ran no instructions";
	TRY(process_open(&stub->process, trace, thread));

	struct track *track = stub->examined = stub->process.current;
	if (id < track->last.id)
		TRY(place_from(track, (int64_t)id, true, &track->at, NULL));
	TRY(trf_cursor_go_to_id(track->cursor, track->at.id));
	TRY(trf_cursor_item(track->cursor, &item));
	*problem = "only 64-bit code can be debugged";
	if (item.kind == TRF_ITEM_INSTRUCTION && item.code != 64)
		return TRF_ERROR_UNSUPPORTED;
	TRY(mark_images(track->at, &stub->known_images));
	return process_align(&stub->process);
}

enum trf_status stub_open(struct trf_trace *trace, struct trf_thread *thread, uint64_t id,
			  struct stub **out, struct trf_error *error)
{
	const char *problem = NULL;

	*out = calloc(1, sizeof(**out));

	enum trf_status status = *out ? begin(*out, trace, thread, id, &problem) : TRF_ERROR_MEMORY;
	if (status != TRF_OK) {
		error->status = status;
		snprintf(error->message, sizeof(error->message), "%s",
			 status == TRF_ERROR_NO_ITEM || status == TRF_ERROR_UNSUPPORTED
				 ? problem
				 : trf_status_text(status));
	}
	return status;
}

void stub_close(struct stub *stub)
{
	if (!stub)
		return;
	breakpoints_close(&stub->breakpoints);
	process_close(&stub->process);
	free(stub->stack.frames);
	free(stub);
}
