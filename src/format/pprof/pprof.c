/* pprof profiles, tracefold's own and other programs', packed with gzip or not. */
#include "profile/pprof.h"
#include "binary/space/image_names.h"
#include "format/pprof/protobuf.h"
#include "format/reading/format.h"
#include "format/reading/gzip.h"
#include "source/stored/stored.h"

#include <stdio.h>

/* A location of many frames, named many times, would make paths without end from few bytes. */
enum { FREE_FRAMES = 1 << 20, FRAMES_PER_BYTE = 16 };
enum { FREE_NAME_BYTES = 64 << 20, NAME_BYTES_PER_BYTE = 16 };
enum { MAX_METRICS = 256, PEEK_SIZE = 1 << 16, SMALL_FIELDS = 8 };

/* A location is a run of frames, leaf first: more than one if some are inlined. */
struct span {
	uint32_t first, count;
};

/* A location of the last sample, and the path down to it. */
struct step {
	uint64_t location;
	uint32_t path;
};

struct mapping {
	const char *path;
	char *image;
};

struct pprof {
	struct trf_profile *profile;
	struct trf_reader whole;
	const char *problem;

	TRF_VECTOR(char *) strings;
	struct trf_map function_names; /* By id: 1 + the string's index. */
	TRF_VECTOR(struct mapping) mappings;
	struct trf_map mapping_index;
	struct trf_map location_index, function_index;
	TRF_VECTOR(struct span) locations;
	TRF_VECTOR(uint32_t) frames, metrics;
	uint64_t default_type;
	struct trf_reader default_message;
	bool has_named_default;

	TRF_VECTOR(uint64_t) stack, values;
	TRF_VECTOR(struct step) steps;
	uint64_t steps_taken, name_bytes;
	struct trf_thread_id thread;
};

/* Every reader of a field returns false on failure, which with no problem is a lack of memory. */
typedef bool field_reader(struct pprof *pprof, const struct trf_wire_field *field);

static bool refuse(struct pprof *pprof, const char *problem)
{
	pprof->problem = problem;
	return false;
}

static const char *string_at(struct pprof *pprof, uint64_t index)
{
	if (index < pprof->strings.count)
		return pprof->strings.items[index];
	pprof->problem = "a string's index is past the table";
	return "";
}

static bool read_numbers(struct pprof *pprof, struct trf_reader message, uint64_t *numbers)
{
	return trf_read_numbers(message, numbers, SMALL_FIELDS) ||
	       refuse(pprof, "a message is damaged");
}

static bool add_name(struct pprof *pprof, const struct trf_wire_field *field)
{
	uint64_t numbers[SMALL_FIELDS];

	return read_numbers(pprof, field->bytes, numbers) &&
	       trf_map_set(&pprof->function_names, numbers[TRF_PPROF_ID],
			   TRF_MIN(numbers[TRF_PPROF_FUNCTION_NAME], INT32_MAX) + 1);
}

static bool read_tables(struct pprof *pprof, const struct trf_wire_field *field)
{
	char *text;

	if (field->number == TRF_PPROF_DEFAULT_TYPE)
		pprof->default_type = field->value;
	if (field->number == TRF_PPROF_FUNCTION)
		return add_name(pprof, field);
	if (field->number != TRF_PPROF_STRING)
		return true;
	if (field->wire_type != TRF_WIRE_BYTES)
		return refuse(pprof, "a string is not text");
	text = strndup((const char *)field->bytes.data, field->bytes.size);
	if (text && TRF_PUSH(&pprof->strings, text))
		return true;
	free(text);
	return false;
}

static bool may_copy(struct pprof *pprof, size_t size)
{
	pprof->name_bytes += size;
	return pprof->name_bytes <=
		       FREE_NAME_BYTES + (uint64_t)NAME_BYTES_PER_BYTE * pprof->whole.size ||
	       refuse(pprof,
		      "the functions' names take more than 64 MiB and 16 times the file's size, which is the limit");
}

