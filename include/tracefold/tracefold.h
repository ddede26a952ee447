/* The whole public API. */
#ifndef TRACEFOLD_TRACEFOLD_H
#define TRACEFOLD_TRACEFOLD_H

#include <tracefold/account.h>
#include <tracefold/calls.h>
#include <tracefold/combine.h>
#include <tracefold/cursor.h>
#include <tracefold/explore.h>
#include <tracefold/live.h>
#include <tracefold/profile.h>
#include <tracefold/records.h>
#include <tracefold/top.h>
#include <tracefold/trace.h>
#include <tracefold/write.h>

#endif
