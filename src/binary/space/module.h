/*
 * A module is a binary as a recording names it. Its file is looked for when code in it first
 * runs, so a recording may name thousands that are not on this machine.
 */
#ifndef TRF_BINARY_SPACE_MODULE_H
#define TRF_BINARY_SPACE_MODULE_H

#include "base/map.h"
#include "base/remedy.h"
#include "binary/dwarf/lines.h"
#include "binary/elf/binary.h"
#include "binary/elf/eh_frame.h"
#include "binary/symbols/names.h"
#include "binary/symbols/symbols.h"

#include <pthread.h>
#include <stdatomic.h>

enum trf_module_state {
	TRF_MODULE_UNTRIED,
	TRF_MODULE_READY,
	TRF_MODULE_MISSING,
	TRF_MODULE_WRONG, /* A file was found, but it is not the one that ran. */
};

struct trf_module {
	struct trf_modules *all;
	char *path; /* On the traced machine. */
	char *name; /* For views: its file name, and more if another binary has that too. */
	char *copy; /* Where the recording keeps its own copy, or NULL. */
	struct trf_build_id build_id; /* As recorded. */
	uint64_t inode; /* As recorded: 0 if unknown, and all ones if the path had several. */
	bool is_supplied;

	pthread_mutex_t lock;
	_Atomic enum trf_module_state state;
	char *problem;		     /* Why it is missing or wrong. */
	enum trf_remedy_kind remedy; /* How to supply it. */
	struct trf_binary binary, debug;
	bool debug_tried;
	struct trf_problem *debug_problem; /* Set once the debug file has been looked for. */
	struct trf_names names;	     /* Besides those in its file. Added to only while opening. */
	struct trf_module *named_by; /* For a kernel module: kallsyms lists its code too. */
	struct trf_symbols *_Atomic symbols;
	struct trf_lines *lines;
	uint32_t first_function;
	bool call_sites_tried;
	trf_call_sites call_sites;

	atomic_bool is_sampled; /* Samples needed its file, which it does not have. */
	bool is_unplaced;	/* Without its file, not even its addresses are known. */
	uint64_t missing_gaps, mismatch_gaps; /* Gaps because its file is missing, or wrong. */
};

/* A stretch of a module's file that is mapped as a whole, wherever and in whichever process. */
struct trf_image {
	struct trf_module *module;
	uint64_t file_offset, size;
	uint32_t instance;	 /* Tells apart copies that one process maps at the same time. */
	uint32_t last_placement; /* 1 + its index, or 0. */
};

/* One mapping of an image; see binary/space/placements.h. */
struct trf_placement {
	const struct trf_space *process;
	const struct trf_mapping *mapping;
	uint32_t previous; /* Of the same image: 1 + its index, or 0. */
};

struct trf_modules {
	TRF_VECTOR(struct trf_module *) modules;
	TRF_VECTOR(struct trf_image) images;
	TRF_VECTOR(struct trf_placement) placements;
	struct trf_map module_index, image_index;

	char *sysroot;
	trf_wording *wording;	 /* For all of the recording's messages. */
	char kernel_release[64]; /* As uname gave it, or empty. */
	bool takes_any_machine;	 /* No instructions are decoded, so files need not be x86. */
	bool is_freebsd;	 /* The recording machine ran FreeBSD. */
	TRF_VECTOR(struct trf_module *) supplied; /* The user's files, which come first. */
	atomic_uint function_count;
	struct trf_pool *pool;
	atomic_bool expects_lines;
	atomic_uint reads_ahead; /* How many were started. */

	/* Something was taken to be absent that may well be there, so no result can be trusted. */
	atomic_bool lacks_memory;
};

void trf_modules_free(struct trf_modules *all);

/* The module with these names, added if new. @p copy may be NULL. NULL if memory ran out. */
struct trf_module *trf_modules_get(struct trf_modules *all, const char *path, const char *copy,
				   const struct trf_build_id *build_id);

/* The same for code that no file holds.  */
struct trf_module *trf_modules_get_absent(struct trf_modules *all, const char *path,
					  const struct trf_build_id *build_id, const char *problem,
					  enum trf_remedy_kind remedy);

/* A module of a file that is known to be the right one. @p module is NULL on failure. */
enum trf_status trf_modules_open(struct trf_modules *all, const char *path,
				 struct trf_module **module, struct trf_error *error);

/* Opens the user's file, or copies the bytes. It stands in for modules of its build id or name. */
enum trf_status trf_modules_supply(struct trf_modules *all, const char *path, const void *bytes,
				   size_t size, struct trf_module **module,
				   struct trf_error *error);

/* Settles the names of the modules so far. False if memory ran out. */
bool trf_modules_tell_apart(struct trf_modules *all);

/* The index of @p image, added if new. False if memory ran out. */
bool trf_modules_image(struct trf_modules *all, struct trf_image image, uint32_t *index);

/* Whether the trace needed its file and had to do without. */
static inline bool trf_module_is_missed(const struct trf_module *module)
{
	return module->is_unplaced || module->is_sampled || module->missing_gaps;
}

/* The module's file, or NULL if it is missing or wrong. Thread-safe. */
const struct trf_binary *trf_module_binary(struct trf_module *module);

/*
 * After trf_module_binary(). Without a file, the symbols are the module's names alone. NULL if
 * memory ran out. Thread-safe.
 */
struct trf_symbols *trf_module_symbols(struct trf_module *module);
struct trf_lines *trf_module_lines(struct trf_module *module);

/*
 * For a query that will ask for source lines once it has decoded: from now on, compressed DWARF of
 * the code that runs is unpacked meanwhile, if there is a second core. Thread-safe.
 */
void trf_modules_expect_lines(struct trf_modules *all);
void trf_module_expect_lines(struct trf_module *module);

/* Where an exception thrown through @p vaddr lands in its function, or 0. Thread-safe. */
uint64_t trf_module_landing_pad(struct trf_module *module, uint64_t vaddr);

#endif
