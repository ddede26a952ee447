/* How long each function's calls took, exactly, for any input that has calls. */
#ifndef TRACEFOLD_ACCOUNT_H
#define TRACEFOLD_ACCOUNT_H

#include <tracefold/calls.h>
#include <tracefold/profile.h>
#include <tracefold/values.h>

#include <stdio.h>

struct trf_account;

struct trf_account_options {
	size_t size;	       /* sizeof this struct, so that fields can be added */
	bool inlines, untimed; /* As in struct trf_calls_options. */

	/* Only the calls that end once their function is on the stack twice. */
	bool recursive_only;

	const char *function;	  /* Only this one, named with or without its parameters. */
	uint32_t slowest;	  /* How many of the slowest calls to keep. */
	struct trf_filter filter; /* It cannot name a CPU. */
	struct trf_monitor *monitor;
};

/**
 * Times every call whose entry and exit were both seen. The account does not refer to the trace
 * afterwards, and any number of threads may read it. @p options may be NULL.
 * On success, release @p *out with trf_account_free(). On failure, @p *out is NULL.
 */
TRF_API enum trf_status trf_account_from_trace(struct trf_trace *trace,
					       const struct trf_account_options *options,
					       struct trf_account **out, struct trf_error *error);

/** Accepts NULL. */
TRF_API void trf_account_free(struct trf_account *account);

struct trf_timed_call {
	int64_t pid, tid;
	uint64_t id, start_ticks, ticks;
	size_t row;			 /* Its function. */
	const struct trf_values *values; /* NULL if it has none. */
	uint64_t reserved[1];
};

/** In ticks. Of n sorted durations, the percentiles are those at n/2, 9n/10 and 99n/100. */
struct trf_account_row {
	struct trf_function_info function;
	uint64_t count, min, median, p90, p99, max;
	uint64_t sum;  /* Each call of a recursion counts in full. */
	uint64_t self; /* The sum less the time in callees. */
	uint64_t reserved[4];
};

/** The arrays live as long as the account. */
struct trf_account_result {
	struct trf_calls_clock clock;
	const struct trf_account_row *rows;   /* By XRay id; without ids, by falling sum. */
	const struct trf_timed_call *slowest; /* The slowest first. */
	size_t row_count, slowest_count;
	uint64_t incomplete_calls; /* Left out, as their entry or exit was not seen. */
	uint64_t calls_over_gaps;  /* Counted, though part of them is missing. */
	uint64_t suspensions; /* Of coroutines, within calls. Times include them; ids do not. */
	uint64_t reserved[8];
};

TRF_API const struct trf_account_result *trf_account_result(const struct trf_account *account);

/** How many of a row's calls took less than @p ticks. 0 past the last row. */
TRF_API uint64_t trf_account_count_below(const struct trf_account *account, size_t row,
					 uint64_t ticks);

enum trf_account_style { TRF_ACCOUNT_TEXT, TRF_ACCOUNT_CSV, TRF_ACCOUNT_JSON };

enum trf_account_key {
	TRF_BY_ID,
	TRF_BY_COUNT,
	TRF_BY_MIN,
	TRF_BY_MEDIAN,
	TRF_BY_P90,
	TRF_BY_P99,
	TRF_BY_MAX,
	TRF_BY_SUM,
	TRF_BY_SELF,
	TRF_BY_NAME,
};

enum trf_time_unit {
	TRF_UNIT_FITTING,
	TRF_UNIT_S,
	TRF_UNIT_MS,
	TRF_UNIT_US,
	TRF_UNIT_NS,
	TRF_UNIT_TICKS
};

struct trf_account_view {
	size_t size;
	enum trf_account_style style;
	enum trf_account_key key;
	bool descending;
	uint32_t top;		 /* 0 is all. */
	enum trf_time_unit unit; /* CSV has seconds by default, and JSON always has ticks. */
	bool csv_self;		 /* Add a column that llvm-xray's CSV does not have. */
	bool histograms;	 /* Not in CSV. */
};

/** Writes to a stream that the caller owns, and flushes it. @p view may be NULL. */
TRF_API enum trf_status trf_write_account(const struct trf_account *account,
					  const struct trf_account_view *view, FILE *stream,
					  struct trf_error *error);

#endif
