/* A bundle does not say how MTC and CYC count, but the packets around its TSCs do. */
#ifndef TRF_SOURCE_PT_PACKETS_CALIBRATE_H
#define TRF_SOURCE_PT_PACKETS_CALIBRATE_H

#include "source/pt/packets/buffer.h"

/*
 * Fills in the clock settings that @p config lacks, where the start of the buffers leaves only one
 * answer. @p tsc_hz is 0 if unknown.
 */
void trf_pt_calibrate(struct trf_pt_config *config, const struct trf_pt_buffer *buffers,
		      size_t count, double tsc_hz);

#endif
