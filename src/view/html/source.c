/* Costs by source line, with the text of the lines around those that ran. */
#include "binary/space/describe.h"
#include "query/profile/addresses.h"
#include "view/html/report.h"
#include "view/source_text.h"

#include <limits.h>

enum { LINES = 20000, CONTEXT_LINES = 3, LARGEST_FILE = 2 << 20, TEXT_BYTES = 1 << 20 };

struct line {
	const char *path, *function;
	struct trf_module *module;
	const uint8_t *md5;
	uint32_t number;
	uint64_t cost;
};

struct file {
	const struct line *first, *end;
	uint64_t cost;
};

struct listing {
	struct trf_report *report;
	TRF_VECTOR(struct line) lines;
	TRF_VECTOR(struct file) files;
	uint64_t threshold, with_lines;
	size_t text_bytes;
};

static int by_place(const struct line *a, const struct line *b)
{
	int paths = a->path == b->path ? 0 : strcmp(a->path, b->path);

	return paths ? paths : TRF_ORDER(a->number, b->number);
}

/* A line's costliest instruction comes first, and gives the line its function. */
static int by_place_and_cost(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	int places = by_place(a, b);

	if (places)
		return places;
	return a->cost != b->cost ? TRF_ORDER(b->cost, a->cost) : strcmp(a->function, b->function);
}

static int by_falling_cost(const void *left, const void *right)
{
	const struct file *a = left, *b = right;

	return a->cost != b->cost ? TRF_ORDER(b->cost, a->cost) : TRF_ORDER(a->first, b->first);
}

static bool find_lines(struct listing *listing, const trf_address_costs *addresses)
{
	struct trf_description at;
	size_t kept = 0;

	TRF_EACH(address, addresses) {
		const char *name;

		if (!trf_describe_vaddr(address->module, address->vaddr, &at) ||
		    !trf_describe_function(&at, &name))
			return false;
		if (at.source.path && at.source.line &&
		    !TRF_PUSH(&listing->lines,
			      (struct line){at.source.path, name ? name : "", address->module,
					    at.source.md5, at.source.line, address->cost}))
			return false;
	}
	TRF_SORT(&listing->lines, by_place_and_cost);
	TRF_EACH(line, &listing->lines) {
		listing->with_lines += line->cost;
		if (kept && !by_place(line, &listing->lines.items[kept - 1]))
			listing->lines.items[kept - 1].cost += line->cost;
		else
			listing->lines.items[kept++] = *line;
	}
	listing->lines.count = kept;
	return true;
}

static bool find_files(struct listing *listing)
{
	uint64_t *costs = calloc(listing->lines.count + 1, sizeof(*costs));

	if (!costs)
		return false;
	for (size_t i = 0; i < listing->lines.count; i++)
		costs[i] = listing->lines.items[i].cost;
	listing->threshold = trf_report_fit(costs, listing->lines.count, LINES);
	free(costs);
	TRF_EACH(line, &listing->lines) {
		if ((!listing->files.count || strcmp(line[-1].path, line->path) != 0) &&
		    !TRF_PUSH(&listing->files, (struct file){.first = line}))
			return false;
		TRF_LAST(&listing->files)->end = line + 1;
		TRF_LAST(&listing->files)->cost += line->cost;
	}
	TRF_SORT(&listing->files, by_falling_cost);
	return true;
}

/*
 * A line table can name any file, such as a key, and reports are passed around. Links are followed.
 */
static bool is_source(const char *path)
{
	static const char ENDINGS[] =
		" c h cc hh cp cpp hpp cxx hxx c++ h++ tcc inc inl ipp tpp def cppm ixx cu cuh m mm s asm rs go d"
		" zig swift nim cr odin v hs ml pyx pxd vala f for f77 f90 f95 f03 f08 adb ads pas pp y yy l ll ";
	char real[PATH_MAX], wanted[16];

	if (!realpath(path, real))
		return false;

	const char *dot = strrchr(trf_path_name(real), '.');
	if (!dot) /* As C++'s standard headers. */
		return strstr(real, "/include/");
	return snprintf(wanted, sizeof(wanted), " %s ", dot + 1) < (int)sizeof(wanted) &&
	       !strchr(dot, ' ') && strcasestr(ENDINGS, wanted);
}

/* Why a file's text stays out of the report, or NULL. */
static const char *objection(const struct listing *listing, const struct trf_source_text *source)
{
	const struct trf_file *file = &source->file;

	if (source->change)
		return source->change;
	if (!file->path)
		return "it was not found, or is not a regular file";
	if (!is_source(file->path))
		return "it does not have the name of a source file";
	if (file->size > LARGEST_FILE)
		return "it is larger than 2 MiB";
	if (file->size && memchr(file->data, 0, file->size))
		return "it is not text";
	return listing->text_bytes < TEXT_BYTES ? NULL : "costlier files have filled the report";
}

