/*
 * A process's address space over time. Times are TSC values.
 *
 * Only replacing code, or an exec, counts as a change of the space. A new mapping is visible from
 * the last change before it, not from its own time, as a trace's clock readings can lag a little.
 */
#ifndef TRF_BINARY_SPACE_SPACE_H
#define TRF_BINARY_SPACE_SPACE_H

#include "binary/space/module.h"

struct trf_mapping {
	uint64_t start, end;
	uint64_t born_tsc, died_tsc;
	uint32_t image;
};

struct trf_space_change {
	uint64_t tsc;
	uint32_t execs; /* So far. */
};

/*
 * An address where a mapping starts. Together they are an interval tree: a mapping belongs to the
 * first one inside it that a binary search meets. So those of one node never live at the same time.
 */
struct trf_space_node {
	uint64_t address;
	uint64_t start, end;   /* Around all of its mappings. */
	uint32_t first, count; /* Its part of by_node. */
};

struct trf_space {
	struct trf_modules *modules;
	const struct trf_space *shared; /* Where to look next: the kernel, the user's files. */
	bool is_layer;			/* It is only where the space of one process looks next. */
	TRF_VECTOR(struct trf_mapping) mappings;
	TRF_VECTOR(struct trf_space_change) changes;
	struct trf_map latest_of_image; /* 1 + the mapping's index. */

	/* While it is built. */
	void *alive;			/* A tree of <search.h>, by address. */
	struct trf_map copies_of_image; /* How many instances there have been, if more than one. */

	/* Once it is sealed: the mappings that lasted, by node or by image, and then by time. */
	bool is_sealed;
	TRF_VECTOR(struct trf_space_node) nodes;
	TRF_VECTOR(uint32_t) by_node, by_image;
};

/* A space between two of its changes. Layouts that are equal show the same code. */
struct trf_layout {
	const struct trf_space *space; /* NULL shows nothing. */
	uint64_t since_tsc;
};

/* Building. Calls come in time order, and return false if memory ran out. */
bool trf_space_map(struct trf_space *space, uint64_t tsc, uint64_t start, uint64_t size,
		   struct trf_module *module, uint64_t file_offset);

/* Maps a module that has its file from time 0 on, with its lowest segment at @p load_address. */
bool trf_space_load(struct trf_space *space, struct trf_module *module, uint64_t load_address);
bool trf_space_unmap(struct trf_space *space, uint64_t tsc, uint64_t start, uint64_t end);
bool trf_space_exec(struct trf_space *space, uint64_t tsc);

/* An exec after which the mappings stay, since they are those of both programs. */
bool trf_space_exec_in_place(struct trf_space *space, uint64_t tsc);

/* The start of the lowest mapping above @p address now, or UINT64_MAX. */
uint64_t trf_space_next_start(const struct trf_space *space, uint64_t address);

/* Gives an empty space the mappings that @p parent has now. */
bool trf_space_inherit(struct trf_space *space, const struct trf_space *parent);
bool trf_space_seal(struct trf_space *space);
void trf_space_free(struct trf_space *space);

/*
 * Reading, from any thread once the space is sealed. Before that, mappings are found only by
 * address. @p until_tsc is when the layout stops being true.
 */
struct trf_layout trf_space_layout(const struct trf_space *space, uint64_t tsc,
				   uint64_t *until_tsc);
const struct trf_mapping *trf_layout_find(struct trf_layout layout, uint64_t address);
const struct trf_mapping *trf_layout_find_image(struct trf_layout layout, uint32_t image);
uint32_t trf_layout_execs(struct trf_layout layout);

/* When the first exec after @p tsc happens, or UINT64_MAX. This works before sealing too. */
uint64_t trf_space_next_exec(const struct trf_space *space, uint64_t tsc);

/* Whether a mapping of a sealed space overlaps @p range at any time, and passes @p test. */
typedef bool trf_mapping_test(const struct trf_mapping *mapping, const void *context);
bool trf_space_has_overlap(const struct trf_space *space, struct trf_vaddr_range range,
			   trf_mapping_test *test, const void *context);

static inline bool trf_layout_equal(struct trf_layout a, struct trf_layout b)
{
	return a.space == b.space && a.since_tsc == b.since_tsc;
}

/* Where an address lies in a module's file. The module is NULL if nothing is mapped there. */
struct trf_place {
	struct trf_module *module;
	uint64_t file_offset;
};

struct trf_place trf_layout_place(struct trf_layout layout, uint64_t address);

#endif
