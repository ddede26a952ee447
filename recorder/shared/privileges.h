/* The kernel runs a traced program without the privileges of its file, so none such is followed. */
#ifndef TRF_RECORDER_SHARED_PRIVILEGES_H
#define TRF_RECORDER_SHARED_PRIVILEGES_H

#include <stdbool.h>
#include <sys/stat.h>

#define CAPABILITY_ATTRIBUTE "security.capability"

static inline bool gains_privileges(const struct stat *file, uid_t user, gid_t group,
				    bool has_capabilities)
{
	return S_ISREG(file->st_mode) &&
	       ((file->st_mode & S_ISUID && file->st_uid != user) ||
		(file->st_mode & S_ISGID && file->st_gid != group) || (has_capabilities && user));
}

#endif
