#include "view/calls/call_tree.h"

#include "base/options.h"
#include "query/calls/calls_pass.h"
#include "recording/report.h"

static const struct trf_tree_name *name_of(struct trf_call_tree *tree, uint32_t function)
{
	static const struct trf_tree_name none;
	struct trf_out *text = &tree->name_text;
	struct trf_function_info info;

	while (tree->status == TRF_OK && tree->names.count <= function)
		if (!TRF_PUSH(&tree->names, none))
			tree->status = TRF_ERROR_MEMORY;
	if (tree->status == TRF_OK && !tree->names.items[function].size)
		tree->status = trf_calls_function(tree->calls, function, &info);
	else
		return tree->status == TRF_OK ? &tree->names.items[function] : &none;
	if (tree->status != TRF_OK)
		return &none;

	size_t offset = trf_out_size(text);
	if (tree->options.style == TRF_DUMP_TEXT)
		trf_out_name(text, info.name, "");
	else
		trf_out_json_string(text, info.name);
	if (text->failure) {
		tree->status = TRF_ERROR_MEMORY;
		return &none;
	}
	tree->names.items[function] = (struct trf_tree_name){
		offset, trf_out_size(text) - offset,
		!tree->options.function ||
			trf_wanted_matches(&tree->function, info.name, info.image)};
	return &tree->names.items[function];
}

void trf_call_tree_name(struct trf_call_tree *tree, uint32_t function)
{
	const struct trf_tree_name *name = name_of(tree, function);

	if (name->size)
		trf_out_bytes(&tree->out, tree->name_text.begin + name->offset, name->size);
}

void trf_call_tree_heading(struct trf_call_tree *tree)
{
	const struct trf_thread *thread = tree->first_thread;

	tree->has_heading = true;
	if (tree->options.style != TRF_DUMP_TEXT)
		return;
	trf_out_format(&tree->out, "thread: tid = %" PRId64 ", pid = %" PRId64, thread->tid,
		       thread->pid);
	if (tree->calls->strand)
		trf_out_format(&tree->out, ", strand = %u", tree->calls->strand);
	trf_out_format(&tree->out, "\n%11s %11s %13s  CALL\n", "FIRST ID", "LAST ID", "DURATION");
}

/* A call is written once it has lasted long enough and has something inside it. */
static void announce(struct trf_call_tree *tree, size_t count, uint64_t now)
{
	while (tree->announced < count &&
	       now - tree->open.items[tree->announced].entry.ticks >= tree->min_ticks)
		tree->writer->enter(tree, tree->announced++);
}

static void take_entry(struct trf_call_tree *tree, const struct trf_call_event *event)
{
	if (tree->hidden || (tree->options.depth && tree->open.count == tree->options.depth))
		tree->hidden++;
	else if ((tree->open.count || name_of(tree, event->function)->is_chosen) &&
		 !TRF_PUSH(&tree->open,
			   (struct trf_tree_call){.entry = *event,
						  .thread = tree->thread,
						  .segment_id = event->id,
						  .code_before =
							  trf_call_tree_code_end(tree, event->id)}))
		tree->status = TRF_ERROR_MEMORY;
}

static void take_exit(struct trf_call_tree *tree, const struct trf_call_event *event)
{
	if (tree->hidden || !tree->open.count) {
		tree->hidden -= tree->hidden > 0;
		return;
	}

	size_t depth = tree->open.count - 1;
	bool is_due = tree->announced <= depth &&
		      event->ticks - TRF_LAST(&tree->open)->entry.ticks >= tree->min_ticks;
	if (is_due)
		announce(tree, depth + !tree->writer->whole, event->ticks);
	if (tree->announced > depth)
		tree->writer->exit(tree, tree->announced = depth, event);
	else if (is_due && tree->writer->whole)
		tree->writer->whole(tree, depth, event);
	tree->open.count--;
}

static void take_note(struct trf_call_tree *tree, const struct trf_call_event *event)
{
	bool is_item = event->kind == TRF_CALL_GAP || event->kind == TRF_CALL_EVENT;
	bool is_in_view = (tree->open.count || !tree->options.function) && !tree->hidden;
	bool is_news = event->kind == TRF_CALL_EVENT
			       ? event->code == TRF_EVENT_PTWRITE || tree->options.events
			       : event->kind != TRF_CALL_FREQUENCY;

	/* A gap is never hidden. */
	if (event->kind == TRF_CALL_GAP || (is_in_view && is_news && !tree->min_ticks)) {
		announce(tree, tree->open.count, event->ticks);
		tree->writer->note(tree, tree->announced, event);
	}
	if (!is_item)
		return;
	if (event->id != tree->marks_to)
		tree->marks_from = event->id;
	tree->marks_to = event->id + 1;
	for (size_t depth = tree->open.count;
	     depth-- && tree->open.items[depth].segment_id == event->id;)
		tree->open.items[depth].segment_id++;
}

