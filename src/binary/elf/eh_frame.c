/* The format is in the Linux Standard Base, under "Exception Frames". */
#include "binary/elf/eh_frame.h"

#include "base/reader.h"
#include "base/sort.h"
#include "binary/elf/section.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { FORMAT_MASK = 0x0f };

struct frames {
	const struct trf_binary *binary;
	const unsigned char *ident;
	Elf_Data data;
	uint64_t vaddr; /* Of the data. */
	uint64_t max_count;
};

static uint64_t read_number(const struct frames *frames, struct trf_reader *reader,
			    uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return trf_read_le(reader, frames->ident[EI_CLASS] == ELFCLASS32 ? 4 : 8);
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return trf_read_leb128(reader, encoding & DW_EH_PE_signed);
	case DW_EH_PE_udata2:
		return trf_read_le(reader, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)trf_read_le(reader, 2);
	case DW_EH_PE_udata4:
		return trf_read_le(reader, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)trf_read_le(reader, 4);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return trf_read_le(reader, 8);
	default:
		reader->overrun = true;
		return 0;
	}
}

/* @p vaddr is that of the reader's first byte. An unsupported encoding counts as an overrun. */
static uint64_t read_address(const struct frames *frames, struct trf_reader *reader, uint64_t vaddr,
			     uint8_t encoding)
{
	uint64_t here = vaddr + reader->offset, value = read_number(frames, reader, encoding);

	if ((encoding & ~FORMAT_MASK) == DW_EH_PE_pcrel)
		value += here;
	else if (encoding & ~FORMAT_MASK)
		reader->overrun = true;
	return frames->ident[EI_CLASS] == ELFCLASS32 ? (uint32_t)value : value;
}

/* How the FDEs of a CIE encode their addresses and their language data, or DW_EH_PE_omit. */
struct encodings {
	uint8_t address, language_data;
};

static struct encodings read_encodings(struct frames *frames, Dwarf_Off offset)
{
	struct encodings encodings = {DW_EH_PE_absptr, DW_EH_PE_omit};
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (offset >= frames->data.d_size ||
	    dwarf_next_cfi(frames->ident, &frames->data, true, offset, &next, &entry) != 0 ||
	    !dwarf_cfi_cie_p(&entry))
		return (struct encodings){DW_EH_PE_omit, DW_EH_PE_omit};

	struct trf_reader reader = {.data = entry.cie.augmentation_data,
				    .size = entry.cie.augmentation_data_size};
	for (const char *letter = entry.cie.augmentation; *letter; letter++) {
		if (*letter == 'L')
			encodings.language_data = trf_read_le(&reader, 1);
		else if (*letter == 'P')
			read_number(frames, &reader, trf_read_le(&reader, 1));
		else if (*letter == 'R')
			encodings.address = trf_read_le(&reader, 1);
	}
	return encodings;
}

static bool set_data(struct frames *frames, uint64_t vaddr, uint64_t max_size)
{
	size_t size = 0;

	frames->vaddr = vaddr;
	frames->data.d_buf = (void *)trf_binary_bytes(frames->binary, vaddr, &size);
	frames->data.d_size = TRF_MIN(size, max_size);
	return frames->data.d_buf;
}

/* The header gives no size, but its count of FDEs keeps us from reading on into other data. */
static bool locate_by_header(struct frames *frames, uint64_t vaddr)
{
	struct trf_reader reader = {0};

	reader.data = trf_binary_bytes(frames->binary, vaddr, &reader.size);
	uint8_t version = trf_read_le(&reader, 1);
	uint8_t start_encoding = trf_read_le(&reader, 1);
	uint8_t count_encoding = trf_read_le(&reader, 1);
	trf_read_le(&reader, 1);
	uint64_t start = read_address(frames, &reader, vaddr, start_encoding);
	if (count_encoding != DW_EH_PE_omit)
		frames->max_count = read_number(frames, &reader, count_encoding);
	return version == 1 && !reader.overrun && set_data(frames, start, UINT64_MAX);
}

static bool locate(struct frames *frames)
{
	Elf *elf = frames->binary->elf;
	struct trf_section section;
	GElf_Phdr segment;

	if (trf_section_by_name(elf, ".eh_frame", &section))
		return set_data(frames, section.header.sh_addr, section.header.sh_size);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_GNU_EH_FRAME)
			return locate_by_header(frames, segment.p_vaddr);
	}
	return false;
}

