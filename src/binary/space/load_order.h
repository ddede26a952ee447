/* The order in which glibc's loader runs the constructors of a program's libraries. */
#ifndef TRF_BINARY_SPACE_LOAD_ORDER_H
#define TRF_BINARY_SPACE_LOAD_ORDER_H

#include "binary/elf/binary.h"

struct trf_library {
	const char *name;		 /* As it is needed. */
	const struct trf_binary *binary; /* NULL if it was not found. */
	struct trf_binary *opened;	 /* The same, unless the caller gave it. */
	TRF_VECTOR(uint32_t) needs;
	bool is_visited;
};

/* Set what is given in a zeroed one. The runtimes of C and C++ are left out. */
struct trf_load_order {
	TRF_VECTOR(const struct trf_binary *) given; /* The program, then files that come first. */
	const char *sysroot;			     /* Or NULL. */

	TRF_VECTOR(struct trf_library) libraries; /* The program, then breadth first. */
	TRF_VECTOR(uint32_t) order;		  /* Of the libraries. */
	bool has_glibc;				  /* Other loaders have other orders. */
};

/* False if memory ran out. Free it either way. */
bool trf_load_order_find(struct trf_load_order *order);
void trf_load_order_free(struct trf_load_order *order);

#endif
