/* The functions that the user has named for regions, triggers and values. */
#ifndef TRF_RECORDER_SHARED_WATCHED_LIST_H
#define TRF_RECORDER_SHARED_WATCHED_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* What the calls of a function mean for the recording. */
enum watch_role { WATCH_FUNCTION, WATCH_START, WATCH_STOP, WATCH_TRIGGER, WATCH_ARGUMENTS };

enum { MAX_WATCHES = 32, WATCHED_NAME_BYTES = 1024, MAX_WATCHED_ARGUMENTS = 6 };

struct watched {
	char name[WATCHED_NAME_BYTES];
	enum watch_role role;
	unsigned argument_count;
};

struct watched_list {
	struct watched all[MAX_WATCHES];
	unsigned count;
};

/* The first with that role, or NULL. */
static inline const struct watched *find_watched(const struct watched_list *watches,
						 enum watch_role role)
{
	for (unsigned i = 0; i < watches->count; i++)
		if (watches->all[i].role == role)
			return &watches->all[i];
	return NULL;
}

static inline bool has_regions(const struct watched_list *watches)
{
	return find_watched(watches, WATCH_FUNCTION) || find_watched(watches, WATCH_START);
}

#endif
