/* What all views of `top` do alike: the weights, the heading, and a frame of text. */
#include "base/options.h"
#include "binary/space/wanted.h"
#include "profile/hiding.h"
#include "view/cost_text.h"
#include "view/top/rows.h"

static const struct trf_top_view_kind *const kinds[] = {
	[TRF_TOP_CALLTREE] = &trf_top_calltree, [TRF_TOP_CALLGRAPH] = &trf_top_callgraph,
	[TRF_TOP_FLAT] = &trf_top_flat,		[TRF_TOP_THREADS] = &trf_top_threads,
	[TRF_TOP_CALLERS] = &trf_top_callers,	[TRF_TOP_SOURCE] = &trf_top_source,
	[TRF_TOP_ASSEMBLY] = &trf_top_assembly, [TRF_TOP_TREE] = &trf_top_tree,
};

static void release(struct trf_top *top)
{
	free(top->outermost);
	trf_weights_free(&top->weights);
	free(top->addresses.items);
	free(top->call_sites.items);
	trf_hiding_free(top->part);
	trf_outline_free(&top->outline);
	trf_map_free(&top->folds);
	free(top->short_names);
	free(top->name_places);
	free(top->functions.items);
	trf_out_finish(&top->hidden, NULL);
	trf_out_finish(&top->hidden_note, NULL);
	trf_chains_free(&top->chains);
	free(top->entries.items);
	free(top->callers.items);
	free(top->words.items);
	free(top->frames.items);
	trf_out_finish(&top->heading, NULL);
	trf_out_finish(&top->titles, NULL);
	trf_out_finish(&top->texts, NULL);
	trf_out_finish(&top->spelling, NULL);
}

enum trf_status trf_top_open(const struct trf_profile *profile, struct trf_top **out,
			     struct trf_error *error)
{
	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(profile, error);

	struct trf_top *top = calloc(1, sizeof(*top));
	/* This is found now, so that changing views on a screen does not have to wait for it. */
	if (!top || !(top->outermost = trf_paths_outermost(profile))) {
		free(top);
		return trf_no_memory(error);
	}
	top->whole = top->profile = profile;
	*out = top;
	return TRF_OK;
}

void trf_top_close(struct trf_top *top)
{
	if (top)
		release(top);
	free(top);
}

/* [unknown], a binary's name in brackets, or an address. */
static bool is_unresolved(const struct trf_function *function)
{
	if (*function->image)
		return *function->name == '[';
	return !strncmp(function->name, "0x", 2) || !strcmp(function->name, "[unknown]");
}

static bool count_unresolved(struct trf_top *top)
{
	const struct trf_profile *profile = top->profile;
	bool *unresolved = calloc(profile->functions.count + 1, sizeof(*unresolved));

	if (!unresolved)
		return false;
	for (size_t i = 0; i < profile->functions.count; i++)
		unresolved[i] = is_unresolved(&profile->functions.items[i]);
	top->unresolved = 0;
	for (uint32_t path = 1; path < profile->paths.nodes.count; path++)
		top->unresolved += top->weights.self[path] *
				   unresolved[profile->paths.nodes.items[path].function];
	free(unresolved);
	return true;
}

static bool is_asked_for(const struct trf_function *function, struct trf_top_function exact,
			 const struct trf_wanted *wanted)
{
	if (exact.image)
		return !strcmp(function->name, exact.name) && !strcmp(function->image, exact.image);
	return trf_wanted_matches(wanted, function->name, function->image);
}

/* A name can be given as the views show it. */
static bool find_by_short_name(const struct trf_top *top, const char *name,
			       const struct trf_function_cost *costs, uint32_t *found)
{
	for (uint32_t i = 0; i < top->profile->functions.count; i++) {
		bool is_it;

		if (!trf_top_is_short_for(name, top->profile->functions.items[i].name, &is_it))
			return false;
		if (is_it &&
		    (*found == TRF_NO_FUNCTION || costs[i].inclusive > costs[*found].inclusive))
			*found = i;
	}
	return true;
}

/* Of those that match, the costliest. */
static enum trf_status find_function(const struct trf_top *top, struct trf_top_function asked,
				     uint32_t *found, struct trf_error *error)
{
	struct trf_trace *trace = top->options.trace;
	struct trf_function_cost *costs = NULL;
	struct trf_wanted wanted;

	*found = TRF_NO_FUNCTION;
	if (!asked.name)
		return TRF_OK;

	enum trf_status status = trf_wanted_init(&wanted, asked.image ? NULL : asked.name,
						 trace ? &trace->modules : NULL, error);
	if (status == TRF_OK &&
	    !(costs = trf_function_costs(top->profile, &top->weights, top->outermost)))
		status = trf_no_memory(error);
	for (uint32_t i = 0; costs && i < top->profile->functions.count; i++)
		if (is_asked_for(&top->profile->functions.items[i], asked, &wanted) &&
		    (*found == TRF_NO_FUNCTION || costs[i].inclusive > costs[*found].inclusive))
			*found = i;
	if (costs && *found == TRF_NO_FUNCTION && !asked.image &&
	    !find_by_short_name(top, asked.name, costs, found))
		status = trf_no_memory(error);
	free(costs);
	trf_wanted_free(&wanted);
	if (status != TRF_OK || *found != TRF_NO_FUNCTION)
		return status;
	return trf_profile_refuse_function(top->profile, "the profile has no", asked.name, error);
}

