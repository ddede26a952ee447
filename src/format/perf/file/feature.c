#include "format/perf/file/feature.h"

#include <stdio.h>

enum { BUILD_ID_ROOM = 20, TRACEPOINT_TEXT_LIMIT = 2048 };

struct trf_build_id trf_perf_build_id(const uint8_t *bytes, unsigned size)
{
	struct trf_build_id id = {0}, none = {0};

	if (bytes) {
		id.size = TRF_MIN(size, BUILD_ID_ROOM);
		memcpy(id.bytes, bytes, id.size);
	}
	return trf_build_id_equal(&id, &none) ? none : id;
}

/* Leaves in @p key where the path is, or where it would go. */
static struct trf_perf_binary *find_binary(const struct trf_perf_header *header, const char *path,
					   uint64_t *key)
{
	*key = trf_hash_text(path, 0);

	uint32_t found = TRF_MAP_FIND(&header->binary_of_path, *key, i,
				      !strcmp(header->binaries.items[i].path, path));
	return found ? &header->binaries.items[found - 1] : NULL;
}

struct trf_build_id trf_perf_listed_build_id(const struct trf_perf_header *header, const char *path)
{
	uint64_t key;
	const struct trf_perf_binary *binary = find_binary(header, path, &key);

	return binary ? binary->id : (struct trf_build_id){0};
}

const char *trf_perf_build_id_read(uint16_t misc, struct trf_reader *body, struct trf_build_id *id)
{
	trf_read_bytes(body, 4); /* The machine's pid. */

	const uint8_t *bytes = trf_read_bytes(body, BUILD_ID_ROOM);
	unsigned size = trf_read_le(body, 4) & 0xff;
	*id = trf_perf_build_id(bytes, misc & TRF_PERF_MISC_BUILD_ID_SIZE ? size : BUILD_ID_ROOM);
	return trf_read_string(body);
}

bool trf_perf_feature_take_build_id(struct trf_perf_header *header, uint16_t misc,
				    struct trf_reader *body)
{
	struct trf_perf_binary binary;
	const char *path = trf_perf_build_id_read(misc, body, &binary.id);
	uint64_t key;

	if (body->overrun || (misc & TRF_PERF_MISC_MODE) >= TRF_PERF_MODE_GUEST_KERNEL)
		return true;

	struct trf_perf_binary *known = find_binary(header, path, &key);
	if (known) {
		if (!trf_build_id_equal(&known->id, &binary.id))
			known->id = (struct trf_build_id){0};
		return true;
	}
	binary.path = strdup(path);
	if (binary.path && TRF_PUSH(&header->binaries, binary))
		return trf_map_set(&header->binary_of_path, key, header->binaries.count);
	free(binary.path);
	return false;
}

/* They are laid out as records, but with no type. */
static bool take_build_ids(struct trf_perf_header *header, struct trf_reader *section)
{
	struct trf_perf_record record;

	while (trf_perf_record_read(section, &record) == TRF_PERF_WHOLE)
		if (!trf_perf_feature_take_build_id(header, record.misc, &record.body))
			return false;
	section->overrun |= trf_reader_left(section) > 0;
	return true;
}

static const char *read_text(struct trf_reader *section)
{
	struct trf_reader text = trf_reader_take(section, trf_read_uint(section, 4));

	return trf_read_string(&text);
}

static void take_event_names(struct trf_perf_header *header, struct trf_reader *section)
{
	uint32_t count = trf_read_uint(section, 4), attr_size = trf_read_uint(section, 4);

	for (size_t i = 0; i < TRF_MIN(count, header->events.count); i++) {
		struct trf_perf_event *event = &header->events.items[i];

		trf_read_bytes(section, attr_size);

		uint64_t id_count = trf_read_uint(section, 4);
		snprintf(event->name, sizeof(event->name), "%s", read_text(section));
		trf_read_bytes(section, 8 * id_count);
	}
}

/* Tracing data holds each tracepoint's format file from tracefs, as text. */
static void take_tracing_data(struct trf_perf_header *header, struct trf_reader *section)
{
	static const char title[] = "name: sched_switch\nID: ", field[] = " next_pid;\toffset:";
	const uint8_t *start =
		section->size ? memmem(section->data, section->size, title, strlen(title)) : NULL;
	char text[TRACEPOINT_TEXT_LIMIT] = "";

	if (!start)
		return;
	memcpy(text, start, TRF_MIN(sizeof(text) - 1, section->size - (start - section->data)));

	const char *next = strstr(text, field);
	header->sched_switch.id = strtoull(text + strlen(title), NULL, 10);
	header->sched_switch.next_tid_offset = next ? strtoul(next + strlen(field), NULL, 10) : 0;
}

bool trf_perf_feature_take(struct trf_perf_header *header, uint64_t feature,
			   struct trf_reader *section)
{
	switch (feature) {
	case TRF_PERF_FEATURE_TRACING_DATA:
		take_tracing_data(header, section);
		break;
	case TRF_PERF_FEATURE_BUILD_IDS:
		return take_build_ids(header, section);
	case TRF_PERF_FEATURE_CPU_DESCRIPTION:
		free(header->cpu_description);
		header->cpu_description =
			strdup(trf_reader_left(section) ? read_text(section) : "");
		return header->cpu_description;
	case TRF_PERF_FEATURE_CPUID:
		if (trf_reader_left(section))
			snprintf(header->cpuid, sizeof(header->cpuid), "%s", read_text(section));
		break;
	case TRF_PERF_FEATURE_RELEASE:
		snprintf(header->release, sizeof(header->release), "%s", read_text(section));
		break;
	case TRF_PERF_FEATURE_EVENT_NAMES:
		take_event_names(header, section);
		break;
	case TRF_PERF_FEATURE_FOLDER:
		header->is_folder = true;
		break;
	}
	return true;
}
