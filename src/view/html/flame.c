/*
 * The two flame graphs. Each is fitted from the whole profile, since inverting a tree that has lost
 * its small leaves would give their costs to their callers.
 *
 * A frame is: its parent (0 is the root, and frames count from 1), its name, and its total on each
 * side. The upright graph then has the self cost on each side. The inverted one lists `ends`: a
 * frame, and on each side the cost of the stacks that have no caller beyond it.
 */
#include "profile/extent.h"
#include "profile/inversion.h"
#include "profile/start_up.h"
#include "view/html/report.h"

enum { UPRIGHT_FRAMES = 70000, INVERTED_FRAMES = 40000, INVERTED_DEPTH = 200 };
enum { INVERTED_DEPTH_OF_RECURSION = 16 };

/* @p places is zeroed, and by path. Each that is shown gets its frame's number there. */
static void put_upright(struct trf_report *report, const uint64_t *sizes, uint32_t *places,
			const bool *starts_up)
{
	size_t count = report->profile->paths.nodes.count;
	uint64_t threshold =
		trf_report_fit(sizes + 1, count - 1, trf_report_room(report, UPRIGHT_FRAMES));
	uint32_t written = 0;

	trf_json_put_number(&report->json, "threshold", threshold);
	trf_json_begin(&report->json, "frames", '[');
	for (uint32_t path = 1; path < count; path++) {
		if (sizes[path] < threshold)
			continue;

		struct trf_node node = report->profile->paths.nodes.items[path];
		places[path] = ++written;
		TRF_REPORT_PUT(report, places[node.parent]);
		trf_report_put_function(report, node.function);
		for (unsigned side = 0; side < report->side_count; side++)
			TRF_REPORT_PUT(report, report->sides[side].inclusive[path]);
		for (unsigned side = 0; side < report->side_count; side++)
			TRF_REPORT_PUT(report, report->sides[side].self[path]);
	}
	trf_json_end(&report->json, ']');
	trf_json_begin(&report->json, "startUp", '[');
	for (uint32_t path = 1; path < count; path++)
		if (starts_up[path] && places[path])
			TRF_REPORT_PUT(report, places[path]);
	trf_json_end(&report->json, ']');
}

/* By path. The caller frees it. NULL if memory ran out. */
static uint64_t *sizes_of_diff(const struct trf_report *report)
{
	size_t count = report->profile->paths.nodes.count;
	uint64_t *sizes = calloc(count, sizeof(*sizes));

	for (size_t path = 0; sizes && path < count; path++)
		sizes[path] =
			trf_report_size(report, (uint64_t[]){report->sides[0].inclusive[path],
							     report->sides[1].inclusive[path]});
	return sizes;
}

enum trf_status trf_report_flame(struct trf_report *report, struct trf_error *error)
{
	uint64_t *own = report->diff ? sizes_of_diff(report) : NULL;
	const uint64_t *sizes = report->diff ? own : report->sides->inclusive;
	uint32_t *places = calloc(report->profile->paths.nodes.count, sizeof(*places));
	bool *starts_up = trf_paths_start_up(report->profile);
	bool has_memory = sizes && places && starts_up;

