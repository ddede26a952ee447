#include "command.h"

#include "base/error.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_elf(const char *path)
{
	char magic[SELFMAG] = "";
	int file = open(path, O_RDONLY | O_CLOEXEC);
	bool is_read = read(file, magic, SELFMAG) == SELFMAG;

	close(file);
	return is_read && !memcmp(magic, ELFMAG, SELFMAG);
}

void exec_command(const char *path, char **command)
{
	/* execvp() has a shell run what the kernel cannot, which is no use for a binary. */
	(is_elf(path) ? execv : execvp)(path, command);
}

enum trf_status refuse_command(const char *name, int cause, int *wait_status,
			       struct trf_error *error)
{
	*wait_status = W_EXITCODE(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, 0);
	return trf_fail(error, TRF_ERROR_IO, "cannot run %s: %s", name, strerror(cause));
}