static bool is_same_filter(const struct trf_filter *a, const struct trf_filter *b)
{
	return a->has_pid == b->has_pid && a->pid == b->pid && a->has_tid == b->has_tid &&
	       a->tid == b->tid;
}

static enum trf_status load_weights(struct trf_top *top, struct trf_error *error)
{
	const struct trf_top_options *options = &top->options;
	const struct trf_profile *profile = top->profile;
	uint32_t metric, zoom;

	TRF_TRY(trf_profile_find_metric(profile, options->metric, &metric, error));

	bool is_loaded = top->weights.metric == &profile->metrics.items[metric] &&
			 is_same_filter(&top->filter, &options->filter);
	bool is_fresh = !top->weights.metric;
	top->has_addresses &= is_loaded;
	top->has_call_sites &= is_loaded;
	if (is_fresh) {
		trf_weights_free(&top->weights);
		TRF_TRY(trf_weights_init(&top->weights, profile, options->metric, &options->filter,
					 error));
		top->zoom = TRF_NO_FUNCTION;
	}

	enum trf_status status = find_function(top, options->zoom, &zoom, error);
	if (is_loaded && zoom == top->zoom)
		return status;
	if (!is_fresh && (!is_loaded || top->zoom != TRF_NO_FUNCTION))
		TRF_TRY(trf_weights_load(&top->weights, profile, options->metric, &options->filter,
					 error));
	if (zoom != TRF_NO_FUNCTION && !trf_weights_focus(&top->weights, profile, zoom))
		return trf_no_memory(error);
	top->zoom = zoom;
	top->filter = options->filter;
	top->total = top->weights.inclusive[TRF_ROOT_PATH];
	return count_unresolved(top) ? status : trf_no_memory(error);
}

/* The share is of all threads and stacks, and for hwpmc of all counters, as in pmcstat. */
static void write_heading(struct trf_top *top)
{
	const struct trf_metric *metric = top->weights.metric;
	const struct trf_metric *event = trf_metric_event(top->profile, metric);
	bool counts_samples = event && strcmp(event->unit, TRF_UNIT_EVENTS) != 0;
	double all = counts_samples ? 0 : (double)metric->total;

	TRF_EACH(other, &top->profile->metrics)
		if (counts_samples && !strcmp(other->unit, event->unit))
			all += (double)other->total;
	trf_out_string(&top->heading, "PMC: [");
	trf_out_name(&top->heading, event ? event->name : metric->name, "");
	if (!counts_samples && !trf_is_count(metric->unit)) {
		trf_out_string(&top->heading, " in ");
		trf_out_name(&top->heading, metric->unit, "");
	}
	trf_out_format(&top->heading, "] Samples: %s (%.1f%%) , %s unresolved",
		       trf_cost_text(metric->unit, top->total, false).text,
		       all > 0 ? 100 * (double)top->total / all : 100,
		       trf_cost_text(metric->unit, top->unresolved, false).text);
	if (top->part)
		trf_out_bytes(&top->heading, top->hidden_note.begin,
			      trf_out_size(&top->hidden_note));
}

static enum trf_status arrange(struct trf_top *top, struct trf_error *error)
{
	struct trf_top_options *options = &top->options;
	bool has_subject = options->view >= TRF_TOP_CALLERS && options->view <= TRF_TOP_ASSEMBLY;

	if (!options->has_threshold)
		options->threshold_percent = TRF_TOP_THRESHOLD_PERCENT;
	if (!(options->threshold_percent >= 0 && options->threshold_percent <= 100))
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"the threshold is a percentage, 0 to 100");
	if ((size_t)options->view >= TRF_COUNT(kinds) || (has_subject && !options->subject.name))
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"the view is unknown, or needs a function to show");
	if (!trf_top_hide(top))
		return trf_no_memory(error);
	if (!top->outermost && (options->view != TRF_TOP_CALLTREE || options->zoom.name) &&
	    !(top->outermost = trf_paths_outermost(top->profile)))
		return trf_no_memory(error);
	top->kind = kinds[options->view];
	trf_out_string(&top->titles, top->kind->titles);
	TRF_TRY(load_weights(top, error));
	write_heading(top);
	if (has_subject)
		TRF_TRY(find_function(top, options->subject, &top->subject, error));
	TRF_TRY(top->kind->arrange(top, error));
	if (!trf_top_choose_names(top) || top->heading.failure || top->titles.failure ||
	    top->texts.failure)
		return trf_no_memory(error);
	top->row_count =
		options->view == TRF_TOP_CALLTREE ? top->chains.all.count : top->entries.count;
	return TRF_OK;
}

enum trf_status trf_top_arrange(struct trf_top *top, const struct trf_top_options *options,
				struct trf_error *error)
{
	TRF_REQUIRE(top, error);
	top->row_count = top->entries.count = top->callers.count = 0;
	TRF_TAKE_OPTIONS(&top->options, options, error);
	trf_outline_free(&top->outline);
	top->heading.at = top->heading.begin;
	top->titles.at = top->titles.begin;
	top->texts.at = top->texts.begin;