/* Pairs of a line's number and its text. */
static void put_text(struct listing *listing, const struct file *file,
		     const struct trf_source_text *source)
{
	struct trf_json_out *json = &listing->report->json;
	char text[TRF_SOURCE_LINE_SIZE];
	uint64_t next = 1;

	trf_json_begin(json, "text", '[');
	for (const struct line *line = file->first; line < file->end; line++) {
		uint64_t last =
			TRF_MIN((uint64_t)line->number + CONTEXT_LINES, source->starts.count);

		if (line->cost < listing->threshold || line->number > last)
			continue;
		next = TRF_MAX(next, line->number - TRF_MIN(line->number, CONTEXT_LINES));
		for (; next <= last && listing->text_bytes < TEXT_BYTES; next++) {
			size_t before = trf_out_size(json->out);

			trf_source_text_line(source, next, text);
			trf_json_put_number(json, NULL, next);
			trf_json_put_string(json, NULL, text);
			listing->text_bytes += trf_out_size(json->out) - before;
		}
	}
	trf_json_end(json, ']');
}

/* A line is: its number, its cost, and its function's name. */
static bool put_file(struct listing *listing, const struct file *file)
{
	struct trf_report *report = listing->report;
	struct trf_source_text source;

	trf_json_begin(&report->json, NULL, '{');
	trf_json_put_string(&report->json, "path", file->first->path);
	trf_json_put_number(&report->json, "cost", file->cost);
	trf_json_begin(&report->json, "lines", '[');
	for (const struct line *line = file->first; line < file->end; line++)
		if (line->cost >= listing->threshold)
			TRF_REPORT_PUT(report, line->number, line->cost,
				       trf_report_name(report, line->function, line->module->name));
	trf_json_end(&report->json, ']');

	bool has_memory = trf_source_text_open(
		&source, &(struct trf_description){
				 file->first->module,
				 .source = {.path = file->first->path, .md5 = file->first->md5}});
	const char *absent = objection(listing, &source);
	has_memory = has_memory && (absent || trf_source_text_index(&source));
	if (absent)
		trf_json_put_string(&report->json, "absent", absent);
	else
		put_text(listing, file, &source);
	trf_source_text_close(&source);
	trf_json_end(&report->json, '}');
	return has_memory;
}

static enum trf_status put_listing(struct listing *listing, const trf_address_costs *addresses,
				   const char *metric, uint64_t total, struct trf_error *error)
{
	struct trf_json_out *json = &listing->report->json;

	if (!find_lines(listing, addresses) || !find_files(listing))
		return trf_no_memory(error);
	if (!listing->files.count)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"no code that ran has a line table; build it with -g");
	trf_json_put_string(json, "metric", metric);
	trf_json_put_number(json, "total", total);
	trf_json_put_number(json, "withLines", listing->with_lines);
	trf_json_put_number(json, "threshold", listing->threshold);
	trf_json_put_number(json, "context", CONTEXT_LINES);
	trf_json_begin(json, "files", '[');
	TRF_EACH(file, &listing->files)
		if (file->cost >= listing->threshold && !put_file(listing, file))
			return trf_no_memory(error);
	trf_json_end(json, ']');
	return TRF_OK;
}

enum trf_status trf_report_put_source(struct trf_report *report, const trf_address_costs *addresses,
				      const char *metric, uint64_t total, struct trf_error *error)
{
	struct listing listing = {.report = report};
	enum trf_status status = put_listing(&listing, addresses, metric, total, error);

	free(listing.lines.items);
	free(listing.files.items);
	return status;
}

enum trf_status trf_report_source(struct trf_report *report, struct trf_error *error)
{
	struct trf_profile_options options = *report->part;
	uint64_t total = report->sides->inclusive[TRF_ROOT_PATH];
	trf_address_costs own = {0};
	const trf_address_costs *addresses = report->addresses ? report->addresses : &own;

	/* Items are counted by address, whatever the rest of the report measures. */
	options.metric = report->sides->metric->name;
	if (trf_source_of_metric(report->trace, &options)->finest == TRF_STREAM_ITEMS)
		options.metric = "instructions";

	enum trf_status status =
		report->addresses ? TRF_OK
				  : trf_trace_address_costs(report->trace, &options, &own, error);
	if (options.metric != report->sides->metric->name) {
		total = 0;
		TRF_EACH(address, addresses)
			total += address->cost;
	}
	if (status == TRF_OK && !addresses->count)
		status = trf_fail(error, TRF_ERROR_UNAVAILABLE, "no known code ran in this part");
	if (status == TRF_OK)
		status = trf_report_put_source(report, addresses, options.metric, total, error);
	free(own.items);
	return status;
}
