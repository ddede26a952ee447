/* gdb on a trace: a remote stub for one process, and the start of a gdb that speaks to it. */
#ifndef TRF_DEBUGGER_DEBUGGER_H
#define TRF_DEBUGGER_DEBUGGER_H

#include <tracefold/tracefold.h>

struct stub;

/*
 * A stub for the process of @p thread, at the instruction that is item @p id or the next after it.
 * Past the last, it is at the thread's end. Release @p *out with stub_close(), even on failure.
 */
enum trf_status stub_open(struct trf_trace *trace, struct trf_thread *thread, uint64_t id,
			  struct stub **out, struct trf_error *error);
void stub_close(struct stub *stub);

/* Answers gdb until it leaves. */
void stub_serve(struct stub *stub, int input, int output);

/*
 * Becomes @p program, a gdb, which speaks to a stub through the two pipes and then follows
 * @p arguments. They end with NULL. It returns only on failure, with errno set.
 */
void become_gdb(const char *program, int from_stub, int to_stub, char *const *arguments);

#endif
