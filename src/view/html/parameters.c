#include "view/html/parameters.h"

#include "base/filter.h"

#include <errno.h>

const char *trf_report_text(const struct trf_report *report, const char *name)
{
	for (size_t i = 0; i < report->parameter_count; i++)
		if (!strcmp(report->parameters[i].name, name))
			return report->parameters[i].value;
	return NULL;
}

static bool read_digits(const char *text, uint64_t *value)
{
	if (!*text || text[strspn(text, "0123456789")])
		return false;
	errno = 0;
	*value = strtoull(text, NULL, 10);
	return !errno;
}

enum trf_status trf_report_number(const struct trf_report *report, const char *name,
				  uint64_t *value, struct trf_error *error)
{
	const char *text = trf_report_text(report, name);

	if (!text || read_digits(text, value))
		return TRF_OK;
	return trf_fail(error, TRF_ERROR_ARGUMENT,
			"the parameter '%s' takes a whole number, 0 or more, not '%s'", name, text);
}

enum trf_status trf_report_signed(const struct trf_report *report, const char *name, int64_t *value,
				  struct trf_error *error)
{
	const char *text = trf_report_text(report, name);
	uint64_t size;

	if (!text)
		return TRF_OK;
	if (!read_digits(text + (*text == '-'), &size) || size > INT64_MAX)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"the parameter '%s' takes a whole number, not '%s'", name, text);
	*value = *text == '-' ? -(int64_t)size : (int64_t)size;
	return TRF_OK;
}

enum trf_status trf_report_axis(const struct trf_report *report, bool *untimed,
				struct trf_error *error)
{
	const char *axis = trf_report_text(report, "axis");

	*untimed = axis && !strcmp(axis, "items");
	if (axis && !*untimed && strcmp(axis, "time") != 0)
		return trf_fail(error, TRF_ERROR_ARGUMENT, "the axis is items or time, not '%s'",
				axis);
	return TRF_OK;
}

enum trf_status trf_report_needed(const struct trf_report *report, const char *name,
				  uint64_t *value, struct trf_error *error)
{
	*value = UINT64_MAX;
	TRF_TRY(trf_report_number(report, name, value, error));
	return *value <= (uint64_t)1 << 60
		       ? TRF_OK
		       : trf_fail(error, TRF_ERROR_ARGUMENT,
				  "the parameter '%s' is missing or too large", name);
}

enum trf_status trf_report_thread(const struct trf_report *report, struct trf_thread **thread,
				  struct trf_error *error)
{
	int64_t tid = 0;

	if (!trf_report_text(report, "tid"))
		return trf_fail(error, TRF_ERROR_ARGUMENT, "the parameter 'tid' is missing");
	TRF_TRY(trf_report_signed(report, "tid", &tid, error));
	TRF_EACH(each, &report->trace->threads) {
		*thread = *each;
		if ((*each)->tid == tid &&
		    trf_filter_has_thread(&report->part->filter, (*each)->pid, tid))
			return TRF_OK;
	}
	return trf_fail(error, TRF_ERROR_NO_ITEM, "there is no thread %" PRId64, tid);
}
