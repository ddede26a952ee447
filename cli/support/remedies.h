/* The command's words for the remedies in the library's messages: its options and subcommands. */
#ifndef TRF_CLI_SUPPORT_REMEDIES_H
#define TRF_CLI_SUPPORT_REMEDIES_H

#include <tracefold/tracefold.h>

trf_wording word_remedy;

/*
 * Appends a space and @p word, quoted for a shell, to the @p length bytes of @p text, as far as it
 * fits.
 */
void add_shell_word(const char *word, char *text, size_t length, size_t room);

#endif
