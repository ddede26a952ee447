#include "binary/elf/mini_debug.h"

#include "binary/elf/section.h"

#include <lzma.h>

/* Symbols pack to about a fifth. xz -9 needs a dictionary of 64 MiB. */
enum { FREE_BYTES = 16 << 20, MOST_GROWTH = 100, MOST_MEMORY = 256 << 20, STEP = 1 << 16 };

static lzma_ret unpack(struct trf_reader packed, trf_bytes *bytes)
{
	lzma_stream stream = {.next_in = packed.data, .avail_in = packed.size};
	lzma_ret result = lzma_stream_decoder(&stream, MOST_MEMORY, 0);

	while (result == LZMA_OK && bytes->count <= FREE_BYTES + MOST_GROWTH * packed.size) {
		if (!TRF_RESERVE(bytes, bytes->count + STEP)) {
			result = LZMA_MEM_ERROR;
			break;
		}
		stream.next_out = bytes->items + bytes->count;
		stream.avail_out = STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		bytes->count = stream.total_out;
	}
	lzma_end(&stream);
	return result;
}

enum trf_status trf_mini_debug_open(const struct trf_binary *binary, struct trf_binary *debug,
				    struct trf_problem *problem)
{
	struct trf_reader packed = trf_section_bytes(binary, ".gnu_debugdata");
	trf_bytes bytes = {0};

	*debug = (struct trf_binary){0};
	if (!packed.size)
		return TRF_ERROR_NO_ITEM;

	lzma_ret result = unpack(packed, &bytes);
	enum trf_status status = result == LZMA_MEM_ERROR ? TRF_ERROR_MEMORY : TRF_ERROR_INPUT;
	if (result == LZMA_STREAM_END && bytes.count >= SELFMAG &&
	    !memcmp(bytes.items, ELFMAG, SELFMAG))
		status = trf_binary_copy(binary->file.path, bytes.items, bytes.count, debug, NULL);
	if (status == TRF_OK && !trf_section_bytes(debug, ".symtab").size) {
		trf_binary_close(debug);
		status = TRF_ERROR_INPUT;
	}
	if (status == TRF_ERROR_INPUT)
		trf_problem_note(problem, "offset %zu: .gnu_debugdata %s",
				 (size_t)(packed.data - binary->file.data),
				 result == LZMA_OK
					 ? "unpacks to more than 16 MiB and 100 times its size"
					 : "is damaged, or not an ELF file packed by xz");
	free(bytes.items);
	return status;
}
