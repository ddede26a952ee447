#include "binary/dwarf/line_header.h"

#include <dwarf.h>

static const uint8_t *read_value(struct trf_reader *header, uint64_t form, size_t offset_size)
{
	static const uint8_t sizes[] = {[DW_FORM_data1] = 1,
					[DW_FORM_data2] = 2,
					[DW_FORM_data4] = 4,
					[DW_FORM_data8] = 8,
					[DW_FORM_data16] = TRF_MD5_SIZE,
					[DW_FORM_strx1] = 1,
					[DW_FORM_strx2] = 2,
					[DW_FORM_strx3] = 3,
					[DW_FORM_strx4] = 4};

	if (form < sizeof(sizes) && sizes[form])
		return trf_read_bytes(header, sizes[form]);
	if (form == DW_FORM_strp || form == DW_FORM_line_strp || form == DW_FORM_strp_sup)
		trf_read_bytes(header, offset_size);
	else if (form == DW_FORM_string)
		trf_read_string(header);
	else if (form == DW_FORM_udata || form == DW_FORM_strx)
		trf_read_leb128(header, false);
	else if (form == DW_FORM_block)
		trf_read_bytes(header, trf_read_leb128(header, false));
	else
		header->overrun = true;
	return NULL;
}

/* Folders and files are both a list of columns, and then rows. Stops at row @p wanted. */
static const uint8_t *read_list(struct trf_reader *header, size_t offset_size, uint64_t wanted)
{
	size_t columns = trf_read_le(header, 1);
	const struct trf_reader formats = *header;

	for (size_t i = 0; i < 2 * columns; i++)
		trf_read_leb128(header, false);
	for (uint64_t row = 0, rows = trf_read_leb128(header, false);
	     columns && row < rows && row <= wanted && !header->overrun; row++) {
		struct trf_reader format = formats;

		for (size_t i = 0; i < columns; i++) {
			uint64_t content = trf_read_leb128(&format, false);
			uint64_t form = trf_read_leb128(&format, false);
			const uint8_t *value = read_value(header, form, offset_size);

			if (row == wanted && content == DW_LNCT_MD5 && form == DW_FORM_data16)
				return value;
		}
	}
	return NULL;
}

const uint8_t *trf_line_header_md5(struct trf_reader table, size_t file)
{
	static const uint8_t unknown[TRF_MD5_SIZE];
	size_t offset_size = trf_read_le(&table, 4) == UINT32_MAX ? 8 : 4;

	trf_read_bytes(&table, offset_size == 8 ? 8 : 0);
	if (trf_read_uint(&table, 2) != 5)
		return NULL;
	trf_read_bytes(&table, 2); /* The sizes of an address and of a segment. */

	struct trf_reader header = trf_reader_take(&table, trf_read_uint(&table, offset_size));
	trf_read_bytes(&header, 5); /* The rules for instructions and lines. */
	trf_read_bytes(&header, trf_read_le(&header, 1) - 1); /* The lengths of the opcodes. */
	read_list(&header, offset_size, UINT64_MAX);

	const uint8_t *sum = read_list(&header, offset_size, file);
	return sum && memcmp(sum, unknown, TRF_MD5_SIZE) != 0 ? sum : NULL;
}
