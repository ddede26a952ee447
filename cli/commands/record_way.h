/* Whether `record` uses Intel PT or emulates it, and what it says of that choice. */
#ifndef TRF_CLI_COMMANDS_RECORD_WAY_H
#define TRF_CLI_COMMANDS_RECORD_WAY_H

#include <recorder.h>

/* Records in the best way that there is, and returns the exit status. */
int record_some_way(struct recording *recording, const struct hardware_options *hardware,
		    bool must_emulate);

#endif
