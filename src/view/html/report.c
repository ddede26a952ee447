/* What the sections share: names and thresholds, and the JSON around them. */
#include "view/html/report.h"

#include "base/round.h"
#include "binary/symbols/short_name.h"
#include "query/overview/overview.h"

enum { LONGEST_NAME = 500 };

uint32_t trf_report_name(struct trf_report *report, const char *name, const char *image)
{
	uint32_t place = 0;

	report->lacks_memory |=
		!trf_profile_function(report->names, name, image ? image : "", &place);
	return place;
}

void trf_report_put_function(struct trf_report *report, uint32_t function)
{
	const struct trf_function *named = &report->profile->functions.items[function];

	trf_json_put_number(&report->json, NULL,
			    trf_report_name(report, named->name, named->image));
}

void trf_report_put_numbers(struct trf_report *report, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		trf_json_put_number(&report->json, NULL, numbers[i]);
}

void trf_report_put_clock(struct trf_report *report, struct trf_calls_clock clock)
{
	if (clock.is_time)
		trf_json_put_true(&report->json, "isTime");
	trf_json_put_format(&report->json, "nsPerTick", "%.17g", clock.ns_per_tick);
}

uint64_t trf_report_size(const struct trf_report *report, const uint64_t costs[2])
{
	long double after = report->scale * (long double)costs[1];

	return TRF_MAX(costs[0], (uint64_t)TRF_MIN(after, INT64_MAX) + (after > 0 && after < 1));
}

/*
 * One pass: sizes are counted by the highest threshold that they reach, and the lowest is dropped.
 */
uint64_t trf_report_fit(const uint64_t *sizes, size_t count, size_t room)
{
	enum { MOST_LEVELS = 9 * 20 };
	uint64_t levels[MOST_LEVELS] = {1};
	size_t counts[MOST_LEVELS] = {0}, level_count = 1, lowest = 0, kept = 0;

	if (count <= room)
		return 1;
	for (; levels[level_count - 1] < UINT64_MAX; level_count++)
		levels[level_count] = trf_next_round(levels[level_count - 1]);
	for (size_t i = 0; i < count; i++) {
		if (sizes[i] < levels[lowest])
			continue;
		counts[TRF_PARTITION(level_count, at, levels[at] <= sizes[i]) - 1]++;
		for (kept++; kept > room && lowest + 1 < level_count; lowest++)
			kept -= counts[lowest];
	}
	return levels[lowest];
}

static void put_names(struct trf_report *report)
{
	char cut[LONGEST_NAME + sizeof("...")];

	trf_json_begin(&report->json, "names", '[');
	TRF_EACH(function, &report->names->functions) {
		bool is_long = strlen(function->name) > LONGEST_NAME;

		snprintf(cut, sizeof(cut), "%.*s%s", LONGEST_NAME, function->name,
			 is_long ? "..." : "");
		trf_json_put_string(&report->json, NULL, cut);
		trf_json_put_string(&report->json, NULL, function->image);
	}
	trf_json_end(&report->json, ']');
}

/* For each name, what the page shows in its place; or "" if that is the same. */
static void put_short_names(struct trf_report *report)
{
	size_t count = report->names->functions.count;
	const char **names = calloc(count + 1, sizeof(*names));

	for (size_t i = 0; names && i < count; i++)
		names[i] = report->names->functions.items[i].name;

	char **shown = names ? trf_short_names(names, count) : NULL;
	report->lacks_memory |= !shown;
	trf_json_begin(&report->json, "shortNames", '[');
	for (size_t i = 0; shown && i < count; i++) {
		trf_name_cut(shown[i], LONGEST_NAME);
		trf_json_put_string(&report->json, NULL,
				    strcmp(shown[i], names[i]) ? shown[i] : "");
	}
	trf_json_end(&report->json, ']');
	free(shown);
	free(names);
}

enum trf_status trf_report_begin(struct trf_report *report, struct trf_error *error)
{
	report->json.out = &report->text;
	trf_json_begin(&report->json, NULL, '{');
	return trf_profile_new(&report->names, error);
}

enum trf_status trf_report_end(struct trf_report *report, struct trf_error *error)
{
	put_names(report);
	put_short_names(report);
	trf_json_end(&report->json, '}');
	return report->lacks_memory || report->text.failure ? trf_no_memory(error) : TRF_OK;
}

void trf_report_free(struct trf_report *report)
{
	trf_overview_free(report->overview);
	trf_profile_free(report->names);
	trf_out_finish(&report->text, NULL);
}

/* With no "<" in it, no name can end the script element or open a comment. */
void trf_report_write_page(struct trf_out *out, const char *json, size_t size)
{
	trf_out_string(out, (const char *)trf_report_page_head);
	for (const char *at = json; at < json + size; at++) {
		if (*at == '<')
			trf_out_string(out, "\\u003c");
		else
			trf_out_char(out, *at);
	}
	trf_out_string(out, (const char *)trf_report_page_tail);
}
