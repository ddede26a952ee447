#include "command.h"

const struct command *const commands[] = {
	&record_command,
	&info_command,
	&dump_command,
	&calls_command,
	&stack_command,
	&find_command,
	&top_command,
	&account_command,
	&merge_command,
	&diff_command,
	&export_command,
	&records_command,
	NULL,
};
