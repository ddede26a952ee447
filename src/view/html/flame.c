/*
 * The two flame graphs. Each is fitted from the whole profile, since inverting a tree that has lost
 * its small leaves would give their costs to their callers.
 *
 * A frame is: its parent (0 is the root, and frames count from 1), its name, and its total on each
 * side. The upright graph then has the self cost on each side.
 */
#include "profile/inversion.h"
#include "view/html/report.h"

enum { UPRIGHT_FRAMES = 70000, INVERTED_FRAMES = 40000, INVERTED_DEPTH = 200 };

static void put_upright(struct trf_report *report, uint64_t *sizes)
{
	size_t count = report->profile->paths.nodes.count;
	uint64_t threshold = trf_report_fit(sizes + 1, count - 1, UPRIGHT_FRAMES), written = 0;
	uint64_t *places = sizes; /* The array is reused: a path's place replaces its size. */

	trf_json_put_number(&report->json, "threshold", threshold);
	trf_json_begin(&report->json, "frames", '[');
	places[TRF_ROOT_PATH] = 0;
	for (uint32_t path = 1; path < count; path++) {
		struct trf_node node = report->profile->paths.nodes.items[path];

		if (sizes[path] < threshold)
			continue;
		places[path] = ++written;
		TRF_REPORT_PUT(report, places[node.parent]);
		trf_report_put_function(report, node.function);
		for (unsigned side = 0; side < report->side_count; side++)
			TRF_REPORT_PUT(report, report->sides[side].inclusive[path]);
		for (unsigned side = 0; side < report->side_count; side++)
			TRF_REPORT_PUT(report, report->sides[side].self[path]);
	}
	trf_json_end(&report->json, ']');
}

enum trf_status trf_report_flame(struct trf_report *report, struct trf_error *error)
{
	size_t count = report->profile->paths.nodes.count;
	uint64_t *sizes = calloc(count, sizeof(*sizes));

	if (!sizes)
		return trf_no_memory(error);
	for (size_t path = 0; path < count; path++) {
		uint64_t costs[2] = {0};

		for (unsigned side = 0; side < report->side_count; side++)
			costs[side] = report->sides[side].inclusive[path];
		sizes[path] = trf_report_size(report, costs);
	}
	put_upright(report, sizes);
	free(sizes);
	return TRF_OK;
}

struct link {
	uint32_t parent, depth;
	uint32_t place; /* Among those that are shown; 0 if it is not, and so is not split. */
};

/* The root is the first frame. */
struct inverted {
	struct trf_report *report;
	struct trf_inversion inversion;
	trf_inverted_frames frames;
	TRF_VECTOR(struct link) links; /* By frame. */
	TRF_VECTOR(uint32_t) shown;
};

static bool split(struct inverted *inverted, uint32_t frame)
{
	struct link link = {frame, inverted->links.items[frame].depth + 1, 0};

	if (link.depth <= INVERTED_DEPTH &&
	    !trf_inversion_split(&inverted->inversion, inverted->frames.items[frame],
				 &inverted->frames))
		return false;
	while (inverted->links.count < inverted->frames.count)
		if (!TRF_PUSH(&inverted->links, link))
			return false;
	return true;
}

/* Stops early once there are too many frames. False if memory ran out. */
static bool show_from(struct inverted *inverted, uint64_t threshold)
{
	for (uint32_t frame = 1;
	     frame < inverted->frames.count && inverted->shown.count < INVERTED_FRAMES; frame++) {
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
		if (inverted->shown.count == INVERTED_FRAMES) {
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

		is_cut |= links[*number].depth == INVERTED_DEPTH;
		TRF_REPORT_PUT(report, links[links[*number].parent].place);
		trf_report_put_function(report, frame->function);
		trf_report_put_numbers(report, frame->costs, report->side_count);
	}
	trf_json_end(&report->json, ']');
	if (is_cut)
		trf_json_put_number(&report->json, "depthLimit", INVERTED_DEPTH);
}

enum trf_status trf_report_inverted(struct trf_report *report, struct trf_error *error)
{
	struct inverted inverted = {.report = report};
	uint64_t threshold;
	bool has_memory = trf_inversion_init(&inverted.inversion, report->profile, report->sides,
					     report->side_count) &&
			  fit(&inverted, &threshold);

	if (has_memory)
		put_inverted(&inverted, threshold);
	trf_inversion_free(&inverted.inversion);
	free(inverted.frames.items);
	free(inverted.links.items);
	free(inverted.shown.items);
	return has_memory ? TRF_OK : trf_no_memory(error);
}
