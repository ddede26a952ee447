#include "format/perf/file/list.h"

#include "format/perf/file/feature.h"
#include "format/perf/file/sample.h"
#include "format/perf/file/sideband.h"

enum { MAX_FRAMES = UINT16_MAX / 8, MAX_LAYOUT = 8 };

enum form { U16, U32, U64, I32, HEX16, HEX64, TEXT };

struct slot {
	const char *name;
	enum form form;
};

/* The fields that lie plainly in a record's body, in order. */
static const struct layout {
	const char *type;
	struct slot slots[MAX_LAYOUT];
} layouts[] = {
	[1] = {.type = "MMAP"},
	[2] = {"LOST", {{"id", U64}, {"lost", U64}}},
	[3] = {"COMM", {{"pid", I32}, {"tid", I32}, {"name", TEXT}}},
	[4] = {"EXIT", {{"pid", I32}, {"ppid", I32}, {"tid", I32}, {"ptid", I32}}},
	[5] = {"THROTTLE", {{"time", U64}, {"id", U64}}},
	[6] = {"UNTHROTTLE", {{"time", U64}, {"id", U64}}},
	[7] = {"FORK", {{"pid", I32}, {"ppid", I32}, {"tid", I32}, {"ptid", I32}}},
	[8] = {"READ", {{"pid", I32}, {"tid", I32}, {"value", U64}}},
	[9] = {.type = "SAMPLE"},
	[10] = {.type = "MMAP2"},
	[11] = {"AUX", {{"auxOffset", HEX64}, {"auxSize", U64}, {"flags", HEX64}}},
	[12] = {"ITRACE_START", {{"pid", I32}, {"tid", I32}}},
	[13] = {"LOST_SAMPLES", {{"lost", U64}}},
	[14] = {.type = "SWITCH"},
	[15] = {"SWITCH_CPU_WIDE", {{"otherPid", I32}, {"otherTid", I32}}},
	[16] = {"NAMESPACES", {{"pid", I32}, {"tid", I32}, {"count", U64}}},
	[17] = {"KSYMBOL",
		{{"address", HEX64},
		 {"length", U32},
		 {"kind", U16},
		 {"flags", HEX16},
		 {"name", TEXT}}},
	[18] = {"BPF_EVENT", {{"kind", U16}, {"flags", HEX16}, {"id", U32}}},
	[19] = {"CGROUP", {{"id", U64}, {"path", TEXT}}},
	[20] = {"TEXT_POKE", {{"address", HEX64}, {"oldLength", U16}, {"newLength", U16}}},
	[21] = {"AUX_OUTPUT_HW_ID", {{"id", U64}}},
	[64] = {"ATTR",
		{{"pmu", U32},
		 {"attrSize", U32},
		 {"config", HEX64},
		 {"period", U64},
		 {"sampleType", HEX64}}},
	[65] = {"EVENT_TYPE", {{"id", U64}}},
	[66] = {"TRACING_DATA", {{"dataSize", U32}}},
	[67] = {.type = "BUILD_ID"},
	[68] = {.type = "FINISHED_ROUND"},
	[69] = {"ID_INDEX", {{"count", U64}}},
	[70] = {"AUXTRACE_INFO", {{"kind", U32}}},
	[71] = {"AUXTRACE",
		{{"auxSize", U64},
		 {"auxOffset", HEX64},
		 {"reference", HEX64},
		 {"index", U32},
		 {"tid", I32},
		 {"cpu", I32}}},
	[72] = {"AUXTRACE_ERROR",
		{{"kind", U32},
		 {"code", U32},
		 {"cpu", I32},
		 {"pid", I32},
		 {"tid", I32},
		 {"format", U32},
		 {"ip", HEX64}}},
	[73] = {"THREAD_MAP", {{"count", U64}}},
	[74] = {.type = "CPU_MAP"},
	[75] = {"STAT_CONFIG", {{"count", U64}}},
	[76] = {"STAT", {{"id", U64}, {"cpu", I32}, {"thread", U32}, {"value", U64}}},
	[77] = {"STAT_ROUND", {{"kind", U64}, {"time", U64}}},
	[78] = {"EVENT_UPDATE", {{"kind", U64}, {"id", U64}}},
	[79] = {"TIME_CONV", {{"shift", U64}, {"multiplier", U64}, {"zero", U64}}},
	[80] = {"FEATURE", {{"feature", U64}}},
	[81] = {.type = "COMPRESSED"},
	[82] = {.type = "FINISHED_INIT"},
	[83] = {"COMPRESSED2", {{"dataSize", U64}}},
};

static void add_slot(struct trf_lister *lister, const struct slot *slot, struct trf_reader *body)
{
	static const struct {
		uint8_t size, kind;
	} forms[] = {
		[U16] = {2, TRF_FIELD_UNSIGNED}, [U32] = {4, TRF_FIELD_UNSIGNED},
		[U64] = {8, TRF_FIELD_UNSIGNED}, [I32] = {4, TRF_FIELD_SIGNED},
		[HEX16] = {2, TRF_FIELD_HEX},	 [HEX64] = {8, TRF_FIELD_HEX},
		[TEXT] = {0, TRF_FIELD_TEXT},
	};
	struct trf_field field = {.name = slot->name, .kind = forms[slot->form].kind};

	if (slot->form == TEXT)
		field.text = trf_read_string(body);
	else
		field.number = trf_read_uint(body, forms[slot->form].size);
	if (slot->form == I32)
		field.number = (int32_t)field.number;
	if (!body->overrun)
		trf_lister_add(lister, field);
}

