/* What two snapshots of one ring have in common. Their offsets do not say, so their bytes must. */
#ifndef TRF_INPUT_PERF_OVERLAP_H
#define TRF_INPUT_PERF_OVERLAP_H

#include "pt/stream.h"

/* The size without the zeros at the end, up to 7, that perf may have added. */
uint64_t trf_perf_unpadded_size(const struct trf_pt_piece *piece);

/*
 * Whether @p later repeats the end of @p earlier. If so, @p earlier loses what may be padding, and
 * the first @p *repeated bytes of @p later lead up to its new end.
 */
bool trf_perf_overlap(struct trf_pt_piece *earlier, const struct trf_pt_piece *later,
		      uint64_t *repeated);

#endif
