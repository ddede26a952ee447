/* The thread and the range that the page has selected. */
#ifndef TRF_VIEW_HTML_SELECTION_H
#define TRF_VIEW_HTML_SELECTION_H

#include "view/html/report.h"

#define TRF_SELECTION_PARAMETERS "tid from to fromId toId axis"

/* Narrows @p filter, which is that of the report's part, to the selection in its parameters. */
enum trf_status trf_selection_narrow(const struct trf_report *report, struct trf_filter *filter,
				     struct trf_error *error);

#endif
