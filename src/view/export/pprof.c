/*
 * pprof, written as it is made: one sample for each thread and path, with every metric; or one for
 * each instruction, with its line and the calls that it was inlined through.
 */
#include "profile/pprof.h"
#include "base/output/gzip.h"
#include "base/output/protobuf.h"
#include "profile/rows.h"
#include "view/export/export.h"
#include "view/spots.h"

#include <errno.h>

/* How much waits before it is packed on all cores, and how many samples one core takes at once. */
enum { WAITING_BYTES = 1 << 24, WAITING_SAMPLES = 1 << 19, PIECE_SAMPLES = 1 << 12 };

/* The first strings of the table. */
enum { EMPTY, PID, TID };

struct sample {
	uint32_t path;
	uint32_t tail_start, tail_end; /* Of its values and labels. */
};

struct writer {
	struct trf_export *export;
	struct trf_gzip gzip;
	struct trf_pool own_pool;	   /* For a profile that comes with no trace. */
	struct trf_out plain;		   /* Whole fields that wait to be packed. */
	struct trf_out message, inner;	   /* A field in the making, and one inside that. */
	TRF_VECTOR(struct sample) samples; /* That wait to be packed. */
	struct trf_out tails;
	uint64_t string_count;
	/* Not for costs: its table of functions numbers these names. */
	struct trf_profile *images, *functions;
	struct trf_call_graph graph;
	struct trf_spots spots;
};

static void end_field(struct writer *writer, unsigned field)
{
	trf_put_message(&writer->plain, field, &writer->message);
	if (trf_out_size(&writer->plain) >= WAITING_BYTES)
		trf_gzip_add_bytes(&writer->gzip, &writer->plain);
}

/* Returns its index. */
static uint64_t add_string(struct writer *writer, const char *text)
{
	trf_put_bytes(&writer->plain, TRF_PPROF_STRING, text, strlen(text));
	return writer->string_count++;
}

static void write_metrics(struct writer *writer)
{
	TRF_EACH(metric, &writer->export->profile->metrics) {
		if (writer->export->options.lines && metric != writer->export->weights.metric)
			continue;

		uint64_t name = add_string(writer, metric->name);

		trf_put_number(&writer->message, TRF_PPROF_TYPE_NAME, name);
		trf_put_number(&writer->message, TRF_PPROF_TYPE_UNIT,
			       add_string(writer, metric->unit));
		end_field(writer, TRF_PPROF_SAMPLE_TYPE);
		if (metric == writer->export->weights.metric)
			trf_put_number(&writer->plain, TRF_PPROF_DEFAULT_TYPE, name);
	}
}

/* Returns the mapping's id, or 0 if memory ran out. */
static uint32_t write_mapping(struct writer *writer, const char *image)
{
	size_t count = writer->images->functions.count;
	uint32_t number;

	if (!trf_profile_function(writer->images, image, "", &number))
		return 0;
	if (number == count) {
		trf_put_number(&writer->message, TRF_PPROF_ID, number + 1);
		trf_put_number(&writer->message, TRF_PPROF_MAPPING_FILE, add_string(writer, image));
		trf_put_number(&writer->message, TRF_PPROF_MAPPING_HAS_FUNCTIONS, true);
		end_field(writer, TRF_PPROF_MAPPING);
	}
	return number + 1;
}

/* Uses writer->inner, since writer->message may hold an unfinished location. */
static void write_function(struct writer *writer, uint64_t id, const char *name, const char *path,
			   uint32_t first_line)
{
	trf_put_number(&writer->inner, TRF_PPROF_ID, id);
	trf_put_number(&writer->inner, TRF_PPROF_FUNCTION_NAME, add_string(writer, name));
	if (path) {
		trf_put_number(&writer->inner, TRF_PPROF_FUNCTION_FILE, add_string(writer, path));
		trf_put_number(&writer->inner, TRF_PPROF_FUNCTION_LINE, first_line);
	}
	trf_put_message(&writer->plain, TRF_PPROF_FUNCTION, &writer->inner);
}

static bool begin_location(struct writer *writer, uint64_t id, const char *image)
{
	uint32_t mapping = write_mapping(writer, image);

	trf_put_number(&writer->message, TRF_PPROF_ID, id);
	trf_put_number(&writer->message, TRF_PPROF_LOCATION_MAPPING, mapping);
	return mapping;
}

static void put_line(struct writer *writer, uint64_t function, uint32_t line)
{
	trf_put_number(&writer->inner, TRF_PPROF_LINE_FUNCTION, function);
	if (line)
		trf_put_number(&writer->inner, TRF_PPROF_LINE_NUMBER, line);
	trf_put_message(&writer->message, TRF_PPROF_LOCATION_LINE, &writer->inner);
}

