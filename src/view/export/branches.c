/* Branch profiles for LLVM's optimisers: BOLT's pre-aggregated text, and llvm-profgen's. */
#include "query/profile/branches.h"

#include "view/export/export.h"

/* What each tool puts for an address in another binary, and llvm-profgen's fixed page size. */
enum { BOLT_OUTSIDE = 0, PROFGEN_OUTSIDE = 1, PROFGEN_PAGE_BYTES = 0x1000 };

static uint64_t vaddr_or(uint64_t vaddr, uint64_t outside)
{
	return vaddr == TRF_VADDR_OUTSIDE ? outside : vaddr;
}

static void write_bolt_range(struct trf_out *out, char kind, uint64_t first_vaddr,
			     uint64_t last_vaddr, uint64_t count)
{
	/* A lone instruction holds no edge, and BOLT would report each PLT stub as a mismatch. */
	if (count && (first_vaddr != last_vaddr || kind == 'f'))
		trf_out_format(out, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", kind, first_vaddr,
			       last_vaddr, count);
}

/*
 * BOLT takes link-time addresses for every kind of binary (DataAggregator.cpp). From a range it
 * learns only the edges inside it, so the step from one range into the next is written as one too.
 * A range of the kind `f` also counts the edge from the call before it. A trace does not say which
 * branches were mispredicted, so that last column is 0.
 */
static void write_bolt(struct trf_out *out, const struct trf_branch_profile *profile)
{
	TRF_EACH(branch, &profile->branches)
		trf_out_format(out, "B %" PRIx64 " %" PRIx64 " %" PRIu64 " 0\n",
			       vaddr_or(branch->from_vaddr, BOLT_OUTSIDE),
			       vaddr_or(branch->to_vaddr, BOLT_OUTSIDE), branch->count);
	TRF_EACH(range, &profile->ranges) {
		write_bolt_range(out, 'f', range->first_vaddr, range->last_vaddr, range->returns);
		write_bolt_range(out, 'F', range->first_vaddr, range->last_vaddr,
				 range->count - range->returns);
		write_bolt_range(out, 'F', range->last_vaddr, range->end_vaddr, range->falls);
	}
}

/* The page in which the first executable segment starts (ProfiledBinary.cpp). */
static uint64_t profgen_base(const struct trf_binary *binary)
{
	TRF_EACH(segment, &binary->segments)
		if (segment->executable)
			return segment->vaddr - segment->vaddr % PROFGEN_PAGE_BYTES;
	return 0;
}

/*
 * As in llvm-profgen's own files (PerfReader.cpp), branches that leave the binary are left out, and
 * the base is subtracted even from the address that means "outside", which wraps around.
 */
static void write_profgen(struct trf_out *out, const struct trf_branch_profile *profile)
{
	uint64_t base = profgen_base(&profile->module->binary);
	size_t arriving = 0;

	trf_out_format(out, "%zu\n", profile->ranges.count);
	TRF_EACH(range, &profile->ranges)
		trf_out_format(out, "%" PRIx64 "-%" PRIx64 ":%" PRIu64 "\n",
			       range->first_vaddr - base, range->last_vaddr - base, range->count);
	TRF_EACH(branch, &profile->branches)
		arriving += branch->to_vaddr != TRF_VADDR_OUTSIDE;
	trf_out_format(out, "%zu\n", arriving);
	TRF_EACH(branch, &profile->branches)
		if (branch->to_vaddr != TRF_VADDR_OUTSIDE)
			trf_out_format(out, "%" PRIx64 "->%" PRIx64 ":%" PRIu64 "\n",
				       vaddr_or(branch->from_vaddr, PROFGEN_OUTSIDE) - base,
				       branch->to_vaddr - base, branch->count);
}

static enum trf_status write_with(void (*write)(struct trf_out *,
						const struct trf_branch_profile *),
				  struct trf_export *export, struct trf_error *error)
{
	struct trf_branch_profile profile = {0};
	enum trf_status status = trf_trace_branch_profile(export->trace, &export->part,
							  export->options.image, &profile, error);

	if (status == TRF_OK)
		write(&export->out, &profile);
	trf_branch_profile_free(&profile);
	return status;
}

enum trf_status trf_export_bolt(struct trf_export *export, struct trf_error *error)
{
	return write_with(write_bolt, export, error);
}

enum trf_status trf_export_llvm_profgen(struct trf_export *export, struct trf_error *error)
{
	return write_with(write_profgen, export, error);
}
