/* What /proc says of a running process: whether it may be attached to, and if not, why. */
#ifndef TRF_RECORDER_COLLECTOR_TARGET_H
#define TRF_RECORDER_COLLECTOR_TARGET_H

#include "maps.h"
#include "recorder.h"

#include <time.h>

#define STILL_LEAVING "it is still leaving an earlier recording"

enum trf_status target_check(pid_t pid, struct trf_error *error);

/* Fails with "cannot attach to process PID: " and the cause. */
__attribute__((format(printf, 3, 4))) enum trf_status
target_refuse(pid_t pid, struct trf_error *error, const char *format, ...);
/* The same for an errno from ptrace. */
enum trf_status target_refuse_by_errno(pid_t pid, int cause, struct trf_error *error);

bool target_read(pid_t pid, uint64_t address, void *bytes, size_t size);
bool target_has_ended(pid_t tid);
unsigned target_thread_count(pid_t pid);
time_t target_start_time(pid_t pid);

/* Whether a recording has made the mapping. Those of threads' slots do not count. */
bool is_session_mapping(const struct maps_line *line);
bool is_image_mapping(const struct maps_line *line);

#endif