/* Each function has one location, with the same id, at its first line. */
static bool write_functions(struct writer *writer)
{
	uint32_t id = 0;

	TRF_EACH(function, &writer->export->profile->functions) {
		struct trf_description start = {0};

		if ((writer->spots.first &&
		     !trf_spots_start(&writer->spots, writer->export, id, &start)) ||
		    !begin_location(writer, ++id, function->image))
			return false;
		write_function(writer, id, function->name, start.source.path, start.source.line);
		put_line(writer, id, start.source.line);
		end_field(writer, TRF_PPROF_LOCATION);
	}
	return true;
}

/* A function has one file, so lines from elsewhere need a function of their own. */
static bool put_source_line(struct writer *writer, const char *name,
			    const struct trf_source_position *source)
{
	size_t count = writer->functions->functions.count;
	uint32_t number;

	if (!trf_profile_function(writer->functions, name, source->path ? source->path : "",
				  &number))
		return false;

	uint64_t id = writer->export->profile->functions.count + 1 + number;
	if (number == count)
		write_function(writer, id, name, source->path, 0);
	put_line(writer, id, source->line);
	return true;
}

static bool write_spot(struct writer *writer, const struct trf_spot *spot, uint64_t id)
{
	const struct trf_function *function = trf_vertex_name(&writer->graph, spot->vertex);
	struct trf_description place;
	const char *outermost;

	if (!trf_describe_vaddr(spot->module, spot->vaddr, &place) ||
	    !trf_export_check_source(writer->export, &place) ||
	    !trf_describe_function(&place, &outermost) ||
	    !begin_location(writer, id, function->image))
		return false;
	trf_put_number(&writer->message, TRF_PPROF_LOCATION_ADDRESS, spot->vaddr);
	while (place.source.inlined_instance) {
		const char *name = place.source.inlined_name;

		if (!put_source_line(writer, name ? name : "[unknown]", &place.source) ||
		    !trf_describe_caller(&place))
			return false;
	}

	/* Where inlined functions are frames, the spot's own may be one of those. */
	bool has_memory = put_source_line(
		writer, writer->export->part.inlines && outermost ? outermost : function->name,
		&place.source);
	end_field(writer, TRF_PPROF_LOCATION);
	return has_memory;
}

static void write_lone_sample(struct writer *writer, uint64_t location, uint64_t cost)
{
	trf_put_number(&writer->message, TRF_PPROF_SAMPLE_LOCATIONS, location);
	trf_put_number(&writer->message, TRF_PPROF_SAMPLE_VALUES, cost);
	end_field(writer, TRF_PPROF_SAMPLE);
}

static bool write_spots(struct writer *writer)
{
	uint64_t id = writer->export->profile->functions.count;

	for (uint64_t function = 0; function < id; function++)
		if (writer->spots.unplaced[function])
			write_lone_sample(writer, function + 1, writer->spots.unplaced[function]);
	TRF_EACH(spot, &writer->spots.all) {
		if (!write_spot(writer, spot, ++id))
			return false;
		write_lone_sample(writer, id, spot->cost);
	}
	return true;
}

static void put_label(struct writer *writer, uint64_t key, int64_t number)
{
	if (number == -1)
		return;
	trf_put_number(&writer->inner, TRF_PPROF_LABEL_KEY, key);
	trf_put_number(&writer->inner, TRF_PPROF_LABEL_NUMBER, number);
	trf_put_message(&writer->tails, TRF_PPROF_SAMPLE_LABEL, &writer->inner);
}

static void write_samples(const void *context, size_t piece, struct trf_out *plain)
{
	const struct writer *writer = context;
	const struct trf_node *nodes = writer->export->profile->paths.nodes.items;
	size_t first = piece * PIECE_SAMPLES;
	struct trf_out stack = {0}, message = {0};

	for (size_t i = first; i < TRF_MIN(first + PIECE_SAMPLES, writer->samples.count); i++) {
		const struct sample *sample = &writer->samples.items[i];

		for (uint32_t frame = sample->path; frame; frame = nodes[frame].parent)
			trf_put_varint(&stack, nodes[frame].function + 1);
		trf_put_message(&message, TRF_PPROF_SAMPLE_LOCATIONS, &stack);
		trf_out_bytes(&message, writer->tails.begin + sample->tail_start,
			      sample->tail_end - sample->tail_start);
		trf_put_message(plain, TRF_PPROF_SAMPLE, &message);
	}
	if (stack.failure || message.failure)
		trf_out_give_up(plain, ENOMEM);
	trf_out_finish(&stack, NULL);
	trf_out_finish(&message, NULL);
}

