/* A call's values in words, the same in every view. */
#ifndef TRF_VIEW_VALUES_TEXT_H
#define TRF_VIEW_VALUES_TEXT_H

#include "base/output/json.h"
#include "query/values.h"

/* Their types are not known. Those that fit an int are shown as one, and the rest as addresses. */
static inline bool trf_value_is_small(uint64_t value)
{
	return (int64_t)value == (int32_t)value;
}

void trf_out_value(struct trf_out *out, uint64_t value);

/* "(3, 0x7ffe0000, 1)" and " = -2 ENOENT". Each writes nothing if that part is not known. */
void trf_out_arguments(struct trf_out *out, const struct trf_values *values);
void trf_out_result(struct trf_out *out, const struct trf_values *values);

/* "close(9) = -9 EBADF, 310 ns" */
void trf_out_whole_call(struct trf_out *out, const struct trf_values *values);

/* The arguments and the result, as strings, since JavaScript's numbers do not hold 64 bits. */
void trf_json_put_values(struct trf_json_out *json, const struct trf_values *values);

/* Those, and what is called. */
void trf_json_put_whole_call(struct trf_json_out *json, const struct trf_values *values);

#endif
