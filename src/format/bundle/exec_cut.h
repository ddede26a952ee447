/* Cutting a thread's buffer of PT where an exec starts another program. */
#ifndef TRF_FORMAT_BUNDLE_EXEC_CUT_H
#define TRF_FORMAT_BUNDLE_EXEC_CUT_H

#include "base/output/out.h"
#include "recording/trace.h"
#include "source/pt/packets/buffer.h"

/* At a PSB, or else while tracing is off, where the second half needs a PSB of its own. */
struct trf_exec_cut {
	const struct trf_pt_buffer *buffer; /* NULL if there is no cut. */
	uint64_t offset;
	uint64_t enable, enable_end; /* The TIP.PGE that follows. At a PSB, both are the offset. */
	uint64_t address;	     /* Where that leads. */
	struct trf_pt_header header; /* What a PSB would have said at the offset. */
};

/*
 * Finds the cut before @p chunk, which is a thread's first since the exec at @p exec_tsc. @p old is
 * the layout before, and @p last the cut before. There is none if tracing stayed on through the
 * exec.
 */
struct trf_exec_cut trf_exec_cut_find(const struct trf_chunk *chunk, uint64_t exec_tsc,
				      struct trf_layout old, const struct trf_exec_cut *last);

/* For a cut that is not at a PSB: a PSB with its status, and a TIP.PGE with a whole address. */
void trf_out_cut_header(struct trf_out *out, const struct trf_exec_cut *cut);
void trf_out_cut_enable(struct trf_out *out, const struct trf_exec_cut *cut);

#endif
