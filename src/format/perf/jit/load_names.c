/*
 * A perf map has no times, and names an address again when the runtime reuses it. But its lines are
 * in order of time, as the loads are, so it is enough to know how many lines had been written at
 * each load. A line counts as written once a load has code that only that line can name, or once
 * the code that an earlier line named changes.
 */
#include "format/perf/jit/load_names.h"

#include "binary/space/space.h"
#include "binary/symbols/name.h"

#include <string.h>

/*
 * The lines, numbered from 1, are put into address spaces as mappings. Each line's number serves as
 * its time, and as the top half of its file offset, so that a look-up gives the number.
 */
struct namer {
	struct trf_module *module;
	struct trf_names lines;
	struct trf_modules images;
	struct trf_space forwards;

	/* These serve only if an address is reused. */
	struct trf_space backwards, loaded;
	uint64_t *first_load; /* By line: where its code first is in the jitdump, or 0. */
	size_t written;
};

/* A part of a load that no line starts or ends within. */
struct span {
	uint64_t address, size, file_offset;
};

static const struct trf_name *line_at(const struct namer *namer, size_t line)
{
	return &namer->lines.all.items[line - 1];
}

static bool lay_out(struct namer *namer, struct trf_space *space)
{
	size_t count = namer->lines.all.count;

	for (size_t time = 1; time <= count; time++) {
		size_t line = space == &namer->forwards ? time : count + 1 - time;

		if (!trf_space_map(space, time, line_at(namer, line)->vaddr,
				   TRF_MIN(line_at(namer, line)->size, UINT32_MAX), namer->module,
				   trf_pair(line, 0)))
			return false;
	}
	return trf_space_seal(space);
}

/* The offset of the span's start in @p space, or 0. The span is cut to what holds that start. */
static uint64_t look_up(const struct trf_space *space, uint64_t time, struct span *span)
{
	const struct trf_mapping *mapping =
		trf_layout_find(trf_space_layout(space, time, &(uint64_t){0}), span->address);

	if (!mapping)
		return 0;
	span->size = TRF_MIN(span->size, mapping->end - span->address);
	return space->modules->images.items[mapping->image].file_offset +
	       (span->address - mapping->start);
}

static bool has_changed(const struct namer *namer, size_t line, struct span span)
{
	const uint8_t *bytes = namer->module->binary.file.data;
	uint64_t old = look_up(&namer->loaded, 0, &span);

	return namer->first_load[line] && old >= namer->first_load[line] &&
	       memcmp(bytes + old, bytes + span.file_offset, span.size) != 0;
}

/* A load may be a whole page, with room for code to come. */
static bool is_filler(const struct namer *namer, struct span span)
{
	const uint8_t *bytes = namer->module->binary.file.data + span.file_offset;

	return !memcmp(bytes, bytes + 1, span.size - 1);
}

/* The number of the line that names @p span, or 0. Cuts it short where another line takes over. */
static size_t find_line(struct namer *namer, struct span *span)
{
	const struct trf_space *forwards = &namer->forwards;
	size_t before = TRF_COUNT_UP_TO(&forwards->nodes, address, span->address);

	if (before < forwards->nodes.count)
		span->size =
			TRF_MIN(span->size, forwards->nodes.items[before].address - span->address);

	size_t line = look_up(forwards, namer->written, span) >> 32;
	if (!namer->first_load)
		return line;

	size_t next =
		look_up(&namer->backwards, namer->lines.all.count - namer->written, span) >> 32;
	if (next > namer->written && (!line || has_changed(namer, line, *span)))
		line = next;
	if (!is_filler(namer, *span) && !namer->first_load[line]) {
		namer->first_load[line] = span->file_offset;
		namer->written = TRF_MAX(namer->written, line);
	}
	return line;
}

static bool name_load(struct namer *namer, const struct trf_jit_load *load)
{
	struct trf_names *names = &namer->module->names;

	if (!namer->lines.all.count || strcmp(load->name, TRF_GENERATED_NAME) != 0)
		return trf_names_add(names, load->file_offset, load->size, load->name,
				     strlen(load->name));
	for (uint64_t done = 0; done < load->size;) {
		struct span span = {load->address + done, load->size - done,
				    load->file_offset + done};
		size_t number = find_line(namer, &span);
		const struct trf_name *line = number ? line_at(namer, number) : NULL;

		if (line ? !TRF_PUSH(&names->all, (struct trf_name){span.file_offset, span.size,
								    line->text_offset,
								    line->vaddr != span.address})
			 : !trf_names_add(names, span.file_offset, span.size, load->name,
					  strlen(load->name)))
			return false;
		done += span.size;
	}
	return !namer->first_load || trf_space_map(&namer->loaded, 0, load->address, load->size,
						   namer->module, load->file_offset);
}

/* The loads of a runtime's jitdump serve as the lines of a map. */
static bool read_lines(struct trf_names *lines, const char *path,
		       const struct trf_jitdump *runtimes)
{
	if (path)
		return trf_names_set_list(lines, path, TRF_LIST_PERF_MAP, 0) &&
		       trf_names_read_list(lines);
	TRF_EACH(load, &runtimes->loads)
		if (load->name && load->size &&
		    !trf_names_add(lines, load->address, load->size, load->name,
				   strlen(load->name)))
			return false;
	return true;
}

static bool read_map(struct namer *namer, const char *path, const struct trf_jitdump *runtimes)
{
	namer->forwards.modules = namer->backwards.modules = namer->loaded.modules = &namer->images;
	if (!read_lines(&namer->lines, path, runtimes) || !lay_out(namer, &namer->forwards))
		return false;

	/* A line names many spans, which all point to its one text. */
	namer->module->names.text = namer->lines.text;
	namer->lines.text = (__typeof__(namer->lines.text)){0};
	return !namer->forwards.changes.count ||
	       ((namer->first_load = calloc(namer->lines.all.count + 1, sizeof(uint64_t))) &&
		lay_out(namer, &namer->backwards));
}

bool trf_name_loads(struct trf_module *module, const struct trf_jitdump *dump, const char *map_path,
		    const struct trf_jitdump *runtimes)
{
	struct namer namer = {.module = module};
	bool ok = !(map_path || runtimes->loads.count) || read_map(&namer, map_path, runtimes);

	TRF_EACH(load, &dump->loads)
		ok = ok && (!load->name || !load->size || name_load(&namer, load));
	trf_names_free(&namer.lines);
	trf_space_free(&namer.forwards);
	trf_space_free(&namer.backwards);
	trf_space_free(&namer.loaded);
	trf_modules_free(&namer.images);
	free(namer.first_load);
	return ok;
}
