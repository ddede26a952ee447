/* The table of sections. A live page asks for one at a time; a report in one file has them all. */
#ifndef TRF_VIEW_HTML_QUESTIONS_H
#define TRF_VIEW_HTML_QUESTIONS_H

#include "view/html/report.h"

enum trf_question_trait {
	TRF_LIVE = 1,		  /* A live page can ask it. */
	TRF_IN_REPORT = 2,	  /* A report in one file has it, made with no parameters. */
	TRF_NEEDS_TRACE = 4,	  /* It is absent where there is only a profile. */
	TRF_NEEDS_PROFILE = 8,	  /* Without this, a live report has no profile and no sides. */
	TRF_TAKES_SELECTION = 16, /* The report's part and profile are those of the selection. */
};

struct trf_question {
	const char *name;
	trf_report_section *write;
	unsigned traits;
	const char *parameters; /* Those that it takes, with spaces between them. */
};

/* NULL unless a live page can ask it. */
const struct trf_question *trf_question_named(const char *name);

/* Adds its members to the object that is open; or `absent`, with the cause. */
enum trf_status trf_question_put(struct trf_report *report, const struct trf_question *question,
				 struct trf_error *error);

#endif
