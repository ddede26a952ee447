/*
 * The views, as text. Each call writes to a stream that the caller owns and flushes it; a failed
 * write is TRF_ERROR_IO. Options may be NULL.
 */
#ifndef TRACEFOLD_WRITE_H
#define TRACEFOLD_WRITE_H

#include <tracefold/calls.h>
#include <tracefold/explore.h>
#include <tracefold/profile.h>

#include <stdio.h>

struct trf_info_options {
	size_t size; /* sizeof this struct, so that fields can be added */
	bool json;
	struct trf_filter filter;
	struct trf_monitor *monitor;
};

/** Threads, counts, gaps by cause, missing binaries and memory. */
TRF_API enum trf_status trf_write_info(struct trf_trace *trace,
				       const struct trf_info_options *options, FILE *stream,
				       struct trf_error *error);

enum trf_dump_style { TRF_DUMP_TEXT, TRF_DUMP_JSON, TRF_DUMP_PRETTY_JSON };

struct trf_dump_options {
	size_t size;
	enum trf_dump_style style;
	uint64_t count; /* Instructions, or events with only_events. 0 is all. */
	bool events, only_events, raw, time, kind;
	bool intel_syntax;
	const char *function;	   /* Only the instructions in it, or inlined from it. */
	struct trf_filter filter;  /* Its range and its CPU count; the cursor has the thread. */
	struct trf_search *search; /* Only its matches, all of which count. */
	struct trf_monitor *monitor;
};

/**
 * Items from the cursor on, in its direction, as LLDB lists them. The cursor ends up past them, or
 * off the thread's end if the range has no more.
 */
TRF_API enum trf_status trf_write_dump(struct trf_cursor *cursor,
				       const struct trf_dump_options *options, FILE *stream,
				       struct trf_error *error);

/**
 * The items of several cursors, which run one way, in the order of their times. In a trace with no
 * times that is TRF_ERROR_UNAVAILABLE, but a search's matches come thread by thread.
 */
TRF_API enum trf_status trf_write_merged_dump(struct trf_cursor *const *cursors, size_t count,
					      const struct trf_dump_options *options, FILE *stream,
					      struct trf_error *error);

struct trf_call_tree_options {
	size_t size;
	enum trf_dump_style style;
	bool inlines, events;
	uint32_t depth;		       /* Levels to show; 0 is all. */
	const char *function;	       /* Only the calls of it, and those inside them. */
	struct trf_point min_duration; /* In ids, durations are shown in ids too. */
	struct trf_filter filter;
	struct trf_monitor *monitor;
};

/** Each thread's calls in order, as a tree, in memory that grows only with the stack's depth. */
TRF_API enum trf_status trf_write_call_tree(struct trf_trace *trace,
					    const struct trf_call_tree_options *options,
					    FILE *stream, struct trf_error *error);

struct trf_stack_options {
	size_t size;
	bool json, inlines;
};

/** The backtrace at the cursor's item. */
TRF_API enum trf_status trf_write_stack(struct trf_cursor *cursor,
					const struct trf_stack_options *options, FILE *stream,
					struct trf_error *error);

/**
 * Save a PT trace with its binaries as an LLDB bundle, in a folder that is new or empty. It appears
 * whole or not at all. @p compact leaves out the CPUs and switches of other processes. What a
 * bundle cannot express is left out, and added to the trace's warnings.
 */
TRF_API enum trf_status trf_save_bundle(struct trf_trace *trace, const char *folder, bool compact,
					struct trf_error *error);

enum trf_top_view {
	TRF_TOP_CALLTREE,  /* The critical call chains. */
	TRF_TOP_CALLGRAPH, /* Functions by their own cost, with their direct callers. */
	TRF_TOP_FLAT,	   /* Functions with their own and their total cost. */
	TRF_TOP_THREADS,
	TRF_TOP_CALLERS,  /* The subject's callers and callees. */
	TRF_TOP_SOURCE,	  /* The subject's source lines, with their own and inclusive costs. */
	TRF_TOP_ASSEMBLY, /* The subject's instructions, with their costs. */
	TRF_TOP_TREE,	  /* Callers above callees, with the critical chain open. */
};

