/* The readers. A new format is one file here and one row in format/open.c. */
#ifndef TRF_FORMAT_READING_FORMAT_H
#define TRF_FORMAT_READING_FORMAT_H

#include "format/reading/lister.h"
#include "source/pt/source.h"

struct trf_format {
	const char *name;
	const char *name_in_folder; /* What its file is called when a folder is given, or NULL. */
	bool (*recognises)(const struct trf_file *file);

	/*
	 * Fills in the trace, which holds @p file already. With a @p lister, it also sends it the
	 * format's own records, and needs no code. PT packets are listed from the trace's buffers.
	 */
	enum trf_status (*read)(struct trf_trace *trace, const struct trf_file *file,
				struct trf_lister *lister, struct trf_error *error);
	bool lacks_clock_settings;

	/* For a format that runs no code and has its own use for binaries. Then read only lists. */
	enum trf_status (*read_alone)(struct trf_trace *trace, const struct trf_file *file,
				      const struct trf_open_options *options,
				      struct trf_error *error);
};

extern const struct trf_format trf_bundle_format, trf_perf_format, trf_raw_format;
extern const struct trf_format trf_hwpmc_format, trf_pmcstat_graph_format;
extern const struct trf_format trf_xray_basic_format, trf_xray_fdr_format, trf_xray_yaml_format,
	trf_xray_profile_format, trf_xray_map_format, trf_xray_blocks_format, trf_pprof_format,
	trf_folded_format;

/* NULL if it is in none. */
const struct trf_format *trf_format_of(const struct trf_file *file);

/* Works out the clock's settings from the packets, if the format lacks them. */
void trf_format_calibrate(struct trf_trace *trace, const struct trf_format *format);

/* An empty recording for a reader to fill in. NULL if memory ran out. */
struct trf_trace *trf_trace_new(const char *path);

/*
 * As trf_trace_open(), with whole @p options. The trace takes @p file, which is closed on failure.
 */
enum trf_status trf_trace_adopt(struct trf_file file, const struct trf_open_options *options,
				struct trf_trace **out, struct trf_error *error);

#endif
