#include "fuzz/views.h"

#include "base/error.h"
#include "base/file.h"
#include "base/vector.h"

#include <err.h>
#include <string.h>

struct viewing {
	const struct target *target;
	struct trf_trace *trace;
	FILE *stream;
	struct trf_error *error;
	unsigned variant;
};

static enum trf_status export_as(struct viewing *at, const char *format,
				 struct trf_profile_options part, uint64_t max_bytes)
{
	struct trf_export_options options = {sizeof(options), format, .max_bytes = max_bytes};

	part.size = sizeof(part);
	return trf_export_trace(at->trace, &part, &options, at->stream, at->error);
}

static enum trf_status folded(struct viewing *at)
{
	static const struct trf_profile_options parts[] = {
		{0},
		{.metric = "time"},
		{.metric = "calls", .inlines = true},
		{.metric = "samples", .filter = {.has_cpu = true}},
		{.filter = {.from = {TRF_POINT_ID, 3, 0}, .to = {TRF_POINT_TIME, 0, 2500}}},
		{.metric = "time", .filter.from = {TRF_POINT_TIME, 0, 20}},
	};

	return export_as(at, "folded", parts[at->variant], 0);
}

static enum trf_status export(struct viewing *at) {
	return export_as(at, trf_export_format(at->variant + 1)->name,
			 (struct trf_profile_options){0}, 6000);
}

static enum trf_status info(struct viewing *at)
{
	struct trf_info_options options = {sizeof(options), .json = at->variant};

	return trf_write_info(at->trace, &options, at->stream, at->error);
}

static enum trf_status calls(struct viewing *at)
{
	struct trf_call_tree_options options = {sizeof(options), at->variant, .events = true};

	return trf_write_call_tree(at->trace, &options, at->stream, at->error);
}

static enum trf_status account(struct viewing *at)
{
	struct trf_account_options options = {sizeof(options), .slowest = 3};
	struct trf_account_view view = {sizeof(view), at->variant, .histograms = !at->variant};
	struct trf_account *result;

	TRF_TRY(trf_account_from_trace(at->trace, &options, &result, at->error));

	enum trf_status status = trf_write_account(result, &view, at->stream, at->error);
	trf_account_free(result);
	return status;
}

static enum trf_status top(struct viewing *at)
{
	struct trf_top_options options = {sizeof(options), .view = at->variant, .width = 80,
					  .trace = at->trace};
	struct trf_profile *profile;
	struct trf_frame_name leaf = {0};
	size_t depth;

	TRF_TRY(trf_profile_from_trace(at->trace, NULL, &profile, at->error));
	trf_profile_expand_path(profile, trf_profile_path_count(profile) - 1, &leaf, 1, &depth);
	options.subject.name = leaf.function;

	enum trf_status status = trf_write_top(profile, &options, at->stream, at->error);
	trf_profile_free(profile);
	return status;
}

static enum trf_status diff(struct viewing *at)
{
	struct trf_profile *profile, *merged = NULL;
	struct trf_diff *changes = NULL;

	TRF_TRY(trf_profile_all_from_trace(at->trace, NULL, &profile, at->error));

	const struct trf_profile *twice[] = {profile, profile};
	enum trf_status status = trf_profile_merge(twice, 2, NULL, &merged, at->error);
	if (status == TRF_OK)
		status = trf_diff_profiles(profile, merged, NULL, &changes, at->error);
	if (status == TRF_OK)
		status = at->variant ? trf_write_diff_html(changes, at->stream, at->error)
				     : trf_write_diff(changes, NULL, at->stream, at->error);
	trf_diff_free(changes);
	trf_profile_free(merged);
	trf_profile_free(profile);
	return status;
}

static enum trf_status find(struct viewing *at, struct trf_cursor *cursor)
{
	struct trf_query query = {sizeof(query), TRF_QUERY_FUNCTION, .text = "c"};
	struct trf_dump_options options = {.size = sizeof(options)};

	TRF_TRY(trf_search_open(at->trace, &query, &options.search, at->error));

	enum trf_status status = trf_write_dump(cursor, &options, at->stream, at->error);
	trf_search_close(options.search);
	return status;
}

static enum trf_status with_cursor(struct viewing *at, struct trf_cursor *cursor)
{
	struct trf_dump_options options = {sizeof(options), at->variant, 2000, .events = true,
					   .time = true};

