/* Looking for a program in the folders of PATH. */
#include "recorder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool find_program(const char *name, char path[PATH_MAX])
{
	const char *folders = getenv("PATH");
	struct stat file;

	if (strchr(name, '/')) {
		snprintf(path, PATH_MAX, "%s", name);
		return !access(path, X_OK);
	}
	for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
		int length = strcspn(folder, ":");

		snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", name);
		if (!stat(path, &file) && S_ISREG(file.st_mode) && !access(path, X_OK))
			return true;
		folder += length;
		if (!*folder)
			break;
	}
	errno = ENOENT;
	return false;
}
