/* The groups of options that several commands share. Each sets fields of struct request. */
#ifndef TRF_CLI_SUPPORT_OPTIONS_H
#define TRF_CLI_SUPPORT_OPTIONS_H

#include "support/command.h"

extern const struct option_spec input_options[], output_options[];
extern const struct option_spec thread_options[], cpu_options[], range_options[];
extern const struct option_spec profile_options[], matching_options[], listing_options[];

#endif
