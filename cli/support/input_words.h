/*
 * The options that another command needs in order to read the same input in the same way. The
 * page of `view` and of a report puts them into the commands that it offers to copy, and so does
 * `explain`.
 */
#ifndef TRF_CLI_SUPPORT_INPUT_WORDS_H
#define TRF_CLI_SUPPORT_INPUT_WORDS_H

#include "support/command.h"

/* Adds the option to request->input_words if it is one of those. False if memory ran out. */
bool keep_input_words(struct request *request, const struct option_spec *spec, const char *value);

void free_input_words(struct request *request);

#endif