	if (at->variant == 2)
		return trf_write_stack(cursor, NULL, at->stream, at->error);
	if (at->variant == 3)
		return find(at, cursor);
	trf_cursor_set_forwards(cursor, at->variant);
	trf_cursor_seek(cursor, 0, at->variant ? TRF_SEEK_START : TRF_SEEK_END);
	return trf_write_dump(cursor, &options, at->stream, at->error);
}

static enum trf_status items(struct viewing *at)
{
	for (size_t i = 0; i < TRF_MIN(trf_trace_thread_count(at->trace), 4); i++) {
		struct trf_cursor *cursor;

		TRF_TRY(trf_cursor_open(trf_trace_thread(at->trace, i), &cursor, at->error));

		enum trf_status status = with_cursor(at, cursor);
		trf_cursor_close(cursor);
		TRF_TRY(status);
	}
	return TRF_OK;
}

static enum trf_status records(struct viewing *at)
{
	struct trf_records_options options = {sizeof(options), .json = at->variant};

	return trf_write_records(at->trace, &options, at->stream, at->error);
}

static enum trf_status feed(struct viewing *at, struct trf_live *live, const struct trf_file *file)
{
	struct trf_profile *profile;

	for (size_t done = 0, size = 1; size && !trf_live_has_ended(live); done += size) {
		size = TRF_MIN(file->size - done, 333);
		TRF_TRY(trf_live_feed(live, file->data + done, size, at->error));
	}
	TRF_TRY(trf_live_profile(live, NULL, TRF_LIVE_ALL, &profile, at->error));

	enum trf_status status = trf_write_top(profile, NULL, at->stream, at->error);
	trf_profile_free(profile);
	return status;
}

static enum trf_status live(struct viewing *at)
{
	struct trf_open_options options = target_options(at->target);
	struct trf_live *input = NULL;
	struct trf_file file;

	TRF_TRY(trf_file_open(at->target->input, &file, at->error));

	enum trf_status status = trf_live_open(file.path, &options, NULL, &input, at->error);
	if (status == TRF_OK && at->target->is_live && file.size)
		status = feed(at, input, &file);
	trf_live_close(input);
	trf_file_close(&file);
	return status;
}

static const struct view {
	enum trf_status (*write)(struct viewing *at);
	unsigned variants; /* 0 is one for each export format but the first. */
	__typeof__(trf_trace_open) *open;
} views[] = {
	{folded, 6, trf_trace_open},  {export, 0, trf_trace_open},
	{info, 2, trf_trace_open},    {calls, 2, trf_trace_open},
	{account, 3, trf_trace_open}, {top, TRF_TOP_TREE + 1, trf_trace_open},
	{diff, 2, trf_trace_open},    {items, 4, trf_trace_open},
	{live, 1, trf_records_open},  {records, 2, trf_records_open},
};

static size_t variant_count(const struct view *view)
{
	size_t count = view->variants;

	while (!view->variants && trf_export_format(count + 1))
		count++;
	return count;
}

size_t view_count(void)
{
	size_t count = 0;

	for (size_t i = 0; i < TRF_COUNT(views); i++)
		count += variant_count(&views[i]);
	return count;
}

/* Leaves @p *number as the variant. */
static const struct view *find_view(size_t *number)
{
	const struct view *view = views;

	for (; *number >= variant_count(view); view++)
		*number -= variant_count(view);
	return view;
}

bool view_varies(size_t view)
{
	return find_view(&view)->write == info;
}

void view_run(const struct target *target, size_t number, struct outcome *outcome)
{
	struct trf_open_options options = target_options(target);
	struct viewing at = {target, .error = &outcome->error,
			     .stream = fmemopen(outcome->text, sizeof(outcome->text), "w")};
	const struct view *view = find_view(&number);
	const char *warning;

	if (!at.stream)
		err(EXIT_FAILURE, "fmemopen");
	at.variant = number;
	*outcome->error.message = *outcome->warnings = 0;
	outcome->error.status = view->open(target->input, &options, &at.trace, at.error);
	if (at.trace)
		outcome->error.status = view->write(&at);
	if (outcome->error.status != TRF_OK && !*outcome->error.message)
		abort(); /* A failure must say why. */
	for (outcome->warning_count = 0;
	     (warning = trf_trace_warning(at.trace, outcome->warning_count));
	     outcome->warning_count++) {
		size_t used = strlen(outcome->warnings);

		snprintf(outcome->warnings + used, sizeof(outcome->warnings) - used, "%s\n",
			 warning);
	}
	outcome->size = ftell(at.stream);
	fclose(at.stream);
	trf_trace_close(at.trace);
}