	if (has_memory)
		put_upright(report, sizes, places, starts_up);
	free(own);
	free(places);
	free(starts_up);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

struct link {
	uint32_t parent, depth;
	uint32_t place;	    /* Among those that are shown; 0 if it is not, and so is not split. */
	uint64_t ending[2]; /* By side: the cost of its stacks that have no further caller. */
};

/* The root is the first frame. */
struct inverted {
	struct trf_report *report;
	struct trf_inversion inversion;
	trf_inverted_frames frames;
	TRF_VECTOR(struct link) links; /* By frame. */
	TRF_VECTOR(uint32_t) shown;
	size_t room;
	uint32_t depth_limit;
};

static bool split(struct inverted *inverted, uint32_t frame)
{
	struct link link = {.parent = frame, .depth = inverted->links.items[frame].depth + 1};
	uint64_t *ending = inverted->links.items[frame].ending;

	if (link.depth > inverted->depth_limit)
		return true;
	if (!trf_inversion_split(&inverted->inversion, inverted->frames.items[frame],
				 &inverted->frames))
		return false;
	for (unsigned side = 0; side < inverted->report->side_count; side++) {
		ending[side] = inverted->frames.items[frame].costs[side];
		for (size_t i = inverted->links.count; i < inverted->frames.count; i++)
			ending[side] -= inverted->frames.items[i].costs[side];
	}
	while (inverted->links.count < inverted->frames.count)
		if (!TRF_PUSH(&inverted->links, link))
			return false;
	return true;
}

/* Stops early once there are too many frames. False if memory ran out. */
static bool show_from(struct inverted *inverted, uint64_t threshold)
{
	for (uint32_t frame = 1;
	     frame < inverted->frames.count && inverted->shown.count < inverted->room; frame++) {
		if (inverted->links.items[frame].place ||
		    trf_report_size(inverted->report, inverted->frames.items[frame].costs) <
			    threshold)
			continue;
		if (!TRF_PUSH(&inverted->shown, frame) || !split(inverted, frame))
			return false;
		inverted->links.items[frame].place = inverted->shown.count;
	}
	return true;
}

/* Lowers the threshold for as long as the frames fit: 100, 30, 10, 3 and 1. */
static bool fit(struct inverted *inverted, uint64_t *threshold)
{
	*threshold = 10000000000000000000U;
	if (!TRF_PUSH(&inverted->frames, inverted->inversion.root) ||
	    !TRF_PUSH(&inverted->links, (struct link){0}) || !split(inverted, 0))
		return false;
	while (*threshold > 1) {
		uint64_t lower = *threshold % 3 ? *threshold / 10 * 3 : *threshold / 3;
		size_t fitted = inverted->shown.count;

		if (!show_from(inverted, lower))
			return false;
		if (inverted->shown.count == inverted->room) {
			inverted->shown.count = fitted;
			break;
		}
		*threshold = lower;
	}
	return true;
}

static void put_inverted(const struct inverted *inverted, uint64_t threshold)
{
	struct trf_report *report = inverted->report;
	const struct link *links = inverted->links.items;
	bool is_cut = false;

	trf_json_put_number(&report->json, "threshold", threshold);
	trf_json_begin(&report->json, "frames", '[');
	TRF_EACH(number, &inverted->shown) {
		const struct trf_inverted_frame *frame = &inverted->frames.items[*number];

		is_cut |= links[*number].depth >= inverted->depth_limit;
		TRF_REPORT_PUT(report, links[links[*number].parent].place);
		trf_report_put_function(report, frame->function);
		trf_report_put_numbers(report, frame->costs, report->side_count);
	}
	trf_json_end(&report->json, ']');
	trf_json_begin(&report->json, "ends", '[');
	TRF_EACH(number, &inverted->shown) {
		if (!links[*number].ending[0] && !links[*number].ending[1])
			continue;
		TRF_REPORT_PUT(report, links[*number].place);
		trf_report_put_numbers(report, links[*number].ending, report->side_count);
	}
	trf_json_end(&report->json, ']');
	if (is_cut)
		trf_json_put_number(&report->json, "depthLimit", inverted->depth_limit);
}

/* Each level reads all of a frame's stacks again, and a deep recursion has very many of them. */
static bool limit_depth(struct inverted *inverted)
{
	const struct trf_report *report = inverted->report;
	struct trf_extent extent;

	inverted->depth_limit = INVERTED_DEPTH;
	for (unsigned side = 0; side < report->side_count; side++) {
		if (!trf_extent_measure(report->profile, &report->sides[side], false, &extent))
			return false;
		if (trf_extent_is_too_deep(&extent))
			inverted->depth_limit = INVERTED_DEPTH_OF_RECURSION;
	}
	return true;
}

enum trf_status trf_report_inverted(struct trf_report *report, struct trf_error *error)
{
	struct inverted inverted = {.report = report,
				    .room = trf_report_room(report, INVERTED_FRAMES)};
	uint64_t threshold;
	bool has_memory = trf_inversion_init(&inverted.inversion, report->profile, report->sides,
					     report->side_count) &&
			  limit_depth(&inverted) && fit(&inverted, &threshold);

	if (has_memory)
		put_inverted(&inverted, threshold);
	trf_inversion_free(&inverted.inversion);
	free(inverted.frames.items);
	free(inverted.links.items);
	free(inverted.shown.items);
	return has_memory ? TRF_OK : trf_no_memory(error);
}