static bool read_mappings(struct pprof *pprof, const struct trf_wire_field *field)
{
	uint64_t numbers[SMALL_FIELDS];

	if (field->number != TRF_PPROF_MAPPING)
		return true;
	if (!read_numbers(pprof, field->bytes, numbers))
		return false;

	const char *path = string_at(pprof, numbers[TRF_PPROF_MAPPING_FILE]);
	return may_copy(pprof, strlen(path)) &&
	       TRF_PUSH(&pprof->mappings, (struct mapping){.path = path}) &&
	       (TRF_LAST(&pprof->mappings)->image = strdup(trf_path_name(path))) &&
	       trf_map_set(&pprof->mapping_index, numbers[TRF_PPROF_ID], pprof->mappings.count);
}

static bool tell_mappings_apart(struct pprof *pprof)
{
	trf_image_names images = {0};
	bool ok = true;

	TRF_EACH(mapping, &pprof->mappings)
		ok = ok && TRF_PUSH(&images,
				    (struct trf_image_name){mapping->path, NULL, &mapping->image});
	ok = ok && trf_image_names_settle(&images);
	free(images.items);
	return ok;
}

static bool add_frame(struct pprof *pprof, const char *name, const char *image)
{
	uint32_t function;

	return may_copy(pprof, strlen(name) + strlen(image)) &&
	       trf_profile_function(pprof->profile, name, image, &function) &&
	       TRF_PUSH(&pprof->frames, function);
}

/*
 * @p name and @p file are 1 + indexes of strings. Each pair is added once, as that copies the name.
 */
static bool add_line(struct pprof *pprof, uint32_t name, uint32_t file, const char *image)
{
	uint32_t known = trf_map_get(&pprof->function_index, trf_pair(name, file));

	if (known)
		return TRF_PUSH(&pprof->frames, known - 1);

	const char *text = name ? string_at(pprof, name - 1) : "[unknown]";
	return add_frame(pprof, text, image) &&
	       trf_map_set(&pprof->function_index, trf_pair(name, file),
			   *TRF_LAST(&pprof->frames) + 1);
}

static bool read_location(struct pprof *pprof, struct trf_reader message)
{
	uint64_t numbers[SMALL_FIELDS], line[SMALL_FIELDS];
	size_t first = pprof->frames.count;
	char address[24];

	if (!read_numbers(pprof, message, numbers))
		return false;

	uint32_t file = trf_map_get(&pprof->mapping_index, numbers[TRF_PPROF_LOCATION_MAPPING]);
	const char *image = file ? pprof->mappings.items[file - 1].image : "";
	for (struct trf_wire_field field; trf_read_field(&message, &field);) {
		if (field.number != TRF_PPROF_LOCATION_LINE)
			continue;
		if (!read_numbers(pprof, field.bytes, line))
			return false;

		uint32_t name = trf_map_get(&pprof->function_names, line[TRF_PPROF_LINE_FUNCTION]);
		if (!name && line[TRF_PPROF_LINE_FUNCTION])
			return refuse(pprof, "a line names a function that the file lacks");
		if (!add_line(pprof, name, file, image))
			return false;
	}
	snprintf(address, sizeof(address), "0x%" PRIx64, numbers[TRF_PPROF_LOCATION_ADDRESS]);
	return (pprof->frames.count > first || add_frame(pprof, address, image)) &&
	       TRF_MAP_PUSH(&pprof->location_index, numbers[TRF_PPROF_ID], &pprof->locations,
			    (struct span){first, pprof->frames.count - first});
}

static bool read_type(struct pprof *pprof, struct trf_reader message, uint32_t *metric)
{
	uint64_t numbers[SMALL_FIELDS];

	return read_numbers(pprof, message, numbers) &&
	       trf_profile_get_metric(pprof->profile,
				      string_at(pprof, numbers[TRF_PPROF_TYPE_NAME]),
				      string_at(pprof, numbers[TRF_PPROF_TYPE_UNIT]), metric);
}

