/*
 * The whole public API. These rules hold wherever a call does not say otherwise.
 *
 * - A call that can fail returns an enum trf_status, and says why in a struct trf_error if it takes
 *   one. Missing trace data is no failure: it is an error item, and a warning on the trace.
 * - What a call gives through `out` is the caller's, and has one release call, which accepts NULL.
 *   Strings are borrowed from the object that gave them.
 * - Options start with their size, zero is each one's default, and NULL is all of the defaults.
 *   Options from a newer header are taken if the fields that this library lacks are zero.
 * - Other structs have room to grow: leave `reserved` zero. Only the pairs that name a thread, a
 *   function or a metric are fixed.
 * - The library has no global state that changes. Traces and finished profiles may be shared among
 *   threads; cursors, streams of calls, searches, navigators and views serve one thread at a time.
 */
#ifndef TRACEFOLD_TRACEFOLD_H
#define TRACEFOLD_TRACEFOLD_H

#include <tracefold/account.h>
#include <tracefold/calls.h>
#include <tracefold/combine.h>
#include <tracefold/cursor.h>
#include <tracefold/explain.h>
#include <tracefold/explore.h>
#include <tracefold/live.h>
#include <tracefold/monitor.h>
#include <tracefold/navigate.h>
#include <tracefold/profile.h>
#include <tracefold/program.h>
#include <tracefold/records.h>
#include <tracefold/remedy.h>
#include <tracefold/top.h>
#include <tracefold/trace.h>
#include <tracefold/values.h>
#include <tracefold/view.h>
#include <tracefold/write.h>

#endif
