/* One frame of the critical call chains, in the layout of pmcstat's calltree view. */
#include "base/options.h"
#include "output/out.h"
#include "profile/chains.h"

#include <tracefold/write.h>

enum { MARGIN = 6 };
static const double DEFAULT_THRESHOLD_PERCENT = 0.5;

struct top {
	struct trf_top_options options;
	const struct trf_profile *profile;
	struct trf_weights weights;
	struct trf_out out, word;
	TRF_VECTOR(uint32_t) frames;
};

static double percent(const struct top *top, uint64_t cost)
{
	return 100 * (double)cost / (double)top->weights.inclusive[TRF_ROOT_PATH];
}

/* [unknown], or a binary's name in brackets. */
static bool is_unresolved(const struct trf_function *function)
{
	return *function->name == '[' && (*function->image || !strcmp(function->name, "[unknown]"));
}

static void write_heading(struct top *top)
{
	const struct trf_metric *metric = top->weights.metric;
	uint64_t unresolved = 0;

	for (uint32_t path = 1; path < top->profile->paths.nodes.count; path++)
		if (top->weights.self[path] && is_unresolved(trf_path_function(top->profile, path)))
			unresolved += top->weights.self[path];
	trf_out_string(&top->out, "PMC: [");
	trf_out_name(&top->out, metric->name, "");
	if (strcmp(metric->unit, "count") != 0) {
		trf_out_string(&top->out, " in ");
		trf_out_name(&top->out, metric->unit, "");
	}
	trf_out_format(&top->out,
		       "] Samples: %" PRIu64 " (100.0%%) , %" PRIu64
		       " unresolved\n\n%%SAMP CALLTREE\n",
		       top->weights.inclusive[TRF_ROOT_PATH], unresolved);
}

static void make_word(struct top *top, uint32_t path, const char *previous_image)
{
	const struct trf_function *function = trf_path_function(top->profile, path);
	uint64_t self = top->weights.self[path];
	bool is_hot = trf_is_above(self, top->weights.inclusive[TRF_ROOT_PATH],
				   top->options.threshold_percent);

	top->word.at = top->word.begin;
	if (top->options.skiplink && !is_hot) {
		trf_out_char(&top->word, '.');
		return;
	}
	trf_out_name(&top->word, function->name, "");
	if (*function->image && strcmp(function->image, previous_image) != 0) {
		trf_out_char(&top->word, '@');
		trf_out_name(&top->word, function->image, "");
	}
	if (is_hot)
		trf_out_format(&top->word, "(%.1f%%)", percent(top, self));
}

static bool write_chain(struct top *top, const struct trf_chain *chain)
{
	const char *image = "";
	size_t column = MARGIN - 1;

	for (uint32_t path = chain->path; path; path = top->profile->paths.nodes.items[path].parent)
		if (!TRF_PUSH(&top->frames, path))
			return false;
	trf_out_format(&top->out, "%5.1f", percent(top, chain->cost));
	while (top->frames.count) {
		uint32_t path = top->frames.items[--top->frames.count];

		make_word(top, path, image);
		image = trf_path_function(top->profile, path)->image;

		size_t size = trf_out_size(&top->word);
		if (top->options.width && column >= MARGIN &&
		    column + 1 + size >= top->options.width) {
			trf_out_format(&top->out, "\n%*s", MARGIN - 1, "");
			column = MARGIN - 1;
		}
		trf_out_char(&top->out, ' ');
		trf_out_bytes(&top->out, top->word.begin, size);
		column += 1 + size;
	}
	trf_out_char(&top->out, '\n');
	return !top->word.failure;
}

static enum trf_status write_frame(struct top *top, trf_chains *chains, struct trf_error *error)
{
	TRF_TRY(trf_weights_init(&top->weights, top->profile, top->options.metric, NULL, error));
	if (!trf_chains_find(top->profile, &top->weights, top->options.threshold_percent, chains))
		return trf_no_memory(error);
	write_heading(top);
	TRF_EACH(chain, chains)
		if (!top->out.failure && !write_chain(top, chain))
			return trf_no_memory(error);
	return TRF_OK;
}

enum trf_status trf_write_top(const struct trf_profile *profile,
			      const struct trf_top_options *options, FILE *stream,
			      struct trf_error *error)
{
	struct top top = {.profile = profile, .out.stream = stream};
	trf_chains chains = {0};

	TRF_REQUIRE(profile && stream, error);
	TRF_TAKE_OPTIONS(&top.options, options, error);
	if (!top.options.has_threshold)
		top.options.threshold_percent = DEFAULT_THRESHOLD_PERCENT;
	if (!(top.options.threshold_percent >= 0 && top.options.threshold_percent <= 100))
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"the threshold is a percentage, 0 to 100");

	enum trf_status status = write_frame(&top, &chains, error);
	free(chains.items);
	free(top.frames.items);
	trf_weights_free(&top.weights);
	trf_out_finish(&top.word, NULL);
	TRF_TRY(trf_out_finish(&top.out, status == TRF_OK ? error : NULL));
	return status;
}
