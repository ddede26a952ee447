/* The raw view of an input: its records and packets as they are stored, with their offsets. */
#ifndef TRACEFOLD_RECORDS_H
#define TRACEFOLD_RECORDS_H

#include <tracefold/profile.h>

#include <stdio.h>

enum trf_field_kind {
	TRF_FIELD_UNSIGNED,
	TRF_FIELD_SIGNED, /* Cast the number to int64_t. */
	TRF_FIELD_HEX,
	TRF_FIELD_TEXT,
	TRF_FIELD_ADDRESSES, /* The number says how many. */
};

struct trf_field {
	const char *name;
	enum trf_field_kind kind;
	uint64_t number;
	const char *text;
	const uint64_t *addresses;
	uint64_t reserved[1];
};

struct trf_record {
	const char *file;
	const char *buffer; /* For a PT packet, whose it is, such as "cpu 3"; else NULL. */
	uint64_t offset;    /* In the file. */
	uint64_t size;
	const char *type;
	const struct trf_field *fields;
	size_t field_count;
	uint64_t reserved[4];
};

/** @p record lasts until the call returns. Returning false ends the listing. */
typedef bool trf_record_visitor(void *context, const struct trf_record *record);

/**
 * Like trf_trace_open(), but nothing is read or checked yet, so this takes inputs that cannot be
 * decoded. The trace has no streams: it serves for listings, their warnings, and
 * trf_trace_reads_file().
 */
TRF_API enum trf_status trf_records_open(const char *path, const struct trf_open_options *options,
					 struct trf_trace **out, struct trf_error *error);

/**
 * Calls @p visitor for each record, and then for each PT packet, buffer by buffer. Each listing
 * reads the input afresh, so any trace serves, any number of times. @p filter may be NULL.
 * Damage that leaves something to show is a warning on the trace.
 */
TRF_API enum trf_status trf_records_visit(struct trf_trace *trace, const struct trf_filter *filter,
					  trf_record_visitor *visitor, void *context,
					  struct trf_error *error);

struct trf_records_options {
	size_t size; /* sizeof this struct, so that fields can be added */
	bool json;
	struct trf_filter filter;
	struct trf_monitor *monitor;
};

/** The same as text or JSON, one line each. @p options may be NULL. */
TRF_API enum trf_status trf_write_records(struct trf_trace *trace,
					  const struct trf_records_options *options, FILE *stream,
					  struct trf_error *error);

#endif
