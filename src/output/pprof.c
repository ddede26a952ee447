/* pprof, written as it is made: one sample for each thread and path, with every metric. */
#include "profile/pprof.h"
#include "output/export.h"
#include "output/protobuf.h"
#include "profile/rows.h"

#include <zlib.h>

enum { GZIP_WRAPPER = 16, MEMORY_LEVEL = 8, PACK_SIZE = 1 << 16 };

/* The first strings of the table. */
enum { EMPTY, PID, TID };

struct writer {
	struct trf_export *export;
	z_stream packer;
	struct trf_out plain;	       /* Whole fields that wait to be packed. */
	struct trf_out message, inner; /* A field in the making, and one inside that. */
	uint64_t string_count;
};

static void pack(struct writer *writer, int flush)
{
	char packed[PACK_SIZE];

	writer->packer.next_in = (Bytef *)writer->plain.begin;
	writer->packer.avail_in = trf_out_size(&writer->plain);
	do {
		writer->packer.next_out = (Bytef *)packed;
		writer->packer.avail_out = sizeof(packed);
		deflate(&writer->packer, flush);
		trf_out_long_bytes(&writer->export->out, packed,
				   sizeof(packed) - writer->packer.avail_out);
	} while (!writer->packer.avail_out);
	writer->plain.at = writer->plain.begin;
}

static void end_field(struct writer *writer, unsigned field)
{
	trf_put_message(&writer->plain, field, &writer->message);
	if (trf_out_size(&writer->plain) >= PACK_SIZE)
		pack(writer, Z_NO_FLUSH);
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
		uint64_t name = add_string(writer, metric->name);

		trf_put_number(&writer->message, TRF_PPROF_TYPE_NAME, name);
		trf_put_number(&writer->message, TRF_PPROF_TYPE_UNIT,
			       add_string(writer, metric->unit));
		end_field(writer, TRF_PPROF_SAMPLE_TYPE);
		if (metric == writer->export->weights.metric)
			trf_put_number(&writer->plain, TRF_PPROF_DEFAULT_TYPE, name);
	}
}

/* @p images serves only to number them. Returns the mapping's id, or 0 if memory ran out. */
static uint32_t write_mapping(struct writer *writer, struct trf_profile *images, const char *image)
{
	size_t count = images->functions.count;
	uint32_t number;

	if (!trf_profile_function(images, image, "", &number))
		return 0;
	if (number == count) {
		trf_put_number(&writer->message, TRF_PPROF_ID, number + 1);
		trf_put_number(&writer->message, TRF_PPROF_MAPPING_FILE, add_string(writer, image));
		trf_put_number(&writer->message, TRF_PPROF_MAPPING_HAS_FUNCTIONS, true);
		end_field(writer, TRF_PPROF_MAPPING);
	}
	return number + 1;
}

/* Each function has one location, with the same id. */
static bool write_functions(struct writer *writer, struct trf_profile *images)
{
	uint64_t id = 0;

	TRF_EACH(function, &writer->export->profile->functions) {
		uint32_t mapping = write_mapping(writer, images, function->image);

		if (!mapping)
			return false;
		trf_put_number(&writer->message, TRF_PPROF_ID, ++id);
		trf_put_number(&writer->message, TRF_PPROF_FUNCTION_NAME,
			       add_string(writer, function->name));
		end_field(writer, TRF_PPROF_FUNCTION);
		trf_put_number(&writer->message, TRF_PPROF_ID, id);
		trf_put_number(&writer->message, TRF_PPROF_LOCATION_MAPPING, mapping);
		trf_put_number(&writer->inner, TRF_PPROF_LINE_FUNCTION, id);
		trf_put_message(&writer->message, TRF_PPROF_LOCATION_LINE, &writer->inner);
		end_field(writer, TRF_PPROF_LOCATION);
	}
	return true;
}

static void put_label(struct writer *writer, uint64_t key, int64_t number)
{
	if (number == -1)
		return;
	trf_put_number(&writer->inner, TRF_PPROF_LABEL_KEY, key);
	trf_put_number(&writer->inner, TRF_PPROF_LABEL_NUMBER, number);
	trf_put_message(&writer->message, TRF_PPROF_SAMPLE_LABEL, &writer->inner);
}

static void write_sample(struct writer *writer, const struct trf_rows *rows, uint32_t path)
{
	const struct trf_node *nodes = rows->profile->paths.nodes.items;

	for (uint32_t frame = path; frame; frame = nodes[frame].parent)
		trf_put_varint(&writer->inner, nodes[frame].function + 1);
	trf_put_message(&writer->message, TRF_PPROF_SAMPLE_LOCATIONS, &writer->inner);
	for (size_t metric = 0; metric < rows->profile->metrics.count; metric++)
		trf_put_varint(&writer->inner, trf_row(rows, path)[metric]);
	trf_put_message(&writer->message, TRF_PPROF_SAMPLE_VALUES, &writer->inner);
	put_label(writer, PID, rows->thread.pid);
	put_label(writer, TID, rows->thread.tid);
	end_field(writer, TRF_PPROF_SAMPLE);
}

static bool write_all(struct writer *writer, struct trf_rows *rows, struct trf_profile *images)
{
	add_string(writer, "");
	add_string(writer, "pid");
	add_string(writer, "tid");
	write_metrics(writer);
	TRF_EACH(comment, &rows->profile->comments) {
		uint64_t index = add_string(writer, *comment);

		trf_put_number(&writer->plain, TRF_PPROF_COMMENT, index);
	}
	if (!write_functions(writer, images))
		return false;
	while (trf_rows_next(rows))
		for (size_t i = 0; i < rows->count && !writer->export->out.failure; i++)
			write_sample(writer, rows, rows->paths[i]);
	pack(writer, Z_FINISH);
	return !writer->plain.failure && !writer->message.failure && !writer->inner.failure;
}

enum trf_status trf_export_pprof(struct trf_export *export, struct trf_error *error)
{
	struct writer writer = {.export = export};
	struct trf_profile *images = trf_profile_create();
	struct trf_rows rows;
	bool has_memory =
		trf_rows_init(&rows, export->profile) && images &&
		deflateInit2(&writer.packer, Z_BEST_SPEED, Z_DEFLATED, GZIP_WRAPPER + MAX_WBITS,
			     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK &&
		write_all(&writer, &rows, images);

	deflateEnd(&writer.packer);
	trf_rows_free(&rows);
	trf_profile_free(images);
	trf_out_finish(&writer.plain, NULL);
	trf_out_finish(&writer.message, NULL);
	trf_out_finish(&writer.inner, NULL);
	return has_memory ? TRF_OK : trf_no_memory(error);
}
