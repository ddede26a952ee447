#include "commands/commands.h"

#define LIST_COMMAND(name) &name##_command,

const struct command *const commands[] = {EACH_COMMAND(LIST_COMMAND) NULL};
