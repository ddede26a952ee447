/*
 * Room for a little code in another process: the padding between the end of a binary's code and the
 * end of its page. No thread runs that, so the code does no harm if the collector dies and leaves
 * it.
 */
#ifndef TRF_RECORDER_COLLECTOR_PADDING_H
#define TRF_RECORDER_COLLECTOR_PADDING_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { PADDING_BYTES = 448 };

/* Starts zeroed. */
struct borrowed {
	uint64_t address;
	int memory;
	char before[PADDING_BYTES];
};

uint64_t padding_find(pid_t pid); /* 0 if no binary has enough. */

/* Writes @p code over the bytes there, and later restores them if it did. Both set errno. */
bool padding_borrow(struct borrowed *borrowed, pid_t pid, uint64_t address,
		    const char code[PADDING_BYTES]);
bool padding_give_back(const struct borrowed *borrowed);

#endif
