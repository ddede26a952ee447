/* Reading the parameters of a live page's question. A report in one file has none. */
#ifndef TRF_VIEW_HTML_PARAMETERS_H
#define TRF_VIEW_HTML_PARAMETERS_H

#include "view/html/report.h"

/* A parameter's value; NULL if it is absent. */
const char *trf_report_text(const struct trf_report *report, const char *name);

/* A parameter in decimal. @p value is left as it is if the parameter is absent. */
enum trf_status trf_report_number(const struct trf_report *report, const char *name,
				  uint64_t *value, struct trf_error *error);
enum trf_status trf_report_signed(const struct trf_report *report, const char *name, int64_t *value,
				  struct trf_error *error);

/* Whether the parameter `axis` asks for ids in place of time. */
enum trf_status trf_report_axis(const struct trf_report *report, bool *untimed,
				struct trf_error *error);

/* The thread that the parameter `tid` names. */
enum trf_status trf_report_thread(const struct trf_report *report, struct trf_thread **thread,
				  struct trf_error *error);

/* A parameter in decimal that must be there. It is at most 2^60, so that sums cannot wrap. */
enum trf_status trf_report_needed(const struct trf_report *report, const char *name,
				  uint64_t *value, struct trf_error *error);

#endif
