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
