/* What extension.py asks of the stub, in packets that start with "qtracefold.". Numbers are hex. */
#include "stub.h"

#include <inttypes.h>
#include <string.h>

static enum trf_status take_addresses(const char **text, struct addresses *set)
{
	set->count = 0;
	for (uint64_t address; take_hex(text, &address); take_prefix(text, ","))
		TRY(addresses_add(set, address));
	return TRF_OK;
}

/* "USER'S;IGNORED", each a list of addresses. */
static enum trf_status take_breakpoints(struct stub *stub, const char *text, FILE *reply)
{
	(void)reply;
	TRY(take_addresses(&text, &stub->breakpoints.of_user));
	return take_prefix(&text, ";") ? take_addresses(&text, &stub->breakpoints.ignored)
				       : TRF_ERROR_ARGUMENT;
}

static enum trf_status take_stride(struct stub *stub, const char *text, FILE *reply)
{
	static const char *const names[] = {"instruction", "into", "over", "none"};

	(void)reply;
	for (enum stride stride = 0; stride <= STRIDE_NONE; stride++) {
		if (!strcmp(text, names[stride])) {
			stub->command.stride = stride;
			return TRF_OK;
		}
	}
	return TRF_ERROR_ARGUMENT;
}

/*
 * "THREAD,FORWARDS;CALLS,INLINED" makes the way out of that frame the goal, and gives its address.
 */
static enum trf_status aim_out_of_frame(struct stub *stub, const char *text, FILE *reply)
{
	struct command_state *command = &stub->command;
	uint64_t number, forwards, calls, inlined;
	struct place goal = {0};

	if (!take_hex_pair(&text, &number, &forwards) || !take_prefix(&text, ";") ||
	    !take_hex_pair(&text, &calls, &inlined) || !track_numbered(&stub->process, number))
		return TRF_ERROR_ARGUMENT;

	enum trf_status status = leave_frame(&stub->process, &stub->stack,
					     track_numbered(&stub->process, number)->at, calls,
					     inlined, forwards, &goal);
	if (status != TRF_ERROR_NO_ITEM)
		TRY(status);
	*command = (struct command_state){
		.goal = goal, .goal_address = goal.address, .has_goal = true};
	fprintf(reply, "%" PRIx64, goal.address);
	return TRF_OK;
}

/* "THREAD" gives its id, and its last. */
static enum trf_status tell_id(struct stub *stub, const char *text, FILE *reply)
{
	uint64_t number;
	const struct track *track =
		take_hex(&text, &number) ? track_numbered(&stub->process, number) : NULL;

	if (!track)
		return TRF_ERROR_ARGUMENT;
	fprintf(reply, "%" PRIx64 " %" PRIx64, track->at.id, track->last.id);
	return TRF_OK;
}

/* "THREAD,ID" goes there. */
static enum trf_status go_to_id(struct stub *stub, const char *text, FILE *reply)
{
	uint64_t number, id;
	struct image_marks marks;

	if (!take_hex_pair(&text, &number, &id) || !track_numbered(&stub->process, number))
		return TRF_ERROR_ARGUMENT;

	struct track *track = track_numbered(&stub->process, number);
	struct place place = track->last;
	if (!trf_cursor_has_id(track->cursor, id))
		return TRF_ERROR_NO_ITEM;
	if (id < place.id)
		TRY(place_from(track, (int64_t)id, true, &place, NULL));
	TRY(mark_images(place, &marks));
	if (marks.program != stub->known_images.program) {
		fputs("elsewhere", reply);
		return TRF_OK;
	}
	process_move(&stub->process, place);
	return process_align(&stub->process);
}

/* Says "changed" if gdb's list of libraries is not that of the present. */
static enum trf_status check_libraries(struct stub *stub, const char *text, FILE *reply)
{
	struct image_marks marks;

	(void)text;
	TRY(mark_images(stub->process.current->at, &marks));
	if (marks.all != stub->known_images.all || !stub->is_extension_ready)
		fputs("changed", reply);
	stub->is_extension_ready = true;
	return TRF_OK;
}

enum trf_status answer_extension(struct stub *stub, const char *request, FILE *reply)
{
	static const struct {
		const char *prefix;
		enum trf_status (*answer)(struct stub *stub, const char *text, FILE *reply);
	} requests[] = {
		{"breakpoints:", take_breakpoints},
		{"stride:", take_stride},
		{"finish:", aim_out_of_frame},
		{"id:", tell_id},
		{"goto:", go_to_id},
		{"libraries", check_libraries},
	};

	fputs("OK", reply);
	for (size_t i = 0; i < sizeof(requests) / sizeof(*requests); i++)
		if (take_prefix(&request, requests[i].prefix))
			return requests[i].answer(stub, request, reply);
	return TRF_ERROR_UNSUPPORTED;
}