/** A NULL name is no function. Without an image, it is the costliest function of that name. */
struct trf_top_function {
	const char *name, *image;
};

struct trf_top_options {
	size_t size;
	const char *metric; /* NULL is the profile's first. */
	bool has_threshold; /* Without it, 0.5. */
	double threshold_percent;
	bool skiplink;
	unsigned width; /* 0 never wraps, and cuts no name. */
	enum trf_top_view view;
	bool folds_recursion;	      /* In a chain, a recursion is one word. */
	struct trf_filter filter;     /* Only these threads; the CPU is not looked at. */
	struct trf_top_function zoom; /* Only stacks that hold it. Chains start there. */
	struct trf_top_function subject;

	/* What the profile was made from, or NULL. Code and threads' names come from here. */
	struct trf_trace *trace;
	const struct trf_profile_options *made_with;

	/*
	 * NULL, or patterns that end with a NULL. Each names a binary, a namespace, a package or a
	 * function, and may have a shell's wildcards. Their frames are charged to their callers.
	 */
	const char *const *hidden;

	bool full_names; /* No name is shortened or cut, and the tree has its start-up frames. */
	bool folds_start_up;	 /* In a chain, the start-up frames are one word. */
	bool inverts, opens_all; /* The tree has callers under callees; it is open throughout. */
	bool sorts_by_inclusive; /* In the flat view. */
};

/** One frame of a view, heaviest first, in pmcstat's layout. */
TRF_API enum trf_status trf_write_top(const struct trf_profile *profile,
				      const struct trf_top_options *options, FILE *stream,
				      struct trf_error *error);

struct trf_export_format {
	const char *name, *summary;
	const char *endings; /* Of the file names that suggest it, each followed by a space. */
	bool is_binary, shows_time;
	bool needs_trace; /* A profile alone is not enough for it. */
	uint64_t reserved[2];
};

/** NULL past the last. */
TRF_API const struct trf_export_format *trf_export_format(size_t index);

enum { TRF_DOT_NODES = 200 }; /* How many functions are drawn by default. */

struct trf_export_options {
	size_t size;
	const char *format; /* A name from trf_export_format(). */
	const char *metric; /* NULL is the profile's first. */
	const char *image;  /* For gprof, lcov and branch profiles: the binary's name, or NULL. */

	/*
	 * A timeline's shortest calls are left out to fit this, with a warning on the trace. The
	 * formats that spell out each stack refuse a very deep recursion, unless this is
	 * UINT64_MAX.
	 */
	uint64_t max_bytes; /* 0 is 200 MB; UINT64_MAX keeps every call. */

	bool lines; /* For pprof: one metric by instruction and source line, in place of stacks. */

	/*
	 * For dot: "cost" (or NULL), "none", "count", "min", "med", "90p", "99p", "max" or "sum".
	 */
	const char *vertex_label, *edge_label, *vertex_colour, *edge_colour;
	uint32_t max_nodes; /* Only the costliest functions; 0 is 200. */

	/*
	 * For html: NULL, or words that end with a NULL. The commands that the page offers have
	 * them, so that they read the input as this did. The input's path is not among them.
	 */
	const char *const *input_words;
};

/** TRF_ERROR_ARGUMENT for a format that needs the trace. */
TRF_API enum trf_status trf_write_export(const struct trf_profile *profile,
					 const struct trf_export_options *options, FILE *stream,
					 struct trf_error *error);

/** Any format, from the part of the trace that @p part (or NULL) chooses. */
TRF_API enum trf_status trf_export_trace(struct trf_trace *trace,
					 const struct trf_profile_options *part,
					 const struct trf_export_options *options, FILE *stream,
					 struct trf_error *error);

/** Writes @p text with control characters and bad UTF-8 as \xNN, so a terminal only shows it. */
TRF_API enum trf_status trf_write_text(const char *text, FILE *stream);

#endif
