/* Writing JSON, on one line or indented by two. A key is NULL inside an array, and at the top. */
#ifndef TRF_BASE_OUTPUT_JSON_H
#define TRF_BASE_OUTPUT_JSON_H

#include "base/output/out.h"

struct trf_json_out {
	struct trf_out *out;
	bool pretty, has_members;
	unsigned depth;
};

/* Starts a member, whose value the caller then writes to json->out. */
void trf_json_key(struct trf_json_out *json, const char *key);

/* @p bracket is one of {[]}. Closing the outermost ends the line. */
void trf_json_begin(struct trf_json_out *json, const char *key, char bracket);
void trf_json_end(struct trf_json_out *json, char bracket);

void trf_json_put_string(struct trf_json_out *json, const char *key, const char *text);
void trf_json_put_number(struct trf_json_out *json, const char *key, uint64_t number);
void trf_json_put_signed(struct trf_json_out *json, const char *key, int64_t number);
void trf_json_put_true(struct trf_json_out *json, const char *key);

/* The value is what trf_out_format() makes, so a string needs its quotes in @p format. */
__attribute__((format(printf, 3, 4))) void
trf_json_put_format(struct trf_json_out *json, const char *key, const char *format, ...);

#endif