static void pack_samples(struct writer *writer)
{
	trf_gzip_add(&writer->gzip, (writer->samples.count + PIECE_SAMPLES - 1) / PIECE_SAMPLES,
		     write_samples, writer);
	writer->samples.count = 0;
	writer->tails.at = writer->tails.begin;
}

/* The stack is most of the work, and is left to write_samples(). */
static bool add_sample(struct writer *writer, const struct trf_rows *rows, uint32_t path)
{
	size_t start = trf_out_size(&writer->tails);

	for (size_t metric = 0; metric < rows->profile->metrics.count; metric++)
		trf_put_varint(&writer->inner, trf_row(rows, path)[metric]);
	trf_put_message(&writer->tails, TRF_PPROF_SAMPLE_VALUES, &writer->inner);
	put_label(writer, PID, rows->thread.pid);
	put_label(writer, TID, rows->thread.tid);
	if (writer->tails.failure ||
	    !TRF_PUSH(&writer->samples, (struct sample){path, start, trf_out_size(&writer->tails)}))
		return false;
	if (writer->samples.count == WAITING_SAMPLES || start >= WAITING_BYTES)
		pack_samples(writer);
	return true;
}

static bool write_all(struct writer *writer, struct trf_rows *rows)
{
	trf_gzip_begin(&writer->gzip);
	add_string(writer, "");
	add_string(writer, "pid");
	add_string(writer, "tid");
	write_metrics(writer);
	TRF_EACH(comment, &rows->profile->comments) {
		uint64_t index = add_string(writer, *comment);

		trf_put_number(&writer->plain, TRF_PPROF_COMMENT, index);
	}
	if (!write_functions(writer) || (writer->export->options.lines && !write_spots(writer)))
		return false;
	trf_gzip_add_bytes(&writer->gzip, &writer->plain);
	while (!writer->export->options.lines && trf_rows_next(rows))
		for (size_t i = 0; i < rows->count && !writer->export->out.failure; i++)
			if (!add_sample(writer, rows, rows->paths[i]))
				return false;
	pack_samples(writer);
	trf_gzip_end(&writer->gzip);
	return !writer->plain.failure && !writer->message.failure && !writer->inner.failure;
}

/* Spots need only the functions and their self costs. Edges would take far longer. */
static bool add_vertices(struct trf_call_graph *graph, const struct trf_export *export)
{
	const struct trf_tree *paths = &export->profile->paths;
	uint32_t vertex;

	graph->names = trf_profile_create();
	if (!graph->names)
		return false;
	TRF_EACH(function, &export->profile->functions)
		if (!trf_call_graph_vertex(graph, function->name, function->image, &vertex))
			return false;
	for (uint32_t path = 1; graph->vertices.count && path < paths->nodes.count; path++)
		graph->vertices.items[paths->nodes.items[path].function].self +=
			export->weights.self[path];
	return true;
}

static enum trf_status write_file(struct writer *writer, struct trf_error *error)
{
	struct trf_export *export = writer->export;
	struct trf_rows rows;

	if (export->options.lines && !export->weights.metric)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE, "an empty profile has no lines");
	if (!export->options.lines)
		TRF_TRY(trf_export_check_depth(export, true, error));
	if (export->weights.metric && (export->trace || export->options.lines)) {
		if (!add_vertices(&writer->graph, export))
			return trf_no_memory(error);
		TRF_TRY(export->options.lines ? trf_spots_init(&writer->spots, export,
							       &writer->graph, true, error)
					      : trf_spots_init_starts(&writer->spots, export,
								      &writer->graph, error));
	}

	bool has_memory = trf_rows_init(&rows, export->profile) && writer->images &&
			  writer->functions && write_all(writer, &rows);
	trf_rows_free(&rows);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

enum trf_status trf_export_pprof(struct trf_export *export, struct trf_error *error)
{
	struct writer writer = {.export = export,
				.own_pool.jobs = 1,
				.images = trf_profile_create(),
				.functions = trf_profile_create()};

	writer.gzip = (struct trf_gzip){&export->out, .pool = export->trace ? &export->trace->pool
									    : &writer.own_pool};

	enum trf_status status = write_file(&writer, error);
	free(writer.samples.items);
	trf_out_finish(&writer.tails, NULL);
	trf_profile_free(writer.images);
	trf_profile_free(writer.functions);
	trf_call_graph_free(&writer.graph);
	trf_spots_free(&writer.spots);
	trf_out_finish(&writer.plain, NULL);
	trf_out_finish(&writer.message, NULL);
	trf_out_finish(&writer.inner, NULL);
	return status;
}
