/* Where a reader sends its raw records: begin one, add its fields, and end it. */
#ifndef TRF_FORMAT_READING_LISTER_H
#define TRF_FORMAT_READING_LISTER_H

#include "recording/trace.h"

#include <tracefold/records.h>

enum { TRF_LISTER_MAX_FIELDS = 32 };

struct trf_lister {
	struct trf_filter filter;
	trf_record_visitor *visitor;
	void *context;
	uint64_t count;
	bool is_done; /* The visitor wants no more. */

	struct trf_record record;
	struct trf_field fields[TRF_LISTER_MAX_FIELDS];
};

/* Whether the filter lets a record through. -1 stands for what the record does not say. */
bool trf_lister_wants(const struct trf_lister *lister, int64_t pid, int64_t tid, int64_t cpu);

/* The strings must last until the record ends. */
void trf_lister_begin(struct trf_lister *lister, const char *type, const char *path,
		      uint64_t offset, uint64_t size);
void trf_lister_add(struct trf_lister *lister, struct trf_field field);
void trf_lister_number(struct trf_lister *lister, const char *name, uint64_t number);
void trf_lister_signed(struct trf_lister *lister, const char *name, int64_t number);
void trf_lister_hex(struct trf_lister *lister, const char *name, uint64_t number);
void trf_lister_text(struct trf_lister *lister, const char *name, const char *text);
void trf_lister_end(struct trf_lister *lister);

/* The packets of all the trace's buffers. */
void trf_lister_put_packets(struct trf_lister *lister, const struct trf_trace *trace);

#endif
