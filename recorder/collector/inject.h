/* Getting memory into a running process. Only one of its threads stops for that. */
#ifndef TRF_RECORDER_COLLECTOR_INJECT_H
#define TRF_RECORDER_COLLECTOR_INJECT_H

#include "target.h"

/* An empty file that the process has mapped. */
struct injected {
	int file; /* The collector's descriptor, or -1. The caller closes it, even on failure. */
	uint64_t address, size;
};

/* Takes each one's size. The image is private and executable, the session shared. */
enum trf_status inject(pid_t pid, const maps_lines *lines, struct injected *image,
		       struct injected *session, struct trf_error *error);

#endif