/* The one that the file names, or else the last. */
static bool find_default_type(struct pprof *pprof, const struct trf_wire_field *field)
{
	uint64_t numbers[SMALL_FIELDS];

	if (field->number != TRF_PPROF_SAMPLE_TYPE || pprof->has_named_default)
		return true;
	if (!read_numbers(pprof, field->bytes, numbers))
		return false;
	pprof->default_message = field->bytes;
	pprof->has_named_default =
		pprof->default_type && !strcmp(string_at(pprof, numbers[TRF_PPROF_TYPE_NAME]),
					       string_at(pprof, pprof->default_type));
	return true;
}

static bool read_descriptions(struct pprof *pprof, const struct trf_wire_field *field)
{
	struct trf_reader bytes = field->bytes;
	uint32_t metric;

	if (field->number == TRF_PPROF_LOCATION)
		return read_location(pprof, bytes);
	while (field->number == TRF_PPROF_COMMENT && trf_reader_has_more(&bytes))
		if (!trf_profile_add_comment(pprof->profile, "",
					     string_at(pprof, trf_read_varint(&bytes))))
			return false;
	if (field->number != TRF_PPROF_SAMPLE_TYPE)
		return true;
	if (pprof->metrics.count == MAX_METRICS)
		return refuse(pprof, "there are more than 256 sample types");
	if (!read_type(pprof, bytes, &metric))
		return false;
	TRF_EACH(earlier, &pprof->metrics)
		if (*earlier == metric)
			return refuse(pprof, "a sample type is listed twice");
	return TRF_PUSH(&pprof->metrics, metric);
}

static bool read_label(struct pprof *pprof, struct trf_reader message)
{
	uint64_t numbers[SMALL_FIELDS];

	if (!read_numbers(pprof, message, numbers))
		return false;

	const char *key = string_at(pprof, numbers[TRF_PPROF_LABEL_KEY]);
	const char *text = string_at(pprof, numbers[TRF_PPROF_LABEL_TEXT]);
	int64_t number = *text ? strtoll(text, NULL, 10) : (int64_t)numbers[TRF_PPROF_LABEL_NUMBER];
	if (!strcmp(key, "pid"))
		pprof->thread.pid = number;
	else if (!strcmp(key, "tid"))
		pprof->thread.tid = number;
	return true;
}

static bool read_sample_fields(struct pprof *pprof, struct trf_reader message)
{
	pprof->stack.count = pprof->values.count = 0;
	pprof->thread = (struct trf_thread_id){-1, -1};
	for (struct trf_wire_field field; trf_read_field(&message, &field);) {
		__typeof__(pprof->stack) *list =
			field.number == TRF_PPROF_SAMPLE_VALUES ? &pprof->values : &pprof->stack;

		if (field.number == TRF_PPROF_SAMPLE_LABEL && !read_label(pprof, field.bytes))
			return false;
		while (field.number < TRF_PPROF_SAMPLE_LABEL && trf_reader_has_more(&field.bytes))
			if (!TRF_PUSH(list, trf_read_varint(&field.bytes)))
				return false;
		message.overrun |= field.bytes.overrun;
	}
	return (!message.overrun && pprof->values.count == pprof->metrics.count) ||
	       refuse(pprof, "a sample is damaged, or lacks a value for each sample type");
}

/* Neighbouring samples mostly share their callers, which then need no look-up. 0 on failure. */
static uint32_t find_path(struct pprof *pprof)
{
	struct trf_tree *tree = &pprof->profile->paths;
	size_t depth = 0, count = pprof->stack.count;
	uint32_t path = TRF_ROOT_PATH, unknown;

	if (!count)
		return trf_profile_function(pprof->profile, "[unknown]", "", &unknown)
			       ? trf_tree_child(tree, path, unknown)
			       : 0;
	while (depth < TRF_MIN(count, pprof->steps.count) &&
	       pprof->steps.items[depth].location == pprof->stack.items[count - 1 - depth])
		path = pprof->steps.items[depth++].path;
	for (pprof->steps.count = depth; depth < count; depth++) {
		uint64_t location = pprof->stack.items[count - 1 - depth];
		uint32_t index = trf_map_get(&pprof->location_index, location);

		if (!index)
			return refuse(pprof, "a sample names a location that the file lacks");

		struct span span = pprof->locations.items[index - 1];
		if ((pprof->steps_taken += span.count) >
		    FREE_FRAMES + FRAMES_PER_BYTE * pprof->whole.size)
			return refuse(
				pprof,
				"the samples have more than a million frames and 16 for each byte, which is the limit");
		while (span.count--)
			if (!(path = trf_tree_child(tree, path,
						    pprof->frames.items[span.first + span.count])))
				return 0;
		if (!TRF_PUSH(&pprof->steps, (struct step){location, path}))
			return 0;
	}
	return path;
}

