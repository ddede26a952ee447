/* In place of the recorder, on other processors than x86-64. */
#include "base/error.h"
#include "recorder.h"

enum trf_status record_emulated(const struct recording *recording, int *wait_status,
				struct trf_error *error)
{
	(void)recording;
	*wait_status = 0;
	return trf_fail(error, TRF_ERROR_UNSUPPORTED, "recording needs an x86-64 machine");
}

bool has_intel_pt(void)
{
	return false;
}

enum trf_status record_on_hardware(const struct recording *recording,
				   const struct hardware_options *options,
				   struct hardware_outcome *outcome, struct trf_error *error)
{
	(void)options;
	outcome->may_emulate = false;
	return record_emulated(recording, &outcome->wait_status, error);
}
