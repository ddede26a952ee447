#include "flow/values.h"

#include "base/reader.h"

static const struct {
	uint8_t event, least, most;
} kinds[] = {
	[TRF_VALUES_SYSTEM_CALL] = {TRF_EVENT_SYSTEM_CALL, 3, TRF_MOST_VALUES},
	[TRF_VALUES_LAST_CALL] = {TRF_EVENT_SYSTEM_CALL, 1, TRF_MOST_VALUES},
	[TRF_VALUES_ARGUMENTS] = {TRF_EVENT_ARGUMENTS, 0, TRF_MOST_VALUES},
	[TRF_VALUES_RESULT] = {TRF_EVENT_RESULT, 1, 2},
	[TRF_VALUES_OMISSION] = {TRF_EVENT_OMISSION, 0, 0},
};

bool trf_raw_values_read(struct trf_raw_values *values, const uint8_t *bytes, size_t size)
{
	struct trf_reader reader = {.data = bytes, .size = size};
	uint64_t kind = trf_read_leb128(&reader, false);
	uint64_t address = trf_read_leb128(&reader, false);
	uint64_t count = trf_read_leb128(&reader, false);

	if (kind > TRF_VALUES_OMISSION || count < kinds[kind].least || count > kinds[kind].most)
		return false;
	*values = (struct trf_raw_values){.kind = kind, .address = address, .count = count};
	for (size_t i = 0; i < count; i++)
		values->all[i] = trf_value_unfold(trf_read_leb128(&reader, false));
	values->size = reader.offset;
	return !reader.overrun;
}

enum trf_event trf_raw_values_event(const struct trf_raw_values *values)
{
	return kinds[values->kind].event;
}