/* The record's own field of that name; failing that, the sample id's, which is then added. */
static int64_t settle(struct trf_lister *lister, const char *name, int64_t value, int64_t absent)
{
	for (size_t i = 0; i < lister->record.field_count; i++)
		if (!strcmp(lister->fields[i].name, name))
			return (int64_t)lister->fields[i].number;
	if (value != absent)
		trf_lister_signed(lister, name, value);
	return value;
}

static void end_record(struct trf_lister *lister, const struct trf_perf_record *record,
		       const struct trf_perf_origin *origin)
{
	int64_t pid = settle(lister, "pid", origin->pid, -1);
	int64_t tid = settle(lister, "tid", origin->tid, -1);
	int64_t cpu = settle(lister, "cpu", origin->cpu, -1);

	settle(lister, "time", (int64_t)origin->time_ns, 0);
	if (record->misc)
		trf_lister_hex(lister, "misc", record->misc);
	if (record->is_unpacked)
		trf_lister_number(lister, "compressed", 1);
	if (record->body.overrun)
		trf_lister_number(lister, "damaged", 1);
	if (trf_lister_wants(lister, pid, tid, cpu))
		trf_lister_end(lister);
}

static void add_size(struct trf_lister *lister, const char *name, uint64_t size)
{
	if (size)
		trf_lister_number(lister, name, size);
}

static void list_sample(struct trf_lister *lister, const struct trf_perf_header *header,
			struct trf_perf_record *record)
{
	struct trf_perf_sample sample;
	uint64_t frames[MAX_FRAMES], count = 0;

	record->body.overrun = !trf_perf_sample_read(header, record, &sample);

	const struct trf_perf_event *event = sample.origin.event;
	if (event) {
		trf_lister_number(lister, "event", event - header->events.items);
		if (*event->name)
			trf_lister_text(lister, "name", event->name);
		if (event->sample_type & TRF_SAMPLE_IP)
			trf_lister_hex(lister, "ip", sample.ip);
		if (event->sample_type & TRF_SAMPLE_ADDRESS)
			trf_lister_hex(lister, "address", sample.address);
		trf_lister_number(lister, "period", sample.period);
	}
	add_size(lister, "rawSize", sample.raw.size);
	add_size(lister, "branchesSize", sample.branches.size);
	add_size(lister, "stackSize", sample.user_stack.size);
	add_size(lister, "auxSize", sample.aux.size);
	while (trf_reader_left(&sample.callchain))
		frames[count++] = trf_read_uint(&sample.callchain, 8);
	if (count)
		trf_lister_add(lister, (struct trf_field){"callchain", TRF_FIELD_ADDRESSES, count,
							  .addresses = frames});
	end_record(lister, record, &sample.origin);
}

static void add_file(struct trf_lister *lister, const char *path, const struct trf_build_id *id,
		     struct trf_build_id_text *text)
{
	*text = trf_build_id_text(id);
	trf_lister_text(lister, "path", path);
	if (id->size)
		trf_lister_text(lister, "buildId", text->hex);
}

static void add_special_fields(struct trf_lister *lister, struct trf_perf_record *record,
			       struct trf_build_id_text *text)
{
	if (record->type == TRF_PERF_MMAP || record->type == TRF_PERF_MMAP2) {
		struct trf_perf_mmap map = trf_perf_mmap_read(record);

		trf_lister_signed(lister, "pid", map.task.pid);
		trf_lister_signed(lister, "tid", map.task.tid);
		trf_lister_hex(lister, "start", map.start);
		trf_lister_hex(lister, "length", map.size);
		trf_lister_hex(lister, "fileOffset", map.file_offset);
		add_file(lister, map.path, &map.build_id, text);
	} else if (record->type == TRF_PERF_BUILD_ID) {
		struct trf_build_id id;
		const char *path = trf_perf_build_id_read(record->misc, &record->body, &id);

		add_file(lister, path, &id, text);
	} else if (record->type == TRF_PERF_SWITCH || record->type == TRF_PERF_SWITCH_CPU_WIDE) {
		trf_lister_text(lister, "direction",
				record->misc & TRF_PERF_MISC_SWITCH_OUT ? "out" : "in");
	} else if (record->type == TRF_PERF_COMM && record->misc & TRF_PERF_MISC_COMM_EXEC) {
		trf_lister_number(lister, "exec", 1);
	}
}

void trf_perf_list_record(struct trf_lister *lister, const struct trf_perf_header *header,
			  const char *path, struct trf_perf_record record, int32_t cpu)
{
	static const struct layout unknown = {.type = "UNKNOWN"};
	const struct layout *layout = record.type < TRF_COUNT(layouts) && layouts[record.type].type
					      ? &layouts[record.type]
					      : &unknown;
	struct trf_build_id_text id_text;
	struct trf_perf_origin origin;

	trf_lister_begin(lister, layout->type, path, record.offset,
			 TRF_PERF_RECORD_HEADER_SIZE + record.body.size);
	if (record.type == TRF_PERF_SAMPLE) {
		list_sample(lister, header, &record);
		return;
	}
	if (layout == &unknown)
		trf_lister_number(lister, "number", record.type);
	record.body.overrun = !trf_perf_origin_read(header, &record, &origin);
	if (origin.cpu == -1)
		origin.cpu = cpu;
	for (const struct slot *slot = layout->slots; slot->name; slot++)
		add_slot(lister, slot, &record.body);
	add_special_fields(lister, &record, &id_text);
	end_record(lister, &record, &origin);
}
