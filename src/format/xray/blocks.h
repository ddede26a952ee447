/* The records of a profiling-mode file. */
#ifndef TRF_FORMAT_XRAY_BLOCKS_H
#define TRF_FORMAT_XRAY_BLOCKS_H

#include "format/reading/lister.h"
#include "source/xray/log.h"

struct trf_xray_blocks {
	struct trf_reader file;
	bool has_header;
	int64_t pid;
	uint64_t tid;
	size_t block_end;
	const char *problem; /* Why reading stopped short of the end. */
};

struct trf_xray_path {
	size_t offset;
	const uint8_t *ids; /* Leaf first. */
	size_t length;
	uint64_t calls, ticks; /* The ticks include callees. */
};

bool trf_xray_has_profile_header(const struct trf_file *file);

enum trf_status trf_xray_blocks_init(struct trf_xray_blocks *blocks, const struct trf_file *file,
				     struct trf_error *error);

/* False at the end. The path's offset is set even then. */
bool trf_xray_blocks_next(struct trf_xray_blocks *blocks, struct trf_xray_path *path);

static inline uint32_t trf_xray_path_id(const struct trf_xray_blocks *blocks,
					const struct trf_xray_path *path, size_t index)
{
	return trf_xray_load(path->ids + 4 * index, 4, blocks->file.is_big_endian);
}

#endif