static bool read_samples(struct pprof *pprof, const struct trf_wire_field *field)
{
	uint32_t path;

	if (field->number != TRF_PPROF_SAMPLE)
		return true;
	if (!read_sample_fields(pprof, field->bytes) || !(path = find_path(pprof)))
		return false;
	for (size_t i = 0; i < pprof->values.count; i++) {
		uint32_t metric = pprof->metrics.items[i];

		if (pprof->values.items[i] > INT64_MAX) {
			pprof->profile->metrics.items[metric].is_refused = true;
			continue;
		}

		enum trf_status status =
			trf_profile_append(pprof->profile, pprof->thread.pid, pprof->thread.tid,
					   metric, path, pprof->values.items[i], NULL);
		if (status == TRF_ERROR_INPUT)
			return refuse(pprof, "a sum passes 2^63");
		if (status != TRF_OK)
			return false;
	}
	return true;
}

static enum trf_status read_pass(struct pprof *pprof, const struct trf_file *file,
				 field_reader *take, struct trf_error *error)
{
	for (struct trf_reader reader = pprof->whole; trf_reader_left(&reader);) {
		size_t offset = reader.offset;
		struct trf_wire_field field;
		bool is_read = trf_read_field(&reader, &field)
				       ? take(pprof, &field)
				       : refuse(pprof, "a field is damaged or cut short");

		if (pprof->problem)
			return trf_bad_input(error, file->path, offset, "%s%s",
					     trf_is_gzip(file) ? "once unpacked, " : "",
					     pprof->problem);
		if (!is_read)
			return trf_no_memory(error);
	}
	return TRF_OK;
}

/* Fields come in any order and refer to each other, so it takes several passes. */
static enum trf_status read_passes(struct pprof *pprof, const struct trf_file *file,
				   struct trf_error *error)
{
	TRF_TRY(read_pass(pprof, file, read_tables, error));
	TRF_TRY(read_pass(pprof, file, read_mappings, error));
	if (!tell_mappings_apart(pprof))
		return trf_no_memory(error);
	TRF_TRY(read_pass(pprof, file, find_default_type, error));
	/* A profile's default metric is its first. */
	if (pprof->default_message.data &&
	    !read_type(pprof, pprof->default_message, &(uint32_t){0}))
		return trf_no_memory(error);
	TRF_TRY(read_pass(pprof, file, read_descriptions, error));
	return read_pass(pprof, file, read_samples, error);
}

/* The caller frees @p unpacked, whatever happens. */
static enum trf_status unpack(const struct trf_file *file, trf_bytes *unpacked,
			      struct trf_reader *whole, struct trf_error *error)
{
	*whole = (struct trf_reader){.data = file->data, .size = file->size};
	if (!trf_is_gzip(file))
		return TRF_OK;
	TRF_TRY(trf_gunzip(file, SIZE_MAX, unpacked, error));
	*whole = (struct trf_reader){.data = unpacked->items, .size = unpacked->count};
	return TRF_OK;
}