	enum trf_status status = arrange(top, error);
	trf_out_char(&top->heading, 0);
	trf_out_char(&top->titles, 0);
	return status;
}

const char *trf_top_heading(const struct trf_top *top)
{
	return top && top->heading.begin && !top->heading.failure ? top->heading.begin : "";
}

const char *trf_top_titles(const struct trf_top *top)
{
	return top && top->titles.begin && !top->titles.failure ? top->titles.begin : "";
}

size_t trf_top_row_count(const struct trf_top *top)
{
	return top ? top->row_count : 0;
}

const char *trf_top_metric(const struct trf_top *top, size_t index)
{
	if (!top)
		return NULL;
	TRF_EACH(metric, &top->profile->metrics) {
		const struct trf_metric *event = trf_metric_event(top->profile, metric);

		if ((!event || event == metric || !strcmp(event->unit, TRF_UNIT_EVENTS)) &&
		    !index--)
			return metric->name;
	}
	return NULL;
}

bool trf_top_end_word(struct trf_top *top, double percent, uint32_t function)
{
	struct trf_top_word word = {.percent = percent};

	if (function != TRF_NO_FUNCTION)
		word.function =
			(struct trf_top_function){top->profile->functions.items[function].name,
						  top->profile->functions.items[function].image};
	trf_out_char(&top->spelling, 0);
	return TRF_PUSH(&top->words, word);
}

bool trf_top_put_percent(struct trf_top *top, double percent)
{
	trf_out_format(&top->spelling, "%5.1f", percent);
	return trf_top_end_word(top, percent, TRF_NO_FUNCTION);
}

bool trf_top_put_name(struct trf_top *top, const char *name, unsigned width, uint32_t function)
{
	struct trf_top_label label = {&function, 1, .room = trf_top_line_room(top)};
	size_t start = trf_out_size(&top->spelling), length = 0;

	if (name)
		trf_out_name(&top->spelling, name, "");
	else if (!trf_top_write_label(top, &label))
		return false;
	for (size_t i = start; i < trf_out_size(&top->spelling); i++)
		length += (top->spelling.begin[i] & 0xc0) != 0x80;
	for (; length < width; length++)
		trf_out_char(&top->spelling, ' ');
	return trf_top_end_word(top, 0, function);
}

enum trf_status trf_top_row(struct trf_top *top, size_t index, struct trf_top_row *row)
{
	if (!top || !row)
		return TRF_ERROR_ARGUMENT;
	if (index >= top->row_count)
		return TRF_ERROR_NO_ITEM;
	top->row = (struct trf_top_row){.columns = top->kind->columns};
	top->words.count = 0;
	top->spelling.at = top->spelling.begin;
	if (!top->kind->spell(top, index) || top->spelling.failure)
		return TRF_ERROR_MEMORY;

	const char *text = top->spelling.begin;
	TRF_EACH(word, &top->words) {
		word->text = text;
		text += strlen(text) + 1;
	}
	*row = top->row;
	row->words = top->words.items;
	row->count = top->words.count;
	return TRF_OK;
}

static void write_row(struct trf_out *out, const struct trf_top_row *row, unsigned width)
{
	size_t column = 0;

	for (size_t i = 0; i < row->count; i++) {
		size_t size = strlen(row->words[i].text);

		if (width && i >= row->columns && column >= TRF_TOP_MARGIN &&
		    column + 1 + size >= width) {
			trf_out_format(out, "\n%*s", TRF_TOP_MARGIN - 1, "");
			column = TRF_TOP_MARGIN - 1;
		}
		if (i)
			trf_out_char(out, ' ');
		trf_out_bytes(out, row->words[i].text, size);
		column += (i > 0) + size;
	}
	trf_out_char(out, '\n');
}

static enum trf_status write_frame(struct trf_top *top, const struct trf_top_options *options,
				   struct trf_out *out, struct trf_error *error)
{
	struct trf_top_row row;

	TRF_TRY(trf_top_arrange(top, options, error));
	trf_out_string(out, trf_top_heading(top));
	trf_out_string(out, "\n\n");
	trf_out_string(out, trf_top_titles(top));
	trf_out_char(out, '\n');
	for (size_t i = 0; i < top->row_count && !out->failure; i++) {
		if (trf_top_row(top, i, &row) != TRF_OK)
			return trf_no_memory(error);
		write_row(out, &row, top->options.width);
	}
	return TRF_OK;
}

enum trf_status trf_write_top(const struct trf_profile *profile,
			      const struct trf_top_options *options, FILE *stream,
			      struct trf_error *error)
{
	struct trf_top top = {.whole = profile, .profile = profile};
	struct trf_out out = {.stream = stream};

	TRF_REQUIRE(profile && stream, error);

	enum trf_status status = write_frame(&top, options, &out, error);
	release(&top);
	TRF_TRY(trf_out_finish(&out, status == TRF_OK ? error : NULL));
	return status;
}
