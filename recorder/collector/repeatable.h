/* The collector's part in a repeatable recording. These do nothing for any other. */
#ifndef TRF_RECORDER_COLLECTOR_REPEATABLE_H
#define TRF_RECORDER_COLLECTOR_REPEATABLE_H

#include "collector/collector.h"

/* Fails if this machine cannot show what the recording asks for. */
enum trf_status repeatable_check(const struct recording *recording, struct trf_error *error);

/* Replaces what the command would inherit. Call it in its process, just before exec. */
bool repeatable_prepare_command(const struct recording *recording);

/* Names the CPU level in the recording. */
void repeatable_finish(struct collector *collector);

#endif
