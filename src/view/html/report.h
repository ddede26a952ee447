/*
 * The HTML report is a fixed page, in page/, around one JSON object. Each section writes its
 * members of that object, or of the answer to a live page's question (see questions.h).
 * Long lists are flat arrays of numbers, a fixed count for each item.
 */
#ifndef TRF_VIEW_HTML_REPORT_H
#define TRF_VIEW_HTML_REPORT_H

#include "base/output/json.h"
#include "recording/trace.h"
#include "view/export/export.h"

#include <tracefold/combine.h>
#include <tracefold/view.h>

struct trf_report {
	struct trf_out text;
	struct trf_json_out json;

	/* One side, or a diff's two: before and after. The last side's costs count scale times. */
	const struct trf_profile *profile;
	const struct trf_weights *sides;
	unsigned side_count;
	double scale;
	const struct trf_diff *diff;	      /* Or NULL. */
	struct trf_monitor *profile_warnings; /* NULL unless an earlier query made the profile. */

	struct trf_trace *trace; /* NULL if there is only a profile. */
	const struct trf_profile_options *part;
	const trf_address_costs
		*addresses; /* The part's instructions, or NULL if not counted yet. */
	const char *const *input_words;
	struct trf_monitor *monitor; /* The part's, which may be NULL. */

	/* A report in one file has none of these. */
	struct trf_viewer *viewer;
	const struct trf_parameter *parameters;
	size_t parameter_count;

	unsigned room_divisor; /* If not 0, views get only such a part of their usual room. */

	struct trf_overview *overview; /* Of a report in one file, once a section has made it. */
	struct trf_profile *names;     /* Holds only the functions that the sections mention. */
	bool lacks_memory;
};

/* TRF_ERROR_UNAVAILABLE, with nothing written, if the input lacks the stream. */
typedef enum trf_status trf_report_section(struct trf_report *report, struct trf_error *error);

trf_report_section trf_report_heading, trf_report_flame, trf_report_inverted, trf_report_chains,
	trf_report_functions, trf_report_latencies, trf_report_source, trf_report_health;

/* Open and close the JSON object in the report's text. Call trf_report_free() even on failure. */
enum trf_status trf_report_begin(struct trf_report *report, struct trf_error *error);
enum trf_status trf_report_end(struct trf_report *report, struct trf_error *error);
void trf_report_free(struct trf_report *report);

/* A parameter's value; NULL if it is absent. */
const char *trf_report_text(const struct trf_report *report, const char *name);

/* A parameter in decimal. @p value is left as it is if the parameter is absent. */
enum trf_status trf_report_number(const struct trf_report *report, const char *name,
				  uint64_t *value, struct trf_error *error);
enum trf_status trf_report_signed(const struct trf_report *report, const char *name, int64_t *value,
				  struct trf_error *error);

/* The members of `source` for any costs by address. @p total is what they are shares of. */
enum trf_status trf_report_put_source(struct trf_report *report, const trf_address_costs *addresses,
				      const char *metric, uint64_t total, struct trf_error *error);

/* The member `totals`: the whole cost of each side. */
void trf_report_put_totals(struct trf_report *report);

/* The member `profileThreads`. A failure sets lacks_memory. */
void trf_report_put_threads(struct trf_report *report);

/* The member `byThread`, if there are several: what @p put_views writes of each one's profile. */
enum trf_status trf_report_put_by_thread(struct trf_report *report, trf_report_section *put_views,
					 struct trf_error *error);

/* The member `part`, unless it is the whole: its thread and ends, as texts that commands take. */
void trf_report_put_part(struct trf_report *report);

/* What the queries behind this answer had to say, as the member `warnings`. It may repeat one. */
void trf_report_put_query_warnings(struct trf_report *report);

/* A function's place in the report's list of names. A failure sets lacks_memory. */
uint32_t trf_report_name(struct trf_report *report, const char *name, const char *image);

/* Appends that place for one of the profile's functions. */
void trf_report_put_function(struct trf_report *report, uint32_t function);

/* Appends numbers to the array that is open. */
void trf_report_put_numbers(struct trf_report *report, const uint64_t *numbers, size_t count);
#define TRF_REPORT_PUT(report, ...)                                                                \
	trf_report_put_numbers(report, (uint64_t[]){__VA_ARGS__},                                  \
			       TRF_COUNT(((uint64_t[]){__VA_ARGS__})))

void trf_report_put_real(struct trf_report *report, const char *key, double number);

/* What a clock's ticks are, as the members isTime and nsPerTick. */
void trf_report_put_clock(struct trf_report *report, struct trf_calls_clock clock);

/* One figure for a cost on each side, to decide what is left out. */
uint64_t trf_report_size(const struct trf_report *report, const uint64_t costs[2]);

static inline size_t trf_report_room(const struct trf_report *report, size_t usual)
{
	return usual / TRF_MAX(report->room_divisor, 1);
}

/* The lowest round threshold that no more than @p room of the sizes reach. */
uint64_t trf_report_fit(const uint64_t *sizes, size_t count, size_t room);

void trf_report_write_page(struct trf_out *out, const char *json, size_t size);

/* The page before and after the JSON, generated by embed.cmake. */
extern const unsigned char trf_report_page_head[], trf_report_page_tail[];

#endif
