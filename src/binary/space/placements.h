/*
 * Where each image is mapped, in all processes and at all times. Generated code branches from one
 * image to another all the time. If such a branch leads to the same code wherever and whenever its
 * image is mapped, a decoder can remember it like any other.
 *
 * A runtime that patches its code would leave few such branches. So its life is cut into a few
 * eras, its code is decoded anew in each, and a branch need only stay the same for one era.
 */
#ifndef TRF_BINARY_SPACE_PLACEMENTS_H
#define TRF_BINARY_SPACE_PLACEMENTS_H

#include "binary/space/space.h"

enum { TRF_ERA_BITS = 5 };

struct trf_image_place {
	uint64_t offset;
	uint32_t image;
	uint8_t era; /* 0 for a binary, and for generated code that is never patched. */
};

/*
 * Adds the mappings of @p part, which is sealed. It is @p process or the layer of its generated
 * code; @p process is NULL for what all processes share. False if memory ran out.
 */
bool trf_placements_add(struct trf_modules *modules, const struct trf_space *process,
			const struct trf_space *part);

/* @p mapping is the one that @p layout has at @p address. */
struct trf_image_place trf_placements_locate(struct trf_layout layout,
					     const struct trf_mapping *mapping, uint64_t address);

/*
 * Turns @p place, whose offset lies outside its image and may have wrapped, into the code that is
 * there. False if there is none, or if that depends on the process or the time.
 */
bool trf_placements_settle(const struct trf_modules *modules, struct trf_image_place *place);

#endif
