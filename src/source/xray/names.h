/* The function ids that a log or a profile uses, numbered densely and named by the user's maps. */
#ifndef TRF_SOURCE_XRAY_NAMES_H
#define TRF_SOURCE_XRAY_NAMES_H

#include "recording/trace.h"
#include "source/xray/sleds.h"

/* Ids below this are looked up in a plain table. */
enum { TRF_XRAY_DIRECT_IDS = 1 << 17 };

/* An id is the object's number, then the function's. */
enum { TRF_XRAY_OBJECT_SHIFT = 24, TRF_XRAY_NO_OBJECT = 256 };

struct trf_xray_function {
	uint32_t id;
	uint8_t kinds; /* A bit for each enum trf_xray_kind that needs a sled of that kind. */
	char *name;
	struct trf_module *module; /* NULL unless an ELF file named it. */
	uint64_t vaddr;
};

/* The map of one object: the program, or a shared library. */
struct trf_xray_map {
	uint32_t object;
	struct trf_module *module;
	trf_sleds sleds;
	bool is_wrong;
};

struct trf_xray_names {
	TRF_VECTOR(struct trf_xray_map) maps;
	TRF_VECTOR(struct trf_xray_function) functions;
	uint32_t *direct; /* Both hold 1 + the function's number. */
	struct trf_map others;
};

/* Reads the maps. Release @p names with trf_xray_names_free(), whether this fails or not. */
enum trf_status trf_xray_names_init(struct trf_xray_names *names, struct trf_trace *trace,
				    const struct trf_open_options *options,
				    struct trf_error *error);
void trf_xray_names_free(struct trf_xray_names *names);

/* UINT32_MAX for an id that has not been added. */
static inline uint32_t trf_xray_number(const struct trf_xray_names *names, uint32_t id)
{
	return (id < TRF_XRAY_DIRECT_IDS ? names->direct[id] : trf_map_get(&names->others, id)) - 1;
}

struct trf_xray_function *trf_xray_add_function(struct trf_xray_names *names, uint32_t id);

/* Added if new, and valid until the next is. NULL if memory ran out. */
static inline struct trf_xray_function *trf_xray_function(struct trf_xray_names *names, uint32_t id)
{
	uint32_t number = trf_xray_number(names, id);

	return number == UINT32_MAX ? trf_xray_add_function(names, id)
				    : &names->functions.items[number];
}

/* Names every function, and warns of maps that do not fit. False if memory ran out. */
bool trf_xray_names_resolve(struct trf_xray_names *names, struct trf_trace *trace);

/* Thread-safe. */
enum trf_status trf_xray_describe(const struct trf_xray_names *names, uint32_t number,
				  struct trf_function_info *info);

/* Opens a map as one of the trace's files. It may be for any kind of machine. */
enum trf_status trf_xray_open_map(struct trf_trace *trace, const char *path,
				  struct trf_xray_map *map, struct trf_error *error);

/* The name of the function that has @p sled, which the caller frees. NULL if memory ran out. */
char *trf_xray_sled_name(const struct trf_xray_map *map, const struct trf_sled *sled);

#endif
