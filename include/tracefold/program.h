/*
 * The traced program as it was at item @p id of a thread: its mappings, bytes and symbols.
 *
 * These calls decode the trace if need be, and may come from any threads at once. They give
 * TRF_ERROR_NO_ITEM for an id that the thread lacks, and TRF_ERROR_UNAVAILABLE if the trace has no
 * items. Lists store up to @p capacity entries, and @p *count is how many there are. What is
 * unknown is NULL or 0, and all pointers live as long as the trace.
 */
#ifndef TRACEFOLD_PROGRAM_H
#define TRACEFOLD_PROGRAM_H

#include <tracefold/cursor.h>

struct trf_mapping_info {
	uint64_t start, end; /* The end is exclusive. */
	uint64_t file_offset;
	const char *path;	/* On the traced machine. */
	const char *local_path; /* The file that was found for it here. */
	const uint8_t *build_id;
	size_t build_id_size;
	uint64_t load_bias; /* An address less the one that it was linked at, modulo 2^64. */
	bool has_bytes;	    /* Its code was found, so the bias is known. */
	uint64_t reserved[4];
};

/**
 * The mappings of code, by address. One that replaces no other may be listed before the program
 * made it, as recordings date them only roughly.
 */
TRF_API enum trf_status trf_thread_mappings(struct trf_thread *thread, uint64_t id,
					    struct trf_mapping_info *mappings, size_t capacity,
					    size_t *count, struct trf_error *error);

/**
 * Copies up to @p size bytes of code and read-only data, and stops at the first that is neither: a
 * trace does not hold what a program or its loader writes. @p *count is how many were copied.
 * TRF_ERROR_UNAVAILABLE if not even the first is known.
 */
TRF_API enum trf_status trf_thread_read_memory(struct trf_thread *thread, uint64_t id,
					       uint64_t address, void *bytes, size_t size,
					       size_t *count, struct trf_error *error);

/**
 * Where any address is in the program, whether it ran or not. The first location is as
 * trf_cursor_location() gives it. While one is in inlined code, the next is the call that was
 * inlined, and has no inlined_offset. There is none for an address that is in no binary.
 */
TRF_API enum trf_status trf_thread_locate(struct trf_thread *thread, uint64_t id, uint64_t address,
					  struct trf_location *locations, size_t capacity,
					  size_t *count, struct trf_error *error);

struct trf_symbol_info {
	const char *name;
	const char *module; /* Its path on the traced machine. */
	uint64_t address, size;
	bool is_function; /* If not, it is data. */
	uint64_t reserved[4];
};

/**
 * The functions and variables of a name, by address. @p name is as in a search: with or without its
 * parameters, mangled, NAME@BINARY or /PATTERN/. Each clone of a function is listed; inlined copies
 * are not.
 */
TRF_API enum trf_status trf_thread_find_symbols(struct trf_thread *thread, uint64_t id,
						const char *name, struct trf_symbol_info *symbols,
						size_t capacity, size_t *count,
						struct trf_error *error);

#endif
