/* A profile as XRay's runtime writes one, and the YAML map that names its ids. */
#include "base/output/yaml.h"
#include "profile/rows.h"
#include "view/export/export.h"

#include <endian.h>

enum { BLOCK_HEADER_SIZE = 16, RECORD_TAIL_SIZE = 20 };

/* Ids that we make up lie in an object of their own, so that no program's map can misname them. */
enum { MADE_UP_IDS = 127 << 24, MAX_FUNCTIONS = (1 << 24) - 1 };

static uint32_t id_of(const struct trf_profile *profile, uint32_t function)
{
	uint32_t id = profile->functions.items[function].xray_id;

	return id ? id : MADE_UP_IDS + function + 1;
}

static void put(struct trf_out *out, uint64_t value, size_t size)
{
	value = htole64(value);
	trf_out_bytes(out, (const char *)&value, size);
}

static uint64_t value_in(const struct trf_rows *rows, uint32_t path, uint32_t metric)
{
	return metric < rows->profile->metrics.count ? trf_row(rows, path)[metric] : 0;
}

static enum trf_status write_block(struct trf_out *out, const struct trf_rows *rows,
				   uint32_t number, uint32_t calls, uint32_t time,
				   struct trf_error *error)
{
	const struct trf_node *nodes = rows->profile->paths.nodes.items;
	uint64_t size = BLOCK_HEADER_SIZE + RECORD_TAIL_SIZE * rows->count;

	for (size_t i = 0; i < rows->count; i++)
		for (uint32_t path = rows->paths[i]; path; path = nodes[path].parent)
			size += sizeof(uint32_t);
	if (size > UINT32_MAX)
		return trf_fail(error, TRF_ERROR_UNSUPPORTED,
				"thread %" PRId64
				" needs more than the 4 GiB of an XRay block; use pprof",
				rows->thread.tid);
	put(out, size, 4);
	put(out, number, 4);
	put(out, rows->thread.tid, 8);
	for (size_t i = 0; i < rows->count; i++) {
		for (uint32_t path = rows->paths[i]; path; path = nodes[path].parent)
			put(out, id_of(rows->profile, nodes[path].function), 4);
		put(out, 0, 4);
		put(out, value_in(rows, rows->paths[i], calls), 8);
		put(out, value_in(rows, rows->paths[i], time), 8);
	}
	return TRF_OK;
}

/* The file has room for one process. */
static int64_t only_pid(const struct trf_profile *profile)
{
	TRF_EACH(block, &profile->blocks)
		if (block->pid != profile->blocks.items->pid)
			return -1;
	return profile->blocks.count ? profile->blocks.items->pid : -1;
}

enum trf_status trf_export_xray_profile(struct trf_export *export, struct trf_error *error)
{
	const struct trf_profile *profile = export->profile;
	uint32_t calls, time = export->weights.metric - profile->metrics.items;
	struct trf_rows rows;

	TRF_TRY(trf_export_check_depth(export, true, error));
	if (profile->functions.count > MAX_FUNCTIONS)
		return trf_fail(error, TRF_ERROR_UNSUPPORTED, "XRay has ids for 2^24 functions");
	if (trf_profile_find_metric(profile, "calls", &calls, NULL) != TRF_OK)
		calls = UINT32_MAX;
	if (time == calls)
		time = UINT32_MAX;
	trf_out_string(&export->out, "forpyarx");
	put(&export->out, 0x20180424, 8);
	put(&export->out, 0, 8);
	put(&export->out, only_pid(profile), 8);

	enum trf_status status = trf_rows_init(&rows, profile) ? TRF_OK : trf_no_memory(error);
	for (uint32_t number = 0; status == TRF_OK && trf_rows_next(&rows); number++) {
		trf_rows_add_callers(&rows, time);
		status = write_block(&export->out, &rows, number, calls, time, error);
	}
	trf_rows_free(&rows);
	return status;
}

enum trf_status trf_export_xray_map(struct trf_export *export, struct trf_error *error)
{
	const struct trf_profile *profile = export->profile;

	(void)error;
	trf_out_string(&export->out, "---\n");
	for (uint32_t function = 0; function < profile->functions.count; function++) {
		uint32_t id = id_of(profile, function);

		trf_out_format(
			&export->out,
			"- { id: %u, address: 0x%X, function: 0x%X, kind: function-enter, always-instrument: false, function-name: ",
			id, id, id);
		trf_out_yaml_string(&export->out, profile->functions.items[function].name);
		trf_out_string(&export->out, " }\n");
	}
	trf_out_string(&export->out, "...\n");
	return TRF_OK;
}
