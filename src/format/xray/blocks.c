#include "format/xray/blocks.h"

enum { HEADER_SIZE = 32, BLOCK_HEADER_SIZE = 16 };
static const uint64_t VERSION = 0x20180424;

bool trf_xray_has_profile_header(const struct trf_file *file)
{
	return file->size >= 8 &&
	       (!memcmp(file->data, "forpyarx", 8) || !memcmp(file->data, "xrayprof", 8));
}

enum trf_status trf_xray_blocks_init(struct trf_xray_blocks *blocks, const struct trf_file *file,
				     struct trf_error *error)
{
	*blocks = (struct trf_xray_blocks){.file = {.data = file->data, .size = file->size},
					   .has_header = trf_xray_has_profile_header(file),
					   .pid = -1};
	if (!blocks->has_header)
		return TRF_OK;
	blocks->file.is_big_endian = *file->data == 'x';

	struct trf_reader header = trf_reader_take(&blocks->file, HEADER_SIZE);
	trf_read_bytes(&header, 8);
	uint64_t version = trf_read_uint(&header, 8);
	trf_read_bytes(&header, 8);
	blocks->pid = trf_read_uint(&header, 8);
	if (header.overrun)
		return trf_bad_input(error, file->path, file->size,
				     "the file ends inside the header of an XRay profile");
	if (version != VERSION)
		return trf_fail(error, TRF_ERROR_UNSUPPORTED,
				"%s: offset 8: XRay profiles of version 0x%" PRIx64
				" are not known",
				file->path, version);
	return TRF_OK;
}

static const char *begin_block(struct trf_xray_blocks *blocks)
{
	struct trf_reader *file = &blocks->file;
	size_t start = file->offset;
	uint64_t size = trf_read_uint(file, 4);

	trf_read_bytes(file, 4);
	blocks->tid = trf_read_uint(file, 8);
	if (file->overrun)
		return "the file ends inside a block's header";
	if (blocks->has_header && size < BLOCK_HEADER_SIZE)
		return "a block is smaller than its header";
	blocks->block_end = blocks->has_header ? start + size : SIZE_MAX;
	return NULL;
}

bool trf_xray_blocks_next(struct trf_xray_blocks *blocks, struct trf_xray_path *path)
{
	struct trf_reader *file = &blocks->file;

	while ((path->offset = file->offset) >= blocks->block_end)
		if (!trf_reader_left(file) || (blocks->problem = begin_block(blocks)))
			return false;
	path->ids = file->data + file->offset;
	for (path->length = 0; trf_read_le(file, 4);)
		path->length++;
	path->calls = trf_read_uint(file, 8);
	path->ticks = trf_read_uint(file, 8);
	if (file->overrun)
		blocks->problem = "the file ends inside a block";
	else if (file->offset > blocks->block_end || !path->length)
		blocks->problem = "a record has no path, or runs past its block";
	if (!blocks->has_header)
		blocks->block_end = 0;
	return !blocks->problem;
}