struct function {
	struct trf_vaddr_range range;
	uint64_t language_data; /* Its address, or 0. */
};

static bool read_function(const struct frames *frames, const Dwarf_FDE *fde,
			  struct encodings encodings, struct function *function)
{
	struct trf_reader reader = {.data = fde->start, .size = fde->end - fde->start};
	uint64_t vaddr = frames->vaddr + (fde->start - (const uint8_t *)frames->data.d_buf);
	struct trf_vaddr_range *range = &function->range;

	range->vaddr = read_address(frames, &reader, vaddr, encodings.address);
	range->end = range->vaddr + read_number(frames, &reader, encodings.address);
	if (reader.overrun || range->vaddr >= range->end ||
	    !trf_is_code(frames->binary, range->vaddr) ||
	    !trf_is_code(frames->binary, range->end - 1))
		return false;

	function->language_data = 0;
	if (encodings.language_data != DW_EH_PE_omit && trf_read_leb128(&reader, false)) {
		struct trf_reader peek = reader;

		if (read_number(frames, &peek, encodings.language_data))
			function->language_data =
				read_address(frames, &reader, vaddr, encodings.language_data);
	}
	return true;
}

static bool visit_functions(const struct trf_binary *binary,
			    bool (*visit)(const struct frames *, const struct function *, void *),
			    void *result)
{
	struct frames frames = {
		.binary = binary, .ident = binary->file.data, .max_count = UINT64_MAX};
	Dwarf_Off offset = 0, cie = UINT64_MAX;
	struct encodings encodings = {DW_EH_PE_omit, DW_EH_PE_omit};
	Dwarf_CFI_Entry entry;

	if (frames.ident[EI_DATA] != ELFDATA2LSB || !locate(&frames))
		return true;
	for (uint64_t count = 0; count < frames.max_count && offset < frames.data.d_size;) {
		struct function function;

		if (dwarf_next_cfi(frames.ident, &frames.data, true, offset, &offset, &entry) != 0)
			break;
		if (dwarf_cfi_cie_p(&entry))
			continue;
		count++;
		if (entry.fde.CIE_pointer != cie) {
			cie = entry.fde.CIE_pointer;
			encodings = read_encodings(&frames, cie);
		}
		if (read_function(&frames, &entry.fde, encodings, &function) &&
		    !visit(&frames, &function, result))
			return false;
	}
	return true;
}

static bool add_range(const struct frames *frames, const struct function *function, void *result)
{
	(void)frames;
	return TRF_PUSH((trf_vaddr_ranges *)result, function->range);
}

bool trf_eh_frame_read(const struct trf_binary *binary, trf_vaddr_ranges *functions)
{
	return visit_functions(binary, add_range, functions);
}

/* The table that gcc's and clang's personality routines read, in .gcc_except_table. */
static bool add_call_sites(const struct frames *frames, const struct function *function,
			   void *result)
{
	struct trf_reader header = {0};
	uint64_t start = function->range.vaddr, pads = start;

	if (function->language_data)
		header.data =
			trf_binary_bytes(frames->binary, function->language_data, &header.size);

	uint8_t encoding = trf_read_le(&header, 1);
	if (encoding != DW_EH_PE_omit)
		pads = read_address(frames, &header, function->language_data, encoding);
	if (trf_read_le(&header, 1) != DW_EH_PE_omit)
		trf_read_leb128(&header, false); /* Where the types are. */
	encoding = trf_read_le(&header, 1);

	struct trf_reader table = trf_reader_take(&header, trf_read_leb128(&header, false));
	while (!table.overrun) {
		struct trf_call_site site = {.vaddr =
						     start + read_number(frames, &table, encoding)};

		site.end = site.vaddr + read_number(frames, &table, encoding);
		site.landing_pad = pads + read_number(frames, &table, encoding);
		trf_read_leb128(&table, false); /* The action. */
		if (!table.overrun && site.landing_pad != pads &&
		    !TRF_PUSH((trf_call_sites *)result, site))
			return false;
	}
	return true;
}

bool trf_eh_frame_call_sites(const struct trf_binary *binary, trf_call_sites *sites)
{
	return visit_functions(binary, add_call_sites, sites) && TRF_SORT_BY_KEY(sites);
}
