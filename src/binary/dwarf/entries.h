/*
 * Steps through the entries of a DWARF unit. libdw looks an entry's form up under a lock at each
 * step; here it is asked once for each abbreviation, and is then needed only for the few entries
 * whose attributes are wanted.
 */
#ifndef TRF_BINARY_DWARF_ENTRIES_H
#define TRF_BINARY_DWARF_ENTRIES_H

#include "base/map.h"
#include "base/reader.h"
#include "base/vector.h"

#include <elfutils/libdw.h>

struct trf_abbreviation {
	uint32_t tag, first_form, form_count;
	int64_t size;	  /* Of its values together, or -1 if that varies. */
	uint32_t sibling; /* 1 + the place of a four-byte link to the next sibling, or 0. */
	bool has_children, has_low_pc;
};

struct trf_entries {
	Dwarf_Die die; /* The current entry, and what its abbreviation says. */
	struct trf_abbreviation kind;
	uint32_t depth; /* 0 for a child of the unit. */
	bool lacks_memory;

	struct trf_reader unit;
	uint8_t address_size, offset_size, reference_size;
	struct trf_map by_code;
	TRF_VECTOR(struct trf_abbreviation) abbreviations;
	TRF_VECTOR(uint32_t) forms;
};

/* Call both inside trf_dwarf_guard(). This one puts a zeroed @p entries at the unit's own entry. */
bool trf_entries_start(struct trf_entries *entries, Dwarf_Die *unit);

/* To the first child if there is one and it @p descends; or on. False at the end, or at damage. */
bool trf_entries_next(struct trf_entries *entries, bool descends);
void trf_entries_free(struct trf_entries *entries);

#endif