/* Only the outermost fields, with their offsets once unpacked. */
static enum trf_status list(struct trf_trace *trace, const struct trf_file *file,
			    struct trf_lister *lister, struct trf_error *error)
{
	static const char *const types[] = {"FIELD",	"SAMPLE_TYPE", "SAMPLE", "MAPPING",
					    "LOCATION", "FUNCTION",    "STRING"};
	trf_bytes unpacked = {0};
	struct trf_reader reader;
	struct trf_wire_field field;
	enum trf_status status = unpack(file, &unpacked, &reader, error);
	size_t offset = 0;

	(void)trace;
	for (; status == TRF_OK && trf_lister_wants(lister, -1, -1, -1) &&
	       trf_read_field(&reader, &field);
	     offset = reader.offset) {
		trf_lister_begin(lister, types[field.number < TRF_COUNT(types) ? field.number : 0],
				 file->path, offset, reader.offset - offset);
		trf_lister_number(lister, "field", field.number);
		if (field.wire_type == TRF_WIRE_VARINT)
			trf_lister_number(lister, "value", field.value);
		trf_lister_end(lister);
	}
	free(unpacked.items);
	return reader.overrun
		       ? trf_bad_input(error, file->path, offset, "a field is damaged or cut short")
		       : status;
}

static enum trf_status read_pprof(struct trf_trace *trace, const struct trf_file *file,
				  const struct trf_open_options *options, struct trf_error *error)
{
	struct pprof pprof = {.profile = trf_stored_begin(trace)};
	trf_bytes unpacked = {0};
	enum trf_status status =
		pprof.profile ? unpack(file, &unpacked, &pprof.whole, error) : trf_no_memory(error);

	(void)options;
	if (status == TRF_OK)
		status = read_passes(&pprof, file, error);
	if (status == TRF_OK && !trf_stored_end(trace))
		status = trf_no_memory(error);
	TRF_EACH(text, &pprof.strings)
		free(*text);
	free(pprof.strings.items);
	trf_map_free(&pprof.function_names);
	TRF_EACH(mapping, &pprof.mappings)
		free(mapping->image);
	free(pprof.mappings.items);
	trf_map_free(&pprof.mapping_index);
	trf_map_free(&pprof.location_index);
	trf_map_free(&pprof.function_index);
	free(pprof.locations.items);
	free(pprof.frames.items);
	free(pprof.metrics.items);
	free(pprof.stack.items);
	free(pprof.values.items);
	free(pprof.steps.items);
	free(unpacked.items);
	return status;
}

/*
 * pprof has no mark. Its first fields must be its own, up to a sample type. That may come last, so
 * where @p reader has only the start of the file, several will do.
 */
static bool looks_like_pprof(struct trf_reader reader, bool is_start)
{
	uint64_t numbers[SMALL_FIELDS];
	size_t count = 0;

	for (struct trf_wire_field field; trf_read_field(&reader, &field); count++) {
		if (field.number > TRF_PPROF_DEFAULT_TYPE + 1)
			return false;
		if (field.number == TRF_PPROF_SAMPLE_TYPE)
			return field.wire_type == TRF_WIRE_BYTES &&
			       trf_read_numbers(field.bytes, numbers, SMALL_FIELDS) &&
			       numbers[TRF_PPROF_TYPE_NAME];
		/* Or it starts with its strings, of which the first is empty. */
		if (field.number == TRF_PPROF_STRING)
			return field.wire_type == TRF_WIRE_BYTES && !field.bytes.size;
	}
	return is_start && count >= SMALL_FIELDS;
}

static bool recognises(const struct trf_file *file)
{
	trf_bytes start = {0};

	if (!trf_is_gzip(file))
		return looks_like_pprof((struct trf_reader){.data = file->data, .size = file->size},
					false);

	/* A file that cannot be unpacked is taken, so that reading it reports why. */
	bool is_pprof =
		trf_gunzip(file, PEEK_SIZE, &start, NULL) != TRF_OK ||
		looks_like_pprof((struct trf_reader){.data = start.items, .size = start.count},
				 start.count >= PEEK_SIZE);
	free(start.items);
	return is_pprof;
}

const struct trf_format trf_pprof_format = {
	.name = "pprof", .recognises = recognises, .read = list, .read_alone = read_pprof};
