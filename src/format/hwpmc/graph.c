/* pmcstat's -G text: for each counter, a tree from the sampled functions out to their callers. */
#include "format/reading/format.h"
#include "source/samples/result.h"
#include "source/text.h"

#include <ctype.h>
#include <stdio.h>

struct line {
	const char *text, *end; /* Without the space around it. */
	size_t offset, indent;
};

/* A function on the way from a root to the current line. */
struct open_node {
	uint32_t function;
	uint64_t unclaimed; /* Samples that no caller has taken so far: their chains end here. */
};

struct parser {
	struct trf_trace *trace;
	struct trf_collector *collector; /* NULL while the file is only checked. */
	trf_counters *counters;
	size_t sections, margin;
	TRF_VECTOR(struct open_node) open; /* The first stands for the section. */
	char *path; /* The last path seen. A line with no path has this one. */
};

/* Passes over empty ones. */
static bool next_line(struct trf_reader *file, struct line *line)
{
	struct trf_line trimmed;

	for (size_t offset = file->offset; trf_text_line(file, &trimmed); offset = file->offset) {
		*line = (struct line){trimmed.text, trimmed.text + trimmed.size, offset,
				      trimmed.text - (const char *)file->data - offset};
		if (trimmed.size)
			return true;
	}
	return false;
}

/* The number after @p bracket, followed by @p ending. Returns what comes next, or NULL. */
static const char *parse_count(const char *bracket, const char *end, const char *ending,
			       uint64_t *count)
{
	const char *at = bracket ? bracket + 1 : end;

	for (*count = 0; at < end && isdigit((unsigned char)*at) && *count <= INT64_MAX / 10; at++)
		*count = *count * 10 + (*at - '0');
	return bracket && at > bracket + 1 && (size_t)(end - at) >= strlen(ending) &&
			       !memcmp(at, ending, strlen(ending))
		       ? at + strlen(ending)
		       : NULL;
}

/* "@ event [N samples]". Returns the end of the event's name, or NULL. */
static const char *parse_heading(const struct line *line, uint64_t *count)
{
	const char *bracket = memrchr(line->text, '[', line->end - line->text);

	return bracket && bracket - line->text >= 4 && !memcmp(line->text, "@ ", 2) &&
			       parse_count(bracket, line->end, " samples]", count) == line->end
		       ? bracket - 1
		       : NULL;
}

static bool close_nodes(struct parser *parser, size_t kept)
{
	for (; parser->open.count > kept; parser->open.count--) {
		uint64_t count = TRF_LAST(&parser->open)->unclaimed;

		if (!count || !parser->collector)
			continue;

		/* pmcstat prints the last counter first. */
		struct trf_sample sample = {*parser->trace->threads.items,
					    parser->counters->count - parser->sections,
					    {count, count}};
		if (!trf_collector_wants(parser->collector, sample.thread, TRF_NO_CPU, NAN))
			continue;
		for (size_t i = 1; i < parser->open.count; i++)
			if (!TRF_PUSH(&parser->collector->batch.functions,
				      parser->open.items[i].function))
				return false;
		if (!trf_collector_end(parser->collector, &sample, (struct trf_layout){0}, 0))
			return false;
	}
	return true;
}

static bool start_section(struct parser *parser, const struct line *line, const char *name_end,
			  uint64_t count)
{
	struct trf_counter counter = {0};

	if (!close_nodes(parser, 0))
		return false;
	parser->sections++;
	parser->margin = line->indent;
	if (!parser->collector) {
		snprintf(counter.name, sizeof(counter.name), "%.*s",
			 (int)TRF_MIN(name_end - line->text - 2, 256), line->text + 2);
		(*parser->trace->threads.items)->samples += count;
		if (!TRF_PUSH(parser->counters, counter))
			return false;
	}
	return TRF_PUSH(&parser->open, (struct open_node){.unclaimed = count});
}

/* "name" or "name @ path". */
static bool name_node(struct parser *parser, const char *text, const char *end, uint32_t *function)
{
	struct trf_profile *profile = parser->collector->resolver.profile;
	const char *sign = memmem(text, end - text, " @ ", 3);

	if (sign) {
		free(parser->path);
		parser->path = strndup(sign + 3, end - sign - 3);
		if (!parser->path)
			return false;
		if (!strcmp(parser->path, "unknown"))
			*parser->path = 0;
	}

	const char *path = parser->path ? parser->path : "";
	char *name = strndup(text, (sign ? sign : end) - text);
	bool has_memory = name &&
			  (!sign || trf_profile_add_file(profile, trf_path_name(path), path)) &&
			  trf_profile_function(profile, name, trf_path_name(path), function);
	free(name);
	return has_memory;
}

