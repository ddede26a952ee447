#include "packer.h"

void system_call_begin(struct packer *packer, const struct note *note, const uint8_t *arguments)
{
	struct open_system_call *call = &packer->system_call;

	call->is_open = note->data_bytes == sizeof(call->arguments) && !packer->is_omitting;
	call->number = note->size;
	call->time = note->time;
	if (call->is_open)
		memcpy(call->arguments, arguments, sizeof(call->arguments));
}

void system_call_end(struct packer *packer, const struct note *result)
{
	struct open_system_call *call = &packer->system_call;

	if (!call->is_open)
		return;

	uint64_t values[TRF_MOST_VALUES] = {call->number};
	size_t count = 1, arguments = trf_system_call_arguments(call->number);
	if (result) {
		values[count++] =
			clock_ns(packer->clock, result->time) - clock_ns(packer->clock, call->time);
		values[count++] = result->size;
	}
	/* The other registers hold whatever the program last had there. */
	memcpy(values + count, call->arguments, arguments * sizeof(*values));
	pack_values(packer, result ? TRF_VALUES_SYSTEM_CALL : TRF_VALUES_LAST_CALL, 0, values,
		    count + arguments);
	call->is_open = false;
}
