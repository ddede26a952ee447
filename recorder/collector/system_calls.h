/* A system call's packets, which wait until it is known how the call ended. */
#ifndef TRF_RECORDER_COLLECTOR_SYSTEM_CALLS_H
#define TRF_RECORDER_COLLECTOR_SYSTEM_CALLS_H

#include "arch/system_calls.h"
#include "shared/log.h"

struct open_system_call {
	bool is_open;
	uint64_t number, time, arguments[TRF_SYSTEM_CALL_ARGUMENTS];
};

struct packer;

void system_call_begin(struct packer *packer, const struct note *note, const uint8_t *arguments);

/* @p result is NULL if the thread has ended, or goes on elsewhere. There need be no open call. */
void system_call_end(struct packer *packer, const struct note *result);

#endif