static enum trf_status read_node(struct parser *parser, const struct line *line,
				 struct trf_error *error)
{
	const char *bracket = memchr(line->text, '[', line->end - line->text);
	size_t depth = line->indent - parser->margin;
	struct open_node node = {0};
	const char *name = parse_count(bracket, line->end, "] ", &node.unclaimed);

	if (!name || !isdigit((unsigned char)*line->text))
		return trf_bad_input(
			error, parser->trace->path, line->offset,
			"expected `SHARE%% [COUNT] FUNCTION` or `@ EVENT [N samples]`");
	if (depth >= parser->open.count || node.unclaimed > parser->open.items[depth].unclaimed)
		return trf_bad_input(
			error, parser->trace->path, line->offset,
			"the line's indent or count does not fit the line that it belongs under");
	while (*name == ' ')
		name++;
	parser->open.items[depth].unclaimed -= node.unclaimed;
	return close_nodes(parser, depth + 1) &&
			       (!parser->collector ||
				name_node(parser, name, line->end, &node.function)) &&
			       TRF_PUSH(&parser->open, node)
		       ? TRF_OK
		       : trf_no_memory(error);
}

struct graph {
	struct trf_samples source;
	trf_counters counters;
};

/* Reads the whole text. After a bad line, what came before it is kept. */
static enum trf_status pass(struct trf_samples *source, struct trf_collector *collector,
			    struct trf_error *error)
{
	static const char STATISTICS[] = "CONVERSION STATISTICS:";
	struct trf_trace *trace = source->trace;
	struct parser parser = {trace, collector, .counters = &((struct graph *)source)->counters};
	enum trf_status status = TRF_OK;
	struct trf_error cause;
	struct line line;

	for (struct trf_reader file = trf_text_reader(trace->files.items);
	     status == TRF_OK && next_line(&file, &line);) {
		uint64_t count;
		const char *name_end = parse_heading(&line, &count);

		if (line.end - line.text == sizeof(STATISTICS) - 1 &&
		    !memcmp(line.text, STATISTICS, sizeof(STATISTICS) - 1))
			break;
		if (!name_end)
			status = read_node(&parser, &line, &cause);
		else if (!start_section(&parser, &line, name_end, count))
			status = TRF_ERROR_MEMORY;
	}

	bool has_memory =
		status != TRF_ERROR_MEMORY && close_nodes(&parser, 0) &&
		(status == TRF_OK ||
		 trf_trace_warn_of_loss(trace, "%s; the rest is left out", cause.message));
	free(parser.open.items);
	free(parser.path);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

static void free_graph(struct trf_samples *source)
{
	free(((struct graph *)source)->counters.items);
	free(source);
}

static bool recognises(const struct trf_file *file)
{
	struct trf_reader text = trf_text_reader(file);
	struct line line;
	uint64_t count;

	return next_line(&text, &line) && *line.text == '@' && parse_heading(&line, &count);
}

static enum trf_status read_graph(struct trf_trace *trace, const struct trf_file *file,
				  struct trf_lister *lister, struct trf_error *error)
{
	struct graph *graph = calloc(1, sizeof(*graph));

	if (!graph)
		return trf_no_memory(error);

	trf_counters *counters = &graph->counters;
	graph->source = (struct trf_samples){trace, counters, pass, free_graph};
	trf_samples_add_source(&graph->source, false);
	if (lister)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE, "%s is text, and has no records",
				file->path);
	if (!trf_trace_add_thread(trace, -1, -1, &trace->shared_space) ||
	    !trf_text_warn_if_cut(trace, file))
		return trf_no_memory(error);
	TRF_TRY(pass(&graph->source, NULL, error));
	for (size_t i = 0; i < counters->count / 2; i++) {
		struct trf_counter early = counters->items[i];

		counters->items[i] = counters->items[counters->count - 1 - i];
		counters->items[counters->count - 1 - i] = early;
	}
	return TRF_OK;
}

const struct trf_format trf_pmcstat_graph_format = {
	.name = "pmcstat-graph", .recognises = recognises, .read = read_graph};
