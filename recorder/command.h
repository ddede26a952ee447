/* Running the command as a shell would, and failing as one. */
#ifndef TRF_RECORDER_COMMAND_H
#define TRF_RECORDER_COMMAND_H

#include <tracefold/status.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Returns only on failure, with errno set. */
void exec_command(const char *path, char **command);

/* Words the errno @p cause, and sets @p wait_status to a shell's. */
enum trf_status refuse_command(const char *name, int cause, int *wait_status,
			       struct trf_error *error);

#endif
