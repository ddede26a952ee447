/* The kernel's address space over time, which every process sees. */
#ifndef TRF_FORMAT_PERF_KERNEL_H
#define TRF_FORMAT_PERF_KERNEL_H

#include "binary/elf/kernel_image.h"
#include "binary/symbols/names.h"
#include "format/perf/machine.h"

struct trf_perf_kernel_change {
	uint64_t ticks, start, size;
	struct trf_module *module; /* NULL for a text poke. */
	size_t bytes_offset;	   /* Of a poke's old bytes. Its new ones follow. */
	size_t old_size;
};

/* Set the machine in a zeroed one. The calls return false if memory ran out. */
struct trf_perf_kernel {
	struct trf_perf_machine *machine;

	uint64_t start, size;
	struct trf_build_id build_id;
	struct trf_kernel_anchor anchor;
	TRF_VECTOR(struct trf_perf_kernel_change) changes;
	trf_bytes poked;
	struct trf_names generated; /* By address: BPF programs and trampolines. */
};

/* Takes in any record, as trf_perf_machine_take() does. */
bool trf_perf_kernel_take(struct trf_perf_kernel *kernel, struct trf_perf_record *record,
			  const struct trf_perf_origin *origin);

/*
 * Builds the space. Unless it @p needs_code, no image is looked for: the modules then have names
 * but no bytes, and their offsets are addresses.
 */
bool trf_perf_kernel_finish(struct trf_perf_kernel *kernel, bool needs_code);
void trf_perf_kernel_free(struct trf_perf_kernel *kernel);

#endif
