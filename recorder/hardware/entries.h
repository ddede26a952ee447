/* Where the functions of --trigger start in a running process, by the symbols of its files. */
#ifndef TRF_RECORDER_HARDWARE_ENTRIES_H
#define TRF_RECORDER_HARDWARE_ENTRIES_H

#include "binary/space/wanted.h"
#include "recorder.h"

#include <sys/types.h>

/* Of a thread's four breakpoints, one is for the loader and one for the return. */
enum { MAX_ENTRIES = 2 };

struct entries {
	uint64_t addresses[MAX_ENTRIES]; /* 0 where there is none. */
	uint64_t loader; /* What the dynamic loader calls when libraries come or go, or 0. */
	unsigned count;	 /* May be above MAX_ENTRIES. */
	bool has_go;
};

struct searched_file;

struct entry_finder {
	struct trf_wanted wanted[MAX_WATCHES];
	const char *names[MAX_WATCHES];
	bool has_matched[MAX_WATCHES];
	unsigned count;
	TRF_VECTOR(struct searched_file) files;
};

/* Release the finder, which starts zeroed, whatever the status. */
enum trf_status entry_finder_init(struct entry_finder *finder, const struct watched_list *watches,
				  struct trf_error *error);
void entry_finder_free(struct entry_finder *finder);

struct entries find_entries(struct entry_finder *finder, pid_t tid);

#endif
