/* What two snapshots of one ring have in common. Their offsets do not say, so their bytes must. */
#ifndef TRF_FORMAT_PERF_PT_OVERLAP_H
#define TRF_FORMAT_PERF_PT_OVERLAP_H

#include "source/pt/packets/buffer.h"

/* The size without the zeros at the end, up to 7, that perf may have added. */
uint64_t trf_perf_unpadded_size(const struct trf_pt_part *part);

/*
 * Whether @p later repeats the end of @p earlier. If so, @p earlier loses what may be padding, and
 * the first @p *repeated bytes of @p later lead up to its new end.
 */
bool trf_perf_overlap(struct trf_pt_part *earlier, const struct trf_pt_part *later,
		      uint64_t *repeated);

#endif