static enum trf_status set_minimum(struct trf_call_tree *tree, const struct trf_trace *trace,
				   struct trf_error *error)
{
	const struct trf_point *least = &tree->options.min_duration;

	tree->min_ticks = least->kind == TRF_POINT_ID ? least->id : 0;
	if (least->kind != TRF_POINT_TIME)
		return TRF_OK;
	if (!(tree->clock.ns_per_tick > 0))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has no times; give the duration in items, with no unit",
				trace->path);
	tree->min_ticks =
		(uint64_t)TRF_MIN(__builtin_ceil(least->time_ns / tree->clock.ns_per_tick), 0x1p63);
	return TRF_OK;
}

static void begin_thread(struct trf_call_tree *tree, struct trf_calls *calls)
{
	tree->calls = calls;
	tree->first_thread = tree->thread = calls->thread;
	tree->marks_from = tree->marks_to = 0;
	tree->has_heading = false;
	if (!calls->strand)
		trf_call_tree_heading(tree);
}

static bool take(void *context, void *state, struct trf_calls *calls,
		 const struct trf_call_event *events, size_t count)
{
	struct trf_call_tree *tree = context;
	bool *has_begun = state;

	if (!*has_begun)
		begin_thread(tree, calls);
	*has_begun = true;
	if (tree->thread != calls->thread)
		tree->marks_from = tree->marks_to = 0;
	tree->thread = calls->thread;
	for (size_t i = 0; i < count && tree->status == TRF_OK; i++) {
		if (events[i].kind == TRF_CALL_ENTER)
			take_entry(tree, &events[i]);
		else if (events[i].kind == TRF_CALL_EXIT)
			take_exit(tree, &events[i]);
		else if (events[i].kind < TRF_CALL_SWITCH)
			take_note(tree, &events[i]);
	}
	return tree->status == TRF_OK && !tree->out.failure;
}

static bool has_met_function(const struct trf_call_tree *tree)
{
	TRF_EACH(name, &tree->names)
		if (name->is_chosen)
			return true;
	return false;
}

static enum trf_status write_threads(struct trf_call_tree *tree, struct trf_trace *trace,
				     struct trf_error *error)
{
	const struct trf_call_tree_options *options = &tree->options;
	/* With a function, levels count from its calls. */
	struct trf_sieve sieve = {.from_depth = options->function ? 0 : options->depth};
	struct trf_calls_pass pass = {
		.trace = trace,
		.filter = &options->filter,
		.options = {.inlines = options->inlines,
			    .untimed = options->min_duration.kind == TRF_POINT_ID,
			    .monitor = options->monitor},
		.is_serial = true,
		.context = tree,
		.state_size = sizeof(bool),
		.take = take,
	};

	TRF_TRY(trf_wanted_init(&tree->function, options->function, &trace->modules, error));
	TRF_TRY(trf_calls_pass_clock(&pass, &tree->clock, error));
	TRF_TRY(set_minimum(tree, trace, error));
	sieve.below_ticks = tree->min_ticks;
	pass.sieve = tree->min_ticks || sieve.from_depth ? &sieve : NULL;
	if (options->style != TRF_DUMP_TEXT)
		trf_json_begin(&tree->json, NULL, '[');

	enum trf_status status = trf_calls_pass_run(&pass, error);
	if (status == TRF_OK && options->function && !tree->min_ticks && !has_met_function(tree) &&
	    !trf_report_no_function(trace, options->monitor, options->function))
		status = trf_no_memory(error);
	if (options->style != TRF_DUMP_TEXT && status == TRF_OK)
		trf_json_end(&tree->json, ']');
	return tree->out.failure ? TRF_OK : status;
}

enum trf_status trf_write_call_tree(struct trf_trace *trace,
				    const struct trf_call_tree_options *options, FILE *stream,
				    struct trf_error *error)
{
	struct trf_call_tree tree = {.out.stream = stream};

	TRF_REQUIRE(trace && stream, error);
	TRF_TAKE_OPTIONS(&tree.options, options, error);

	const struct trf_prepare_options needs = {.size = sizeof(needs),
						  .stacks = true,
						  .inlines = tree.options.inlines,
						  .monitor = tree.options.monitor};
	TRF_TRY(trf_trace_prepare(trace, &needs, error));

	bool is_text = tree.options.style == TRF_DUMP_TEXT;
	tree.writer = is_text ? &trf_call_tree_text : &trf_call_tree_json;
	tree.json = (struct trf_json_out){.out = &tree.out,
					  .pretty = tree.options.style == TRF_DUMP_PRETTY_JSON};

	enum trf_status status = write_threads(&tree, trace, error);
	trf_wanted_free(&tree.function);
	free(tree.open.items);
	free(tree.names.items);
	trf_out_finish(&tree.name_text, NULL);
	TRF_TRY(trf_out_finish(&tree.out, status == TRF_OK ? error : NULL));
	return status;
}
