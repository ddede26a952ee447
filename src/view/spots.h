/* A profile's self costs, shared out to its functions' instructions as far as the input says. */
#ifndef TRF_VIEW_SPOTS_H
#define TRF_VIEW_SPOTS_H

#include "binary/space/describe.h"
#include "profile/call_graph.h"
#include "view/export/export.h"

struct trf_spot {
	uint64_t key; /* For sorting. */
	uint32_t vertex;
	struct trf_module *module;
	uint64_t vaddr, cost;
};

struct trf_spots {
	TRF_VECTOR(struct trf_spot) all; /* By vertex, and then by address. */
	size_t *first;			 /* By vertex, and one more: where its spots start. */
	uint64_t *unplaced;		 /* By vertex: the self cost that is at no spot. */
};

/*
 * An input that has no costs by address gives no spots, unless @p are_required. Release @p spots
 * with trf_spots_free(), whether this fails or not.
 */
enum trf_status trf_spots_init(struct trf_spots *spots, struct trf_export *export,
			       struct trf_call_graph *graph, bool are_required,
			       struct trf_error *error);

/* The same with spots that serve only trf_spots_start(), which can often spare the counting. */
enum trf_status trf_spots_init_starts(struct trf_spots *spots, struct trf_export *export,
				      struct trf_call_graph *graph, struct trf_error *error);
void trf_spots_free(struct trf_spots *spots);

/* The vertex of the code at @p vaddr, added if new. False if memory ran out. */
bool trf_vertex_at(struct trf_export *export, struct trf_call_graph *graph,
		   struct trf_module *module, uint64_t vaddr, uint32_t *vertex);

/* Where a vertex's function starts; zeroed if it has no spots. False if memory ran out. */
bool trf_spots_start(const struct trf_spots *spots, const struct trf_export *export,
		     uint32_t vertex, struct trf_description *start);

#endif
