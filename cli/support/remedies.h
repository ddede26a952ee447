/* The command's words for the remedies in the library's messages: its options and subcommands. */
#ifndef TRF_CLI_SUPPORT_REMEDIES_H
#define TRF_CLI_SUPPORT_REMEDIES_H

#include <tracefold/tracefold.h>

trf_wording word_remedy;

#endif
