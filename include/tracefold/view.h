/*
 * What a server needs to show a trace in a browser: the page, and the answers to its questions. The
 * library opens no socket. The questions and their JSON are private to the page and the library of
 * one version, so a server passes them on unread.
 */
#ifndef TRACEFOLD_VIEW_H
#define TRACEFOLD_VIEW_H

#include <tracefold/profile.h>

#include <stdio.h>

struct trf_viewer;

struct trf_viewer_options {
	size_t size; /* sizeof this struct, so that fields can be added */

	/* The metric and the part of the trace to show, or NULL. Its monitor is not used. */
	const struct trf_profile_options *part;

	const char *const *input_words; /* As in struct trf_export_options. */
};

/**
 * Does no long work. @p options may be NULL. The trace, and the texts and the list that the options
 * point to, must outlive the viewer.
 * On success, release @p *out with trf_viewer_close(). On failure, @p *out is NULL.
 */
TRF_API enum trf_status trf_viewer_open(struct trf_trace *trace,
					const struct trf_viewer_options *options,
					struct trf_viewer **out, struct trf_error *error);

/** Accepts NULL. No other call on the viewer may still be running. */
TRF_API void trf_viewer_close(struct trf_viewer *viewer);

/**
 * Does ahead the work that the page's first questions need. It may run beside
 * trf_viewer_answer(), which then waits for it. @p monitor may be NULL.
 */
TRF_API enum trf_status trf_viewer_prepare(struct trf_viewer *viewer, struct trf_monitor *monitor,
					   struct trf_error *error);

/** The page with no data. It asks for `api/QUESTION?NAME=VALUE&...` beside its own address. */
TRF_API enum trf_status trf_write_viewer_page(FILE *stream, struct trf_error *error);

struct trf_parameter {
	const char *name, *value;
};

/**
 * Writes one JSON object and flushes the stream, or fails and writes nothing. Any number of threads
 * may ask at once. @p monitor may be NULL.
 *
 * TRF_ERROR_NO_ITEM if there is no such question, or nothing of what it names. TRF_ERROR_ARGUMENT
 * for a parameter that is bad, unknown or missing. A view that the input lacks is no failure.
 */
TRF_API enum trf_status trf_viewer_answer(struct trf_viewer *viewer, const char *question,
					  const struct trf_parameter *parameters, size_t count,
					  struct trf_monitor *monitor, FILE *stream,
					  struct trf_error *error);

#endif
