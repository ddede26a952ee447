#include "format/perf/pt/overlap.h"

#include <string.h>

enum { MAX_PADDING = 7, MAX_PSB_HEADER = 256 };

uint64_t trf_perf_unpadded_size(const struct trf_pt_part *part)
{
	uint64_t size = part->size;

	while (size && part->size - size < MAX_PADDING && !part->bytes[size - 1])
		size--;
	return size;
}

static uint64_t find_psb(struct trf_pt_part part, uint64_t from)
{
	struct trf_pt_buffer buffer = {.parts = {&part, 1, 1}};

	part.offset = 0;
	return trf_pt_buffer_find_psb(&buffer, from, part.size);
}

/*
 * Finds where in @p outer the first PSB of @p inner lies, such that they agree from there until
 * one ends. @p shift is then a byte's place in @p outer less its place in @p inner.
 */
static bool align(struct trf_pt_part outer, struct trf_pt_part inner, int64_t *shift)
{
	uint64_t first = find_psb(inner, 0);

	if (first == inner.size)
		return false;
	for (uint64_t at = find_psb(outer, 0); at < outer.size;
	     at = find_psb(outer, at + TRF_PT_PSB_SIZE)) {
		uint64_t common = TRF_MIN(outer.size - at, inner.size - first);

		/* All PSBs look alike. It takes the packets up to PSBEND to tell one. */
		if (memmem(outer.bytes + at, TRF_MIN(common, MAX_PSB_HEADER), "\x02\x23", 2) &&
		    !memcmp(outer.bytes + at, inner.bytes + first, common)) {
			*shift = (int64_t)(at - first);
			return true;
		}
	}
	return false;
}

bool trf_perf_overlap(struct trf_pt_part *earlier, const struct trf_pt_part *later,
		      uint64_t *repeated)
{
	struct trf_pt_part old = *earlier, fresh = *later;
	int64_t shift;

	old.size = trf_perf_unpadded_size(earlier);
	fresh.size = trf_perf_unpadded_size(later);
	if (align(old, fresh, &shift))
		*repeated = old.size - shift;
	else if (align(fresh, old, &shift))
		*repeated = old.size + shift;
	else
		return false;
	earlier->size = old.size;
	return true;
}
