/* The symbols of a binary at which calls arrive, for both ways of watching a function. */
#ifndef TRF_RECORDER_CALL_ENTRIES_H
#define TRF_RECORDER_CALL_ENTRIES_H

#include "binary/elf/section.h"
#include "binary/space/module.h"

#include <string.h>

struct call_entry {
	const char *name; /* NULL for a symbol at which no call arrives. */
	uint64_t file_offset;
};

static inline struct call_entry call_entry_at(struct trf_module *module, uint32_t index)
{
	const struct trf_symbol *symbol = trf_symbols_at(module->symbols, index);
	struct call_entry entry = {0};
	size_t size;
	const uint8_t *code = trf_binary_bytes(&module->binary, symbol->vaddr, &size);

	if (code && symbol->kind == TRF_SYMBOL_FUNCTION && symbol->is_entry &&
	    trf_symbols_function_name(module->symbols, index, &entry.name))
		entry.file_offset = code - module->binary.file.data;
	return entry;
}

/* Go's names have their packages, which tells them from those of C code beside it. */
static inline bool is_go_function(const struct trf_module *module, const char *name)
{
	return strchr(name, '.') && trf_section_bytes(&module->binary, ".go.buildinfo").size;
}

#endif
