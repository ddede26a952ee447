/* What a decoder must be told about a recording, since the packets do not say it. */
#ifndef TRF_SOURCE_PT_PACKETS_CONFIG_H
#define TRF_SOURCE_PT_PACKETS_CONFIG_H

#include "base/vector.h"

#include <stdint.h>

/*
 * Only the errata that need a switch. The others that libipt knows (BDM70, SKD010, APL11, APL12)
 * give packets that can mean nothing else, so they are accepted from any CPU; SKL168 only upsets
 * a calibration of CYC that is not done here.
 */
enum trf_pt_erratum {
	TRF_BDM64 = 1,	/* The branch before a TSX abort may be logged wrongly. */
	TRF_SKD007 = 2, /* OVF may cut a CYC short. */
	TRF_SKD022 = 4, /* A VM entry that ends tracing has a FUP, as if it had not run. */
	TRF_SKZ84 = 8,	/* In a guest, TMA may be corrupt and a byte too long. */
};

/* An address filter: in the file of that name, or in memory if there is no name. */
struct trf_pt_filter {
	char *path;
	uint64_t start, size;
	bool stops; /* Tracing ends inside the range, instead of outside it. */
};

enum { TRF_PT_BUS_HZ = 100000000 };

struct trf_pt_config {
	unsigned cpu_family, cpu_model; /* 0 unless it is known to be Intel's. */
	unsigned errata;
	bool no_branches;
	bool is_snapshot; /* Buffers are rings, which were read while tracing went on. */

	/* TSC ticks per crystal clock tick, as a fraction. MTC is ignored if either is 0. */
	uint32_t tsc_ticks, ctc_ticks;
	unsigned mtc_period;
	unsigned nominal_ratio; /* The TSC's frequency in bus clocks. CYC is ignored if it is 0. */

	TRF_VECTOR(struct trf_pt_filter) filters;
};

/* None for a CPU that is not known to have any. */
unsigned trf_pt_errata(unsigned family, unsigned model);

static inline void trf_pt_config_set_cpu(struct trf_pt_config *config, unsigned family,
					 unsigned model)
{
	config->cpu_family = family;
	config->cpu_model = model;
	config->errata = trf_pt_errata(family, model);
}

static inline bool trf_pt_config_has_mtc(const struct trf_pt_config *config)
{
	return config->tsc_ticks && config->ctc_ticks;
}

/* Whether there is more to know of the time than TSC packets say. */
static inline bool trf_pt_config_has_fine_clock(const struct trf_pt_config *config)
{
	return trf_pt_config_has_mtc(config) || config->nominal_ratio;
}

#endif
