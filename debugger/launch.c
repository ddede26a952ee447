/* Starts gdb with the extension, which it reads from a file in memory, so none is installed. */
#include "debugger.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern const char debugger_extension[];

/* gdb goes on after a command that fails, so this runs whether the extension could or not. */
static const char check[] =
	"if $_isvoid($_tracefold_connected)\n"
	"  echo tracefold: error: gdb did not connect to the trace; it must be version 13 or "
	"later, built with Python (on Debian, the package gdb and not gdb-minimal)\\n\n"
	"  quit 1\n"
	"end\n";

static int file_with(const char *text)
{
	int file = memfd_create("tracefold", 0);

	return file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text) ? file : -1;
}

void become_gdb(const char *program, int from_stub, int to_stub, char *const *arguments)
{
	int extension = file_with(debugger_extension), checker = file_with(check);
	char start[256], check_path[32];
	const char *own[] = {program, "-q", "-ex", start, "-x", check_path};
	size_t own_count = sizeof(own) / sizeof(*own), count = 0;

	while (arguments[count])
		count++;

	char **all = calloc(own_count + count + 1, sizeof(*all));
	if (all && extension >= 0 && checker >= 0) {
		snprintf(start, sizeof(start),
			 "python _tracefold = {}; exec(compile(open('/dev/fd/%d').read(), "
			 "'extension.py', 'exec'), _tracefold); _tracefold['connect'](%d, %d)",
			 extension, from_stub, to_stub);
		snprintf(check_path, sizeof(check_path), "/dev/fd/%d", checker);
		memcpy(all, own, sizeof(own));
		memcpy(all + own_count, arguments, count * sizeof(*all));
		execvp(program, all);
	}
	free(all);
}
