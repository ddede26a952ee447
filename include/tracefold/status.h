/* How every tracefold call reports failure. The library never prints and never exits. */
#ifndef TRACEFOLD_STATUS_H
#define TRACEFOLD_STATUS_H

#include <stdint.h>

#ifdef __cplusplus
#define TRF_API extern "C" __attribute__((visibility("default")))
#else
#define TRF_API __attribute__((visibility("default")))
#endif

/*
 * Room for later fields in a small struct that callers fill in by position. It has no name, so no
 * initialiser need mention it. A later library reads it only if a new kind or option says to.
 */
#define TRF_SPARE_ROOM                                                                             \
	uint64_t:                                                                                  \
	64, : 64

enum trf_status {
	TRF_OK = 0,
	TRF_ERROR_MEMORY,      /* An allocation failed. */
	TRF_ERROR_IO,	       /* A file could not be opened, read or written. */
	TRF_ERROR_INPUT,       /* A file is damaged, foreign or past a stated limit. */
	TRF_ERROR_UNSUPPORTED, /* A file is sound, but of a kind that tracefold cannot read. */
	TRF_ERROR_ARGUMENT,    /* The caller passed something that the call does not take. */
	TRF_ERROR_NO_ITEM,     /* The cursor is off the trace, or no such item exists. */
	TRF_ERROR_WRONG_KIND,  /* The item is not of the kind that has this value. */
	TRF_ERROR_UNAVAILABLE, /* The recording does not hold this value. */
	TRF_ERROR_STOPPED,     /* A monitor or a progress function asked for it. */
};

/**
 * The reason for a failure. A call that takes one accepts NULL, and writes it only on failure.
 * The message names the file, the offset and the cause where there are any. It may quote names
 * from the input: pass it through trf_write_text() on its way to a terminal.
 */
struct trf_error {
	enum trf_status status;
	char message[1024];
	uint64_t reserved[4];
};

/** A short, static description of @p status. */
TRF_API const char *trf_status_text(enum trf_status status);

/** The library's version, such as "0.1.0". */
TRF_API const char *trf_version(void);

#endif
