/* Intel PT bytes with nothing around them: one thread, whose code the user supplies. */
#include "format/reading/format.h"

static bool recognises(const struct trf_file *file)
{
	struct trf_pt_part part = {.bytes = file->data, .size = file->size};
	struct trf_pt_buffer buffer = {.parts = {&part, 1, 1}};

	/* A decoder's own binary holds the pattern too. */
	return file->size >= TRF_PT_PSB_SIZE &&
	       __builtin_memcmp(file->data, ELFMAG, SELFMAG) != 0 &&
	       trf_pt_buffer_find_psb(&buffer, 0, file->size) < file->size;
}

static enum trf_status read_raw(struct trf_trace *trace, const struct trf_file *file,
				struct trf_lister *lister, struct trf_error *error)
{
	struct trf_thread *thread = trf_trace_add_thread(trace, 0, 0, trf_trace_add_space(trace));
	struct trf_schedule *schedule = trf_trace_add_thread_schedule(trace, thread);
	struct trf_pt_part part = {.bytes = file->data, .size = file->size};

	(void)lister; /* There are only packets. */
	return schedule && trf_pt_add_part(trace, schedule, part, false) ? TRF_OK
									 : trf_no_memory(error);
}

const struct trf_format trf_raw_format = {"raw-pt", NULL, recognises, read_raw, true, NULL};
